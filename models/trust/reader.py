"""Turns a batch of texts into sparse rows of features, for training and for serving."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..calibration import Floats
from ..text.words import WordBatch, WordCache
from .tokens import CAPITALISED, CAPITALS, MENTION, word_tokens

Indexes = NDArray[np.intp]

FULL_POST = 30
"""Distinct tokens in a long post of the training data."""
SHORT_POST = 12
PAIR_BITS = 17
PAIR_COLUMNS = 2**PAIR_BITS

_NOT_IN_PAIRS = (CAPITALS, CAPITALISED, MENTION)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Reader:
    def __init__(self, vocabulary: Iterable[str], phrases: Iterable[str] = ()) -> None:
        """`phrases` are pairs of tokens that weigh too much to share their hashed column with others."""
        tokens = list(vocabulary)
        self.columns = dict(zip(tokens, range(len(tokens)), strict=True))
        # The code after the last column stands before and after each text.
        self.edge = len(tokens)
        self.in_pairs = np.ones(self.edge + 1, np.bool_)
        self.in_pairs[[self.columns[token] for token in _NOT_IN_PAIRS if token in self.columns]] = False
        # `_letters` of every token, without a Python call for each: training makes a reader per fold.
        lengths = np.fromiter(map(len, tokens), np.float64)
        self._letters = np.append(lengths * np.fromiter(map(str.isalpha, tokens), np.bool_), 0)
        self._codes = WordCache(self._pack)
        self.reserved_for = np.zeros(PAIR_COLUMNS, np.intp)
        keys = np.array(list(map(self.key_of, phrases)), np.intp)
        self.reserved_for[hashed(keys, PAIR_BITS)] = keys

    def key_of(self, phrase: str) -> int:
        first, second = phrase.split(" ")
        return self.columns[first] << 32 | self.columns[second]

    def __call__(self, texts: Sequence[str]) -> "Reading":
        size = len(texts)
        tokens, offsets = WordBatch.of(texts).encode(self._codes.__getitem__)
        codes = np.insert(tokens, offsets, self.edge).astype(np.intp)
        owners = np.cumsum(codes == self.edge) - 1
        unknown = np.flatnonzero(codes < 0)
        unknown_letters = np.bincount(owners[unknown], ~codes[unknown], size)
        known = np.flatnonzero(codes >= 0)
        owners, codes = owners[known], codes[known]
        known_letters = np.bincount(owners, self._letters[codes])[:size].astype(np.float64)
        return Reading(self, owners, codes, known_letters + unknown_letters, known_letters)

    def _pack(self, word: bytes) -> bytes:
        """Its tokens as C ints: a column, or else the complement of the count of letters."""
        codes = array("i")
        for token in word_tokens(word):
            column = self.columns.get(token)
            codes.append(~_letters(token) if column is None else column)
        return codes.tobytes()


@dataclass(frozen=True)
class Reading:
    reader: Reader
    owners: Indexes
    """The text that each code belongs to."""
    codes: Indexes
    """The known tokens of all texts, in order, with their edges."""
    letters: Floats
    known_letters: Floats
    """Those in words of the vocabulary."""

    @cached_property
    def tokens(self) -> csr_array:
        """Each counts once: saying a word again adds nothing."""
        inner = self.codes != self.reader.edge
        owners, columns = distinct(self.owners[inner], self.codes[inner])
        sizes = np.bincount(owners, minlength=len(self.letters))
        return sparse_rows(sizes, columns, _divisor(sizes), self.reader.edge)

    @property
    def pairs(self) -> csr_array:
        """Neighbouring tokens, hashed. The first and the last token also pair with the text's edge."""
        paired = np.flatnonzero(self.reader.in_pairs[self.codes])
        codes = self.codes[paired]
        keys = codes[:-1] << 32 | codes[1:]
        columns = hashed(keys, PAIR_BITS)
        reserved_for = self.reader.reserved_for[columns]
        kept = np.flatnonzero((reserved_for == 0) | (reserved_for == keys))
        owners, columns = distinct(self.owners[paired[kept]], columns[kept])
        sizes = np.bincount(owners, minlength=len(self.letters))
        return sparse_rows(sizes, columns, _divisor(np.diff(self.tokens.indptr)), PAIR_COLUMNS)

    @property
    def fullness(self) -> Floats:
        """Under 1 for a short text. As a factor, it keeps a single word from deciding a score."""
        return np.asarray(np.sqrt(np.minimum(np.diff(self.tokens.indptr) / SHORT_POST, 1)))


def hashed(keys: NDArray[np.integer], bits: int) -> Indexes:
    """Fibonacci hashing."""
    return (keys.view(np.uint64) * _GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.intp)


def distinct(owners: Indexes, columns: Indexes) -> tuple[Indexes, Indexes]:
    """Each column once for each text, in order."""
    cells = np.sort(owners << 32 | columns)
    cells = cells[np.diff(cells, prepend=-1) != 0]
    return cells >> 32, cells & 0xFFFFFFFF


def sparse_rows(sizes: Indexes, columns: Indexes, divisors: Floats, width: int) -> csr_array:
    return csr_array(
        (np.repeat(1 / divisors, sizes), columns, np.append(0, sizes.cumsum())), (len(sizes), width)
    )


def _divisor(tokens: NDArray[np.integer]) -> Floats:
    """Of a text's summed weights, by its known tokens. Past a full post, the sum becomes a mean."""
    count = np.maximum(tokens, 1.0)
    return np.asarray(np.maximum(np.sqrt(count), count / FULL_POST**0.5))


def _letters(token: str) -> int:
    return len(token) if token.isalpha() else 0
