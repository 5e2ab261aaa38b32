"""Finds the header of a CSV file, and cuts the rest into rows."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...core.events import MAX_REJECT_BYTES
from ...core.items import Damaged, Entry
from ...core.separators import separator_of
from ..formats.values import Foreign, damaged
from ..tables.mapping import NoPosts
from ..tables.report import Report
from ..tables.rows import BATCH_BYTES, BATCH_ROWS, Rows, distinct
from ..tables.settings import TableSettings
from ..tables.table import Table
from .limits import MAX_BLANK_ROWS, MAX_RECORD_BYTES, TOO_LARGE, LimitExceeded
from .stream import Stream

_MAX_HEADER_LENGTH = 16 * 1024
_DATE_OR_ID = re.compile(r"\d{9}|\d\d:\d\d")


class Header(NamedTuple):
    line: bytes
    separator: str
    cells: list[str]
    has_spare: bool = False
    """True if exactly one last column has no heading. More than one suggests cells that were split wrongly.
    """

    @property
    def is_data(self) -> bool:
        return any(map(_DATE_OR_ID.search, self.cells))

    def numbered(self) -> "Header":
        """Returns the headings 1, 2, 3 and so on, for a table that has no header."""
        cells = [str(number) for number in range(1, len(self.cells) + 1)]
        return Header(self.separator.join(cells).encode() + b"\n", self.separator, cells)


def as_header(line: bytes) -> Header:
    text = line[:_MAX_HEADER_LENGTH].decode(errors="replace").rstrip("\r\n")
    separator = separator_of(text)
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    width = len(cells)
    while cells and not cells[-1].strip():
        cells.pop()
    return Header(line.rstrip(b"\r\n") + b"\n", separator, cells, width == len(cells) + 1)


def in_utf8(stream: Stream, encoding: str | None, tell: Callable[[str], None]) -> Iterator[bytes]:
    """Yields runs of whole lines as UTF-8. Undecodable bytes are kept, so only their row is rejected."""
    for lines in _whole_lines(stream):
        if not encoding and not lines.isascii():
            encoding = _encoding_of([line for line in lines.splitlines() if not line.isascii()])
            if encoding != "utf-8":
                tell(f"the text is read as {encoding} (--encoding corrects this)")
        if encoding and encoding != "utf-8":
            lines = lines.decode(encoding, "surrogateescape").encode(errors="surrogateescape")
        yield lines


def _encoding_of(lines: list[bytes]) -> str:
    """Judges UTF-8 by the first non-ASCII line alone. One bad byte further on would mislead chardet."""
    if "\N{REPLACEMENT CHARACTER}" not in lines[0].replace(b"\xef\xbf\xbd", b"").decode(errors="replace"):
        return "utf-8"
    import chardet

    excel = [*(f"cp{page}" for page in (*range(1250, 1257), 874, 932, 949)), "gb18030"]
    return chardet.detect(b"\n".join(lines), include_encodings=excel)["encoding"] or "utf-8"


def _whole_lines(stream: Stream) -> Iterator[bytes]:
    """Yields runs of whole lines. A line longer than `MAX_RECORD_BYTES` is cut short."""
    unfinished = bytearray()
    for chunk in stream:
        if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1:
            yield b"".join((unfinished, chunk[:end]))
            unfinished.clear()
        if len(unfinished) <= MAX_RECORD_BYTES:
            unfinished += chunk[end:]
    if unfinished:
        yield bytes(unfinished)


class _Lines:
    """Feeds the CSV parser, and remembers the lines of the current row."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.taken: list[bytes] = []
        self.waiting: deque[bytes] = deque()
        self.not_utf8: UnicodeError | None = None
        self._chunks = chunks

    def __iter__(self) -> Iterator[str]:
        waiting, taken, size = self.waiting, self.taken, 0
        while True:
            if not waiting:
                waiting.extend(next(self._chunks, b"").splitlines(keepends=True))
                if not waiting:
                    return
            line = waiting.popleft()
            if not taken:
                size, self.not_utf8 = 0, None
            taken.append(line)
            if (size := size + len(line)) > MAX_RECORD_BYTES:
                raise csv.Error(TOO_LARGE)
            try:
                yield line.decode()
            except UnicodeError as error:
                self.not_utf8 = error
                yield line.decode(errors="replace")

    def give_back_all_but_the_first(self) -> None:
        self.waiting.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


