"""A cache for MongoDB: the posts and accounts that a log entry names, stored beside it as one blob.

Reading them back as single documents would cost a follower more than its own work. Where an entry has no
attachment, the follower reads the store.

An attachment may be out of date, because a later entry of its lane then corrects the follower. That fails in
two cases, in which the lane's attachments are discarded. A post was deleted, so its words must go. Or one of
the lane's accounts was changed through another lane, whose entry a follower might apply first.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain

import msgspec
import zstandard

from ..core.changes import Changes
from ..core.records import Account, StoredPost
from ..core.values import Value
from ..core.workspace import Workspace
from .base import LAST_ID, Store
from .log import DIRECT_LANE
from .schema import ACCOUNTS, ATTACHMENTS, POSTS, Blob, LogEntry

_MAX_BYTES = 8 * 2**20  # A MongoDB document holds 16 MB.


class _Attachment(Value):
    posts: list[StoredPost]
    accounts: list[Account]


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(_Attachment).decode


def discard_outdated(store: Store, work: Workspace, by_lane: Iterable[tuple[str, Changes]]) -> set[str]:
    """Discards the attachments that this batch makes unsafe, and returns their lanes.

    Those lanes get no attachment for this batch either. Call it before the accounts are saved.
    """
    lanes = set()
    for lane, changes in by_lane:
        deleting = {post.author_id for post in changes.deleted}
        for account in map(work.changed_accounts.__getitem__, changes.accounts):
            if account.lane and (account.lane != lane or account.id in deleting):
                lanes.add(account.lane)
            account.lane = None if lane == DIRECT_LANE else lane
    for lane in lanes:
        store.delete_between(ATTACHMENTS, f"{lane}/", f"{lane}/{LAST_ID}")
    return lanes


def attach(store: Store, entry_id: str, work: Workspace, changes: Changes) -> None:
    named = dict.fromkeys(post.id for post in chain(changes.added, changes.edited, changes.recounted))
    posts = [post for post in map(work.post, named) if post and post.is_live]
    accounts = [account for account in map(work.account, changes.accounts) if account.totals.posts]
    if posts and len(data := zstandard.compress(_encode(_Attachment(posts, accounts)), 1)) <= _MAX_BYTES:
        store.insert(ATTACHMENTS, [Blob(entry_id, data)])


class Records:
    """Reads posts and accounts for a follower: from the entries' attachments, or else from the store."""

    def __init__(self, store: Store, entries: Sequence[LogEntry] = ()) -> None:
        self.store, self._entries = store, entries if store.is_remote else ()

    def posts(self, ids: Collection[str]) -> dict[str, StoredPost]:
        attached = self._attached[0]
        found = {key: attached[key] for key in ids if key in attached}
        return found | self.store.get(POSTS, [key for key in ids if key not in attached])

    def accounts(self, ids: Collection[str]) -> dict[str, Account]:
        attached = self._attached[1]
        found = {key: attached[key] for key in ids if key in attached}
        return found | self.store.get(ACCOUNTS, [key for key in ids if key not in attached])

    def attached_posts(self) -> Iterable[StoredPost]:
        return self._attached[0].values()

    @cached_property
    def _attached(self) -> tuple[dict[str, StoredPost], dict[str, Account]]:
        blobs = self.store.get(ATTACHMENTS, [entry.id for entry in self._entries])
        usable: dict[str, list[Blob]] = {}
        for entry in self._entries:
            if entry.id in blobs:
                usable.setdefault(entry.lane, []).append(blobs[entry.id])
            else:  # This entry may have changed what the earlier attachments hold.
                usable[entry.lane] = []
        attachments = [_decode(zstandard.decompress(blob.data)) for blob in chain(*usable.values())]
        return (
            {post.id: post for each in attachments for post in each.posts},
            {account.id: account for each in attachments for account in each.accounts},
        )
