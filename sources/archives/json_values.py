"""Splits a stream into JSON values: lines, pretty-printed objects, and the elements of arrays of any size."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import msgspec

from ...core.events import MAX_REJECT_BYTES
from ...core.items import Damaged, Entry
from ..formats.records import (
    NotJson,
    ReadsRecords,
    as_page,
    describe_start,
)
from ..formats.values import Unrecognised
from .blocks import BRACE, BlockStream, whole_lines
from .stream import MAX_RECORD_BYTES, TOO_LARGE, Stream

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

_LONGEST_BOUNDARY = 256

_FIRST_WINDOW_BYTES = 32 * 1024
_FIRST_KEY = re.compile(rb'\{\s{0,200}("\w{1,40}")')
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]*\0\Z")
_validate = msgspec.json.Decoder(msgspec.Raw).decode
_scan = json.JSONDecoder(parse_int=len).raw_decode  # `int` refuses a number of thousands of digits


class _Malformed(Exception):
    """The bytes at the cursor are not a JSON value that can be read."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        self.reason = reason
        self.offset = offset
        """The offset of the first byte that cannot be JSON, if there is one."""


class JsonSplitter:
    """Yields an entry for each item in a stream of JSON. After damage, it resumes at the next record."""

    def __init__(self, stream: Stream, origin: str, records: ReadsRecords, is_pipe: bool = False) -> None:
        self._stream, self._origin, self._read = stream, origin, records.read
        self._cursor = _Cursor(stream)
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
            reason = "the file is truncated: its array is never closed"
            yield Entry(Damaged(reason), self._origin, cursor.line)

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
            if not cursor.pending and isinstance(self._stream, BlockStream):
                while packed := self._stream.next_packed(origin, cursor.line):
                    yield from packed.entries
                    cursor.line += packed.lines
            has_line = cursor.buffer.find(b"\n", cursor.at) >= 0
            may_be_whole = has_line or (self._is_pipe and cursor.buffer.endswith(b"}"))
            if may_be_whole or cursor.pending >= MAX_RECORD_BYTES or not cursor.fill():
                return

    def _one_value(self) -> list[Entry]:
        """Reads one value of any layout, by first finding where it ends."""
        line = self._cursor.line
        try:
            raw = self._cursor.take(self._next_value_size())
            page = as_page(self._read(raw), raw)
        except _Malformed as error:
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

    def _next_value_size(self) -> int:
        cursor = self._cursor
        if cursor.buffer[cursor.at] not in b"{[" and not cursor.match(_ENCODED_TWICE):
            raise _Malformed("text that is not JSON", 0)
        while True:
            size = _size_of_value(memoryview(cursor.buffer)[cursor.at :])
            if (size or cursor.pending) > MAX_RECORD_BYTES:
                raise _Malformed(TOO_LARGE)
            if size:
                return size
            if not cursor.fill():
                raise _Malformed(_TRUNCATED)

    def _skip_damage(self, error: _Malformed) -> list[Entry]:
        """Moves past a malformed value, and returns it as a reject. A damaged page is entered instead."""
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
            item = Damaged(reason) if _OBJECT.match(raw) else Unrecognised(f"a JSON array ({reason})")
        else:
            item = Unrecognised(describe_start(raw) or "text that is not JSON")
        return [Entry(item, self._origin, line, raw)]

    def _take_damaged(self, error: _Malformed) -> bytes:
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
            with suppress(_Malformed):
                if _size_of_value(line[start.start() :]) == len(line) - start.start():
                    return start.start()
        return None


class _Cursor:
    """A position in a stream, with its line and column. Only the bytes near it are held in memory."""

    def __init__(self, stream: Stream) -> None:
        self.buffer = b""
        self.at = 0
        self.line = 1
        self.column = 0
        self._stream = stream

    @property
    def pending(self) -> int:
        return len(self.buffer) - self.at

    def match(self, pattern: re.Pattern[bytes]) -> int:
        """The length of the pattern's match at this position, or 0."""
        found = pattern.match(self.buffer, self.at)
        return found.end() - self.at if found else 0

    def skip(self, size: int) -> None:
        end = self.at + size
        last = self.buffer.rfind(b"\n", self.at, end)
        if last < 0:
            self.column += size
        else:
            self.line += self.buffer.count(b"\n", self.at, end)
            self.column = end - last - 1
        self.at = end

    def take(self, size: int) -> bytes:
        data = self.buffer[self.at : self.at + size]
        self.skip(size)
        return data

    def take_through(self, boundary: re.Pattern[bytes]) -> bytes:
        """Moves past the next match of `boundary`, and returns the bytes passed.

        It returns only as many as a reject can hold, and one more to show that the rest was cut.
        """
        kept, more = self.take(1), True
        while True:
            found = boundary.search(self.buffer, self.at)
            if found:
                size = found.end() - self.at
            elif more:  # the boundary may begin in the last bytes
                size = max(self.pending - _LONGEST_BOUNDARY, 0)
            else:
                size = self.pending
            kept += self.buffer[self.at : self.at + min(size, MAX_REJECT_BYTES + 1 - len(kept))]
            self.skip(size)
            if found or not more:
                return kept
            more = self.fill()

    def fill(self) -> bool:
        """Reads more bytes into the buffer. Returns False at the end of the stream.

        It doubles the pending bytes, so that a long value is scanned only a few times. It stops early where a
        value may have ended, so as not to wait on a pipe.
        """
        parts = [self.buffer[self.at :]]
        wanted = min(self.pending, MAX_RECORD_BYTES - self.pending)
        while chunk := self._stream.chunk():
            parts.append(chunk)
            wanted -= len(chunk)
            if wanted <= 0 or chunk.endswith((b"}\n", b"}\r\n")) or chunk in (b"\n", b"\r\n"):
                break
        if len(parts) > 1:
            self.buffer, self.at = b"".join(parts), 0
        return len(parts) > 1


def _size_of_value(data: bytes | memoryview) -> int | None:
    """The size of the JSON value that `data` begins with, or None if the value goes on past the end.

    msgspec only says whether bytes are one value, and `json` is slow, so a guess is tried first. Raises
    _Malformed.
    """
    window = _FIRST_WINDOW_BYTES
    while True:
        size = _guessed_size(data[:window]) or _scanned_size(data[:window])
        if size or window >= len(data):
            return size
        window *= 16


def _guessed_size(data: bytes | memoryview) -> int | None:
    """Guesses that the value ends at the next object with the same first key, and checks that guess."""
    key = _FIRST_KEY.match(data)
    if key is None:
        return None
    end = _before_next_record(bytes(key[1])).search(data)
    try:
        return len(_validate(data[: end.start() + 1] if end else data))
    except (msgspec.DecodeError, RecursionError):
        return None


@lru_cache(maxsize=64)
def _before_next_record(key: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\}[\s,]*+\{\s*+" + key)


def _scanned_size(data: bytes | memoryview) -> int | None:
    # Latin-1 makes a character of each byte. The NUL makes an open string fail at the end, not at its start.
    text = str(data, "latin-1") + "\0"
    try:
        return _scan(text)[1]
    except RecursionError:
        raise _Malformed("the record is nested too deeply") from None
    except json.JSONDecodeError as error:
        if _UNFINISHED_TOKEN.match(text, error.pos):
            return None
        problem = error.msg.removesuffix(" at").lower()
        raise _Malformed(f"the JSON is malformed: {problem} (byte {error.pos})", error.pos) from None
