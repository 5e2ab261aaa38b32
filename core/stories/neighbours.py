"""Finds candidate clusters for a text through an inverted index, at a constant cost for each text."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Mask
from .vectors import Indices, Vectors, Weights

_BUCKETS, _WAYS = 2**19, 2
_LISTED_TERMS = 12
_CANDIDATES = 2
_FADING = 0.97


class Votes(NamedTuple):
    """Each vote says that the text in a row shares a term with the cluster in a slot, and how strongly."""

    rows: Indices
    slots: NDArray[np.int32]
    weights: Weights

    def where(self, which: Mask) -> "Votes":
        kept = np.flatnonzero(which)
        return Votes(self.rows.take(kept), self.slots.take(kept), self.weights.take(kept))

    def candidates(self, voters: int) -> tuple[Indices, Indices]:
        """Pairs each row with the few slots that it voted for most. Returns the pairs' rows and slots."""
        rows, slots, _ = Vectors.summed(voters, _CANDIDATES, *self).entries()
        return rows, slots.astype(np.intp)


class InvertedIndex:
    """Lists only a few strong or recent clusters under each term, so that its size is fixed."""

    def __init__(self) -> None:
        self._slots = np.zeros((_BUCKETS, _WAYS), np.int32)
        self._strengths = np.zeros((_BUCKETS, _WAYS), np.float32)

    def listed(self, texts: Vectors) -> Votes:
        """A vote for each cluster that is listed under a term of a text."""
        rows, terms, weights = texts.entries()
        buckets = terms % _BUCKETS
        slots = self._slots.take(buckets, axis=0).ravel()
        cast = np.flatnonzero(slots != 0)
        strengths, voters = self._strengths.take(buckets, axis=0).take(cast), cast // _WAYS
        return Votes(rows.take(voters), slots.take(cast), strengths * weights.take(voters))

    def enter(self, slots: Indices, centroids: Vectors, sizes: Weights) -> None:
        """Lists each cluster under its main terms, in place of its own old entry or else the weakest."""
        rows, terms, weights = centroids.heaviest(_LISTED_TERMS).entries()
        strengths = weights * (np.minimum(sizes, 30) ** 0.25 / centroids.norms())[rows]
        slots, buckets = slots[rows], terms % _BUCKETS
        rivals = self._strengths.take(buckets, axis=0)
        self._strengths[buckets] = rivals * _FADING
        rivals[self._slots.take(buckets, axis=0) == slots[:, None]] = -1
        places = buckets * _WAYS + rivals.argmin(axis=1)
        self._slots.put(places, slots)  # where several want one place, the last wins
        self._strengths.put(places, strengths)
