"""Rows on their way out of a store."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from ...backends.store import Store
from ...consumers.snapshots import current_snapshot
from ..queries.account_rows import AccountRow
from ..queries.filters import Filter
from ..queries.post_rows import PostRow
from ..queries.selecting import select_accounts, select_posts


class Rows(NamedTuple):
    type: type[Struct]
    """Gives the columns, even when there is no row."""
    batches: Iterable[Sequence[Struct]]


def read_rows(store: Store, kind: str, wanted: Filter) -> Rows:
    """`kind` is `accounts` or `posts`."""
    snapshot = current_snapshot(store, exact=True)
    if kind == "accounts":
        return Rows(AccountRow, select_accounts(store, snapshot, wanted))
    return Rows(PostRow, select_posts(store, snapshot, wanted))