class CsvRows:
    def __init__(
        self, chunks: Iterator[bytes], origin: str, header: Header, line: int, is_pipe: bool
    ) -> None:
        """`line` is the number of the first line of `chunks`. Rows from a pipe are yielded as they arrive."""
        self._lines, self._origin, self._header = _Lines(chunks), origin, header
        self._first_line, self._is_pipe = line, is_pipe

    def __iter__(self) -> Iterator[Rows]:
        batch: list[tuple[list[str] | Damaged, int, bytes]] = []
        size, waiting = 0, self._lines.waiting
        try:
            for row in self._rows():
                batch.append(row)
                size += len(row[2])
                if len(batch) == BATCH_ROWS or size > BATCH_BYTES or (self._is_pipe and not waiting):
                    yield self._by_column(batch)
                    batch, size = [], 0
        except LimitExceeded:
            yield self._by_column(batch)
            raise
        yield self._by_column(batch)

    def _rows(self) -> Iterator[tuple[list[str] | Damaged, int, bytes]]:
        lines, header, line = self._lines, self._header, self._first_line
        taken, padded = lines.taken, f"{header.separator} ".encode() in header.line
        retried_until, last_data = 0, line
        while True:
            try:
                for cells in csv.reader(
                    lines, delimiter=header.separator, skipinitialspace=padded, strict=True
                ):
                    if _holds_data(cells, header):
                        row = damaged(lines.not_utf8) if lines.not_utf8 else cells
                        yield row, line, b"".join((header.line, *taken))
                        last_data = line
                    elif line - last_data > MAX_BLANK_ROWS:
                        raise LimitExceeded(
                            f"more than {MAX_BLANK_ROWS:,} rows after line {last_data:,} are blank"
                        )
                    line += len(taken)
                    taken.clear()
                return
            except csv.Error as error:
                problem = (
                    "it is truncated, or a quote is never closed" if "end of data" in str(error) else error
                )
            if line > retried_until:  # an open quote may have swallowed good rows: give them one more chance
                retried_until = line + len(taken) - 1
                lines.give_back_all_but_the_first()
            row = self._unquoted() or Damaged(f"the row is damaged: {problem}")
            yield row, line, header.line + b"".join(taken)[: MAX_REJECT_BYTES + 1]
            line += len(taken)
            taken.clear()

    def _unquoted(self) -> list[str] | None:
        """Splits a row at its tabs alone, because many programs do not escape quotation marks in TSV."""
        first, *more = self._lines.taken
        if self._header.separator != "\t" or more or self._lines.not_utf8 or not first.endswith(b"\n"):
            return None
        cells = first.decode().rstrip("\r\n").split("\t")
        return cells if len(cells) == len(self._header.cells) else None

    def _by_column(self, batch: Sequence[tuple[list[str] | Damaged, int, bytes]]) -> Rows:
        bad = [Entry(row, self._origin, line, raw) for row, line, raw in batch if isinstance(row, Damaged)]
        good = [each for each in batch if type(each[0]) is list]
        rows, lines, raws = zip(*good, strict=True) if good else ((), (), ())
        columns = zip(distinct(self._header.cells), zip(*rows, strict=False), strict=False)
        return Rows(dict(columns), lines, raws, bad)


def _holds_data(cells: list[str], header: Header) -> bool:
    """False for a blank row, and for the header repeated where files were joined. Raises csv.Error."""
    if not any(map(str.strip, cells)):
        return False
    headings, width = header.cells, len(header.cells)
    if len(cells) < width:
        raise csv.Error(f"it has fewer cells than the header's {width}")
    if len(cells) > width and any(map(str.strip, cells[width + header.has_spare :])):
        raise csv.Error(
            f"it has more cells than the header's {width}: a cell that holds a separator needs quotes"
        )
    return cells[width - 1] != headings[-1] or cells[1:width] != headings[1:]


def read_table(
    batches: Iterable[Rows], origin: str, settings: TableSettings, report: Report
) -> Iterator[Entry]:
    table = Table(origin, settings, report)
    try:
        for rows in batches:
            yield from table.read(rows)
    except NoPosts as error:
        yield Entry(Foreign(str(error)), origin)
    except LimitExceeded:
        yield from table.finish()
        raise
    yield from table.finish()
