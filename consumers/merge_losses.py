"""Counts what a merge would take from its target, without changing anything."""

from dataclasses import dataclass

from ..core.batch import Batch
from ..core.fields import FOREVER
from ..core.labels import KINDS
from ..core.records import Account, StoredPost
from ..store.annotations import read_annotations, without_purged
from ..store.base import Store
from ..store.info import read_info
from ..store.labels import read_labels, scan_labels
from ..store.schema import ACCOUNTS, POSTS
from ..store.writing import open_batch


@dataclass
class Deletions:
    posts: int = 0
    copies: int = 0
    """Retweets that would stay, but lose their copy of the original's text."""
    profiles: int = 0
    labels: int = 0


def count_deletions(source: Store, target: Store) -> Deletions:
    """What the deletions that `source` remembers would remove from `target`."""
    found = Deletions()
    theirs = _SourceDeletions(source, target)
    if not (theirs.tombstones or theirs.removed):
        return found
    for accounts in target.scan(ACCOUNTS):
        for account in accounts:
            theirs.follow_alias(account)
    for accounts in target.scan(ACCOUNTS):
        for account in accounts:
            if account.profile and account.profile.as_of <= theirs.gone_until(account.id, account):
                found.profiles += 1
    deleted_ids: set[str] = set()
    for posts in target.scan(POSTS):
        deleted_ids.update(post.id for post in posts if post.is_live and theirs.deletes(post))
        found.copies += sum(theirs.erases(post) and not theirs.deletes(post) for post in posts)
    found.posts = len(deleted_ids)
    purged = {key for key, account in theirs.removed.items() if account.removed_until == FOREVER}
    found.labels = len(read_labels(target, "account", purged))
    for labels in scan_labels(target, "post"):
        for label in labels:
            if label.id in deleted_ids:
                found.labels += 1
            elif label.post and (label.post.author_id in purged or label.id in theirs.tombstones):
                found.labels += 1  # Its post has left the store already.
    return found


def count_replaced_labels(source: Store, target: Store) -> int:
    """How many of the target's labels would give way to a newer one that says something else."""
    count = 0
    for kind in KINDS:
        for labels in scan_labels(source, kind):
            ours = read_labels(target, kind, [label.id for label in labels])
            for label in labels:
                old = ours.get(label.id)
                if old and old.labelled_at < label.labelled_at and not label.says_the_same_as(old):
                    count += 1
    return count


def count_lost_annotations(source: Store, target: Store) -> int:
    """How many of the target's annotations the source has undone, or has purged the subject of."""
    undone = {each.id for each in read_annotations(source, with_undone=True) if not each.action}
    # A merge does not carry over `purge --before`.
    cutoff = read_info(target).cutoff
    return sum(
        each.id in undone or not without_purged(source, each, cutoff).action
        for each in read_annotations(target)
    )


class _SourceDeletions:
    """The source's tombstones and removed accounts, under the ids that the target uses."""

    def __init__(self, source: Store, target: Store) -> None:
        self._target: Batch = open_batch(target, read_info(target))
        self.tombstones: dict[str, bool] = {}
        """For each deleted post, whether its deletion holds only for what was collected."""
        for posts in source.scan(POSTS):
            markers = [post for post in posts if post.edit_of or (post.deleted and not post.is_expired)]
            stored = target.get(POSTS, [post.id for post in markers])
            for theirs in markers:
                # One side may know of an edit's deletion, and only the other which post it is an edit of.
                ours = stored.get(theirs.id, StoredPost(theirs.id))
                if theirs.deleted:
                    self.tombstones[ours.edit_of or theirs.id] = theirs.is_withdrawn
                elif theirs.edit_of and ours.deleted:
                    self.tombstones[theirs.edit_of] = ours.is_withdrawn
        self.removed: dict[str, Account] = {}
        for accounts in source.scan(ACCOUNTS):
            for account in accounts:
                if account.gone_until >= 0:
                    self.removed[account.id] = account

    def follow_alias(self, ours: Account) -> None:
        """A removal under a handle also removes the account that has this handle."""
        if ours.same_as and ours.id in self.removed:
            self.removed.setdefault(ours.same_as, self.removed[ours.id])
        stand_in = self.removed.get(ours.handle_id or "")
        if stand_in and not stand_in.same_as:
            self.removed.setdefault(ours.id, stand_in)

    def gone_until(self, account_id: str | None, ours: StoredPost | Account) -> int:
        account = self.removed.get(account_id or "")
        if account is None:
            return -1
        return account.gone_until if self._target.is_collected(ours) else account.removed_until

    def deletes(self, post: StoredPost) -> bool:
        return self._has_tombstone(post.id, post) or post.created_at <= self.gone_until(post.author_id, post)

    def erases(self, post: StoredPost) -> bool:
        if not (post.is_live and post.retweet_of and post.content.text):
            return False
        return self._has_tombstone(post.copy_of, post) or post.created_at <= self.gone_until(
            post.written_by, post
        )

    def _has_tombstone(self, post_id: str | None, ours: StoredPost) -> bool:
        if post_id not in self.tombstones:
            return False
        return not self.tombstones[post_id] or self._target.is_collected(ours)
