"""A stream of bytes that is read once from front to back: a file, or a member of a container."""

import codecs
from collections.abc import Iterator

CHUNK_BYTES = 64 * 1024


class DamagedContainer(Exception):
    """A container cannot be read further. The message is the reason."""


class Stream:
    """Damage ends the stream quietly, so that all before it is still read. `damage` then gives the reason."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.damage: str | None = None
        self._chunks = chunks
        self._buffer = b""
        self._offset = 0

    def chunk(self) -> bytes:
        """Returns the next available bytes, without waiting for more. Returns no bytes at the end."""
        rest, self._buffer, self._offset = self._buffer[self._offset :], b"", 0
        return rest or self._next()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.chunk, b"")

    def peek(self, size: int) -> bytes:
        """Returns the next `size` bytes without consuming them, or fewer at the end."""
        missing = size - (len(self._buffer) - self._offset)
        if missing > 0:
            parts = [self._buffer[self._offset :]]
            while missing > 0 and (more := self._next()):
                parts.append(more)
                missing -= len(more)
            self._buffer, self._offset = b"".join(parts), 0
        return self._buffer[self._offset : self._offset + size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._offset += len(data)
        return data

    def unread(self, data: bytes) -> None:
        self._buffer, self._offset = data + self._buffer[self._offset :], 0

    def _next(self) -> bytes:
        try:
            return next(filter(None, self._chunks), b"")
        except DamagedContainer as error:
            self.damage = str(error)
            return b""


def as_utf8(stream: Stream) -> Stream:
    """Drops a byte order mark, and converts the UTF-16 that PowerShell's `>` writes."""
    if stream.peek(3) == codecs.BOM_UTF8:
        stream.read(3)
    if stream.peek(2) not in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return stream
    return Stream(text.encode() for text in codecs.iterdecode(stream, "utf-16", errors="replace"))
