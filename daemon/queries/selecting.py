"""All the rows that pass a filter, a batch at a time."""

from collections.abc import Iterator
from typing import TypeVar

from ...backends.store import Store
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
    return (
        _meeting(wanted, [row for row in rows if wanted.admits_topic(row.network, row.topic)])
        for rows in batches
    )


def select_posts(store: Store, snapshot: Snapshot, wanted: Filter) -> Iterator[list[PostRow]]:
    require_topics(store, snapshot, wanted.topics)
    author = require_account(store, wanted.account) if wanted.account else None
    batches = scan_timeline(store, author.id) if author else scan_posts(store)
    joiner = PostJoiner(store)

    def rows_of(posts: list[StoredPost]) -> list[PostRow]:
        rows = joiner.rows(list(filter(wanted.admits_post, posts)), consecutive=author is None)
        return [row for row in rows if row.lang in wanted.languages] if wanted.languages else rows

    return (_meeting(wanted, rows_of(posts)) for posts in batches)


def _meeting(wanted: Filter, rows: list[Row]) -> list[Row]:
    for condition in wanted.conditions:
        rows = [row for row in rows if condition.holds(getattr(row, condition.field))]
    return rows
