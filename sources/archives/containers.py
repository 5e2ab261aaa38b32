"""Unpacks gzip, bzip2, xz, zstd, tar and zip, nested in any way, down to the files that hold records.

Types are recognised by content, not by name. Everything is read from front to back, so an archive may come
through a pipe or be cut short.
"""

import bz2
import lzma
import re
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any, BinaryIO, NamedTuple, cast

import zstandard

from ...core.errors import LimitExceeded
from .stream import (
    CHUNK_BYTES,
    FREE_EXPANSION_BYTES,
    MAX_CONTAINER_DEPTH,
    MAX_DECOMPRESSOR_BYTES,
    MAX_EXPANSION,
    MIB,
    DamagedContainer,
    Stream,
)

Members = Iterator[tuple[str, Iterator[bytes]]]
"""The name and content of each file. The caller must use up one content before it asks for the next."""

_TAR_TRUNCATED = "the tar archive is truncated"
_TAR_DAMAGED = "a header in the tar archive is damaged"
_END_OF_TAR = bytes(tarfile.BLOCKSIZE)


class UnpackedFile(NamedTuple):
    """A file that is not a container. `is_whole_file` is true if no container is around it."""

    origin: str
    stream: Stream
    is_whole_file: bool


class DamagedRest(NamedTuple):
    """Stands in for the rest of a container that is damaged or truncated."""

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
        self._bytes_left = FREE_EXPANSION_BYTES
        self._top = Stream(self._count_input(chunks))
        self._origin = origin

    def __iter__(self) -> Iterator[UnpackedFile | DamagedRest]:
        """Yields each file inside. Raises LimitExceeded for a bomb, as reading a file's stream may too."""
        yield from self._open(self._top, self._origin, 0)
        if self._top.damage:
            yield DamagedRest(self._origin, self._top.damage)

    def _open(self, stream: Stream, origin: str, depth: int) -> Iterator[UnpackedFile | DamagedRest]:
        start = stream.peek(5)
        codec = codec_of(start)
        is_zip = start.startswith(b"PK\3\4")
        if not (codec or is_zip or _is_tar(stream)):
            yield UnpackedFile(origin, stream, depth == 0)
        elif depth == MAX_CONTAINER_DEPTH:
            raise LimitExceeded(f"containers are nested more than {MAX_CONTAINER_DEPTH} deep")
        elif codec:
            inner = Stream(self._count_output(decompress(codec, stream)))
            yield from self._open(inner, origin, depth + 1)
            if inner.damage and not stream.damage:  # damage further out would be the real cause
                yield DamagedRest(origin, inner.damage)
        else:
            members = zip_members(stream) if is_zip else tar_members(stream)
            yield from self._open_members(members, stream, origin, depth + 1)

    def _open_members(
        self, members: Members, stream: Stream, origin: str, depth: int
    ) -> Iterator[UnpackedFile | DamagedRest]:
        try:
            for name, content in members:
                path = PurePosixPath(name[:1024])
                inner = Stream(self._count_output(content))
                if not any(map(is_hidden, path.parts)):
                    yield from self._open(inner, f"{origin}/{path}", depth)
                for _ in inner:
                    pass
                if inner.damage:
                    raise DamagedContainer(inner.damage)
        except DamagedContainer as error:
            if not stream.damage:
                yield DamagedRest(origin, str(error))

    def _count_input(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._bytes_left += MAX_EXPANSION * len(chunk)
            yield chunk

    def _count_output(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.count_unpacked(len(chunk))
            yield chunk

    def count_unpacked(self, size: int) -> None:
        """Counts unpacked bytes against the limit. Raises LimitExceeded once they pass it."""
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise LimitExceeded(
                f"it unpacks to more than {MAX_EXPANSION} times its size, like a decompression bomb "
                "(if it is none, unpack it into a pipe and replay `-`)"
            )


def _is_tar(stream: Stream) -> bool:
    start = stream.chunk()
    stream.unread(start)
    if len(start) < 262 and b"\n" in start:  # a short line from a pipe: do not wait for a whole header
        return False
    return stream.peek(263)[257:] in (b"ustar\0", b"ustar ") and b"\0" in stream.peek(257)


class Codec(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    start: Callable[[], Any]
    step: int
    """Input bytes per call: few where the library cannot bound its output, or drops it on an error."""


_CODECS = (
    Codec("gzip", re.compile(rb"\x1f\x8b"), lambda: zlib.decompressobj(zlib.MAX_WBITS | 16), 4096),
    Codec("bzip2", re.compile(rb"BZh[1-9]"), bz2.BZ2Decompressor, CHUNK_BYTES),
    Codec(
        "xz", re.compile(rb"\xfd7zXZ"), lambda: lzma.LZMADecompressor(memlimit=MAX_DECOMPRESSOR_BYTES), 4096
    ),
    Codec(
        "zstd",
        re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
        lambda: zstandard.ZstdDecompressor(max_window_size=MAX_DECOMPRESSOR_BYTES).decompressobj(),
        1024,
    ),
)


def codec_of(start: bytes) -> Codec | None:
    for codec in _CODECS:
        if codec.magic.match(start):
            return codec
    return None


def decompress(codec: Codec, stream: Stream) -> Iterator[bytes]:
    """Decompresses streams one after another, as `cat` joins them. Raises DamagedContainer.

    The libraries' file objects hide damage: zstd's ends quietly on a truncated frame, and those of bzip2 and
    xz take damage in a later stream for trailing junk. So this drives their decompressors itself.
    """
    decompressor = None
    try:
        for chunk in stream:
            for start in range(0, len(chunk), codec.step):
                data = chunk[start : start + codec.step]
                while data:
                    if decompressor is None:
                        data = data.lstrip(b"\0")  # padding between streams
                        if not data:
                            break
                        decompressor = codec.start()
                    yield from _decompress_step(decompressor, data)
                    if not decompressor.eof:
                        break
                    data, decompressor = decompressor.unused_data, None
    except (zlib.error, OSError, lzma.LZMAError, zstandard.ZstdError) as error:
        raise DamagedContainer(f"the {codec.name} data is damaged ({error})") from None
    if decompressor:
        raise DamagedContainer(f"the {codec.name} data is truncated")


def _decompress_step(decompressor: Any, data: bytes) -> Iterator[bytes]:
    if not isinstance(decompressor, bz2.BZ2Decompressor | lzma.LZMADecompressor):
        yield decompressor.decompress(data)
        return
    yield decompressor.decompress(data, CHUNK_BYTES)
    while not decompressor.eof and (more := decompressor.decompress(b"", CHUNK_BYTES)):
        yield more


class _TarInput:
    """Presents a stream as the file that tarfile reads headers from.

    tarfile ends quietly at a damaged or missing header, so the last read is kept to tell that from a real
    end. tarfile's own stream mode reads ahead, which would hide that, and the start of a joined archive.
    """

    def __init__(self, stream: Stream) -> None:
        self.last = b""
        self.is_cut_short = False
        self._stream = stream
        self._position = 0

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MIB:  # a long name or an extended header is read whole
            raise DamagedContainer(_TAR_DAMAGED)
        self.last = self._stream.read(size)
        self._position += len(self.last)
        self.is_cut_short |= len(self.last) < size
        return self.last

    def chunks(self, size: int) -> Iterator[bytes]:
        """Yields a member's content. Unlike `extractfile`, it yields all that comes before a truncation."""
        while size > 0 and (data := self.read(min(size, CHUNK_BYTES))):
            size -= len(data)
            yield data
        if size:
            raise DamagedContainer(_TAR_TRUNCATED if size > 0 else _TAR_DAMAGED)

    def tell(self) -> int:
        return self._position

    def seek(self, position: int) -> None:
        for _ in self.chunks(position - self._position):
            pass


def tar_members(stream: Stream) -> Members:
    """Reads archives one after another, as `cat` joins them."""
    while stream.peek(1):
        file = _TarInput(stream)
        try:
            yield from _tar_files(file)
            is_whole = file.last == _END_OF_TAR
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            is_whole = False
        if not is_whole:
            raise DamagedContainer(_TAR_TRUNCATED if file.is_cut_short else _TAR_DAMAGED)
        while (padding := stream.peek(tarfile.BLOCKSIZE)) and not any(padding):
            stream.read(len(padding))


def _tar_files(file: _TarInput) -> Members:
    with tarfile.TarFile(fileobj=cast(BinaryIO, file), encoding="utf-8", errors="replace") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps every header
            if member.issparse():
                raise DamagedContainer("the tar archive holds a sparse file: unpack it first")
            if member.isfile():
                yield member.name, file.chunks(member.size)


def zip_members(stream: Stream) -> Members:
    from stream_unzip import stream_unzip

    with _zip_errors():
        for name, _, content in stream_unzip(stream):
            if name.endswith(b"/"):
                for _ in content:
                    pass
            else:
                yield name.decode(errors="replace"), _zip_content(content)


def _zip_content(content: Iterator[bytes]) -> Iterator[bytes]:
    with _zip_errors():
        yield from content


@contextmanager
def _zip_errors() -> Iterator[None]:
    import stream_unzip

    try:
        yield
    except stream_unzip.TruncatedDataError:
        raise DamagedContainer("the zip archive is truncated") from None
    except stream_unzip.PasswordError:
        raise DamagedContainer("the zip archive has a password: unpack it first") from None
    except stream_unzip.UnsupportedFeatureError:
        raise DamagedContainer(
            "the zip archive is of a kind that cannot be streamed: unpack it first"
        ) from None
    except LimitExceeded:
        raise
    except Exception as error:  # its deflate64 decoder has errors of its own
        raise DamagedContainer(f"the zip archive is damaged ({type(error).__name__})") from None
