"""Splits tables into batches of rows for `sources/tables/`: CSV files, workbooks, and flat JSON objects.

Rows of BSON and Parquet come here as flat JSON objects.
"""

import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...core.errors import LimitExceeded
from ...core.items import Damaged, Entry, Item, ParsedPost
from ...core.post import OwnColumn, Post
from ...runtime.table_reader import MAX_TITLE_LINES, CsvReader, CsvRow, Header, SheetRow, sheets_of
from ..formats import repairs, v1
from ..formats.posts import Page
from ..formats.records import RecordReader
from ..formats.values import PARSE_ERRORS, Unrecognised
from ..tables.mapping import NoPosts, known_fields
from ..tables.report import TableReport
from ..tables.rows import BATCH_BYTES, BATCH_ROWS, Rows, unique_headings
from ..tables.settings import TableSettings, layout_of
from ..tables.table import Table
from .stream import FREE_EXPANSION_BYTES, MAX_EXPANSION

_XLS = b"\xd0\xcf\x11\xe0"
_MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}

_MAX_KEYS = 1000
_decode = msgspec.json.Decoder(dict[str, Any]).decode


def csv_batches(
    chunks: Iterator[bytes],
    origin: str,
    header: Header,
    line: int,
    report: TableReport,
    *,
    is_pipe: bool = False,
) -> Iterator[Rows]:
    """Yields a CSV file's rows in batches. Rows from a pipe are yielded as they arrive.

    `line` is the number of the first line of `chunks`.
    """
    reader = CsvReader(chunks, header, line)
    batch: list[CsvRow] = []
    size = 0

    def take_batch() -> Rows:
        for garbled in reader.garbled:
            report.garbled(origin, garbled)
        rows = _csv_rows(batch, origin, header)
        reader.garbled.clear()
        batch.clear()
        return rows

    try:
        for row in reader:
            batch.append(row)
            size += len(row[2])
            if len(batch) == BATCH_ROWS or size > BATCH_BYTES or (is_pipe and reader.must_wait):
                yield take_batch()
                size = 0
    except LimitExceeded:
        yield take_batch()
        raise
    yield take_batch()


def _csv_rows(batch: Sequence[CsvRow], origin: str, header: Header) -> Rows:
    rows, lines, raws, rejects = [], [], [], []
    for cells, line, raw in batch:
        if isinstance(cells, str):  # why the row could not be split
            rejects.append(Entry(Damaged(f"the row is damaged: {cells}"), origin, line, raw))
        else:
            rows.append(cells)
            lines.append(line)
            raws.append(raw)
    columns = zip(unique_headings(header.cells), zip(*rows, strict=False), strict=False)
    return Rows(dict(columns), lines, raws, rejects)


def read_table(
    batches: Iterable[Rows], origin: str, settings: TableSettings, report: TableReport
) -> Iterator[Entry]:
    """Yields the posts and rejects of one table, or a single reject if it is a table of something else."""
    table = Table(origin, settings, report)
    try:
        for rows in batches:
            yield from table.read(rows)
    except NoPosts as error:
        yield Entry(Unrecognised(str(error)), origin)
    except LimitExceeded:
        yield from table.finish()
        raise
    yield from table.finish()


class Sheet(NamedTuple):
    origin: str
    entries: Iterator[Entry]


def is_workbook(path: Path) -> bool:
    """Tells a workbook by its content. Raises LimitExceeded for a workbook that would not fit in memory."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
            if start != b"PK\3\4":
                return start == _XLS
            members = zipfile.ZipFile(file).infolist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    if _MAIN_PARTS.isdisjoint(member.filename for member in members):
        return False
    if sum(each.file_size for each in members) > FREE_EXPANSION_BYTES + MAX_EXPANSION * path.stat().st_size:
        raise LimitExceeded(
            f"the workbook unpacks to more than {MAX_EXPANSION} times its size: save it as CSV"
        )
    return True


def read_sheets(path: Path, origin: str, settings: TableSettings, report: TableReport) -> Iterator[Sheet]:
    """Yields the sheets of an Excel or OpenDocument workbook. A row's number stands for its line."""
    try:
        with path.open("rb") as file:
            for name, rows in sheets_of(file):
                place = f"{origin}/{name}"
                yield Sheet(place, read_table(_sheet_batches(rows, settings), place, settings, report))
    except (ValueError, OSError) as error:
        yield Sheet(origin, iter([Entry(Damaged(str(error)), origin)]))


