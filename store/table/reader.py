"""Reads the tables as they are at one moment, and only the segments and columns that are asked for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, Mask
from .. import log
from ..base import Store
from ..key_filters import Lookup
from ..schema import COLUMNS, LogEntry, SegmentInfo
from . import segments
from .edits import PendingEdits
from .rows import ACCOUNT_TABLE, POST_TABLE, TABLES, ColumnTable

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

_ROWS_AT_A_TIME = 65_536


class TableReader:
    """Use it inside one `Store.snapshot`."""

    def __init__(self, store: Store, entries: list[LogEntry] | None = None) -> None:
        """With `entries`, it ignores what other waiting entries have done to older rows."""
        self._store, self._cursors = store, log.Cursors(store)
        self._waiting = self._cursors.waiting(log.COMPACTOR) if entries is None else entries
        self._pending = {table: PendingEdits(table, self._waiting) for table in TABLES}
        self._segments: dict[ColumnTable, list[SegmentInfo]] = {}
        self._found: dict[tuple[ColumnTable, str, bytes], dict[str, Ints]] = {}

    def segments(self, table: ColumnTable) -> list[SegmentInfo]:
        if table not in self._segments:
            self._segments[table] = segments.list_all(self._store, table)
        return self._segments[table]

    def read(
        self,
        table: ColumnTable,
        names: Sequence[str],
        where: pc.Expression | None = None,
        within: Sequence[SegmentInfo] | None = None,
    ) -> pa.Table:
        """`scan`, as one table."""
        schema = pa.schema([table.schema.field(name) for name in names])
        return pa.Table.from_batches(self.scan(table, names, where, within), schema)

    def scan(
        self,
        table: ColumnTable,
        names: Sequence[str],
        where: pc.Expression | None = None,
        within: Sequence[SegmentInfo] | None = None,
    ) -> Iterator[pa.RecordBatch]:
        """These columns of the live rows, a segment at a time.

        The columns in `where` are read first, and the others only of segments that have a matching row.
        `within` names the segments to look in, if the caller can rule out the rest.
        """
        return self._scan(table, names, where, self.segments(table) if within is None else within, {})

    def scan_keys(
        self, table: ColumnTable, lookup: Lookup, names: Sequence[str], where: pc.Expression | None = None
    ) -> Iterator[pa.RecordBatch]:
        """`scan`, for the rows that have one of some keys. It reads only the segments that hold them."""
        sought = table, lookup.column, lookup.keys.tobytes()
        if sought not in self._found:
            self._found[sought] = self._find(table, lookup)
        places = self._found[sought]
        within = [each for each in self.segments(table) if each.id in places]
        yield from self._scan(table, names, where, within, places)

    def _find(self, table: ColumnTable, lookup: Lookup) -> dict[str, Ints]:
        """The places of the keys in each segment that has one. Dead rows are among them."""
        ranges = {each.id: each.ranges for each in self.segments(table)}
        candidates = dict(lookup.candidates(ranges, partial(self._store.get, COLUMNS)))
        found = {}
        for some in _in_chunks([each for each in self.segments(table) if each.id in candidates]):
            parts = segments.read(self._store, table, some, [lookup.column])
            for segment, columns in zip(some, parts, strict=True):
                places = np.flatnonzero(pc.is_in(columns[lookup.column], candidates[segment.id]))
                if len(places):
                    found[segment.id] = places
        return found

    def _scan(
        self,
        table: ColumnTable,
        names: Sequence[str],
        where: pc.Expression | None,
        within: Sequence[SegmentInfo],
        places: Mapping[str, Ints],
    ) -> Iterator[pa.RecordBatch]:
        """Of a segment that is in `places`, it gives only the rows at those."""
        tested = list(names) if where is None else columns_in(where, table.schema) or ["row"]
        if where is not None and table is POST_TABLE and "created_at" in tested:
            possible = {file.path for file in self._spans.get_fragments(where)}
            within = [each for each in within if each.id in possible]
        for some in _in_chunks(within):
            parts, masks = self._load(table, some, tested)
            for segment, mask in zip(some, masks, strict=True):
                if segment.id in places:
                    is_sought = np.zeros_like(mask)
                    is_sought[places[segment.id]] = True
                    mask &= is_sought
            if where is not None:
                masks = [
                    live & met for live, met in zip(masks, _matching_rows(where, parts, tested), strict=True)
                ]
            kept = [place for place, mask in enumerate(masks) if mask.any()]
            if others := [name for name in names if name not in tested]:
                rest, _ = self._load(table, [some[place] for place in kept], others)
                for place, more in zip(kept, rest, strict=True):
                    parts[place] |= more
            for place in kept:
                batch = pa.record_batch([parts[place][name] for name in names], names)
                yield batch if masks[place].all() else batch.filter(masks[place])

    def between(self, start: int, end: int) -> list[SegmentInfo]:
        """The segments that may have a post from the time `start` to before `end`."""
        return [each for each in self.segments(POST_TABLE) if each.span[0] < end and each.span[1] >= start]

    @cached_property
    def _spans(self) -> "Dataset":
        """Tells which segments of posts a condition on time rules out.

        Arrow does that reasoning only for a dataset's files, so each segment poses as one. None is opened.
        """
        from pyarrow import dataset, fs  # The write path reads tables too, and has no need of these.

        listed, time = self.segments(POST_TABLE), pc.field("created_at")
        return dataset.FileSystemDataset.from_paths(
            [each.id for each in listed],
            POST_TABLE.schema,
            dataset.IpcFileFormat(),
            fs.LocalFileSystem(),
            [(time >= each.span[0]) & (time <= each.span[1]) for each in listed],
        )

    def _load(
        self, table: ColumnTable, some: list[SegmentInfo], names: Sequence[str]
    ) -> tuple[list[dict[str, pa.Array]], list[Mask]]:
        """Each segment's columns with their newest values, and a mask of its live rows."""
        pending = self._pending[table]
        needed = {*names, *pending.columns_needed(some, names)}
        lacks_scores = table is ACCOUNT_TABLE and needed & {*table.scores.names} and self._former_scores
        if lacks_scores:
            needed |= {"key", "model"}
        parts, masks = [], []
        for segment, columns in zip(some, segments.read(self._store, table, some, needed), strict=True):
            columns = pending.patch(segment, columns)
            parts.append(self._with_former_scores(columns) if lacks_scores else columns)
            masks.append(~pending.hidden(segment, columns))
        return parts, masks

    def _with_former_scores(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """Each post gives its author a new row. Until that is scored, the account keeps the scores it had."""
        if not columns["model"].null_count:
            return columns
        keys = np.where(columns["model"].is_null(), columns["key"], 0)  # No account has the key 0.
        return segments.overwritten(
            columns, keys, self._former_scores, np.asarray(self._former_scores["key"])
        )

    @cached_property
    def _former_scores(self) -> pa.Table:
        """The newest scores of the accounts that wait for the scorer, sorted by key."""
        unscored = [each for each in self._waiting if not self._cursors.has_applied(log.SCORER, each)]
        replaced: Ints = PendingEdits(ACCOUNT_TABLE, unscored).dead
        names = ["row", "version", "key", *ACCOUNT_TABLE.scores.names]
        found = [ACCOUNT_TABLE.schema.empty_table().select(names)]
        for some in _in_chunks(segments.holding(self.segments(ACCOUNT_TABLE), replaced)):
            for rows in map(pa.table, segments.read(self._store, ACCOUNT_TABLE, some, names)):
                is_replaced = segments.places_of(rows["row"].to_numpy(), replaced) >= 0
                found.append(rows.filter(pc.and_(is_replaced, rows["model"].is_valid())))
        scores = pa.concat_tables(found).sort_by([("key", "ascending"), ("version", "descending")])
        return scores.drop_columns(["row", "version"]).combine_chunks()


def columns_in(condition: pc.Expression, schema: pa.Schema) -> list[str]:
    """Arrow does not tell a condition's columns. A word that only looks like one costs time, and no more."""
    words = set(re.findall(r"\w+", str(condition)))
    return [name for name in schema.names if name in words]


def _in_chunks(listed: Sequence[SegmentInfo]) -> Iterator[list[SegmentInfo]]:
    """As many segments as are worth one request to the store."""
    chunk: list[SegmentInfo] = []
    rows = 0
    for segment in listed:
        chunk.append(segment)
        rows += segment.rows
        if rows >= _ROWS_AT_A_TIME:
            yield chunk
            chunk, rows = [], 0
    if chunk:
        yield chunk


def _matching_rows(where: pc.Expression, parts: list[dict[str, pa.Array]], names: list[str]) -> list[Mask]:
    """Marks each part's rows that meet the condition. One call serves all, as Arrow's set-up is slow."""
    batches = [pa.record_batch([part[name] for name in names], names) for part in parts]
    rows = pa.Table.from_batches(batches)
    is_met = np.zeros(rows.num_rows, np.bool_)
    is_met[rows.append_column("#", pa.array(np.arange(rows.num_rows))).filter(where)["#"].to_numpy()] = True
    return np.split(is_met, np.cumsum([batch.num_rows for batch in batches[:-1]], dtype=np.intp))
