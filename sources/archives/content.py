"""Detects whether an unpacked file is JSON, CSV, BSON or Parquet, and starts the reader for that."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import msgspec

from ...core.items import Damaged, Entry
from ...runtime.table_reader import MAX_TITLE_LINES, Header, as_header, in_utf8
from ..formats import repairs
from ..formats.records import NotJson, RecordReader, as_page, describe_start
from ..formats.values import PARSE_ERRORS, Unrecognised, damaged
from ..tables.mapping import NoPosts, known_fields
from ..tables.report import TableReport
from ..tables.settings import TableSettings
from ..tables.table import Table
from .blocks import BlockStream, Readers
from .json_values import JsonSplitter
from .stream import CHUNK_BYTES, MAX_RECORD_BYTES, TOO_LARGE, Stream, as_utf8
from .tables import RecordOrRowReader, convert_flat_records, csv_batches, read_table

_SQLITE = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
"""How a SQLite database and its write-ahead log begin. Both hold stretches that would pass for posts."""
_A_STORE = "a SQLite database. To merge one store into another, use `credstream copy FROM TO`"

_PARQUET = b"PAR1"
_DUMP_ARCHIVE = b"\x6d\xe2\x99\x81"
_END_OF_BLOCK = b"\xff\xff\xff\xff"
_BSON = re.compile(rb"...\x00[\x01-\x12][!-~]+\x00|" + _DUMP_ARCHIVE, re.DOTALL)
"""How BSON begins: with a length, a type and a field name, or with the mark of `mongodump --archive`."""


class FileReader:
    """Reads the unpacked files of one replay, one after another."""

    def __init__(self, settings: TableSettings | None = None, report: TableReport | None = None) -> None:
        self._settings, self._report = settings or TableSettings(), report or TableReport()
        self._records = RecordOrRowReader(self._settings, self._report)
        self.readers: Readers | None = None
        """If set, these pack JSON lines, a block at a time. Lines from a pipe are not packed."""

    def entries(
        self, stream: Stream, origin: str, path: Path | None, is_pipe: bool = False
    ) -> Iterator[Entry]:
        """Reads one unpacked file. `path` is its place on disk, or None if it is in a container or a pipe."""
        self._records.start_file()
        read_rows = partial(convert_flat_records, settings=self._settings, report=self._report)
        start = stream.peek(5)
        if start.startswith((b"SQLit", b"\x37\x7f")) and stream.peek(16).startswith(_SQLITE):
            return iter([Entry(Unrecognised(_A_STORE), origin)])
        # Five bytes rule most files out, so that a pipe of short lines is not kept waiting for more.
        may_be_bson = len(start) == 5 and (start[3] == 0 or start.startswith(_DUMP_ARCHIVE))
        if may_be_bson and _BSON.match(stream.peek(128)):
            return read_rows(_read_bson(stream, origin, self._records))
        if start.startswith(_PARQUET):
            if path:
                self._records.start_file(is_padded=True)
                return read_rows(_read_parquet(path, origin, self._records))
            return iter([Entry(Unrecognised("Parquet, which is only read as a file of its own"), origin)])

        stream = as_utf8(stream)
        head, lines = self._first_lines(stream)
        stream.unread(head)
        what = describe_start(head) if lines else None
        try:
            if table := self._find_header(head, lines, origin, try_values=not what):
                return self._read_csv(stream, origin, lines, *table, is_pipe)
        except NoPosts as error:
            what = str(error)
        if self.readers and not is_pipe:
            stream = BlockStream(stream, self._records, self.readers)
        pipe = _PipeStream(stream) if is_pipe else None
        values = iter(JsonSplitter(pipe or stream, origin, self._records, is_pipe))
        entries = read_rows(values, is_last_available=pipe.ends_with) if pipe else read_rows(values)
        return _with_description(entries, what) if what else entries

    def saved_entries(self, stream: Stream, origin: str, *, is_table: bool) -> Iterator[Entry]:
        """Reads a file that `objects.save` wrote. Its rows are numbered from 0, as in Python."""
        self._records.start_file(is_table=is_table, is_padded=True)
        values = JsonSplitter(stream, origin, self._records)
        entries = (Entry(each.item, origin, each.line - 1, each.raw) for each in values)
        return convert_flat_records(entries, self._settings, self._report)

    def _first_lines(self, stream: Stream) -> tuple[bytes, list[bytes]]:
        """Returns the bytes read, and the lines that could be a header. JSON or a header ends the search."""
        head = b""
        while True:
            chunk = stream.chunk()
            head += chunk
            lines = head[: 2 * CHUNK_BYTES].splitlines(keepends=True)[:MAX_TITLE_LINES]
            for number, line in enumerate(lines):
                if line.lstrip(b'[ \t"').startswith(b"{") or line.strip() == b"[":
                    return head, lines[:number]
            if not chunk or len(head) >= CHUNK_BYTES or len(lines) == MAX_TITLE_LINES:
                return head, lines
            if chunk.endswith(b"\n") and any(self._fields_named(as_header(line)) for line in lines):
                return head, lines

    def _fields_named(self, header: Header) -> int:
        """How many fields of a post the header names, or 0 if too few to show that it is a header."""
        fields = known_fields(header.cells, self._settings)
        return len(fields) if "text" in fields and len(fields) > 1 and not header.is_data else 0

    def _find_header(
        self, head: bytes, lines: list[bytes], origin: str, *, try_values: bool
    ) -> tuple[Header, int] | None:
        """Returns a table's header and the number of lines above its rows, or None if there is no table.

        Raises NoPosts for a table of something other than posts.
        """
        headers = [(header, number) for number, header in enumerate(map(as_header, lines), 1) if header.cells]
        fields_named = [self._fields_named(header) for header, _ in headers]
        if any(fields_named):
            return headers[fields_named.index(max(fields_named))]
        if not (headers and try_values):
            return None
        # The headings are unknown or absent, so only the values can show that the table holds posts.
        wide = [(header, number) for header, number in headers if len(header.cells) > 2]
        header, number = (wide or headers)[0]
        is_a_sentence = sum(" " not in cell.strip() for cell in header.cells) < 2
        if header.is_data:
            number, header = number - 1, header.numbered()
        body = Stream(iter([head[sum(map(len, lines[:number])) :]]))
        rows = next(csv_batches(in_utf8(body, None, lambda _: None), origin, header, 1, TableReport()))
        try:
            Table(origin, self._settings, TableReport()).check(rows)
        except NoPosts:
            if is_a_sentence or not rows:
                return None
            raise
        return header, number

    def _read_csv(
        self, stream: Stream, origin: str, lines: list[bytes], header: Header, above: int, is_pipe: bool
    ) -> Iterator[Entry]:
        stream.read(sum(map(len, lines[:above])))
        decoded = partial(
            in_utf8, encoding=self._settings.encoding, warn=partial(self._report.show_once, origin)
        )
        if not header.line.isascii():
            header = as_header(next(decoded(Stream(iter([header.line])))))
        rows = csv_batches(decoded(stream), origin, header, above + 1, self._report, is_pipe=is_pipe)
        return read_table(rows, origin, self._settings, self._report)


class _PipeStream(Stream):
    """Remembers the last chunk from a pipe, to tell whether a record is the last that has arrived."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(iter(self._next_chunk, b""))
        self._stream, self._last = stream, b""

    def ends_with(self, record: bytes) -> bool:
        return self._last.endswith(record) or record.endswith(self._last)

    def _next_chunk(self) -> bytes:
        self._last = self._stream.chunk()
        self.damage = self._stream.damage
        return self._last


