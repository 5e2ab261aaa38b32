"""What a store must do: keep typed records by id, find them by index, and change them atomically."""

import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self, TypeVar

from ..core.errors import Unavailable
from .schema import TABLES, Index, R, Table

T = TypeVar("T")
Drafts = dict[str, Table[Any]]
"""By a table's name, the table to write to in its place."""

CONFLICT_PATIENCE = 20.0
LAST_ID = "\U0010ffff"
"""A string that sorts after every id. Likewise, `id + "\\x01"` is the first string after that id."""


class Conflict(Unavailable):
    """Another transaction changed the same records first. This one wrote nothing, and can be tried again."""


class Page(NamedTuple):
    """Some records of one table, from `Store.dump`."""

    table: Table[Any]
    records: list[Any]
    deleted: Sequence[str] = ()
    is_first_pass: bool = True
    """False if these are later changes to records that an earlier page may have had."""


class Store(ABC):
    """A connection to a database.

    It is not thread-safe, so each thread opens its own. Any call may raise `Unavailable`.
    """

    name: str
    """The file or the address, without any password, for use in messages."""
    rows_per_query: int
    """One more query costs about as much as reading this many more rows."""
    has_score_views = False
    """Whether users' own tools can read the scores, through the views that `create_score_views` makes."""
    is_read_only = False

    def atomically(self, work: Callable[[], T]) -> T:
        """Runs `work` in a transaction: on one consistent view, committing all that it wrote or nothing.

        After a conflict, `work` runs again. After `Unavailable`, the commit may or may not have happened.
        """

        def attempt() -> T:
            with self._transaction():
                return work()

        return self.retry_on_conflict(attempt)

    def retry_on_conflict(self, attempt: Callable[[], T]) -> T:
        """Calls `attempt` until it raises no `Conflict`, for up to `CONFLICT_PATIENCE` seconds."""
        started = time.monotonic()
        while True:
            try:
                return attempt()
            except Conflict:
                waited = time.monotonic() - started
                if waited > CONFLICT_PATIENCE:
                    raise
                self._end_abandoned_transactions(waited)
                time.sleep(random.uniform(0.005, min(0.02 + waited, 0.3)))

    def one(self, table: Table[R], record_id: str) -> R | None:
        return self.get(table, [record_id]).get(record_id)

    def scan(self, table: Table[R], prefix: str = "", after: str = "") -> Iterator[list[R]]:
        """The records whose id starts with `prefix`, in order of id, a page at a time."""
        start = max(prefix, after + "\x01") if after else prefix
        while records := self.between(table, start, prefix + LAST_ID, table.page):
            start = records[-1].id + "\x01"
            is_last = len(records) < table.page
            yield records
            if is_last:
                return

    def sweep(self, table: Table[R], after: str = "") -> Iterator[tuple[list[R], str]]:
        """Every record, in the order that is quickest to rewrite.

        Each page comes with the `after` to resume at.
        """
        return ((records, records[-1].id) for records in self.scan(table, after=after))

    def all(self, table: Table[R], prefix: str = "") -> list[R]:
        return [record for records in self.scan(table, prefix) for record in records]

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """A read-only transaction: all reads in it see one moment, and it blocks no writer.

        Inside a transaction or another snapshot, it does nothing.
        """

    @abstractmethod
    def dump(self, tables: Sequence[Table[Any]]) -> Iterator[Page]:
        """Copies tables without blocking writers. Applied in order, the pages give one moment's state."""

    @abstractmethod
    def get(self, table: Table[R], ids: Collection[str]) -> dict[str, R]: ...

    @abstractmethod
    def between(self, table: Table[R], start: str, end: str, limit: int) -> list[R]:
        """The first records with start <= id < end, in order of id."""

    @abstractmethod
    def find(self, table: Table[R], index: Index, values: Collection[Any], limit: int = 0) -> list[R]:
        """The records whose first indexed field is one of `values`, in any order, and at most `limit`."""

    @abstractmethod
    def first(
        self, table: Table[R], index: Index, limit: int, start: Sequence[Any], end: Sequence[Any]
    ) -> list[R]:
        """The first records with start <= key < end, in the order of the index.

        A bound may leave out the index's last fields. It then lies before all keys that begin with it.
        """

    @abstractmethod
    def last(self, table: Table[R], index: Index, limit: int, upto: Sequence[Any] = ()) -> list[R]:
        """The last `limit` records of the index, in ascending order.

        `upto` is a whole key. If it is given, only records with the same first field and no greater key
        count.
        """

    @abstractmethod
    def insert(self, table: Table[R], records: Collection[R]) -> None:
        """Adds new records, more cheaply than `put`. Raises `Conflict` if an id is taken."""

    @abstractmethod
    def put(self, table: Table[R], records: Collection[R]) -> None: ...

    @abstractmethod
    def delete(self, table: Table[R], ids: Collection[str]) -> int:
        """Returns how many of the records existed."""

    @abstractmethod
    def delete_between(self, table: Table[R], start: str, end: str) -> None: ...

    @abstractmethod
    def estimate(self, table: Table[R]) -> int:
        """Roughly how many records the table has, for a progress bar."""

    @abstractmethod
    def create_tables(self, tables: Sequence[Table[Any]] = TABLES, *, with_indexes: bool = True) -> None:
        """Creates the tables, columns and indexes that are missing."""

    @abstractmethod
    def drop_indexes(self, table: Table[R]) -> None: ...

    @abstractmethod
    def drop_table(self, table: Table[R]) -> None:
        """Does nothing if the table is absent."""

    @abstractmethod
    def replacing(self, tables: Sequence[Table[Any]]) -> AbstractContextManager[Drafts]:
        """Lets the caller write these tables anew, each through its draft. `info` must be among them.

        The drafts take the tables' place when the block ends well. After any failure or kill, the store has
        either all the old tables or all the new ones.
        """

    def create_score_views(self) -> None:  # noqa: B027
        """Does nothing if they exist, or if this kind of store has none."""

    def scrub(self) -> None:  # noqa: B027
        """Clears deleted data out of the database's own write-ahead log, if a client can do that."""

    @abstractmethod
    def has_table(self, table: Table[R]) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[None]: ...

    def _end_abandoned_transactions(self, waited: float) -> None:  # noqa: B027
        """Ends transactions that dead clients left open. Only a server has any."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
