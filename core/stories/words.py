"""Texts as hashed words, in any script, a whole batch at a time.

A word stands for its first letters, which serves as a stemmer for every language. Scripts without spaces
give each pair of neighbouring characters instead. Words end where those of topic terms do.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from ..arrays import Hashes, mix
from ..terms import fold

STEM = 6
MAX_LENGTH = 2000
"""Of a longer text, only the beginning is read."""

_UNKNOWN, _OTHER, _SPACED, _UNSPACED = range(4)
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]")
_WORD_CHARACTER = regex.compile(r"[\w--\p{Variation_Selector}]", regex.VERSION1)
_SCRIPT_ENDS = [0x303F, 0x309F, 0x30FF]
_PAIR_SALIENCE = np.array([0.45, 0.3, 0.5, 0.75])
"""Thai and its neighbours, hiragana, katakana and Han. The first three spell a word in many pairs, and
hiragana spell mostly grammar."""


class Words(NamedTuple):
    """One entry for each word of each text, in order."""

    texts: int
    text: NDArray[np.intp]
    hash: Hashes
    salience: NDArray[np.float32]
    """What its form alone says: little for a short word, and nothing for a handle or a part of an address."""


def words_of(texts: Sequence[str]) -> Words:
    return words_of_folded([*map(fold, texts)])


def words_of_folded(texts: Sequence[str]) -> Words:
    folded = [text[:MAX_LENGTH] for text in texts]
    joined = " " + " ".join(folded) + " " * STEM
    points = np.frombuffer(joined.encode("utf-32-le"), "<u4")
    classes = _classify(points)
    spaced, unspaced = classes == _SPACED, classes == _UNSPACED

    begins = spaced[1:] & ~spaced[:-1]
    starts = np.flatnonzero(begins | (unspaced[1:] & np.roll(unspaced, -1)[1:])) + 1
    is_word = spaced[starts]
    lengths = np.full(len(starts), 2)
    lengths[is_word] = np.flatnonzero(spaced[:-1] & ~spaced[1:]) + 1 - starts[is_word]

    # Without the s of a plural.
    stems = lengths - ((lengths > 3) & (points[starts + lengths - 1] == ord("s")))
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(STEM):
        hashes = hashes * np.uint64(0x100000001B3) + points[starts + offset] * (offset < stems)

    first, second = points[starts], points[starts + 1]
    # Short words and numbers say little, except in Hangul, which is dense.
    salience = np.where(first < 0x1100, np.minimum(lengths, 4) / 4, 1).astype(np.float32)
    salience[~is_word] = _PAIR_SALIENCE[np.searchsorted(_SCRIPT_ENDS, np.minimum(first, second)[~is_word])]
    salience[points[starts - 1] == ord("$")] /= 2  # A cashtag names a subject.
    salience[(points[starts - 1] == ord("@")) | _in_address(points, starts)] = 0
    ends = np.cumsum(np.fromiter(map(len, folded), np.intp, len(folded)) + 1)
    counts = np.diff(np.searchsorted(starts, ends), prepend=0)
    return Words(len(texts), np.repeat(np.arange(len(texts)), counts), mix(hashes), salience)


def signatures(words: Words) -> Hashes:
    """A Bloom filter of 128 bits for each text. One that holds a phrase has all the bits of that phrase."""
    bits = np.uint64(1) << (words.hash >> 58) | np.uint64(1) << (words.hash >> 52 & 63)
    bits |= np.uint64(1) << (words.hash >> 46 & 63)
    filters = np.zeros(2 * words.texts, np.uint64)
    np.bitwise_or.at(filters, 2 * words.text + (words.hash >> 45 & 1).astype(np.intp), bits)
    return filters.reshape(-1, 2)


def _in_address(points: NDArray[np.uint32], starts: NDArray[np.intp]) -> NDArray[np.bool_]:
    """An address runs from `http` to the next space, or to the next character that is not ASCII."""
    is_scheme = np.ones(len(starts), bool)
    for offset, letter in enumerate(b"http"):
        is_scheme &= points[starts + offset] == letter
    breaks = np.flatnonzero((points <= ord(" ")) | (points > ord("~")))
    ends = np.zeros(len(starts), np.intp)
    ends[is_scheme] = breaks[np.searchsorted(breaks, starts[is_scheme])]
    return starts < np.maximum.accumulate(ends)


def _classify(points: NDArray[np.uint32]) -> NDArray[np.uint8]:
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
    """By code point, filled in as they are met."""
    return np.full(0x110000, _UNKNOWN, np.uint8)
