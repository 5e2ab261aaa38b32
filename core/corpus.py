"""A whole store in memory, for training and studies."""

from collections.abc import Iterator
from dataclasses import dataclass

from .records import Account, Badge, StoredPost
from .scores import AccountView, Timeline
from .snapshot import Snapshot


@dataclass(frozen=True)
class Corpus:
    accounts: dict[str, Account]
    posts: dict[str, StoredPost]
    """The live posts."""
    credibility: dict[str, dict[str, float]]
    """Eq. 8 by topic, then by account. Accounts that are not scorable are absent."""
    snapshot: Snapshot | None = None
    """The means and scales that gave `credibility`."""

    def badges(self) -> dict[str, Badge]:
        return {account.id: account.badge for account in self.accounts.values() if account.badge}

    def timelines(self) -> list[Timeline]:
        """One timeline for each account, with every post wanted."""
        return [Timeline(posts, range(len(posts))) for posts in self._posts_by_author().values()]

    def account_views(self, depth: int) -> Iterator[AccountView]:
        for author_id, posts in self._posts_by_author().items():
            yield AccountView(self.accounts[author_id], [self.with_text(post) for post in posts[-depth:]])

    def with_text(self, post: StoredPost) -> StoredPost:
        return post.joined(self.posts)

    def _posts_by_author(self) -> dict[str, list[StoredPost]]:
        grouped: dict[str, list[StoredPost]] = {}
        for post in sorted(self.posts.values(), key=lambda post: (post.created_at, post.id)):
            grouped.setdefault(post.author_id, []).append(post)
        return grouped
