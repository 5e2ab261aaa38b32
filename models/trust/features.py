"""Turns a batch of texts into sparse features (tokens and hashed token pairs), for training and serving."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..arrays import Floats, Indexes
from ..text.words import Texts, WordBatch, WordCache
from .tokens import CAPITALISED, CAPITALS, MENTION, word_tokens

FULL_POST = 30
"""The number of distinct tokens in a long post of the training data."""
SHORT_POST = 12
PAIR_BITS = 17
PAIR_COLUMNS = 2**PAIR_BITS

_NOT_IN_PAIRS = (CAPITALS, CAPITALISED, MENTION)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Featurizer:
    def __init__(self, vocabulary: Iterable[str], phrases: Iterable[str] = ()) -> None:
        """`phrases` are token pairs with large weights, which share their hashed column with no other."""
        tokens = list(vocabulary)
        self.columns = dict(zip(tokens, range(len(tokens)), strict=True))
        # The edge code is one past the last column. It marks the start and the end of each text.
        self.edge = len(tokens)
        self.in_pairs = np.ones(self.edge + 1, np.bool_)
        self.in_pairs[[self.columns[token] for token in _NOT_IN_PAIRS if token in self.columns]] = False
        # `_letters` of every token, without a Python call for each: training makes a featurizer per fold.
        lengths = np.fromiter(map(len, tokens), np.float64)
        self._letters = np.append(lengths * np.fromiter(map(str.isalpha, tokens), np.bool_), 0)
        self._codes = WordCache(self._pack)
        self.reserved_for = np.zeros(PAIR_COLUMNS, np.intp)
        keys = np.array(list(map(self.key_of, phrases)), np.intp)
        self.reserved_for[hashed(keys, PAIR_BITS)] = keys

    def key_of(self, phrase: str) -> int:
        first, second = phrase.split(" ")
        return self.columns[first] << 32 | self.columns[second]

    def __call__(self, texts: Texts) -> "TextFeatures":
        size = len(texts)
        tokens, offsets = WordBatch.of(texts).encode(self._codes.__getitem__)
        codes = np.insert(tokens, offsets, self.edge).astype(np.intp)
        rows = np.cumsum(codes == self.edge) - 1
        unknown = np.flatnonzero(codes < 0)
        unknown_letters = np.bincount(rows[unknown], ~codes[unknown], size)
        known = np.flatnonzero(codes >= 0)
        rows, codes = rows[known], codes[known]
        known_letters = np.bincount(rows, self._letters[codes])[:size].astype(np.float64)
        return TextFeatures(self, rows, codes, known_letters + unknown_letters, known_letters)

    def _pack(self, word: bytes) -> bytes:
        """Packs a word's tokens as int32 codes: the column, or `~letters` for an unknown token."""
        codes = array("i")
        for token in word_tokens(word):
            column = self.columns.get(token)
            codes.append(~_letters(token) if column is None else column)
        return codes.tobytes()


@dataclass(frozen=True)
class TextFeatures:
    """A tokenised batch of texts, and the feature matrices made from it."""

    featurizer: Featurizer
    rows: Indexes
    """For each of `codes`, the index of its text."""
    codes: Indexes
    """The columns of all texts' known tokens in order, with the edge code around each text."""
    letters: Floats
    """How many letters each text has in its words."""
    known_letters: Floats
    """How many of those letters are in words of the vocabulary."""

    @cached_property
    def tokens(self) -> csr_array:
        """A row for each text and a column for each token. A repeated token counts once."""
        inner = self.codes != self.featurizer.edge
        rows, columns = distinct_cells(self.rows[inner], self.codes[inner])
        sizes = np.bincount(rows, minlength=len(self.letters))
        return sparse_rows(sizes, columns, _divisor(sizes), self.featurizer.edge)

    @property
    def pairs(self) -> csr_array:
        """A row for each text and a column for each hashed pair of adjacent tokens or edges."""
        paired = np.flatnonzero(self.featurizer.in_pairs[self.codes])
        codes = self.codes[paired]
        keys = codes[:-1] << 32 | codes[1:]
        columns = hashed(keys, PAIR_BITS)
        reserved_for = self.featurizer.reserved_for[columns]
        kept = np.flatnonzero((reserved_for == 0) | (reserved_for == keys))
        rows, columns = distinct_cells(self.rows[paired[kept]], columns[kept])
        sizes = np.bincount(rows, minlength=len(self.letters))
        return sparse_rows(sizes, columns, _divisor(np.diff(self.tokens.indptr)), PAIR_COLUMNS)

    @property
    def fullness(self) -> Floats:
        """A factor under 1 for a short text, which keeps a single word from deciding a score."""
        return np.asarray(np.sqrt(np.minimum(np.diff(self.tokens.indptr) / SHORT_POST, 1)))


def hashed(keys: NDArray[np.integer], bits: int) -> Indexes:
    """Maps keys to `bits` bits by Fibonacci hashing."""
    return (keys.view(np.uint64) * _GOLDEN_RATIO >> np.uint64(64 - bits)).view(np.intp)


def distinct_cells(rows: Indexes, columns: Indexes) -> tuple[Indexes, Indexes]:
    """Sorts the (text, column) pairs and drops repeats."""
    cells = np.sort(rows << 32 | columns)
    cells = cells[np.diff(cells, prepend=-1) != 0]
    return cells >> 32, cells & 0xFFFFFFFF


def sparse_rows(sizes: Indexes, columns: Indexes, divisors: Floats, width: int) -> csr_array:
    """Builds a matrix whose row i has the next `sizes[i]` columns, each with the value 1 / `divisors[i]`."""
    return csr_array(
        (np.repeat(1 / divisors, sizes), columns, np.append(0, sizes.cumsum())), (len(sizes), width)
    )


def _divisor(tokens: NDArray[np.integer]) -> Floats:
    """What a text's summed weights are divided by: √tokens, growing linearly beyond FULL_POST tokens."""
    count = np.maximum(tokens, 1.0)
    return np.asarray(np.maximum(np.sqrt(count), count / FULL_POST**0.5))


def _letters(token: str) -> int:
    return len(token) if token.isalpha() else 0
