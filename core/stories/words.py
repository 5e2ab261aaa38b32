"""Splits texts into hashed words, in any script, a whole batch at a time.

Only a word's first letters are hashed, which serves as a stemmer for every language. In scripts without
spaces, each run of a few characters (a gram) counts as a word. Case and Latin accents are ignored.
"""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
from numpy.typing import NDArray

from ..arrays import Hashes, Ints, Mask, mix

Points = NDArray[np.uint32]

STEM = 5
MAX_LENGTH = 2000
"""Only this many characters of a text are read."""

_ADDRESS = r"(?:(?i:https?:|www\.)|\bhttp|\b[a-z0-9.-]+\.[a-z]{2,}/)[!-~À-ɏ]*"
"""Bluesky shows links without a scheme, scrapers glue them to a word, and retweets cut them short."""
_UNKNOWN, _OTHER, _SPACED, _UNSPACED = range(4)
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]")
_WORD_CHARACTER = regex.compile(r"[\w--\p{Variation_Selector}]", regex.VERSION1)
_SCRIPT_ENDS = [0x303F, 0x309F, 0x30FF]
_GRAM_LENGTH, _GRAM_SALIENCE = np.array([5, 4, 3, 2]), np.array([0.45, 0.3, 0.5, 0.75])
"""For Thai and its neighbours, hiragana, katakana and Han. The first three take more characters to spell
one word, so their grams overlap more, and hiragana mostly spell grammar."""


class Kind(IntEnum):
    PLAIN = 0
    CAPITALISED = 1
    NUMBER = 2
    HASHTAG = 3
    CASHTAG = 4


class Words(NamedTuple):
    """One entry for each word of each text, in order. Handles and links are left out."""

    text: NDArray[np.intp]
    """Which text the word is in."""
    hash: Hashes
    salience: NDArray[np.float32]
    """A weight from the word's form alone: it is low for a short word."""
    kind: NDArray[np.uint8]


def words_of(texts: Sequence[str] | pa.Array) -> Words:
    written, text_ends = _code_points(_without_links(pa.array(texts, pa.string())))
    points, classes = _folded(written)
    starts, lengths, is_gram = _split(points, classes)
    text = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(starts, text_ends), prepend=0))
    # The first characters from each word's start. They run on past the end of a short word.
    letters = [points[offset:].take(starts) for offset in range(STEM)]

    is_plural = (lengths > 3) & (points.take(starts + lengths - 1) == ord("s"))
    stem_lengths = np.minimum(lengths - is_plural, STEM).astype(np.uint8)
    hashes = np.zeros(len(starts), np.uint64)
    for offset, letter in enumerate(letters):
        hashes *= np.uint64(0x100000001B3)
        hashes += letter * (offset < stem_lengths)

    before = points.take(starts - 1)
    kind = np.full(len(starts), Kind.PLAIN, np.uint8)
    kind[written.take(starts) != letters[0]] = Kind.CAPITALISED
    kind[before == ord("#")] = Kind.HASHTAG
    kind[before == ord("$")] = Kind.CASHTAG
    kind[letters[0] <= ord("9")] = Kind.NUMBER

    # Short words say little, except numbers, cashtags and Hangul, which is dense.
    salience = (np.minimum(lengths + 2 * (kind == Kind.NUMBER), 4) / 4).astype(np.float32)
    salience[(letters[0] >= 0x1100) | (kind == Kind.CASHTAG)] = 1
    salience[is_gram] = _GRAM_SALIENCE[np.searchsorted(_SCRIPT_ENDS, letters[0][is_gram])]
    is_said = before != ord("@")
    return Words(text[is_said], mix(hashes[is_said]), salience[is_said], kind[is_said])


def _without_links(texts: pa.Array) -> pa.Array:
    # Otherwise the word before a glued picture would pass for a part of its host.
    texts = pc.replace_substring(texts, "pic.twitter.com/", " pic.twitter.com/")
    return pc.replace_substring_regex(texts, _ADDRESS, " ")


def _code_points(texts: pa.Array) -> tuple[Points, Ints]:
    """All the texts in one array, with spaces around each, and the place after each text."""
    lengths = np.asarray(pc.utf8_length(texts))
    if lengths.max(initial=0) > MAX_LENGTH:
        texts, lengths = pc.utf8_slice_codeunits(texts, 0, MAX_LENGTH), np.minimum(lengths, MAX_LENGTH)
    joined = " ".join(["", *texts.to_pylist(), " " * STEM])
    return np.frombuffer(joined.encode("utf-32-le"), "<u4"), np.cumsum(lengths + 1)


def _split(points: Points, classes: NDArray[np.uint8]) -> tuple[Ints, Ints, Mask]:
    """The start and length of each word, and whether it is a gram of an unspaced script."""
    spaced, unspaced = classes == _SPACED, classes == _UNSPACED
    begins_word, begins_gram = spaced[1:-1] & ~spaced[:-2], unspaced[1:-1] & unspaced[2:]
    starts = np.flatnonzero(begins_word | begins_gram) + 1
    is_gram, ends = unspaced.take(starts), starts.copy()
    ends[~is_gram] = np.flatnonzero(spaced[:-1] & ~spaced[1:]) + 1
    grams, run_ends = starts[is_gram], np.flatnonzero(unspaced[:-1] & ~unspaced[1:]) + 1
    lengths = _GRAM_LENGTH[np.searchsorted(_SCRIPT_ENDS, points.take(grams))]
    ends[is_gram] = np.minimum(grams + lengths, run_ends[np.searchsorted(run_ends, grams)])
    return starts, ends - starts, is_gram


def _folded(points: Points) -> tuple[Points, NDArray[np.uint8]]:
    """Each character in its plain form, and its class."""
    table = _characters()
    entries = table.take(points)
    if not entries.all():
        for point in np.unique(points[entries == _UNKNOWN]).tolist():
            table[point] = _entry(chr(point))
        entries = table.take(points)
    return entries >> np.uint32(8), entries.astype(np.uint8)


def _entry(character: str) -> int:
    """The code point of the character's plain form, followed by a byte for its class."""
    if not _WORD_CHARACTER.match(character):
        return ord(character) << 8 | _OTHER
    plain = unicodedata.normalize("NFKC", character).casefold()[0]
    base = unicodedata.normalize("NFD", plain)[0]
    if base.isascii():
        plain = base
    return ord(plain) << 8 | (_UNSPACED if _UNSPACED_SCRIPT.match(character) else _SPACED)


@cache
def _characters() -> Points:
    """The `_entry` of each code point. `_folded` fills the table in as it meets new characters."""
    return np.full(0x110000, _UNKNOWN, np.uint32)
