"""Cuts CSV files and workbooks into rows of cells, whatever the rows mean.

`sources/archives/` streams tables of posts through it, and `table_files` the small tables that users supply.
"""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

from ..core.errors import LimitExceeded
from ..core.events import MAX_REJECT_BYTES

MAX_ROW_BYTES = 16 * 2**20
MAX_BLANK_ROWS = 2**21
"""Consecutive blank rows. This is twice the height of a spreadsheet."""
MAX_TITLE_LINES = 30
"""How far down the header of a table may be."""
_MAX_HEADER_LENGTH = 16 * 1024
_DATE_OR_ID = re.compile(r"\d{9}|\d\d:\d\d")
_SEPARATORS = "\t;|,"
"""In a tie the first wins, because a heading holds a comma more often than a tab."""
_QUOTED = re.compile(r'"[^"]*"')

CsvRow = tuple[list[str] | str, int, bytes]
"""A row's cells, or why it cannot be split. Then the number of its first line, and its bytes."""
SheetRow = tuple[int, list[Any]]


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
    separator = max(_SEPARATORS, key=_QUOTED.sub("", text).count)
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    width = len(cells)
    while cells and not cells[-1].strip():
        cells.pop()
    return Header(line.rstrip(b"\r\n") + b"\n", separator, cells, width == len(cells) + 1)


def in_utf8(chunks: Iterable[bytes], encoding: str | None, warn: Callable[[str], None]) -> Iterator[bytes]:
    """Yields runs of whole lines as UTF-8. Undecodable bytes are kept, so that their row can be named."""
    for lines in _whole_lines(chunks):
        if not encoding and not lines.isascii():
            encoding = _encoding_of([line for line in lines.splitlines() if not line.isascii()])
            if encoding != "utf-8":
                warn(f"the text is read as {encoding} (--encoding corrects this)")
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


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields runs of whole lines. A line longer than `MAX_ROW_BYTES` is cut short."""
    unfinished = bytearray()
    for chunk in chunks:
        if end := max(chunk.rfind(b"\n"), chunk.rfind(b"\r", 0, -1)) + 1:
            yield b"".join((unfinished, chunk[:end]))
            unfinished.clear()
        if len(unfinished) <= MAX_ROW_BYTES:
            unfinished += chunk[end:]
    if unfinished:
        yield bytes(unfinished)


class _Lines:
    """Feeds the CSV parser, and remembers the lines of the current row."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.taken: list[bytes] = []
        self.waiting: deque[bytes] = deque()
        self.has_bad_bytes = False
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
                size, self.has_bad_bytes = 0, False
            taken.append(line)
            if (size := size + len(line)) > MAX_ROW_BYTES:
                raise csv.Error(f"the record is larger than {MAX_ROW_BYTES // 2**20} MiB")
            try:
                yield line.decode()
            except UnicodeError:
                self.has_bad_bytes = True
                yield line.decode(errors="replace")

    def give_back_all_but_the_first(self) -> None:
        self.waiting.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


class CsvReader:
    """Yields the rows below a header, except blank ones. A damaged row costs only itself."""

    def __init__(
        self, chunks: Iterator[bytes], header: Header, line: int, *, is_ragged: bool = False
    ) -> None:
        """`chunks` come from `in_utf8`, and start at `line`. With `is_ragged`, a row may have any width."""
        self.garbled: list[int] = []
        """The lines of the rows so far in which a byte was no character, and became U+FFFD."""
        self._lines, self._header, self._first_line, self._is_ragged = _Lines(chunks), header, line, is_ragged

    @property
    def must_wait(self) -> bool:
        """Whether the next row needs another chunk, which a pipe may be slow to give."""
        return not self._lines.waiting

    def __iter__(self) -> Iterator[CsvRow]:
        lines, header, line = self._lines, self._header, self._first_line
        taken, padded = lines.taken, self._is_ragged or f"{header.separator} ".encode() in header.line
        retried_until, last_data = 0, line
        while True:
            try:
                for cells in csv.reader(
                    lines, delimiter=header.separator, skipinitialspace=padded, strict=True
                ):
                    if _holds_data(cells, header, self._is_ragged):
                        if lines.has_bad_bytes:
                            self.garbled.append(line)
                        yield cells, line, b"".join((header.line, *taken))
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
            yield (
                self._unquoted() or str(problem),
                line,
                header.line + b"".join(taken)[: MAX_REJECT_BYTES + 1],
            )
            line += len(taken)
            taken.clear()

    def _unquoted(self) -> list[str] | None:
        """Splits a row at its tabs alone, because many programs do not escape quotation marks in TSV."""
        first, *more = self._lines.taken
        if self._header.separator != "\t" or more or self._lines.has_bad_bytes or not first.endswith(b"\n"):
            return None
        cells = first.decode().rstrip("\r\n").split("\t")
        return cells if len(cells) == len(self._header.cells) else None


def _holds_data(cells: list[str], header: Header, is_ragged: bool) -> bool:
    """False for a blank row, and for the header repeated where files were joined. Raises csv.Error."""
    if not any(map(str.strip, cells)):
        return False
    if is_ragged:
        return True
    headings, width = header.cells, len(header.cells)
    if len(cells) < width:
        raise csv.Error(f"it has fewer cells than the header's {width}")
    if len(cells) > width and any(map(str.strip, cells[width + header.has_spare :])):
        raise csv.Error(
            f"it has more cells than the header's {width}: a cell that holds a separator needs quotes"
        )
    return cells[width - 1] != headings[-1] or cells[1:width] != headings[1:]


def sheets_of(file: IO[bytes]) -> Iterator[tuple[str, Iterator[SheetRow]]]:
    """The name of each sheet that is not empty, and its filled rows with their numbers. Raises ValueError."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                if sheet.height:
                    rows = enumerate(sheet.iter_rows(), 1)
                    yield name, ((number, row) for number, row in rows if row.count("") < len(row))
    except CalamineError as error:
        raise ValueError(f"the workbook is damaged or has a password ({str(error)[:200]})") from None
