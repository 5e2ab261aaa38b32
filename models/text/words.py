"""Words, as runs of characters between spaces, and the cache that lets a model work out each only once."""

from collections.abc import Callable
from string import ascii_letters, punctuation
from typing import TypeVar

T = TypeVar("T")

CACHED_WORDS = 150_000
LONGEST_WORD = 48
"""In bytes. A longer one is not remembered."""

_LINK_STARTS = (b"https:", b"http:/")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MARKS = bytes(set(punctuation.encode()) - set(b"@#$/_"))
_WITHOUT_MARKS = bytes.maketrans(
    _MARKS + ascii_letters.encode(), b" " * len(_MARKS) + ascii_letters.lower().encode()
)


def words(text: str) -> list[bytes]:
    """Prices and dates are endless, but with every digit as 0 they repeat."""
    return text.encode("utf-8", "replace").translate(_DIGITS_TO_ZERO).split()


def bare_words(text: str) -> list[bytes]:
    """In lower case and cut at punctuation. The marks of links, mentions, hashtags and cashtags stay."""
    return text.replace("://", "/").encode("utf-8", "replace").translate(_WITHOUT_MARKS).split()


class WordCache(dict[bytes, T]):
    """Remembers a bounded number of the answers of `convert`, to which all links must be alike."""

    def __init__(self, convert: Callable[[bytes], T]) -> None:
        self._convert, self._link = convert, convert(_LINK_STARTS[0])

    def __missing__(self, word: bytes) -> T:
        # Links seldom repeat, and would push out the words that do.
        if word.startswith(_LINK_STARTS) and word.isascii():
            return self._link
        converted = self._convert(word)
        if len(word) <= LONGEST_WORD:
            if len(self) >= CACHED_WORDS:
                self.clear()
            self[word] = converted
        return converted
