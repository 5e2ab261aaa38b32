"""Finds where a JSON value ends. msgspec only says whether bytes are one value, and `json` is slow."""

import json
import re
from functools import lru_cache

import msgspec

_FIRST_WINDOW_BYTES = 32 * 1024
_FIRST_KEY = re.compile(rb'\{\s{0,200}("\w{1,40}")')
_UNFINISHED_TOKEN = re.compile(r"[\w\\.+-]*\0\Z")
_validate = msgspec.json.Decoder(msgspec.Raw).decode
_scan = json.JSONDecoder(parse_int=len).raw_decode  # `int` refuses a number of thousands of digits


class Malformed(Exception):
    def __init__(self, reason: str, offset: int | None = None) -> None:
        self.reason = reason
        self.offset = offset
        """The offset of the first byte that cannot be JSON, if there is one."""


def size_of_value(data: bytes | memoryview) -> int | None:
    """The size of the JSON value that `data` begins with, or None if the value goes on past the end."""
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
        raise Malformed("the record is nested too deeply") from None
    except json.JSONDecodeError as error:
        if _UNFINISHED_TOKEN.match(text, error.pos):
            return None
        problem = error.msg.removesuffix(" at").lower()
        raise Malformed(f"the JSON is malformed: {problem} (byte {error.pos})", error.pos) from None
