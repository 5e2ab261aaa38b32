"""Splits texts at white space, so that a model has to work out each distinct word only once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import ascii_letters, punctuation
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

T = TypeVar("T")
Texts: TypeAlias = "Sequence[str] | pa.Array"

CACHED_WORDS = 150_000
LONGEST_WORD = 48
"""In bytes. A longer word is not cached."""

_LINK_STARTS = (b"https:", b"http:/")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_MARKS = bytes(set(punctuation.encode()) - set(b"@#$/_"))
_WITHOUT_MARKS = bytes.maketrans(
    _MARKS + ascii_letters.encode(), b" " * len(_MARKS) + ascii_letters.lower().encode()
)


def words(text: str) -> list[bytes]:
    """The text's words with every digit as 0, so that prices and dates repeat."""
    return text.encode("utf-8", "replace").translate(_DIGITS_TO_ZERO).split()


@dataclass(frozen=True)
class WordBatch:
    """The words of many texts, split and deduplicated by Arrow."""

    distinct: Any
    """An Arrow array of strings, with each word once. It may hold the empty string."""
    indexes: NDArray[np.int32]
    """The words of all texts in order, as indexes into `distinct`."""
    offsets: NDArray[np.int32]
    """Where each text starts in `indexes`, and where the last text ends."""

    @classmethod
    def of(cls, texts: Texts) -> Self:
        """Splits as `words` does."""
        return cls._from_lists(pc.ascii_split_whitespace(_translated(texts, _DIGITS_TO_ZERO)))

    @classmethod
    def without_punctuation(cls, texts: Texts) -> Self:
        """Lowers the case and also splits at punctuation. Links, mentions and tags keep their / @ # $."""
        texts = pc.replace_substring(as_texts(texts), "://", "/")
        return cls._from_lists(pc.ascii_split_whitespace(_translated(texts, _WITHOUT_MARKS)))

    @classmethod
    def verbatim(cls, texts: Texts) -> Self:
        """Splits as `str.split` does."""
        return cls._from_lists(pc.utf8_split_whitespace(as_texts(texts)))

    @classmethod
    def _from_lists(cls, lists: Any) -> Self:
        encoded = lists.values.dictionary_encode()
        return cls(encoded.dictionary, encoded.indices.to_numpy(), lists.offsets.to_numpy())

    def encode(self, convert: Callable[[bytes], bytes | None]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Replaces each word by the packed int32 codes that `convert` returns for it.

        Returns the codes of all texts in order, and the texts' offsets into them.
        """
        packed = pa.array(list(map(convert, self.distinct.view(pa.binary()).to_pylist())), pa.binary())
        _, ends, data = packed.take(self.indexes).buffers()
        offsets = np.frombuffer(ends, np.int32)[self.offsets] // 4
        return np.frombuffer(data, np.int32, offsets[-1]), offsets


def as_texts(texts: Texts) -> pa.Array:
    """Half a character, which Arrow refuses, becomes a question mark."""
    if isinstance(texts, pa.Array):
        return texts
    return pa.array([text.encode("utf-8", "replace") for text in texts], pa.binary()).view(pa.string())


def bytes_of(texts: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of all texts in order, and where each text starts in them and the last one ends."""
    _, ends, data = texts.buffers()
    offsets = np.frombuffer(ends, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def _translated(texts: Texts, translation: bytes) -> pa.Array:
    data, offsets = bytes_of(as_texts(texts))
    translated = data.tobytes().translate(translation)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(translated))


class WordCache(dict[bytes, T]):
    """Caches the results of `convert`, and empties itself when full. All links must convert alike."""

    def __init__(self, convert: Callable[[bytes], T]) -> None:
        self._convert = convert
        self._link = convert(_LINK_STARTS[0])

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
