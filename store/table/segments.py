"""Stores a table as segments: runs of rows, in order of `row`, as compressed columns.

Call the functions that write inside a transaction, and those that read inside a transaction or a snapshot.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from ...core.arrays import Ints, Mask
from ..base import LAST_ID, Store
from ..key_filters import filters_of, ranges_of
from ..packing import pack, unpack
from ..schema import COLUMNS, SEGMENTS, Blob, SegmentInfo
from . import score_pages
from .rows import ColumnTable

FULL_ROWS = 16_384
MAX_BYTES = 12 * 2**20  # A MongoDB document holds 16 MB.
_SPLIT_FROM = 2048
"""From this many rows on, each column is a blob of its own. Below it, so many blobs would cost too much."""


def list_all(store: Store, table: ColumnTable) -> list[SegmentInfo]:
    """In order of their rows."""
    return store.all(SEGMENTS, f"{table.name}/")


def overlapping(store: Store, table: ColumnTable, first: int, end: int) -> list[SegmentInfo]:
    """The segments that may have a row from `first` to before `end`."""
    found: list[SegmentInfo] = []
    while first < end:
        some = store.between(SEGMENTS, _id(table, first + 1), f"{table.name}/{LAST_ID}", 4 + len(found))
        found += [segment for segment in some if segment.first < end]
        first = some[-1].end if some else end
    return found


def holding(segments: Sequence[SegmentInfo], rows: Ints) -> list[SegmentInfo]:
    """Those of the segments whose range has one of these sorted rows."""
    starts = rows.searchsorted([segment.first for segment in segments])
    ends = rows.searchsorted([segment.end for segment in segments])
    return [segments[place] for place in np.flatnonzero(starts < ends).tolist()]


def read(
    store: Store, table: ColumnTable, segments: Sequence[SegmentInfo], names: Collection[str]
) -> list[dict[str, pa.Array]]:
    """These columns of each segment, hidden rows included. A column that was never written is null."""
    wanted = [_by_blob(table, segment, names) for segment in segments]
    blobs = store.get(COLUMNS, [blob_id for each in wanted for blob_id in each])
    found = []
    for segment, by_blob in zip(segments, wanted, strict=True):
        stored: dict[str, pa.Array] = {}
        for blob_id in by_blob.keys() & blobs.keys():
            batch = unpack(blobs[blob_id].data, by_blob[blob_id])
            stored.update(zip(batch.schema.names, batch.columns, strict=True))
        for name in set(names) - stored.keys():
            stored[name] = pa.nulls(segment.rows, table.schema.field(name).type)
        found.append({name: stored[name] for name in names})
    return found


def add(store: Store, table: ColumnTable, rows: pa.Table) -> None:
    """Stores rows that are sorted by `row`, and that lie in no segment's range."""
    if rows.num_rows > FULL_ROWS or (rows.nbytes > MAX_BYTES and rows.num_rows > 1):
        add(store, table, rows[: rows.num_rows // 2])
        add(store, table, rows[rows.num_rows // 2 :])
    elif rows.num_rows:
        first, end = rows["row"][0].as_py(), rows["row"][-1].as_py() + 1
        times = pc.min_max(rows["created_at"]).as_py()
        span = times["min"] or 0, times["max"] or 0
        segment = SegmentInfo(
            _id(table, end), first, end, rows.num_rows, rows.nbytes, span, ranges=ranges_of(rows)
        )
        store.insert(SEGMENTS, [segment])
        store.insert(COLUMNS, _blobs(table, segment, rows) + filters_of(segment.id, rows))
        score_pages.put(store, table, segment, rows)


def update(store: Store, table: ColumnTable, segment: SegmentInfo, columns: pa.Table, hidden: Mask) -> None:
    """Replaces whole columns of a segment, and says which of its rows are hidden from now on."""
    changed_blobs = _by_blob(table, segment, columns.schema.names)
    all_blobs = _by_blob(table, segment, table.schema.names)
    # A blob is rewritten whole, so the unchanged columns that share it are read first.
    kept = []
    for blob_id, changed in changed_blobs.items():
        kept += [name for name in all_blobs[blob_id] if name not in changed]
    for name, column in read(store, table, [segment], kept)[0].items():
        columns = columns.append_column(name, column)
    store.put(COLUMNS, _blobs(table, segment, columns))
    # The revision makes two writers of one segment conflict, even if they change different columns.
    bits = np.packbits(hidden).tobytes() if hidden.any() else b""
    store.put(SEGMENTS, [structs.replace(segment, hidden=bits, revision=segment.revision + 1)])


def remove(store: Store, table: ColumnTable, segment: SegmentInfo) -> None:
    store.delete(SEGMENTS, [segment.id])
    store.delete_between(COLUMNS, f"{segment.id}/", f"{segment.id}/{LAST_ID}")
    score_pages.remove(store, table, segment)


def set_scores(store: Store, table: ColumnTable, scores: pa.Table) -> None:
    """Stores scores by their `row`. Those of rows that have gone meanwhile are dropped."""
    scores = scores.sort_by("row")
    rows, start = scores["row"].to_numpy(), 0
    while start < len(rows):
        following = store.between(SEGMENTS, _id(table, rows[start] + 1), f"{table.name}/{LAST_ID}", 1)
        if not following:
            return
        [segment] = following
        start = int(rows.searchsorted(segment.end))
        if not holding([segment], rows):
            continue
        [stored] = read(store, table, [segment], ["row", *table.scores.names])
        scored = pa.table(overwritten(stored, stored["row"].to_numpy(), scores, rows))
        update(store, table, segment, scored.drop_columns("row"), hidden_in(segment))
        score_pages.put(store, table, segment, scored)


def hidden_in(segment: SegmentInfo) -> Mask:
    if not segment.hidden:
        return np.zeros(segment.rows, np.bool_)
    return np.unpackbits(np.frombuffer(segment.hidden, np.uint8), count=segment.rows).view(np.bool_)


def places_of(wanted: Ints, ordered: Ints) -> Ints:
    """Where each wanted value is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = ordered.searchsorted(wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)


def overwritten(
    columns: dict[str, pa.Array], keys: Ints, new: pa.Table, new_keys: Ints
) -> dict[str, pa.Array]:
    """The columns with the values of `new` wherever the keys are equal. `new_keys` must be sorted."""
    places = places_of(keys, new_keys)
    is_found = places >= 0
    found = new.select([name for name in columns if name in new.schema.names]).take(places[is_found])
    order = np.where(is_found, len(keys) + is_found.cumsum() - 1, np.arange(len(keys)))
    return columns | {
        name: pa.concat_arrays([columns[name], *found[name].chunks]).take(order)
        for name in found.schema.names
    }


def _id(table: ColumnTable, end: int) -> str:
    """By the end of its range, so that the first id after a row's is that of the row's segment."""
    return f"{table.name}/{end:012x}"


def _by_blob(table: ColumnTable, segment: SegmentInfo, names: Collection[str]) -> dict[str, list[str]]:
    """The columns' names, by the id of the blob that holds them."""
    if segment.rows >= _SPLIT_FROM:
        return {f"{segment.id}/{name}": [name] for name in names}
    by_blob, scores = defaultdict(list), table.scores.names
    for name in names:
        by_blob[f"{segment.id}/{'scores' if name in scores else 'facts'}"].append(name)
    return by_blob


def _blobs(table: ColumnTable, segment: SegmentInfo, rows: pa.Table) -> list[Blob]:
    by_blob = _by_blob(table, segment, rows.schema.names)
    return [Blob(blob_id, pack(rows.select(names))) for blob_id, names in by_blob.items()]
