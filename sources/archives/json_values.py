"""Cuts a stream into JSON values: lines, pretty-printed objects, and the elements of arrays of any size."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...core.items import Damaged, Entry
from ..formats import foreign
from ..formats.records import NotJson, ReadsRecords, as_page
from ..formats.values import Foreign
from .cursor import Cursor
from .json_extent import Malformed, size_of_value
from .limits import MAX_RECORD_BYTES, TOO_LARGE
from .lines import BRACE, Blocks, whole_lines
from .stream import Stream

_CLOSING_BRACKET = ord("]")
_MAX_OPEN_ARRAYS = 8
_MAX_INDENT = 64
_TRUNCATED = "the record is truncated"
_BETWEEN_VALUES = re.compile(rb"(?:[\s,;\x1e]++|\xef\xbb\xbf|\[\s*+\])*+")
_CLOSING_BRACKETS = re.compile(rb"\]+")
_ARRAY_OF_RECORDS = re.compile(rb"\[(?=\s*+(?:\[\s*+){0,3}(?:[{n\]]|\"\{|\Z))")
_ENCODED_TWICE = re.compile(rb'"[{\[]\s*(?:\\|\{)')
_PAGE_OF_WHOLE_POSTS = re.compile(rb'\{\s*"(?:statuses|results|tweets|posts|feed)"\s*:\s*\[')
_OBJECT = re.compile(rb'\{\s*(?:"|\Z)')
_PRETTY_OBJECT = re.compile(rb"\{[ \t\r]*\n")
_NEXT_LINE = re.compile(rb"\n")
_NEXT_ELEMENT = re.compile(rb'\n|,(?<=[}l],) ?(?=\{")')


class JsonValues:
    """Yields an entry for each item in a stream of JSON. After damage, it resumes at the next record."""

    def __init__(self, stream: Stream, origin: str, records: ReadsRecords, is_pipe: bool = False) -> None:
        self._stream, self._origin, self._read = stream, origin, records.read
        self._cursor = Cursor(stream)
        self._is_pipe = is_pipe
        self._open_arrays = 0

    def __iter__(self) -> Iterator[Entry]:
        cursor = self._cursor
        while self._skip_to_value():
            line = cursor.line
            if cursor.column == 0 and not self._open_arrays:
                yield from self._whole_lines()
            if cursor.line == line:
                yield from self._one_value()
        if self._open_arrays and not self._stream.damage:
            yield Entry(
                Damaged("the file is truncated: its array is never closed"), self._origin, cursor.line
            )

    def _whole_lines(self) -> Iterator[Entry]:
        """Reads for as long as each line is one object, which is the common and fast case."""
        cursor, origin = self._cursor, self._origin
        while True:
            for result, raw in whole_lines(cursor.buffer, cursor.at, self._read):
                if isinstance(result, list):
                    yield from [Entry(item, origin, cursor.line, part) for item, part in result]
                else:
                    yield Entry(result, origin, cursor.line, raw)
                cursor.at += len(raw)
                cursor.line += 1
            if not cursor.pending and isinstance(self._stream, Blocks):
                while packed := self._stream.next_packed(origin, cursor.line):
                    yield from packed.entries
                    cursor.line += packed.lines
            may_be_whole = cursor.buffer.find(b"\n", cursor.at) >= 0 or (
                self._is_pipe and cursor.buffer.endswith(b"}")
            )
            if may_be_whole or cursor.pending >= MAX_RECORD_BYTES or not cursor.fill():
                return

    def _one_value(self) -> list[Entry]:
        """Reads one value of any layout, by first finding where it ends."""
        line = self._cursor.line
        try:
            raw = self._cursor.take(self._measure())
            page = as_page(self._read(raw), raw)
        except Malformed as error:
            return self._skip_damage(error)
        except NotJson:
            page = [(Damaged("the record is nested too deeply, or a key is not valid UTF-8"), raw)]
        return [Entry(item, self._origin, line, part) for item, part in page]

    def _skip_to_value(self) -> bool:
        """Skips separators and the brackets of arrays of records. Returns False at the end of the stream."""
        cursor = self._cursor
        while True:
            cursor.skip(cursor.match(_BETWEEN_VALUES))
            if not cursor.pending:
                if cursor.fill():
                    continue
                return False
            first = cursor.buffer[cursor.at]
            if first == codecs.BOM_UTF8[0] and cursor.pending < len(codecs.BOM_UTF8) and cursor.fill():
                continue
            if first == _CLOSING_BRACKET:
                closed = len(cursor.take(cursor.match(_CLOSING_BRACKETS)))
                self._open_arrays = max(self._open_arrays - closed, 0)
            elif first != BRACE and self._open_arrays < _MAX_OPEN_ARRAYS and cursor.match(_ARRAY_OF_RECORDS):
                self._open_arrays += 1
                cursor.skip(1)
            else:
                return True

    def _measure(self) -> int:
        cursor = self._cursor
        if cursor.buffer[cursor.at] not in b"{[" and not cursor.match(_ENCODED_TWICE):
            raise Malformed("text that is not JSON", 0)
        while True:
            size = size_of_value(memoryview(cursor.buffer)[cursor.at :])
            if (size or cursor.pending) > MAX_RECORD_BYTES:
                raise Malformed(TOO_LARGE)
            if size:
                return size
            if not cursor.fill():
                raise Malformed(_TRUNCATED)

    def _skip_damage(self, error: Malformed) -> list[Entry]:
        cursor, line = self._cursor, self._cursor.line
        opening = cursor.match(_PAGE_OF_WHOLE_POSTS)
        if opening and self._open_arrays < _MAX_OPEN_ARRAYS:  # go in, and save the posts that are intact
            self._open_arrays += 1
            cursor.skip(opening)
            return []
        raw = self._take_damaged(error)
        if cursor.column == 0 or not cursor.pending:
            self._open_arrays = 0  # the closing bracket may have gone with the damage
        if _OBJECT.match(raw) or error.offset is None:
            cut = error.offset is not None and len(raw.rstrip()) <= error.offset <= len(raw) + 8
            reason = _TRUNCATED if cut else error.reason
            item = Damaged(reason) if _OBJECT.match(raw) else Foreign(f"a JSON array ({reason})")
        else:
            item = Foreign(foreign.by_start(raw) or "text that is not JSON")
        return [Entry(item, self._origin, line, raw)]

    def _take_damaged(self, error: Malformed) -> bytes:
        """Takes the bytes up to where the next record most likely starts."""
        cursor = self._cursor
        if cursor.match(_PRETTY_OBJECT):
            as_far_left = rb"\n[ \t]{0,%d}(?:\},?[ \t]*)?(?=\{)" % min(cursor.column, _MAX_INDENT)
            return cursor.take_through(re.compile(as_far_left))
        if self._open_arrays and error.reason != _TRUNCATED:
            return cursor.take_through(_NEXT_ELEMENT)
        if error.offset is not None and (size := self._size_before_glued_record(error.offset)):
            return cursor.take(size)
        return cursor.take_through(_NEXT_LINE)

    def _size_before_glued_record(self, offset: int) -> int | None:
        """The size of a cut record that a whole one follows on the same line, as after a reconnection."""
        cursor = self._cursor
        while (end := cursor.buffer.find(b"\n", cursor.at)) < 0:
            if cursor.pending > MAX_RECORD_BYTES or not cursor.fill():
                end = len(cursor.buffer)
                break
        line = cursor.buffer[cursor.at : end].rstrip()
        for start in islice(_OBJECT.finditer(line, max(offset - 8, 1)), 3):
            with suppress(Malformed):
                if size_of_value(line[start.start() :]) == len(line) - start.start():
                    return start.start()
        return None
