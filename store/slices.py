"""Slices of event time, and what the analyses found in them.

A slice is an aligned interval of a power of two seconds: the longest that holds at most `MAX_POSTS`. The
slices thus depend on the stored posts alone, and so does whatever is computed from them.
"""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ..core.errors import CredstreamError
from . import log
from .base import LAST_ID, Store
from .schema import JOINED, REQUESTS, RESULTS, SLICES, Blob, Joined, Ranges, Requests, Results, Slice

if TYPE_CHECKING:  # `status` needs this module, and starts faster without Arrow.
    import pyarrow as pa
    import pyarrow.compute as pc

    from .key_filters import Lookup

MAX_POSTS = 16_384
SHORTEST = 1000
"""In milliseconds. A slice of this length is never split, however many posts it holds."""
JOINED_ID = "latest"
_ALL_TIME = SHORTEST * 2**38
_BYTES_PER_BLOB = 4 * 2**20
_BLOBS_PER_QUERY = 16


class ResultTable(NamedTuple):
    """A table that an analysis makes: either a part of it for each slice, or all of it when it joins them."""

    name: str
    schema: "pa.Schema"


class NotAnalysed(CredstreamError):
    def __init__(self) -> None:
        super().__init__(
            "The store's posts are not analysed yet. `credstream consume analyse` does that, in a store that "
            "it may write to."
        )


def new_slice(start: int, end: int, marks: int, marked_at: int) -> Slice:
    return Slice(f"{start:013x}", start, end, marks=marks, marked_at=marked_at, due_since=marked_at)


def read_slices(store: Store) -> list[Slice]:
    """In order of time. Together they cover all of it."""
    return store.all(SLICES) or [new_slice(0, _ALL_TIME, 0, 0)]


def read_joined(store: Store) -> Joined | None:
    return store.one(JOINED, JOINED_ID)


def is_analysed(store: Store) -> bool:
    """Whether there are stories and groups to show. They may lag behind the newest posts."""
    return read_joined(store) is not None


def read_requests(store: Store) -> Requests:
    return store.one(REQUESTS, Requests().id) or Requests()


def request_results(store: Store) -> int:
    """Asks the running analysts to catch up now. They have, once `answered` reaches the returned number."""

    def ask() -> int:
        requests = read_requests(store)
        requests.asked += 1
        store.put(REQUESTS, [requests])
        return requests.asked

    return store.atomically(ask)


def answer_request(store: Store, number: int) -> None:
    def answer() -> None:
        requests = read_requests(store)
        requests.answered = max(requests.answered, number)
        store.put(REQUESTS, [requests])

    store.atomically(answer)


def read_backlog(store: Store) -> int:
    """About how many changes wait for an analyst."""
    return sum(each.marks for each in read_slices(store)) + log.read_backlog(store, log.MARKER)


def packed_results(tables: Mapping[str, "pa.Table"], prefix: str) -> tuple[Results, list[Blob]]:
    """The blobs that hold these tables, under a new id that starts with `prefix`."""
    from .key_filters import filters_of, ranges_of
    from .packing import pack

    results, blobs = Results(f"{prefix}{uuid.uuid4().hex[:16]}", {}), []
    for name, rows in tables.items():
        step = max(rows.num_rows * _BYTES_PER_BLOB // (rows.nbytes or 1), 1)
        starts = range(0, rows.num_rows, step)
        results.blobs[name] = len(starts)
        for number, start in enumerate(starts):
            blob_id, part = f"{results.id}/{name}/{number}", rows[start : start + step]
            blobs += [Blob(blob_id, pack(part)), *filters_of(blob_id, part)]
            results.ranges[f"{name}/{number}"] = ranges_of(part)
    return results, blobs


def delete_results(store: Store, results: Results | None) -> None:
    if results:
        store.delete_between(RESULTS, f"{results.id}/", f"{results.id}/{LAST_ID}")


class ResultReader:
    """Reads the analyses' tables. Use it inside one `Store.snapshot`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.slices = [each for each in read_slices(store) if each.results]
        """The slices that have results. `results.id` changes whenever a slice is analysed again."""
        self.joined = read_joined(store)

    def read(
        self, table: ResultTable, names: Sequence[str] = (), within: Sequence[Slice] | None = None
    ) -> "pa.Table":
        """`scan`, as one table. By default it has all columns."""
        import pyarrow as pa

        names = names or table.schema.names
        schema = pa.schema([table.schema.field(name) for name in names])
        return pa.Table.from_batches(self.scan(table, names, within), schema)

    def scan_where(
        self,
        table: ResultTable,
        names: Sequence[str],
        where: "pc.Expression | None",
        within: Sequence[Slice] | None = None,
    ) -> Iterator["pa.RecordBatch"]:
        """`scan`, for the rows that meet a condition."""
        import pyarrow as pa

        from .table.reader import columns_in

        if where is None:
            yield from self.scan(table, names, within)
            return
        for batch in self.scan(table, list({*names, *columns_in(where, table.schema)}), within):
            yield from pa.table(batch).filter(where).select(names).to_batches()

    def scan(
        self, table: ResultTable, names: Sequence[str], within: Sequence[Slice] | None = None
    ) -> Iterator["pa.RecordBatch"]:
        """These columns of a joined table, or else of all slices or those `within`, in order of time."""
        from .packing import unpack

        for data in self._read_blobs(list(self._blobs(table, within))):
            yield unpack(data, names).select(names)

    def look_up(self, table: ResultTable, lookup: "Lookup") -> "pa.Table":
        """The rows that have one of some keys. It reads only the slices that may hold them."""
        import pyarrow as pa
        import pyarrow.compute as pc

        from .packing import unpack

        candidates = dict(lookup.candidates(self._blobs(table, None), partial(self._store.get, RESULTS)))
        found = []
        for data, keys in zip(self._read_blobs(list(candidates)), candidates.values(), strict=True):
            is_sought = pc.is_in(unpack(data, [lookup.column])[0], keys)
            if is_sought.true_count:  # With many keys, a filter lets most blobs pass.
                found.append(unpack(data).filter(is_sought))
        return pa.Table.from_batches(found, table.schema).combine_chunks()

    def _blobs(self, table: ResultTable, within: Sequence[Slice] | None) -> dict[str, Ranges]:
        """The ids of the table's blobs, in order, with the ranges of their keys."""
        holders = [each.results for each in (self.slices if within is None else within)]
        if within is None and self.joined:
            holders.append(self.joined.results)
        ranges = {}
        for results in filter(None, holders):
            for number in range(results.blobs.get(table.name, 0)):
                part = f"{table.name}/{number}"
                ranges[f"{results.id}/{part}"] = results.ranges.get(part, {})
        return ranges

    def _read_blobs(self, ids: list[str]) -> Iterator[bytes]:
        for start in range(0, len(ids), _BLOBS_PER_QUERY):
            some = ids[start : start + _BLOBS_PER_QUERY]
            blobs = self._store.get(RESULTS, some)
            for blob_id in some:
                yield blobs[blob_id].data
