"""Opens and saves a batch of changes to posts and accounts. Every writer of those goes through here."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from ..core.batch import Batch
from ..core.changes import Changes
from ..core.fields import now
from ..core.records import StoredPost
from ..core.store_info import StoreInfo
from ..core.workspace import Workspace
from . import attachments, log
from .base import Store
from .counters import Additions
from .opening import read_info
from .schema import ACCOUNTS, BY_ORIGINAL, POSTS

STEP = 2000
"""The most posts to change in one transaction outside ingest, so that ingest never waits long."""


class Logged(NamedTuple):
    """The content of one entry of the change log."""

    lane: str
    changes: Changes
    position: tuple[int, int] | None = None
    sent_at: int | None = None


def open_batch(store: Store, info: StoreInfo, expired_before: int = 0) -> Batch:
    def read_copies(post_id: str) -> list[StoredPost]:
        return store.find(POSTS, BY_ORIGINAL, [post_id])

    work = Workspace(partial(store.get, POSTS), partial(store.get, ACCOUNTS), read_copies, now())
    return Batch(work, info.cutoff, expired_before, info.earlier_origins, info.has_purged_accounts)


def save_batch(store: Store, batch: Batch, counters: Additions, entries: Sequence[Logged]) -> None:
    """Writes the changed records and their log entries. The caller commits the counters afterwards."""
    work, attaching = batch.work, set()
    if store.is_remote:
        outdated = attachments.discard_outdated(store, work, (each[:2] for each in entries))
        attaching = {each.lane for each in entries} - outdated - {log.DIRECT_LANE}
    counters.sums(work.close())
    counters.volume(work.volume)
    # Writers conflict on accounts that exist. Those go first, so that a conflict wastes little work.
    accounts, stored = work.changed_accounts.values(), work.stored_account_ids
    store.put(ACCOUNTS, [account for account in accounts if account.id in stored])
    store.insert(ACCOUNTS, [account for account in accounts if account.id not in stored])
    posts, stored = [post for post in work.changed_posts.values() if post], work.stored_post_ids
    posts.sort(key=attrgetter("author_id"))  # so that reading a timeline touches few pages
    store.insert(POSTS, [post for post in posts if post.id not in stored])
    store.put(POSTS, [post for post in posts if post.id in stored])
    store.delete(POSTS, [post_id for post_id, post in work.changed_posts.items() if post is None])
    for entry in entries:
        entry_id = log.append(store, *entry)
        if entry.lane in attaching:
            attachments.attach(store, entry_id, work, entry.changes)


def write_directly(store: Store, change: Callable[[Batch], object], expired_before: int = 0) -> Changes:
    """Changes records in a transaction of its own, not through the bus. It is safe beside any consumers."""

    def work() -> Changes:
        batch, counters = open_batch(store, read_info(store), expired_before), Additions()
        change(batch)
        changes = batch.work.take_changes()
        save_batch(store, batch, counters, [Logged(log.DIRECT_LANE, changes)] if changes != Changes() else [])
        counters.removed(len(changes.deleted))
        counters.commit(store, log.DIRECT_LANE)
        return changes

    return store.atomically(work)
