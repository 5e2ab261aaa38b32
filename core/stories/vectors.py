"""TF-IDF vectors of texts. The product of two vectors is the texts' similarity."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..arrays import Hashes, Ints, Mask, among, codes, firsts, is_run_start, locate, mix
from .stopwords import NUMBERS, STOPWORDS
from .words import Kind, Words, words_of

Floats = NDArray[np.float32]

TERMS = 2**20
_NAME_POWER, _LONGEST_NAME = 0.5, 4
"""A run of capitalised words names one thing, so together they weigh as much as one word."""
_MOST_TAGS, _MOST_NUMBERS = 3, 2
"""If a text has more, they share the weight of this many."""
_STUFFED_TAGS = 6
_LEAST_SAID = 1.5
"""A text with fewer words besides its tags makes no claim. It is like no other, however many repeat it."""
_ASSUMED_TEXTS = 50
"""These are added to the real texts, so that a handful of texts cannot make a word common."""
_LEAST_RANGE, _COMMONEST = 3.0, 0.1
"""Inverse document frequency is scaled to 1 for a word with few uses, and kept above `_COMMONEST`."""
_USES_PER_AUTHOR, _TEMPLATE_POWER = 3, 0.7
"""A word that its authors use more often than this belongs to a template, and weighs less."""
_PADDING = 1.0
"""The weight of an unshared word that is added to each text, so that a few words make no close match."""
_SKETCHED = 0.3
"""A sketch has the terms with at least this share of the heaviest term's weight."""


class Texts(NamedTuple):
    """Texts that have the same terms are one wording, and share a vector."""

    wording: Ints
    """For each text, the number of its wording. They are numbered in order of first appearance."""
    vectors: csr_array
    """A row for each wording."""
    signatures: Ints
    """A hash of each wording's terms, or 0 if it makes no claim."""
    focus: float
    """The share of the wordings that have the commonest term, or a cashtag. It is high on one subject."""
    is_stuffed: Mask
    """For each text, whether it is stuffed with hashtags or cashtags."""


def vectorise(texts: pa.Array, authors: Ints, disputes: Mask, few_uses: int) -> Texts:
    """A word's weight depends on how rare it is among these texts. It is full up to `few_uses`.

    `disputes` marks the corrections. They never share a wording with the claim that they repeat.
    """
    count, words = len(texts), words_of(texts)
    spelt, digits = _numbers()
    number = locate(words.hash, spelt)
    stems: Hashes = np.where(number >= 0, digits[number], words.hash)
    said = ~among(stems, _stopwords())
    rows, terms, salience = _distinct(
        words.text[said], stems[said] >> np.uint64(32), _salience(words, count)[said]
    )

    is_word = said & (words.kind < Kind.HASHTAG)
    says_enough = np.bincount(words.text[is_word], words.salience[is_word], count) >= _LEAST_SAID
    signatures = np.where(says_enough, disputes, np.arange(count) + 2).astype(np.uint64)
    np.add.at(signatures, rows, mix(terms))
    wording, is_first = codes(signatures.view(np.int64)), firsts(signatures.view(np.int64))
    kept = (is_first & says_enough)[rows]
    rows, terms, salience, size = wording[rows[kept]], terms[kept], salience[kept], int(is_first.sum())

    columns = (terms % TERMS).astype(np.int32)
    numbers = codes(columns.astype(np.int64))
    weights = salience * _rarity(numbers, codes(authors[is_first])[rows], size, few_uses)[numbers]
    weights /= np.sqrt(np.bincount(rows, weights**2, size) + _PADDING)[rows]
    vectors = csr_array((weights.astype(np.float32), (rows.astype(np.int32), columns)), (size, TERMS))

    with_cashtag = len(np.unique(wording[words.text[words.kind == Kind.CASHTAG]]))
    focus = max(np.bincount(numbers[salience > 0.5]).max(initial=0), with_cashtag) / max(size, 1)
    tags = np.bincount(words.text[words.kind >= Kind.HASHTAG], minlength=count)
    return Texts(
        wording, vectors, (signatures * says_enough)[is_first].view(np.int64), focus, tags >= _STUFFED_TAGS
    )


def sketches(vectors: csr_array) -> Hashes:
    """A 128-bit Bloom filter of each vector's main terms, as two columns."""
    rows = np.repeat(np.arange(vectors.shape[0]), np.diff(vectors.indptr))
    heaviest = np.zeros(vectors.shape[0], np.float32)
    np.maximum.at(heaviest, rows, vectors.data)
    is_main = vectors.data >= _SKETCHED * heaviest[rows]
    rows, terms = rows[is_main], vectors.indices[is_main]
    bits = np.zeros(2 * vectors.shape[0], np.uint64)
    np.bitwise_or.at(bits, 2 * rows + (terms >> 6 & 1), np.uint64(1) << (terms & 63).astype(np.uint64))
    return bits.reshape(-1, 2)


def _salience(words: Words, texts: int) -> Floats:
    """Lowers the weight of names, and of tags and numbers where a text is full of them."""
    salience = words.salience.copy()
    is_tag, is_number = words.kind >= Kind.HASHTAG, words.kind == Kind.NUMBER
    for is_kind, most in (is_tag, _MOST_TAGS), (is_number, _MOST_NUMBERS):
        counts = np.bincount(words.text[is_kind], minlength=texts)
        salience[is_kind] *= np.minimum(most / counts[words.text[is_kind]], 1)
    is_capitalised = words.kind == Kind.CAPITALISED
    continues = np.zeros(len(salience), np.bool_)
    continues[1:] = is_capitalised[1:] & is_capitalised[:-1] & (words.text[1:] == words.text[:-1])
    runs = np.cumsum(~continues)
    salience *= np.minimum(np.bincount(runs)[runs], _LONGEST_NAME) ** -_NAME_POWER
    return salience


def _rarity(terms: Ints, authors: Ints, wordings: int, few_uses: int) -> NDArray[np.float64]:
    """The weight of each term. The arguments have an entry for each use of a term."""
    uses = np.bincount(terms)
    texts = wordings + _ASSUMED_TEXTS
    rarity = np.clip(np.log(texts / uses) / max(np.log(texts / few_uses), _LEAST_RANGE), _COMMONEST, 1)
    pairs = np.sort(terms << 32 | authors)
    users = np.bincount(pairs[is_run_start(pairs)] >> 32)
    return np.asarray(rarity * np.minimum(_USES_PER_AUTHOR * users / uses, 1) ** _TEMPLATE_POWER)


def _distinct(rows: Ints, terms: Hashes, salience: Floats) -> tuple[Ints, Hashes, Floats]:
    """Each term of each text once. Sorting packed integers is much quicker than an argsort."""
    packed = rows.astype(np.uint64) << 40 | terms << 8 | (salience * 255).astype(np.uint64)
    packed.sort()
    packed = packed[is_run_start(packed >> 8)]
    return (packed >> 40).astype(np.int64), packed >> 8 & 0xFFFFFFFF, (packed & 255).astype(np.float32) / 255


@cache
def _stopwords() -> Hashes:
    return words_of(STOPWORDS.splitlines()).hash


@cache
def _numbers() -> tuple[Hashes, Hashes]:
    """The hashes of the numbers that are spelt out, and of their digits."""
    return words_of(list(NUMBERS)).hash, words_of([str(each) for each in NUMBERS.values()]).hash
