"""Arrow tables with an integer `key` column, kept in the store as segments of compressed columns.

A manifest lists a table's segments. New rows are appended as a new segment, and small segments are merged.
Deleting takes two steps: `hide` marks rows in the manifest, which is cheap, and `compact` rewrites the
marked segments, so that nothing of those rows stays in the store.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs
from numpy.typing import NDArray

from ..core.arrays import Ints, Keys, Mask, among, hash_bits, locate
from ..core.errors import Fenced
from .base import Store
from .packing import packed, unpacked
from .schema import Blob, Manifest, Segment, SegmentTables

Reduce = Callable[[pa.Table], pa.Table]
_Version = tuple[tuple[str, ...], tuple[int, ...]]
"""The blob ids and hidden rows of a segment. Equal versions hold equal data."""


class Where(NamedTuple):
    """Chooses rows by a few columns. The other columns are read only for segments that have such a row."""

    names: Sequence[str]
    test: Callable[[pa.Table], Mask]


FULL_ROWS = 8192
_FULL_BYTES, _MAX_BYTES = 2 * 2**20, 8 * 2**20  # A MongoDB document holds 16 MB.
_SEGMENTS_PER_QUERY = 16


class Writer:
    """Changes one table. Call the methods that write inside a transaction.

    To find the segment of a key without reading every segment, it caches 4 bytes a row.
    """

    def __init__(self, store: Store, tables: SegmentTables) -> None:
        self._store, self._tables = store, tables
        self._fingerprints: dict[str, dict[str, NDArray[np.uint32]]] = {}
        """By column name and blob id, the 32-bit hashes of the column's values."""

    def append(self, manifest_id: str, rows: pa.Table) -> None:
        """Adds rows whose keys are new. Writers that append to different manifests do not conflict."""
        if not rows.num_rows:
            return
        manifest = self._store.one(self._tables.manifests, manifest_id) or Manifest(manifest_id)
        segments = manifest.segments.copy()
        # Each merge at least doubles the smaller part, so a row is rewritten only a few times.
        for small in sorted(filter(_is_small, segments), key=lambda each: each.rows):
            if small.rows <= 2 * rows.num_rows:
                segments.remove(small)
                rows = pa.concat_tables([_visible(self._load(small, rows.schema.names), small), rows])
        self._save(manifest, [*segments, *self._written(rows)])

    def update(self, values: pa.Table) -> None:
        """Sets the given columns in the rows that have the given keys. Unknown keys are ignored."""
        self._change_holders(values["key"].to_numpy(), lambda each, _: [self._updated(each, values)])

    def hide(self, keys: Keys) -> None:
        """Removes these rows for readers. Their bytes stay in the store until `compact`."""

        def hiding(segment: Segment, places: Ints) -> list[Segment]:
            hidden = tuple(sorted([*segment.hidden, *places.tolist()]))
            return [structs.replace(segment, hidden=hidden)] if len(hidden) < segment.rows else []

        self._change_holders(keys, hiding)

    def compact(self) -> None:
        """Rewrites the segments that have hidden rows, without those rows."""
        self._change(
            lambda each: (
                self._written(_visible(self._load(each, list(each.blobs)), each)) if each.hidden else [each]
            )
        )

    def remove(self, keys: Keys) -> None:
        if len(keys):
            self.hide(keys)
            self.compact()

    def drop_before(self, start: int) -> None:
        """Drops the segments whose whole span lies before `start`."""
        self._change(lambda each: [each] if each.span[1] >= start else [])

    def find(self, names: Sequence[str], **wanted: Keys) -> list[pa.Table]:
        """The rows that have one of the wanted values in any of the named columns. Zero is never found.

        Outside a transaction, it raises Fenced if another writer changes the table meanwhile.
        """
        segments, found = list_segments(self._store, self._tables), []
        holders = [self._holders(segments, name, values) for name, values in wanted.items()]
        for segment in segments:
            if places := [each[segment.blobs["key"]] for each in holders if segment.blobs["key"] in each]:
                found.append(self._load(segment, names).take(np.unique(np.concatenate(places))))
        return found

    def tail(self, names: Sequence[str], count: int) -> list[pa.Table]:
        """The `count` rows that were appended last."""
        found: list[pa.Table] = []
        for segment in reversed(list_segments(self._store, self._tables)):
            if count <= 0:
                break
            rows = _visible(self._load(segment, names), segment)
            found.insert(0, rows[max(rows.num_rows - count, 0) :])
            count -= rows.num_rows
        return found

    def _change(self, change: Callable[[Segment], list[Segment]]) -> None:
        for manifest in self._store.all(self._tables.manifests):
            self._save(manifest, [new for old in manifest.segments for new in change(old)])

    def _change_holders(self, keys: Keys, change: Callable[[Segment, Ints], list[Segment]]) -> None:
        """Calls `change` with each segment that holds any of the keys, and their places in the segment."""
        if len(keys) and (places := self._holders(list_segments(self._store, self._tables), "key", keys)):
            self._change(
                lambda each: (
                    change(each, places[each.blobs["key"]]) if each.blobs["key"] in places else [each]
                )
            )

    def _holders(self, segments: list[Segment], name: str, wanted: Keys) -> dict[str, Ints]:
        """The places of the visible rows with a wanted value in a column, by the id of their key blob."""
        if not len(wanted := wanted[wanted != 0]):
            return {}
        found = {}
        for segment in self._likely_holders(segments, name, wanted):
            is_wanted = among(self._load(segment, [name])[name].to_numpy(), wanted)
            is_wanted[list(segment.hidden)] = False
            if is_wanted.any():
                found[segment.blobs["key"]] = np.flatnonzero(is_wanted)
        return found

    def _likely_holders(self, segments: list[Segment], name: str, wanted: Keys) -> Iterator[Segment]:
        """Every segment with a wanted value in a column, and a few others whose fingerprints collide."""
        cached = self._fingerprints.get(name, {})
        self._fingerprints[name] = current = {}
        sought = np.sort(hash_bits(wanted, 32).astype(np.uint32))
        # A table of the fingerprints' first bits rules out most rows without a search.
        shift = 32 - min(len(sought).bit_length() + 6, 22)
        sieve = np.zeros(1 << 32 - shift, np.bool_)
        sieve[sought >> shift] = True
        for segment in segments:
            if (held := cached.get(segment.blobs[name])) is None:
                values = self._load(segment, [name])[name].to_numpy()
                held = np.sort(hash_bits(values[values != 0], 32).astype(np.uint32))  # for cache locality
            current[segment.blobs[name]] = held
            near = held[sieve.take(held >> shift)]
            if (sought.take(sought.searchsorted(near), mode="clip") == near).any():
                yield segment

    def _updated(self, segment: Segment, values: pa.Table) -> Segment:
        old = self._load(segment, values.schema.names)
        found = locate(old["key"].to_numpy(), values["key"].to_numpy())
        new = pa.concat_tables([old, values]).take(np.where(found < 0, np.arange(len(old)), found + len(old)))
        changed = new.select([name for name in values.schema.names if not new[name].equals(old[name])])
        span = self._span(changed) if self._tables.span_of in changed.schema.names else segment.span
        return structs.replace(segment, blobs=segment.blobs | self._insert(changed), span=span)

    def _written(self, rows: pa.Table) -> list[Segment]:
        if not rows.num_rows:
            return []
        if rows.nbytes > _MAX_BYTES and rows.num_rows > 1:
            return self._written(rows[: rows.num_rows // 2]) + self._written(rows[rows.num_rows // 2 :])
        return [Segment(rows.num_rows, rows.nbytes, self._insert(rows), self._span(rows))]

    def _span(self, rows: pa.Table) -> tuple[int, int]:
        if not self._tables.span_of:
            return 0, 0
        extremes = pc.min_max(rows[self._tables.span_of]).as_py()
        return extremes["min"], extremes["max"]

    def _insert(self, rows: pa.Table) -> dict[str, str]:
        ids = {name: uuid.uuid4().hex[:16] for name in rows.schema.names}
        self._store.insert(self._tables.blobs, [Blob(key, packed(rows[name])) for name, key in ids.items()])
        return ids

    def _load(self, segment: Segment, names: Sequence[str]) -> pa.Table:
        """These columns, with the hidden rows."""
        blobs = self._store.get(self._tables.blobs, _blob_ids([segment], names))
        if len(blobs) < len(names):
            raise Fenced
        return _table(segment, names, blobs)

    def _save(self, former: Manifest, segments: list[Segment]) -> None:
        if former.segments == segments:
            return
        self._store.delete(self._tables.blobs, _blob_ids(former.segments) - _blob_ids(segments))
        if segments:
            self._store.put(self._tables.manifests, [Manifest(former.id, segments)])
        else:
            self._store.delete(self._tables.manifests, [former.id])


def read(
    store: Store,
    tables: SegmentTables,
    names: Sequence[str],
    reduce: Reduce = lambda rows: rows,
    where: Where | None = None,
    span: tuple[int, int] | None = None,
) -> list[pa.Table]:
    """Reads these columns. Threads call `reduce` on each segment, so the whole need not fit in memory.

    `span` skips the segments that lie wholly outside its two inclusive bounds; it does not filter rows.
    If a segment is rewritten meanwhile, reading goes on with the new manifests and keeps what is still valid.
    """
    results: dict[_Version, Future[pa.Table] | None] = {}
    tested = where.names if where else ()
    needed = list(dict.fromkeys([*tested, *names]))

    def version(segment: Segment) -> _Version:
        return tuple(segment.blobs[name] for name in needed), segment.hidden

    def fetch(some: list[Segment], columns: Sequence[str], blobs: dict[str, Blob]) -> list[Segment]:
        """Adds to `blobs`, and returns the segments that have not been rewritten."""
        blobs |= store.get(tables.blobs, _blob_ids(some, columns) - blobs.keys())
        return [each for each in some if blobs.keys() >= _blob_ids([each], columns)]

    def unpack(segment: Segment, blobs: dict[str, Blob], chosen: Mask | None) -> pa.Table:
        rows = _visible(_table(segment, names, blobs), segment)
        return reduce(rows if chosen is None else rows.filter(chosen))

    def start(some: list[Segment]) -> None:
        blobs: dict[str, Blob] = {}
        chosen: dict[_Version, Mask] = {}
        if where:
            some = fetch(some, tested, blobs)
            masks = pool.map(lambda each: where.test(_visible(_table(each, tested, blobs), each)), some)
            chosen = dict(zip(map(version, some), masks, strict=True))
            results.update({key: None for key, mask in chosen.items() if not mask.any()})
            some = [each for each in some if version(each) not in results]
        for each in fetch(some, names, blobs):
            results[version(each)] = pool.submit(unpack, each, blobs, chosen.get(version(each)))

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        while True:
            wanted = list_segments(store, tables)
            if span:
                wanted = [each for each in wanted if each.span[0] <= span[1] and each.span[1] >= span[0]]
            # The newest segments are rewritten soonest, so they are read first.
            unread = [each for each in reversed(wanted) if version(each) not in results]
            for first in range(0, len(unread), _SEGMENTS_PER_QUERY):
                earlier = list(filter(None, results.values()))
                start(unread[first : first + _SEGMENTS_PER_QUERY])
                wait(earlier)  # or the blobs would pile up
            if all(version(each) in results for each in wanted):
                return [result.result() for each in wanted if (result := results[version(each)])]


def list_segments(store: Store, tables: SegmentTables) -> list[Segment]:
    return [segment for manifest in store.all(tables.manifests) for segment in manifest.segments]


def without(rows: pa.Table, keys: Ints) -> pa.Table:
    return rows.filter(~among(rows["key"].to_numpy(), keys)) if len(keys) else rows


def _is_small(segment: Segment) -> bool:
    return segment.rows < FULL_ROWS and segment.size < _FULL_BYTES


def _blob_ids(segments: list[Segment], names: Sequence[str] | None = None) -> set[str]:
    """The ids of the named columns' blobs, or of all."""
    return {segment.blobs[name] for segment in segments for name in names or segment.blobs}


def _table(segment: Segment, names: Sequence[str], blobs: dict[str, Blob]) -> pa.Table:
    return pa.table([unpacked(blobs[segment.blobs[name]].data) for name in names], list(names))


def _visible(rows: pa.Table, segment: Segment) -> pa.Table:
    if not segment.hidden:
        return rows
    is_visible = np.ones(rows.num_rows, np.bool_)
    is_visible[list(segment.hidden)] = False
    return rows.filter(is_visible)