def _with_description(entries: Iterator[Entry], what: str) -> Iterator[Entry]:
    """Calls an unrecognised first record `what`, since a file's start says more than its first line."""
    for entry in entries:
        if isinstance(entry.item, Unrecognised):
            entry.item = Unrecognised(what)
        yield entry
        break
    yield from entries


def _read_bson(stream: Stream, origin: str, records: RecordReader) -> Iterator[Entry]:
    """Reads each document as JSON. Its number stands for its line."""
    for number in count(1):
        while (start := stream.peek(4)) in (_DUMP_ARCHIVE, _END_OF_BLOCK):
            stream.read(4)
        if not start:
            return
        size = int.from_bytes(start, "little")
        if not 5 <= size <= MAX_RECORD_BYTES:
            reason = "a BSON document has an impossible length, so the rest of the file cannot be read"
            yield Entry(Damaged(reason), origin, number, stream.chunk())
            return
        raw = stream.read(size)
        if len(raw) < size:
            yield Entry(Damaged("the BSON document is truncated"), origin, number, raw)
            return
        try:
            document = repairs.from_bson(raw)
        except PARSE_ERRORS as error:
            yield Entry(damaged(error), origin, number, raw)
            continue
        if document:
            yield from _read_record(document, origin, number, records)


def _read_parquet(path: Path, origin: str, records: RecordReader) -> Iterator[Entry]:
    """Reads each row as JSON. Its number stands for its line."""
    import pyarrow
    import pyarrow.parquet

    number = 0
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=256, use_threads=False):
                for row in batch.to_pylist():
                    number += 1
                    yield from _read_record(msgspec.json.encode(row, enc_hook=str), origin, number, records)
    except (pyarrow.ArrowException, OSError, OverflowError, TypeError, *PARSE_ERRORS) as error:
        yield Entry(Damaged(f"the Parquet file is damaged or truncated ({str(error)[:200]})"), origin, number)


def _read_record(record: bytes, origin: str, number: int, records: RecordReader) -> list[Entry]:
    try:
        result = records.read(record) if len(record) <= MAX_RECORD_BYTES else Damaged(TOO_LARGE)
    except NotJson:
        result = Damaged("the record is nested too deeply")
    return [Entry(item, origin, number, raw) for item, raw in as_page(result, record)]
