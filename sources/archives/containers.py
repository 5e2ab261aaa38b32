"""Opens nested containers, down to the files that hold records. Types are told by content, not by name."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from ...core.errors import LimitExceeded
from . import compression, tar_zip
from .limits import FREE_EXPANSION_BYTES, MAX_CONTAINER_DEPTH, MAX_EXPANSION
from .stream import DamagedContainer, Stream


class Leaf(NamedTuple):
    """A file that is not a container. `is_whole_file` is true if no container is around it."""

    origin: str
    stream: Stream
    is_whole_file: bool


class Damage(NamedTuple):
    origin: str
    reason: str


def is_hidden(name: str) -> bool:
    """Such as `.DS_Store`, `.git` and the `__MACOSX` folder of a zip made on a Mac."""
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


class Unpacker:
    """Unpacks one file on disk, and guards against decompression bombs.

    Each byte read from disk allows `MAX_EXPANSION` unpacked bytes, summed over all levels of nesting.
    """

    def __init__(self, chunks: Iterator[bytes], origin: str) -> None:
        self._allowance = FREE_EXPANSION_BYTES
        self._top = Stream(self._earning(chunks))
        self._origin = origin

    def __iter__(self) -> Iterator[Leaf | Damage]:
        """Raises LimitExceeded. Reading a leaf's stream can raise it too."""
        yield from self._open(self._top, self._origin, 0)
        if self._top.damage:
            yield Damage(self._origin, self._top.damage)

    def _open(self, stream: Stream, origin: str, depth: int) -> Iterator[Leaf | Damage]:
        start = stream.peek(5)
        codec = compression.codec_of(start)
        is_zip = start.startswith(b"PK\3\4")
        if not (codec or is_zip or _is_tar(stream)):
            yield Leaf(origin, stream, depth == 0)
        elif depth == MAX_CONTAINER_DEPTH:
            raise LimitExceeded(f"containers are nested more than {MAX_CONTAINER_DEPTH} deep")
        elif codec:
            inner = Stream(self._spending(compression.decompress(codec, stream)))
            yield from self._open(inner, origin, depth + 1)
            if inner.damage and not stream.damage:  # damage further out would be the real cause
                yield Damage(origin, inner.damage)
        else:
            members = tar_zip.zip_members(stream) if is_zip else tar_zip.tar_members(stream)
            yield from self._open_members(members, stream, origin, depth + 1)

    def _open_members(
        self, members: tar_zip.Members, stream: Stream, origin: str, depth: int
    ) -> Iterator[Leaf | Damage]:
        try:
            for name, content in members:
                path = PurePosixPath(name[:1024])
                inner = Stream(self._spending(content))
                if not any(map(is_hidden, path.parts)):
                    yield from self._open(inner, f"{origin}/{path}", depth)
                for _ in inner:
                    pass
                if inner.damage:
                    raise DamagedContainer(inner.damage)
        except DamagedContainer as error:
            if not stream.damage:
                yield Damage(origin, str(error))

    def _earning(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._allowance += MAX_EXPANSION * len(chunk)
            yield chunk

    def _spending(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.spend(len(chunk))
            yield chunk

    def spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise LimitExceeded(
                f"it unpacks to more than {MAX_EXPANSION} times its size, like a decompression bomb "
                "(if it is none, unpack it into a pipe and replay `-`)"
            )


def _is_tar(stream: Stream) -> bool:
    start = stream.chunk()
    stream.unread(start)
    is_short_line = len(start) < 262 and b"\n" in start  # from a pipe: do not wait for a whole header
    return (
        not is_short_line and stream.peek(263)[257:] in (b"ustar\0", b"ustar ") and b"\0" in stream.peek(257)
    )
