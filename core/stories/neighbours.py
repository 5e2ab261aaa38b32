"""Finding the vectors that are close to some others, at a constant cost for each."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..arrays import run_starts
from .vectors import Indices, Vectors, Weights

_BUCKETS, _WAYS = 2**18, 4
_LISTED_TERMS = 24
_CANDIDATES = 3
_FADING = 0.97


class Index:
    """An inverted index that forgets: under each term, it lists only a few strong or recent clusters."""

    def __init__(self) -> None:
        self._slots = np.zeros((_BUCKETS, _WAYS), np.int32)
        self._strengths = np.zeros((_BUCKETS, _WAYS), np.float32)

    def candidates(self, texts: Vectors) -> tuple[Indices, Indices]:
        """Pairs of a row and a slot that may be close."""
        rows, terms, weights = texts.entries()
        buckets = terms % _BUCKETS
        votes = self._strengths.take(buckets, axis=0) * weights[:, None]
        slots = self._slots.take(buckets, axis=0)
        return _most_voted(len(texts.terms), rows.repeat(_WAYS), slots.ravel(), votes.ravel(), _CANDIDATES)

    def enter(self, slots: Indices, centroids: Vectors, sizes: Weights) -> None:
        """Under each of its main terms, a cluster renews its entry or takes the place of the weakest."""
        rows, terms, weights = centroids.heaviest(_LISTED_TERMS).entries()
        strengths = weights * (np.minimum(sizes, 30) ** 0.25 / centroids.norms())[rows]
        slots, buckets = slots[rows], terms % _BUCKETS
        rivals = self._strengths.take(buckets, axis=0)
        self._strengths[buckets] = rivals * _FADING
        rivals[self._slots.take(buckets, axis=0) == slots[:, None]] = -1
        places = buckets * _WAYS + rivals.argmin(axis=1)
        self._slots.put(places, slots)  # where several want one place, the last wins
        self._strengths.put(places, strengths)


class Matrix:
    """Some vectors, scaled to length 1, and dense over only the terms that they use."""

    def __init__(self, texts: Vectors, columns: NDArray[np.int16]) -> None:
        """It borrows `columns`, a zero for every term, and leaves it as it was on exit."""
        self.lengths = texts.norms()
        self._rows, terms, self._weights = texts.unit().entries()
        ordered = np.sort(terms)
        self._terms, self._columns = ordered[run_starts(ordered)], columns
        columns[self._terms] = np.arange(1, len(self._terms) + 1)
        self._own = columns.take(terms)
        # A byte for each weight keeps the matrix in the processor's cache.
        self._cells = np.zeros((len(texts.terms), len(self._terms) + 1), np.uint8)
        self._cells[self._rows, self._own] = np.rint(self._weights * 255)

    def __len__(self) -> int:
        return len(self._cells)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._columns[self._terms] = 0

    def weights_of(self, rows: Indices, terms: NDArray[np.int32]) -> Weights:
        """The weight that each of those rows gives to each term in its row of `terms`."""
        cells = self._cells.take(rows[:, None] * self._cells.shape[1] + self._columns.take(terms))
        return np.multiply(cells, 1 / 255, dtype=np.float32)

    def earlier_neighbours(self, among: NDArray[np.bool_]) -> tuple[Indices, Indices]:
        """Pairs of those rows: each with the earlier one that was first to use most of its terms."""
        entries = np.flatnonzero(among[self._rows])[::-1]
        rows, columns = self._rows[entries], self._own[entries]
        first = np.zeros(self._cells.shape[1], np.int32)
        first[columns] = rows + 1
        choices = first.take(columns)
        choices[choices > rows] = 0
        rows, chosen = _most_voted(len(self), rows, choices, self._weights[entries], 1)
        return rows, chosen - 1


def _most_voted(
    voters: int, rows: Indices, choices: NDArray[np.int32], votes: Weights, count: int
) -> tuple[Indices, Indices]:
    """Up to `count` choices of each row, other than 0."""
    cast = np.flatnonzero(choices)
    rows, chosen, _ = Vectors.summed(voters, count, rows[cast], choices[cast], votes[cast]).entries()
    return rows, chosen.astype(np.intp)
