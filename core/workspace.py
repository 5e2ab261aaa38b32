"""The records that a batch has read and changed, and what that does to the running totals."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Protocol

from .fields import HOUR, Network, network_of
from .records import Account, StoredPost, Totals
from .sums import RunningSums

PostKey = tuple[int, str]
"""A post's place in its author's timeline: (created_at, id)."""


class Records(Protocol):
    """The stored state that a batch starts from."""

    def posts(self, ids: Collection[str]) -> dict[str, StoredPost]: ...
    def accounts(self, ids: Collection[str]) -> dict[str, Account]: ...
    def posts_by(self, account_id: str) -> list[StoredPost]: ...
    def copies_of(self, post_ids: Collection[str]) -> list[StoredPost]: ...


class Workspace:
    """Every change goes through `touch` or `put`, which keep the totals in step."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._posts: dict[str, StoredPost | None] = {}
        self._accounts: dict[str, Account] = {}
        self._sums = RunningSums()
        self.changed_posts: dict[str, StoredPost] = {}
        self.new_post_ids: set[str] = set()
        self.removed: Counter[str] = Counter()
        """How many posts each account has lost."""
        self.changed_accounts: dict[str, Account] = {}
        self.to_score: dict[str, list[PostKey]] = {}
        """For each changed account, in order of first change: its posts that need a score."""
        self.volume: Counter[tuple[Network, str, int]] = Counter()
        """The change in posts per network, topic and hour."""

    def load(self, post_ids: Iterable[str], account_ids: Iterable[str]) -> None:
        """Reads in bulk what would otherwise be read one by one."""
        if missing := set(post_ids) - self._posts.keys():
            self._posts.update(dict.fromkeys(missing))
            self._posts.update(self._records.posts(missing))
        if missing := set(account_ids) - self._accounts.keys():
            stored = self._records.accounts(missing)
            self._accounts.update({each: stored.get(each) or Account(each) for each in missing})

    def post(self, post_id: str) -> StoredPost | None:
        if post_id not in self._posts:
            self.load([post_id], ())
        return self._posts[post_id]

    def account(self, account_id: str) -> Account:
        if account_id not in self._accounts:
            self.load((), [account_id])
        return self._accounts[account_id]

    def posts_by(self, account_id: str) -> list[StoredPost]:
        return [
            post for post in self._current(self._records.posts_by(account_id)) if post.author_id == account_id
        ]

    def copies_of(self, post_ids: Collection[str]) -> list[StoredPost]:
        return [post for post in self._current(self._records.copies_of(post_ids)) if post.copy_of in post_ids]

    def touch(self, account: Account) -> None:
        """Call before changing an account."""
        if account.id not in self.changed_accounts:
            self._sums.count(account, -1)
            account.revision += 1
            self.changed_accounts[account.id] = account
            self.to_score[account.id] = []

    def put(self, post: StoredPost, *, score: bool = False) -> None:
        previous = self.post(post.id)
        if previous is None:
            self.new_post_ids.add(post.id)
        elif previous.author_id:
            self._count(previous, -1)
            if not post.author_id:
                self.removed[previous.author_id] += 1
        if post.author_id:
            self._count(post, +1)
        if score:
            self.to_score[post.author_id].append((post.created_at, post.id))
        self._posts[post.id] = self.changed_posts[post.id] = post

    def close(self) -> RunningSums:
        """The change in the running sums. Call once, after the last change."""
        for account in self.changed_accounts.values():
            self._sums.count(account, +1)
        return self._sums

    def _current(self, stored: list[StoredPost]) -> Iterable[StoredPost]:
        for post in stored:
            self._posts.setdefault(post.id, post)
        return ({post.id: post for post in stored} | self.changed_posts).values()

    def _count(self, post: StoredPost, sign: int) -> None:
        account = self.account(post.author_id)
        self.touch(account)
        originals = 0 if post.retweet_of else sign
        retweets = originals * (post.retweet_count or 0)
        totals = account.totals
        account.totals = Totals(totals.posts + sign, totals.originals + originals, totals.retweets + retweets)
        network, hour = network_of(account.id), post.created_at // HOUR
        for topic in post.topics:
            totals = account.topics.pop(topic, _NOTHING)
            if posts := totals.posts + sign:
                account.topics[topic] = Totals(
                    posts, totals.originals + originals, totals.retweets + retweets
                )
            self.volume[network, topic, hour] += sign


_NOTHING = Totals()
