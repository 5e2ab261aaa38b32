"""Reading a whole table together with its scores."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from ...backends.opening import open_store
from ...backends.schema import R, Record, Table
from ...backends.store import Store

S = TypeVar("S", bound=Record)

BATCH = 5000
_BATCHES_AHEAD = 2


def scan_scored(store: Store, table: Table[R], scores: Table[S]) -> Iterator[tuple[list[R], dict[str, S]]]:
    """The two tables share their ids, and a range is cheaper to read than a list of ids."""
    for records in store.scan(table, size=BATCH):
        found = store.between(scores, records[0].id, records[-1].id + "\x01", 2 * BATCH)
        if len(found) < 2 * BATCH:
            yield records, {score.id: score for score in found}
        else:  # a writer has filled the range since, and the limit may have cut some of ours off
            yield records, store.get(scores, [record.id for record in records])


class Scanner:
    """Scans on a thread and a connection of its own, so that the store works while rows are written."""

    def __init__(self, location: str) -> None:
        self._store = open_store(location)
        self._thread = ThreadPoolExecutor(1, "scanner")

    def scan(self, table: Table[R], scores: Table[S]) -> Iterator[tuple[list[R], dict[str, S]]]:
        batches = scan_scored(self._store, table, scores)

        def read() -> tuple[list[R], dict[str, S]] | None:
            return next(batches, None)

        coming = deque(self._thread.submit(read) for _ in range(_BATCHES_AHEAD))
        while batch := coming.popleft().result():
            coming.append(self._thread.submit(read))
            yield batch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._store.close()
