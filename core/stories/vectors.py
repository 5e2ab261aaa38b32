"""Sparse vectors of a fixed width, and the TF-IDF weights that fill them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self, TypeAlias
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..arrays import Hashes, among, numbered, run_starts
from .stopwords import STOPWORDS
from .words import Words, words_of

TERMS = 2**20
"""Words are hashed to this many terms. Term 0 is padding, and has no weight."""
WIDTH = 32

Indices = NDArray[np.intp]
Weights = NDArray[np.float32]
Languages: TypeAlias = Sequence[str | None] | pa.Array

_HALVING = 200_000
"""After this many texts all counts are halved, so that they follow the stream."""
_LANGUAGES = 1024
_PRIOR = 20
"""Added to each language's count of texts, or the words of its first texts would all look common."""
_RARE = (1000, 5000), (2.5, 3.6)
"""The cap on a word's inverse document frequency, as the x (texts so far) and y values for `np.interp`.

Without a cap, typos and one-off words would outweigh the words of the claim. The cap starts lower, because
in a short stream a claim's own words are in a larger share of the texts."""


class Vectors(NamedTuple):
    """A row for each vector, with its heaviest terms first."""

    terms: NDArray[np.int32]
    weights: Weights

    @classmethod
    def zeros(cls, count: int, width: int) -> Self:
        return cls(np.zeros((count, width), np.int32), np.zeros((count, width), np.float32))

    @classmethod
    def summed(
        cls, count: int, width: int, rows: Indices, terms: NDArray[np.int32], weights: Weights
    ) -> Self:
        """Adds up the weights of each term in each row, and keeps the heaviest."""
        # Sorting packed integers is much quicker than an argsort. Positive floats sort as their bits.
        cells = np.sort((rows * TERMS + terms) << 24 | weights.view(np.int32) >> 7)
        firsts = run_starts(cells >> 24)
        sums = np.add.reduceat(_unpacked(cells), firsts) if len(cells) else weights
        rows, unique = np.divmod(cells[firsts] >> 24, TERMS)
        cells = np.sort((rows << 24 | ~(sums.view(np.int32) >> 7) & 0xFFFFFF) * TERMS + unique)
        counts = np.bincount(rows, minlength=count)
        ranks = np.arange(len(rows)) - (counts.cumsum() - counts)[rows]
        kept = ranks < width
        cells, places, vectors = cells[kept], (rows * width + ranks)[kept], cls.zeros(count, width)
        vectors.terms.ravel()[places] = cells % TERMS
        vectors.weights.ravel()[places] = _unpacked(~(cells // TERMS))
        return vectors

    def take(self, rows: Indices) -> "Vectors":
        return Vectors(self.terms.take(rows, axis=0), self.weights.take(rows, axis=0))

    def heaviest(self, width: int) -> "Vectors":
        return Vectors(self.terms[:, :width], self.weights[:, :width])

    def entries(self) -> tuple[Indices, NDArray[np.int32], Weights]:
        """The row, term and weight of every entry that is not padding."""
        used = np.flatnonzero(self.terms > 0)
        return used // self.terms.shape[1], self.terms.take(used), self.weights.take(used)

    def plus(self, rows: Indices, others: "Vectors") -> "Vectors":
        """These vectors, with vector `i` of `others` added to row `rows[i]`."""
        own_rows, own_terms, own_weights = self.entries()
        numbers, terms, weights = others.entries()
        terms, weights = np.append(own_terms, terms), np.append(own_weights, weights)
        count, width = self.terms.shape
        return Vectors.summed(count, width, np.append(own_rows, rows[numbers]), terms, weights)

    def norms(self) -> Weights:
        norms: Weights = np.sqrt(np.einsum("ij,ij->i", self.weights, self.weights)) + np.float32(1e-9)
        return norms


class Vocabulary:
    """How many of the recent texts had each term, and how many were in each language."""

    def __init__(self) -> None:
        self._frequencies = np.zeros(TERMS, np.float32)
        self._texts = np.zeros(_LANGUAGES, np.float32)
        self._commonest = 0.0

    @property
    def focus(self) -> float:
        """The share of the texts that have the commonest word. It is high in a stream of one subject."""
        return float(self._commonest / max(self._texts.sum(), 1))

    def learn(self, words: Words, languages: Languages) -> Vectors:
        """Adds the texts to the counts, and returns their TF-IDF vectors."""
        said = (words.salience > 0) & ~among(words.hash, _stopwords())
        terms = (words.hash[said] % (TERMS - 1) + 1).astype(np.intp)
        cells = np.sort((words.text[said] * TERMS + terms) << 24 | words.salience[said].view(np.int32) >> 7)
        cells = cells[run_starts(cells >> 24)]
        rows, terms = np.divmod(cells >> 24, TERMS)
        if self._texts.sum() > _HALVING:
            self._frequencies /= 2
            self._texts /= 2
            self._commonest /= 2
        np.add.at(self._frequencies, terms, np.float32(1))
        spoken = _language_slots(languages)
        np.add.at(self._texts, spoken, np.float32(1))
        peers = self._texts[spoken] + _PRIOR
        frequencies, saliences = self._frequencies.take(terms), _unpacked(cells)
        self._commonest = (frequencies * (saliences >= 0.5)).max(initial=self._commonest)
        rarity = np.log(peers[rows] / (frequencies + 1))
        rare = float(np.interp(self._texts.sum(), *_RARE))
        weights = np.clip(rarity / rare, 0.02, 1) * saliences
        return Vectors.summed(words.texts, WIDTH, rows, terms.astype(np.int32), weights)


def _language_slots(languages: Languages) -> Indices:
    numbers, names = numbered(pa.array(languages, pa.string()).fill_null(""))
    slots = np.array([crc32(name.encode()) % _LANGUAGES for name in names.to_pylist()], np.intp)
    return slots[numbers]


@cache
def _stopwords() -> Hashes:
    return words_of(STOPWORDS.splitlines()).hash


def _unpacked(cells: NDArray[np.intp]) -> Weights:
    """The weights that were packed into the lowest 24 bits of integers, for sorting."""
    return ((cells & 0xFFFFFF) << 7).astype(np.int32).view(np.float32)
