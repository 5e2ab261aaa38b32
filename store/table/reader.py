"""Reads the tables as they are at one moment, and only the segments and columns that are asked for."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, Mask
from .. import log
from ..base import Store
from ..schema import LogEntry, SegmentInfo
from . import segments
from .edits import Pending
from .rows import ACCOUNT_TABLE, POST_TABLE, TABLES, ColumnTable

_ROWS_AT_A_TIME = 65_536


class TableReader:
    """Use it inside one `Store.snapshot`."""

    def __init__(self, store: Store, entries: list[LogEntry] | None = None) -> None:
        """With `entries`, it ignores what other waiting entries have done to older rows."""
        self._store, self._cursors = store, log.Cursors(store)
        self._waiting = self._cursors.waiting(log.COMPACTOR) if entries is None else entries
        self._pending = {table: Pending(table, self._waiting) for table in TABLES}
        self._segments: dict[ColumnTable, list[SegmentInfo]] = {}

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
        tested = list(names) if where is None else columns_in(where, table.schema) or ["row"]
        for some in _in_portions(self.segments(table) if within is None else within):
            parts, masks = self._load(table, some, tested)
            if where is not None:
                masks = [live & met for live, met in zip(masks, _meeting(where, parts, tested), strict=True)]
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
        replaced: Ints = Pending(ACCOUNT_TABLE, unscored).dead
        names = ["row", "version", "key", *ACCOUNT_TABLE.scores.names]
        found = [ACCOUNT_TABLE.schema.empty_table().select(names)]
        for some in _in_portions(segments.holding(self.segments(ACCOUNT_TABLE), replaced)):
            for rows in map(pa.table, segments.read(self._store, ACCOUNT_TABLE, some, names)):
                is_replaced = segments.places_of(rows["row"].to_numpy(), replaced) >= 0
                found.append(rows.filter(pc.and_(is_replaced, rows["model"].is_valid())))
        scores = pa.concat_tables(found).sort_by([("key", "ascending"), ("version", "descending")])
        return scores.drop_columns(["row", "version"]).combine_chunks()


def columns_in(condition: pc.Expression, schema: pa.Schema) -> list[str]:
    """Arrow does not tell a condition's columns. A word that only looks like one costs time, and no more."""
    words = set(re.findall(r"\w+", str(condition)))
    return [name for name in schema.names if name in words]


def _in_portions(listed: Sequence[SegmentInfo]) -> Iterator[list[SegmentInfo]]:
    """As many segments as are worth one request to the store."""
    portion: list[SegmentInfo] = []
    rows = 0
    for segment in listed:
        portion.append(segment)
        rows += segment.rows
        if rows >= _ROWS_AT_A_TIME:
            yield portion
            portion, rows = [], 0
    if portion:
        yield portion


def _meeting(where: pc.Expression, parts: list[dict[str, pa.Array]], names: list[str]) -> list[Mask]:
    """Marks each part's rows that meet the condition. One call serves all, as Arrow's set-up is slow."""
    batches = [pa.record_batch([part[name] for name in names], names) for part in parts]
    rows = pa.Table.from_batches(batches)
    is_met = np.zeros(rows.num_rows, np.bool_)
    is_met[rows.append_column("#", pa.array(np.arange(rows.num_rows))).filter(where)["#"].to_numpy()] = True
    return np.split(is_met, np.cumsum([batch.num_rows for batch in batches[:-1]], dtype=np.intp))
