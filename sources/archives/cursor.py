"""A position in a stream of text, with its line and column. Only the bytes near it are held in memory."""

import re

from ...core.events import MAX_REJECT_BYTES
from .limits import MAX_RECORD_BYTES
from .stream import Stream

_LONGEST_BOUNDARY = 256


class Cursor:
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
        if (last := self.buffer.rfind(b"\n", self.at, end)) < 0:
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
            size = found.end() - self.at if found else max(self.pending - more * _LONGEST_BOUNDARY, 0)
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