def _sheet_batches(filled: Iterator[SheetRow], settings: TableSettings) -> Iterator[Rows]:
    top = list(islice(filled, MAX_TITLE_LINES))
    if not top:
        return
    fields_named = [len(known_fields(list(map(str, cells)), settings)) for _, cells in top]
    at = fields_named.index(max(fields_named))
    header = top[at][1]
    headings = unique_headings(list(map(str, header)))
    body = (each for each in chain(top[at + 1 :], filled) if each[1] != header)
    encode = msgspec.json.Encoder(enc_hook=str).encode
    while batch := list(islice(body, BATCH_ROWS)):
        numbers, rows = zip(*batch, strict=True)
        raws = [encode(dict(zip(headings, row, strict=True))) for row in rows]
        columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
        yield Rows(columns, numbers, raws, typed=True)


class FlatRecord(Unrecognised):
    """A record of no known format, whose keys look like the columns of a table of posts."""

    cells: dict[str, Any]
    kind: str
    """Rows of the same kind form one table, even if some lack keys that others have."""


class RecordOrRowReader(RecordReader):
    """A `RecordReader` that returns a `FlatRecord` for each flat object that may be a post."""

    def __init__(self, settings: TableSettings, report: TableReport) -> None:
        super().__init__()
        self._settings, self._report = settings, report
        self._kind_of = lru_cache(maxsize=256)(self._table_kind)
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
        if type(result) is Unrecognised and (row := self._row(repairs.without_nan(raw))):
            if len(self._keys) >= _MAX_KEYS:
                self._keys.clear()
            self._keys.update(row.cells)
            return row
        self._keys.clear()
        if self._settings.keep and type(result) is ParsedPost:
            self._keep_own_keys(result.post, raw)
        return result

    def _keep_own_keys(self, post: Post, raw: bytes) -> None:
        """Copies the keys that --keep names to the post. People add codings to the API's objects too."""
        try:
            record = _decode(repairs.without_nan(raw))
        except PARSE_ERRORS:
            return
        present = {each.name for each in post.own_columns}
        for name in sorted(record.keys() & set(self._settings.keep) - present):
            (cell,) = Rows({name: [record[name]]}, [0], (), typed=True).cells((name,))
            post.own_columns += (OwnColumn(name, cell, self._report.started_at),)
            self._report.kept.add(name)

    def _row(self, raw: bytes) -> FlatRecord | None:
        try:
            cells = _decode(repairs.from_extended_json(raw))
        except PARSE_ERRORS:
            return None
        kind = "" if self._is_table else self._kind_of(tuple(cells))
        return None if kind is None else FlatRecord("", cells, kind)

    def _table_kind(self, keys: tuple[str, ...]) -> str | None:
        """Names the table that records with these keys belong to. None if they cannot be posts."""
        fields = known_fields(keys, self._settings)
        if len(fields) < 2 or not fields & {"text", "topics"}:
            return None
        return repr(layout_of(keys))


def convert_flat_records(
    entries: Iterator[Entry],
    settings: TableSettings,
    report: TableReport,
    is_last_available: Callable[[bytes], bool] | None = None,
) -> Iterator[Entry]:
    """Replaces the `FlatRecord` items among the entries with posts, reading them in batches.

    `is_last_available` tells whether a record is the last that has come through a pipe, which ends the batch.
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
            return tables[kind].read(_json_rows(rows))
        except NoPosts as error:
            return [Entry(Unrecognised(str(error)), each.origin, each.line, each.raw) for each in rows]

    try:
        for entry in entries:
            item = entry.item
            if batch and (type(item) is not FlatRecord or item.kind != kind):
                yield from read_batch()
            if type(item) is not FlatRecord:
                yield entry
                continue
            batch.append(entry)
            kind, size = item.kind, size + len(entry.raw)
            if (
                len(batch) == BATCH_ROWS
                or size > BATCH_BYTES
                or (is_last_available and is_last_available(entry.raw))
            ):
                yield from read_batch()
        limit_error = None
    except LimitExceeded as error:
        limit_error = error
    if batch:
        yield from read_batch()
    for table in tables.values():
        yield from table.finish()
    if limit_error:
        raise limit_error


def _json_rows(entries: list[Entry]) -> Rows:
    records = [entry.item.cells for entry in entries if isinstance(entry.item, FlatRecord)]
    orders = dict.fromkeys(map(tuple, records))
    keys = list(dict.fromkeys(key for order in orders for key in order))[:_MAX_KEYS]
    rows = map(dict.values, records) if len(orders) == 1 else (map(each.get, keys) for each in records)
    columns = dict(zip(keys, zip(*rows, strict=True), strict=False))
    return Rows(columns, [each.line for each in entries], [each.raw for each in entries], typed=True)
