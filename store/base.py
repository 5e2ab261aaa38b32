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

CONFLICT_PATIENCE = 20.0
LAST_ID = "\U0010ffff"
"""Sorts after any id."""


class Conflict(Unavailable):
    """Another transaction got there first. This one wrote nothing."""


class Page(NamedTuple):
    """A piece of a dump."""

    table: Table[Any]
    records: list[Any]
    deleted: Sequence[str] = ()
    is_first_pass: bool = True
    """Whether no earlier page had these ids."""


class Store(ABC):
    """For one thread at a time. Any call may raise `Unavailable`."""

    name: str
    """Where it is, without any password."""
    rows_per_query: int
    """Reading this many more rows costs about as much as one more query."""
    is_remote = False
    """Whether a record costs many times more to read by itself than as part of a blob."""
    is_read_only = False

    def atomically(self, work: Callable[[], T]) -> T:
        """Runs `work` on one consistent view, and commits all that it wrote or nothing.

        `work` runs again after a conflict. After `Unavailable`, the commit may or may not have happened.
        """

        def attempt() -> T:
            with self._transaction():
                return work()

        return self.outlasting_conflicts(attempt)

    def outlasting_conflicts(self, attempt: Callable[[], T]) -> T:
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
        start = max(prefix, after and after + "\x01")
        # One table has a record under the last id itself.
        while records := self.between(table, start, prefix + LAST_ID + "\x01", table.page):
            start = records[-1].id + "\x01"
            is_last = len(records) < table.page
            yield records
            if is_last:
                return

    def sweep(self, table: Table[R], after: str = "") -> Iterator[tuple[list[R], str]]:
        """Every record, in the order that is quickest to rewrite. Each page comes with the next `after`."""
        return ((records, records[-1].id) for records in self.scan(table, after=after))

    def all(self, table: Table[R], prefix: str = "") -> list[R]:
        return [record for records in self.scan(table, prefix) for record in records]

    @abstractmethod
    def dump(self, tables: Sequence[Table[Any]]) -> Iterator[Page]:
        """Applied in order, the pages give the tables as they were at one moment. Writers need not wait."""

    @abstractmethod
    def get(self, table: Table[R], ids: Collection[str]) -> dict[str, R]: ...

    @abstractmethod
    def between(self, table: Table[R], start: str, end: str, limit: int) -> list[R]:
        """The first records with start <= id < end, in order of id."""

    @abstractmethod
    def find(self, table: Table[R], index: Index, values: Collection[Any], limit: int = 0) -> list[R]:
        """Records whose first indexed field is in `values`, in any order. Any `limit` of them, if given."""

    @abstractmethod
    def first(
        self, table: Table[R], index: Index, limit: int, start: Sequence[Any], end: Sequence[Any]
    ) -> list[R]:
        """The first records with start <= key < end, in the order of the index.

        A bound may leave out the last fields, and then lies before all keys that begin like it.
        """

    @abstractmethod
    def last(self, table: Table[R], index: Index, limit: int, upto: Sequence[Any] = ()) -> list[R]:
        """The last records in the order of the index, which is also the order that they come in.

        `upto` gives a value for each field: only records with the same first value, and none beyond it.
        """

    @abstractmethod
    def insert(self, table: Table[R], records: Collection[R]) -> None:
        """Like `put`, but cheaper. An id that is already there is a `Conflict`."""

    @abstractmethod
    def put(self, table: Table[R], records: Collection[R]) -> None: ...

    @abstractmethod
    def delete(self, table: Table[R], ids: Collection[str]) -> int:
        """Returns how many there were."""

    @abstractmethod
    def delete_between(self, table: Table[R], start: str, end: str) -> None: ...

    @abstractmethod
    def estimate(self, table: Table[R]) -> int:
        """Roughly how many records it has, for a progress bar."""

    @abstractmethod
    def create_tables(self, tables: Sequence[Table[Any]] = TABLES, *, with_indexes: bool = True) -> None:
        """Adds what is missing."""

    @abstractmethod
    def drop_indexes(self, table: Table[R]) -> None: ...

    @abstractmethod
    def drop_table(self, table: Table[R]) -> None:
        """Harmless if it is absent."""

    def scrub(self) -> None:  # noqa: B027
        """Clears what was deleted out of the database's own log, as far as a client can."""

    @abstractmethod
    def has_table(self, table: Table[R]) -> bool: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[None]: ...

    def _end_abandoned_transactions(self, waited: float) -> None:  # noqa: B027
        """For stores in which a dead client's transaction stays open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
