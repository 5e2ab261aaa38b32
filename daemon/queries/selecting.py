"""All the rows that pass a filter, a batch at a time."""

from collections.abc import Iterator
from typing import TypeVar

from ...backends.store import Store
from ...core.fields import network_of
from ...core.records import StoredPost
from ...core.snapshot import Snapshot
from .account_rows import AccountRow, account_rows, scan_account_rows
from .filters import Filter
from .lookup import require_account, require_topics
from .post_rows import PostJoiner, PostRow, scan_posts, scan_timeline

Row = TypeVar("Row", AccountRow, PostRow)


def select_accounts(store: Store, snapshot: Snapshot, wanted: Filter) -> Iterator[list[AccountRow]]:
    """Raises at once, and not at the first batch, if the filter names something unknown."""
    require_topics(store, snapshot, wanted.topics)
    batches = (
        iter([account_rows(store, [require_account(store, wanted.account)], snapshot)])
        if wanted.account
        else scan_account_rows(store, snapshot)
    )

    def admits(row: AccountRow) -> bool:
        return (not wanted.topics or row.topic in wanted.topics) and wanted.network in (None, row.network)

    return (_meeting(wanted, list(filter(admits, rows))) for rows in batches)


def select_posts(store: Store, snapshot: Snapshot, wanted: Filter) -> Iterator[list[PostRow]]:
    require_topics(store, snapshot, wanted.topics)
    author = require_account(store, wanted.account) if wanted.account else None
    batches = scan_timeline(store, author.id) if author else scan_posts(store)
    joiner, topics = PostJoiner(store), frozenset(wanted.topics)

    def admits(post: StoredPost) -> bool:
        return (
            wanted.since <= post.created_at < wanted.until
            and not (topics and topics.isdisjoint(post.topics))
            and (wanted.network is None or wanted.network == network_of(post.author_id))
        )

    def rows_of(posts: list[StoredPost]) -> list[PostRow]:
        rows = joiner.rows(list(filter(admits, posts)), consecutive=author is None)
        return [row for row in rows if row.lang in wanted.languages] if wanted.languages else rows

    return (_meeting(wanted, rows_of(posts)) for posts in batches)


def _meeting(wanted: Filter, rows: list[Row]) -> list[Row]:
    for condition in wanted.conditions:
        rows = [row for row in rows if condition.holds(getattr(row, condition.field))]
    return rows
