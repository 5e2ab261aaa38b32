"""Arrow tables with a `key` column, kept in the store as compressed segments.

New rows are appended, and small segments merged. Removing a row rewrites its segment, so nothing of it stays.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from ..core.arrays import Ints, Mask, among
from .base import Store
from .packing import packed, unpacked
from .schema import Blob, Manifest, Segment, SegmentTables

Reduce = Callable[[pa.Table], pa.Table]


class Where(NamedTuple):
    """Chooses rows by a few columns. The others are unpacked only in segments that have such a row."""

    names: Sequence[str]
    test: Callable[[pa.Table], Mask]


FULL_ROWS = 8192
_FULL_BYTES, _MAX_BYTES = 2 * 2**20, 8 * 2**20  # A MongoDB document holds 16 MB.
_SEGMENTS_PER_QUERY = 16


class Writer:
    """Call its methods inside a transaction. To find a row's segment, it keeps the keys in memory."""

    def __init__(self, store: Store, tables: SegmentTables) -> None:
        self._store, self._tables = store, tables
        self._sorted_keys: dict[str, Ints] = {}

    def append(self, manifest_id: str, rows: pa.Table) -> None:
        """Their keys must be new. Writers that append to different manifests do not conflict."""
        if not rows.num_rows:
            return
        manifest = self._store.one(self._tables.manifests, manifest_id) or Manifest(manifest_id)
        segments = manifest.segments.copy()
        # Each merge at least doubles the smaller part, so a row is rewritten only a few times.
        for small in sorted(filter(_is_small, segments), key=lambda each: each.rows):
            if small.rows <= 2 * rows.num_rows:
                segments.remove(small)
                rows = pa.concat_tables([self._load(small, rows.schema.names), rows])
        self._save(manifest, [*segments, *self._written(rows)])

    def remove(self, keys: Ints) -> None:
        self._rewrite(keys, lambda each: self._written(without(self._load(each, list(each.blobs)), keys)))

    def update(self, values: pa.Table) -> None:
        """Sets these columns in the rows that have these keys."""
        self._rewrite(values["key"].to_numpy(), lambda each: [self._updated(each, values)])

    def _rewrite(self, keys: Ints, change: Callable[[Segment], list[Segment]]) -> None:
        """Each segment that holds one of the keys."""
        if not len(keys):
            return
        wanted, manifests = np.sort(keys), self._store.all(self._tables.manifests)
        current = {segment.blobs["key"] for manifest in manifests for segment in manifest.segments}
        self._sorted_keys = {
            blob_id: held for blob_id, held in self._sorted_keys.items() if blob_id in current
        }
        for manifest in manifests:
            changed = (change(each) if self._holds(each, wanted) else [each] for each in manifest.segments)
            self._save(manifest, [segment for some in changed for segment in some])

    def _holds(self, segment: Segment, wanted: Ints) -> bool:
        if (blob_id := segment.blobs["key"]) not in self._sorted_keys:
            self._sorted_keys[blob_id] = np.sort(self._load(segment, ["key"])["key"].to_numpy())
        held = self._sorted_keys[blob_id]
        near = wanted[wanted.searchsorted(held[0]) : wanted.searchsorted(held[-1], "right")]
        return bool((held[held.searchsorted(near)] == near).any())

    def _updated(self, segment: Segment, values: pa.Table) -> Segment:
        old = self._load(segment, values.schema.names)
        found = pc.index_in(old["key"], values["key"])
        places = pc.coalesce(pc.add(found, old.num_rows), pa.array(np.arange(old.num_rows, dtype=np.int32)))
        new = pa.concat_tables([old, values]).take(places)
        changed = [name for name in values.schema.names if not new[name].equals(old[name])]
        return structs.replace(segment, blobs=segment.blobs | self._insert(new.select(changed)))

    def _written(self, rows: pa.Table) -> list[Segment]:
        if rows.nbytes > _MAX_BYTES and rows.num_rows > 1:
            return self._written(rows[: rows.num_rows // 2]) + self._written(rows[rows.num_rows // 2 :])
        return [Segment(rows.num_rows, rows.nbytes, self._insert(rows))] if rows.num_rows else []

    def _insert(self, rows: pa.Table) -> dict[str, str]:
        ids = {name: uuid.uuid4().hex[:16] for name in rows.schema.names}
        self._store.insert(self._tables.blobs, [Blob(key, packed(rows[name])) for name, key in ids.items()])
        return ids

    def _load(self, segment: Segment, names: Sequence[str]) -> pa.Table:
        ids = [segment.blobs[name] for name in names]
        return _table(names, ids, self._store.get(self._tables.blobs, ids))

    def _save(self, former: Manifest, segments: list[Segment]) -> None:
        if former.segments != segments:
            self._store.delete(self._tables.blobs, _blob_ids(former.segments) - _blob_ids(segments))
            self._store.put(self._tables.manifests, [Manifest(former.id, segments)])


def read(
    store: Store,
    tables: SegmentTables,
    names: Sequence[str],
    reduce: Reduce = lambda rows: rows,
    where: Where | None = None,
) -> list[pa.Table]:
    """What threads make of each segment with `reduce`, so the whole need not fit in memory.

    If a segment is rewritten meanwhile, it goes on with the new manifests, and keeps what is still valid.
    """
    started: dict[tuple[str, ...], Future[pa.Table | None]] = {}

    def unpack(ids: tuple[str, ...], blobs: dict[str, Blob]) -> pa.Table | None:
        if where is None:
            return reduce(_table(names, ids, blobs))
        chosen = where.test(_table(where.names, [ids[names.index(name)] for name in where.names], blobs))
        return reduce(_table(names, ids, blobs).filter(chosen)) if chosen.any() else None

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        while True:
            wanted = [tuple(segment.blobs[name] for name in names) for segment in _segments(store, tables)]
            unread = [ids for ids in reversed(wanted) if ids not in started]  # the newest change soonest
            for start in range(0, len(unread), _SEGMENTS_PER_QUERY):
                some, earlier = unread[start : start + _SEGMENTS_PER_QUERY], list(started.values())
                blobs = store.get(tables.blobs, [blob_id for ids in some for blob_id in ids])
                started |= {ids: pool.submit(unpack, ids, blobs) for ids in some if blobs.keys() >= set(ids)}
                wait(earlier)  # or the blobs would pile up
            if started.keys() >= set(wanted):
                return [rows for ids in wanted if (rows := started[ids].result()) is not None]


def without(rows: pa.Table, keys: Ints) -> pa.Table:
    return rows.filter(~among(rows["key"].to_numpy(), keys)) if len(keys) else rows


def _segments(store: Store, tables: SegmentTables) -> Iterator[Segment]:
    return (segment for manifest in store.all(tables.manifests) for segment in manifest.segments)


def _is_small(segment: Segment) -> bool:
    return segment.rows < FULL_ROWS and segment.size < _FULL_BYTES


def _blob_ids(segments: list[Segment]) -> set[str]:
    return {blob_id for segment in segments for blob_id in segment.blobs.values()}


def _table(names: Sequence[str], ids: Sequence[str], blobs: dict[str, Blob]) -> pa.Table:
    return pa.table([unpacked(blobs[blob_id].data) for blob_id in ids], list(names))
