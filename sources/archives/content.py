"""Tells from the start of an unpacked file whether it is JSON, CSV, BSON or Parquet, and reads it so."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...core.items import Entry
from ...runtime.table_reader import MAX_TITLE_LINES, Header, as_header, in_utf8
from ..formats import foreign
from ..formats.values import Foreign
from ..tables.mapping import NoPosts, known_fields
from ..tables.report import Report
from ..tables.settings import TableSettings
from ..tables.table import Table
from . import binary
from .flat_json import RecordsAndRows, with_rows_read
from .json_values import JsonValues
from .lines import Blocks, Readers
from .stream import CHUNK_BYTES, Stream, as_utf8
from .tables import csv_batches, read_table

_SQLITE = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83")
"""How a SQLite database and its write-ahead log begin. Both hold stretches that would pass for posts."""
_A_STORE = "a SQLite database. To merge one store into another, use `credstream copy FROM TO`"


class Contents:
    """Reads one file after another, for one replay."""

    def __init__(self, settings: TableSettings | None = None, report: Report | None = None) -> None:
        self._settings, self._report = settings or TableSettings(), report or Report()
        self._records = RecordsAndRows(self._settings, self._report)
        self.readers: Readers | None = None
        """If set, these pack JSON lines into parcels, a block at a time. Lines from a pipe are not packed."""

    def entries(
        self, stream: Stream, origin: str, path: Path | None, is_pipe: bool = False
    ) -> Iterator[Entry]:
        """Reads one unpacked file. `path` is its place on disk, or None if it is in a container or a pipe."""
        self._records.start_file()
        read_rows = partial(with_rows_read, settings=self._settings, report=self._report)
        start = stream.peek(5)
        if start.startswith((b"SQLit", b"\x37\x7f")) and stream.peek(16).startswith(_SQLITE):
            return _foreign(_A_STORE, origin)
        # Five bytes rule most files out, so that a pipe of short lines is not kept waiting for more.
        may_be_bson = len(start) == 5 and (start[3] == 0 or start.startswith(binary.DUMP_ARCHIVE))
        if may_be_bson and binary.BSON.match(stream.peek(128)):
            return read_rows(binary.bson_entries(stream, origin, self._records))
        if start.startswith(binary.PARQUET):
            if path:
                self._records.start_file(is_padded=True)
                return read_rows(binary.parquet_entries(path, origin, self._records))
            return _foreign("Parquet, which is only read as a file of its own", origin)

        stream = as_utf8(stream)
        head, lines = self._first_lines(stream)
        stream.unread(head)
        what = foreign.by_start(head) if lines else None
        try:
            if table := self._table_in(head, lines, origin, may_be_unnamed=not what):
                return self._csv_entries(stream, origin, lines, *table, is_pipe)
        except NoPosts as error:
            what = str(error)
        if self.readers and not is_pipe:
            stream = Blocks(stream, self._records, self.readers)
        watched = _Watched(stream) if is_pipe else None
        values = iter(JsonValues(watched or stream, origin, self._records, is_pipe))
        entries = read_rows(values, is_pause=watched.ends_with) if watched else read_rows(values)
        return _described(entries, what) if what else entries

    def saved_entries(self, stream: Stream, origin: str, *, is_table: bool) -> Iterator[Entry]:
        """Reads a file that `objects.save` wrote. Its rows are numbered from 0, as in Python."""
        self._records.start_file(is_table=is_table, is_padded=True)
        values = JsonValues(stream, origin, self._records)
        entries = (Entry(each.item, origin, each.line - 1, each.raw) for each in values)
        return with_rows_read(entries, self._settings, self._report)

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
            if chunk.endswith(b"\n") and any(self._likeness(as_header(line)) for line in lines):
                return head, lines

    def _likeness(self, header: Header) -> int:
        """How many fields of a post the header names, or 0 if too few to show that it is a header."""
        fields = known_fields(header.cells, self._settings)
        return len(fields) if "text" in fields and len(fields) > 1 and not header.is_data else 0

    def _table_in(
        self, head: bytes, lines: list[bytes], origin: str, *, may_be_unnamed: bool
    ) -> tuple[Header, int] | None:
        """Returns a table's header and the number of lines above its rows, or None if there is no table.

        Raises NoPosts for a table of something other than posts.
        """
        headers = [each for each in enumerate(map(as_header, lines), 1) if each[1].cells]
        if named := [each for each in headers if self._likeness(each[1])]:
            number, header = max(named, key=lambda each: self._likeness(each[1]))
            return header, number
        # The headings are unknown or absent, so only the values can show that the table holds posts.
        wide = [each for each in headers if len(each[1].cells) > 2] or headers[:1]
        if not (wide and may_be_unnamed):
            return None
        number, header = wide[0]
        is_a_sentence = sum(" " not in cell.strip() for cell in header.cells) < 2
        if header.is_data:
            number, header = number - 1, header.numbered()
        body = Stream(iter([head[sum(map(len, lines[:number])) :]]))
        rows = next(csv_batches(in_utf8(body, None, lambda _: None), origin, header, 1, Report()))
        try:
            Table(origin, self._settings, Report()).study(rows)
        except NoPosts:
            if is_a_sentence or not rows:
                return None
            raise
        return header, number

    def _csv_entries(
        self, stream: Stream, origin: str, lines: list[bytes], header: Header, above: int, is_pipe: bool
    ) -> Iterator[Entry]:
        stream.read(sum(map(len, lines[:above])))
        decoded = partial(in_utf8, encoding=self._settings.encoding, tell=partial(self._report.tell, origin))
        if not header.line.isascii():
            header = as_header(next(decoded(Stream(iter([header.line])))))
        rows = csv_batches(decoded(stream), origin, header, above + 1, self._report, is_pipe=is_pipe)
        return read_table(rows, origin, self._settings, self._report)


class _Watched(Stream):
    """Remembers the last chunk from a pipe, to tell whether a record is the last that has arrived."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(iter(self._take, b""))
        self._stream, self._last = stream, b""

    def ends_with(self, record: bytes) -> bool:
        return self._last.endswith(record) or record.endswith(self._last)

    def _take(self) -> bytes:
        self._last = self._stream.chunk()
        self.damage = self._stream.damage
        return self._last


def _foreign(what: str, origin: str) -> Iterator[Entry]:
    return iter([Entry(Foreign(what), origin)])


def _described(entries: Iterator[Entry], what: str) -> Iterator[Entry]:
    """Describes a foreign first record as `what`, since a file's start says more than its first line."""
    for entry in entries:
        if isinstance(entry.item, Foreign):
            entry.item = Foreign(what)
        yield entry
        break
    yield from entries
