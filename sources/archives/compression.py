"""Decompresses gzip, bzip2, xz and zstd.

The libraries' file objects hide damage: zstd's ends quietly on a truncated frame, and those of bzip2 and xz
take damage in a later stream for trailing junk. So this module drives their decompressors itself.
"""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import zstandard

from .limits import MAX_DECOMPRESSOR_BYTES
from .stream import CHUNK_BYTES, DamagedContainer, Stream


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
    return next((codec for codec in _CODECS if codec.magic.match(start)), None)


def decompress(codec: Codec, stream: Stream) -> Iterator[bytes]:
    """Reads streams one after another, as `cat` and parallel compressors write them."""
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
                    yield from _output(decompressor, data)
                    if not decompressor.eof:
                        break
                    data, decompressor = decompressor.unused_data, None
    except (zlib.error, OSError, lzma.LZMAError, zstandard.ZstdError) as error:
        raise DamagedContainer(f"the {codec.name} data is damaged ({error})") from None
    if decompressor:
        raise DamagedContainer(f"the {codec.name} data is truncated")


def _output(decompressor: Any, data: bytes) -> Iterator[bytes]:
    if not isinstance(decompressor, bz2.BZ2Decompressor | lzma.LZMADecompressor):
        yield decompressor.decompress(data)
        return
    yield decompressor.decompress(data, CHUNK_BYTES)
    while not decompressor.eof and (more := decompressor.decompress(b"", CHUNK_BYTES)):
        yield more
