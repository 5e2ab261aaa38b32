"""Opens and saves a batch of changes to posts and accounts. Every writer of those goes through here.

A post or an account is stored twice: as a document, which is a record to look up by id, and as a row of the
columnar tables in `table/`, which queries scan.
"""

from collections.abc import Callable, Mapping
from functools import partial
from operator import attrgetter

from ..core.batch import Batch
from ..core.fields import now
from ..core.records import StoredPost
from ..core.store_info import StoreInfo
from ..core.workspace import Changes, Workspace
from . import log
from .base import Store
from .counters import CounterUpdates
from .info import read_info
from .schema import ACCOUNTS, BY_ORIGINAL, POSTS
from .table.edits import TableWrites

STEP = 2000
"""The most posts to change in one transaction outside ingest, so that ingest never waits long."""


def open_batch(store: Store, info: StoreInfo, expired_before: int = 0) -> Batch:
    def read_copies(post_id: str) -> list[StoredPost]:
        return store.find(POSTS, BY_ORIGINAL, [post_id])

    work = Workspace(partial(store.get, POSTS), partial(store.get, ACCOUNTS), read_copies, now())
    return Batch(work, info.cutoff, expired_before, info.earlier_origins, info.has_purged_accounts)


def save_batch(
    store: Store,
    batch: Batch,
    counters: CounterUpdates,
    lane: str = log.DIRECT_LANE,
    offsets: Mapping[int, int] = {},
    sent_at: int | None = None,
) -> None:
    """Writes the batch's documents, its rows and its log entry. The caller then saves the counters."""
    work = batch.work
    counters.add_sums(work.finish_sums())
    counters.add_volume(work.volume)
    needs_log_entry = offsets or work.deleted_accounts or work.changes != Changes()
    if not needs_log_entry:
        _save_documents(store, work)
        return
    head = log.Head(store, lane)
    tables = TableWrites(work, head)
    _save_documents(store, work)  # first, so that a server stores them while the columns are built
    tables.add_segments(store)
    head.append(work.changes, tables.edits, offsets, sent_at)


def _save_documents(store: Store, work: Workspace) -> None:
    store.delete(ACCOUNTS, [account.id for account in work.deleted_accounts])
    store.delete(POSTS, [post_id for post_id, post in work.changed_posts.items() if post is None])
    accounts, stored = work.changed_accounts.values(), work.stored_account_ids
    store.put(ACCOUNTS, [account for account in accounts if account.id in stored])
    store.insert(ACCOUNTS, [account for account in accounts if account.id not in stored])
    posts = [post for post in work.changed_posts.values() if post]
    posts.sort(key=attrgetter("author_id"))  # so that reading a timeline touches few pages
    store.insert(POSTS, [post for post in posts if post.id not in work.stored_posts])
    store.put(POSTS, [post for post in posts if post.id in work.stored_posts])


def write_directly(store: Store, change: Callable[[Batch], object], expired_before: int = 0) -> Changes:
    """Changes records in a transaction of its own, not through the bus. It is safe beside any consumers."""

    def work() -> Changes:
        batch, counters = open_batch(store, read_info(store), expired_before), CounterUpdates()
        change(batch)
        changes = batch.work.changes
        save_batch(store, batch, counters)
        counters.add_removed(len(changes.deleted))
        counters.save(store, log.DIRECT_LANE)
        return changes

    return store.atomically(work)
