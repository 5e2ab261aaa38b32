"""Reads tar and zip from front to back, so that they can be nested, piped, or cut short."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from ...core.errors import LimitExceeded
from .limits import MIB
from .stream import CHUNK_BYTES, DamagedContainer, Stream

Members = Iterator[tuple[str, Iterator[bytes]]]
"""The name and content of each file. The caller must use up one content before it asks for the next."""

_TAR_TRUNCATED = "the tar archive is truncated"
_TAR_DAMAGED = "a header in the tar archive is damaged"
_END_OF_TAR = bytes(tarfile.BLOCKSIZE)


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
            yield from _files(file)
            is_whole = file.last == _END_OF_TAR
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            is_whole = False
        if not is_whole:
            raise DamagedContainer(_TAR_TRUNCATED if file.is_cut_short else _TAR_DAMAGED)
        while (padding := stream.peek(tarfile.BLOCKSIZE)) and not any(padding):
            stream.read(len(padding))


def _files(file: _TarInput) -> Members:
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
