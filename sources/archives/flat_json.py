"""Reads JSON objects of no known format as the rows of a table. BSON and Parquet rows come here too."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import msgspec

from ...core.errors import LimitExceeded
from ...core.items import Delivery, Entry, Item
from ...core.post import OwnColumn, Post
from ..formats import mongo, repairs, v1
from ..formats.posts import Page
from ..formats.records import RecordReader
from ..formats.values import UNREADABLE, Foreign
from ..tables.mapping import NoPosts, known_fields
from ..tables.report import Report
from ..tables.rows import BATCH_BYTES, BATCH_ROWS, Rows
from ..tables.settings import TableSettings, layout_of
from ..tables.table import Table

_MAX_KEYS = 1000
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class Row(Foreign):
    """A record of no known format, whose keys look like the columns of a table of posts."""

    cells: dict[str, Any]
    kind: str
    """Rows of the same kind form one table, even if some lack keys that others have."""


class RecordsAndRows(RecordReader):
    """A `RecordReader` that returns a `Row` for each flat object that may be a post."""

    def __init__(self, settings: TableSettings, report: Report) -> None:
        super().__init__()
        self._settings, self._report = settings, report
        self._kind_of = lru_cache(maxsize=256)(self._kind)
        self._keys: set[str] = set()
        """The keys of the latest run of rows. An object with no other keys is taken as a row at once."""
        self._is_table = self._is_padded = False

    def start_file(self, *, is_table: bool = False, is_padded: bool = False) -> None:
        """Forgets the last file's format, which might accept this file's rows and miss most columns.

        `is_table` says that every record is a row. `is_padded` says that absent keys were filled with nulls.
        """
        self.format, self._keys = v1.read, set()
        self._is_table, self._is_padded = is_table, is_padded

    @property
    def reads_posts(self) -> bool:
        return not (self._keys or self._is_table or self._is_padded or self._settings.keep)

    def read(self, raw: bytes) -> Item | Page:
        if self._is_table and (row := self._row(repairs.without_nan(raw))):
            return row
        if self._keys and (row := self._row(raw)) and self._keys.issuperset(row.cells):
            return row
        result = super().read(repairs.without_padding(raw) if self._is_padded else raw)
        if type(result) is Foreign and (row := self._row(repairs.without_nan(raw))):
            self._keys = {*row.cells, *(self._keys if len(self._keys) < _MAX_KEYS else ())}
            return row
        self._keys.clear()
        if self._settings.keep and type(result) is Delivery:
            self._keep_own_keys(result.post, raw)
        return result

    def _keep_own_keys(self, post: Post, raw: bytes) -> None:
        """People also add their codings to the API's own objects."""
        try:
            record = Rows(
                {key: [value] for key, value in _decode(repairs.without_nan(raw)).items()},
                [0],
                (),
                typed=True,
            )
        except UNREADABLE:
            return
        for name in sorted(
            {*self._settings.keep} & {*record.columns} - {each.name for each in post.own_columns}
        ):
            post.own_columns += (OwnColumn(name, record.cells((name,))[0], self._report.started_at),)
            self._report.kept.add(name)

    def _row(self, raw: bytes) -> Row | None:
        try:
            cells = _decode(mongo.from_extended_json(raw))
        except UNREADABLE:
            return None
        kind = "" if self._is_table else self._kind_of(tuple(cells))
        return None if kind is None else Row("", cells, kind)

    def _kind(self, keys: tuple[str, ...]) -> str | None:
        fields = known_fields(keys, self._settings)
        if len(fields) < 2 or not fields & {"text", "topics"}:
            return None
        return repr(layout_of(keys))


def with_rows_read(
    entries: Iterator[Entry],
    settings: TableSettings,
    report: Report,
    is_pause: Callable[[bytes], bool] | None = None,
) -> Iterator[Entry]:
    """Replaces the `Row` items among the entries with posts, reading them in batches.

    `is_pause` tells whether a record is the last that has come through a pipe, which ends the batch.
    """
    tables: dict[str, Table] = {}
    batch: list[Entry] = []
    kind, size = "", 0

    def read_batch() -> list[Entry]:
        nonlocal batch, size
        rows, batch, size = batch, [], 0
        if kind not in tables:
            tables[kind] = Table(rows[0].origin, settings, report)
        try:
            return tables[kind].read(_by_column(rows))
        except NoPosts as error:
            return [Entry(Foreign(str(error)), each.origin, each.line, each.raw) for each in rows]

    try:
        for entry in entries:
            item = entry.item
            if batch and (type(item) is not Row or item.kind != kind):
                yield from read_batch()
            if type(item) is not Row:
                yield entry
                continue
            batch.append(entry)
            kind, size = item.kind, size + len(entry.raw)
            if len(batch) == BATCH_ROWS or size > BATCH_BYTES or (is_pause and is_pause(entry.raw)):
                yield from read_batch()
        refusal = None
    except LimitExceeded as error:
        refusal = error
    if batch:
        yield from read_batch()
    for table in tables.values():
        yield from table.finish()
    if refusal:
        raise refusal


def _by_column(entries: list[Entry]) -> Rows:
    records = [entry.item.cells for entry in entries if isinstance(entry.item, Row)]
    orders = dict.fromkeys(map(tuple, records))
    keys = list(dict.fromkeys(key for order in orders for key in order))[:_MAX_KEYS]
    rows = map(dict.values, records) if len(orders) == 1 else (map(each.get, keys) for each in records)
    columns = dict(zip(keys, zip(*rows, strict=True), strict=False))
    return Rows(columns, [each.line for each in entries], [each.raw for each in entries], typed=True)
