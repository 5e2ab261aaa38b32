"""Finds the header of a CSV file, and cuts the rest into rows."""

import codecs
import csv
import io
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ...core.events import MAX_REJECT_BYTES
from ...core.items import Damaged, Entry, Item
from ..formats import foreign, rows
from ..formats.values import UNREADABLE, damaged
from .limits import MAX_RECORD_BYTES, TOO_LARGE
from .stream import Stream

_SEPARATORS = ",;\t|"
_MAX_HEADER_LENGTH = 16 * 1024


class Header(NamedTuple):
    text: str
    separator: str
    cells: list[str]

    @property
    def columns(self) -> list[str]:
        return [rows.column_name(cell) for cell in self.cells]


def as_header(line: bytes) -> Header | None:
    if len(line) > _MAX_HEADER_LENGTH:
        return None
    text = line.decode(errors="surrogateescape").rstrip("\r\n")
    try:
        separator = csv.Sniffer().sniff(text.replace('"', ""), _SEPARATORS).delimiter
        return Header(text, separator, next(csv.reader([text], delimiter=separator, skipinitialspace=True)))
    except csv.Error:
        return None


def describe(header: Header) -> str | None:
    """What a table appears to be, if it is none of ours and its header is not just a sentence with commas."""
    columns = header.columns
    if missing := rows.nearly_posts(columns):
        return foreign.by_keys(columns) or f"a table of posts that lacks the column `{missing}`"
    if sum(" " not in cell.strip() for cell in header.cells) < 2:
        return None
    return foreign.by_keys(columns) or f"a table of another kind (columns: {foreign.some(header.cells)})"


class _Lines:
    """Feeds the CSV parser, and remembers the lines of the current row."""

    def __init__(self, stream: Stream) -> None:
        self.taken: list[str] = []
        self.waiting: deque[str] = deque()
        self._batches = _batches_of_lines(stream)
        self._length = 0

    def __iter__(self) -> Iterator[str]:
        while True:
            if not self.waiting:
                self.waiting.extend(next(self._batches, ()))
                if not self.waiting:
                    return
            line = self.waiting.popleft()
            self._length = len(line) + (self._length if self.taken else 0)
            self.taken.append(line)
            if self._length > MAX_RECORD_BYTES:
                raise csv.Error(TOO_LARGE)
            yield line


def _batches_of_lines(stream: Stream) -> Iterator[list[str]]:
    """A line past the limit is cut there."""
    parts: list[str] = []
    length = 0
    for text in codecs.iterdecode(stream, "utf-8", errors="surrogateescape"):
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        if end:
            yield io.StringIO("".join([*parts, text[:end]]), newline="").readlines()
            parts, length = [], 0
        if length <= MAX_RECORD_BYTES:
            parts.append(text[end:])
            length += len(text) - end
    if length:
        yield io.StringIO("".join(parts), newline="").readlines()


def table_entries(
    stream: Stream, origin: str, header: Header, reader: rows.RowReader, line: int
) -> Iterator[Entry]:
    """`line` is the number of the first line after the header."""
    lines = _Lines(stream)
    heading = header.text.encode(errors="surrogateescape") + b"\n"
    width, retried_until = len(header.cells), 0
    while True:
        problem = None
        try:
            for cells in csv.reader(lines, delimiter=header.separator, strict=True):
                if len(cells) != width and any(
                    cell.strip() for cell in cells[width if len(cells) > width else 0 :]
                ):
                    problem = f"the row has {len(cells)} cells, and the header has {width}"
                    break
                if len(cells) >= width and cells != header.cells and any(map(str.strip, cells)):
                    item, raw = _read(reader, cells, "".join(lines.taken))
                    yield Entry(item, origin, line, heading + raw)
                line += len(lines.taken)
                lines.taken.clear()
        except csv.Error as error:
            cut = "end of data" in str(error)
            problem = (
                "the row is truncated: a quote is never closed" if cut else f"the row is damaged: {error}"
            )
        if problem is None:
            return
        if line > retried_until:  # an open quote may have swallowed good rows: give them one more chance
            retried_until = line + len(lines.taken) - 1
            lines.waiting.extendleft(reversed(lines.taken[1:]))
            del lines.taken[1:]
        raw = "".join(lines.taken)[: MAX_REJECT_BYTES + 1].encode(errors="surrogateescape")
        yield Entry(Damaged(problem), origin, line, heading + raw)
        line += len(lines.taken)
        lines.taken.clear()


def _read(reader: rows.RowReader, cells: list[str], text: str) -> tuple[Item, bytes]:
    try:
        raw = text.encode()
        return reader.read(cells), raw
    except UNREADABLE as error:
        return damaged(error), text.encode(errors="surrogateescape")
