"""Splits texts into hashed words, in any script, a whole batch at a time.

Only a word's first letters are hashed, which serves as a stemmer for every language. In scripts without
spaces, each pair of neighbouring characters counts as a word. Word boundaries are the same as in topic terms.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from ..arrays import Hashes, Ints, Mask, expand, is_run_start, mix
from ..terms import fold

Points = NDArray[np.uint32]

STEM = 6
MAX_LENGTH = 2000
"""Only this many characters of a text are read."""

_UNKNOWN, _OTHER, _SPACED, _UNSPACED = range(4)
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]")
_WORD_CHARACTER = regex.compile(r"[\w--\p{Variation_Selector}]", regex.VERSION1)
_SCRIPT_ENDS = [0x303F, 0x309F, 0x30FF]
_PAIR_SALIENCE = np.array([0.45, 0.3, 0.5, 0.75])
"""For pairs in Thai and its neighbours, in hiragana, in katakana and in Han. The first three get less, since
they take many pairs to spell one word, and hiragana mostly spell grammar."""


class Words(NamedTuple):
    """One entry for each word of each text, in order."""

    texts: int
    """The number of texts."""
    text: NDArray[np.intp]
    """Which text the word is in."""
    hash: Hashes
    salience: NDArray[np.float32]
    """A weight from the word's form alone: low for a short word, and 0 for a handle or a part of a link."""


def words_of(texts: Sequence[str]) -> Words:
    return words_of_folded(pa.array([*map(fold, texts)], pa.string()))


def words_of_folded(texts: pa.Array) -> Words:
    points, text_ends = _code_points(texts)
    starts, lengths, is_pair = _split(points)
    counts = np.diff(np.searchsorted(starts, text_ends), prepend=0)
    # The first characters from each word's start. They run on past the end of a short word.
    letters = [points[offset:].take(starts) for offset in range(STEM)]

    is_plural = (lengths > 3) & (points.take(starts + lengths - 1) == ord("s"))
    stem_lengths = np.minimum(lengths - is_plural, STEM).astype(np.uint8)
    hashes = np.zeros(len(starts), np.uint64)
    for offset, letter in enumerate(letters):
        hashes *= np.uint64(0x100000001B3)
        hashes += letter * (offset < stem_lengths)

    # Short words and numbers say little, except in Hangul, which is dense.
    salience = (np.minimum(lengths, 4) / 4).astype(np.float32)
    salience[letters[0] >= 0x1100] = 1
    lower_of_pair = np.minimum(letters[0][is_pair], letters[1][is_pair])
    salience[is_pair] = _PAIR_SALIENCE[np.searchsorted(_SCRIPT_ENDS, lower_of_pair)]
    before = points.take(starts - 1)
    salience[before == ord("$")] /= 2  # A cashtag names a subject.
    salience[before == ord("@")] = 0
    salience[_in_addresses(points, starts, letters)] = 0
    return Words(len(texts), np.repeat(np.arange(len(texts)), counts), mix(hashes), salience)


def signatures(words: Words) -> Hashes:
    """A 128-bit Bloom filter of each text's words. A text that holds a phrase has all the phrase's bits."""
    bits = np.uint64(1) << (words.hash >> 58) | np.uint64(1) << (words.hash >> 52 & 63)
    bits |= np.uint64(1) << (words.hash >> 46 & 63)
    filters = np.zeros(2 * words.texts, np.uint64)
    np.bitwise_or.at(filters, 2 * words.text + (words.hash >> 45 & 1).astype(np.intp), bits)
    return filters.reshape(-1, 2)


def _code_points(texts: pa.Array) -> tuple[Points, Ints]:
    """All the texts in one array, with spaces around each, and the place after each text."""
    lengths = np.asarray(pc.utf8_length(texts))
    if lengths.max(initial=0) > MAX_LENGTH:
        texts, lengths = pc.utf8_slice_codeunits(texts, 0, MAX_LENGTH), np.minimum(lengths, MAX_LENGTH)
    joined = " ".join(["", *texts.to_pylist(), " " * STEM])
    return np.frombuffer(joined.encode("utf-32-le"), "<u4"), np.cumsum(lengths + 1)


def _split(points: Points) -> tuple[Ints, Ints, Mask]:
    """The start and length of each word, and whether it is a pair of characters of an unspaced script."""
    classes = _classify(points)
    spaced, unspaced = classes == _SPACED, classes == _UNSPACED
    begins_word, begins_pair = spaced[1:-1] & ~spaced[:-2], unspaced[1:-1] & unspaced[2:]
    starts = np.flatnonzero(begins_word | begins_pair) + 1
    is_word, ends = spaced.take(starts), starts + 2
    ends[is_word] = np.flatnonzero(spaced[:-1] & ~spaced[1:]) + 1
    return starts, ends - starts, ~is_word


def _in_addresses(points: Points, starts: Ints, letters: list[Points]) -> Ints:
    """The words within web addresses. An address runs from `http` to a space or a character beyond ASCII."""
    is_scheme = np.all([letter == wanted for letter, wanted in zip(letters, b"http", strict=False)], axis=0)
    firsts = np.flatnonzero(is_scheme)
    breaks = np.flatnonzero((points <= ord(" ")) | (points > ord("~")))
    ends = np.searchsorted(starts, breaks[np.searchsorted(breaks, starts[firsts])])
    # An address can hold another, which ends at the same place.
    is_outer = is_run_start(ends)
    return expand(firsts[is_outer], ends[is_outer])[1]


def _classify(points: Points) -> NDArray[np.uint8]:
    table = _classes()
    classes = table.take(points)
    if classes.all():
        return classes
    for point in np.unique(points[classes == _UNKNOWN]):
        if _UNSPACED_SCRIPT.match(chr(point)):
            table[point] = _UNSPACED
        else:
            table[point] = _SPACED if _WORD_CHARACTER.match(chr(point)) else _OTHER
    return table.take(points)


@cache
def _classes() -> NDArray[np.uint8]:
    """The class of each code point. `_classify` fills the table in as it meets new characters."""
    return np.full(0x110000, _UNKNOWN, np.uint8)
