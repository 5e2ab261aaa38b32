"""The byte stream from which all archive readers read, and the limits that bound their memory and time."""

import codecs
from collections.abc import Iterator

MIB = 1024 * 1024

MAX_RECORD_BYTES = 16 * MIB
"""One JSON value, CSV row or BSON document. A page of 500 posts has about 4 MiB."""
MAX_COMPANION_BYTES = 256 * MIB
"""A file that completes the posts of another file, and so is held in memory whole."""
MAX_CONTAINER_DEPTH = 6
MAX_EXPANSION = 500
"""Unpacked bytes per byte on disk. Real archives stay under 30."""
FREE_EXPANSION_BYTES = 256 * MIB
"""Any file may unpack to this size, however small it is."""
OTHER_RECORD_BYTES = 2 * MAX_EXPANSION
"""Each reject or notice counts this much extra, because a bomb of tiny lines costs time and few bytes."""
MAX_DECOMPRESSOR_BYTES = 2048 * MIB
"""The window of `zstd --long=31`. Only the part that is written to takes memory."""
MAX_LEADING_RECORDS = 100_000
MAX_LEADING_BYTES = 64 * MIB
"""How far to look for a first post or notice before deciding that a file holds something else."""

TOO_LARGE = f"the record is larger than {MAX_RECORD_BYTES // MIB} MiB"

CHUNK_BYTES = 64 * 1024


class DamagedContainer(Exception):
    """A container cannot be read further. The message is the reason."""


class Stream:
    """A file, or a member of a container, that is read once from front to back.

    If `chunks` raises DamagedContainer, the stream just ends, so that all before the damage is still read.
    `damage` then gives the reason.
    """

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
        """Puts bytes back, so that they are the next to be read."""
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
