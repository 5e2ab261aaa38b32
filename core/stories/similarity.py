"""Whether a text, or a cluster of texts, tells the same story as another cluster.

The figures were chosen on the odd-numbered events of MiDe22, and by reading the stories of other streams.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, run_starts
from ..fields import DAY
from .vectors import TERMS, Indices, Vectors, Weights


class _Bar(NamedTuple):
    """What it takes to join a cluster."""

    least: float
    if_single: float
    """Added for a cluster of one text. It shrinks as the noise in the centroid does."""
    if_strict: float

    def at(self, sizes: Weights, strictness: float) -> NDArray[np.floating]:
        return self.least + self.if_single / np.sqrt(sizes) + self.if_strict * strictness


_COSINE = _Bar(0.125, 0.17, 0.07)
_SUPPORT = _Bar(0.7, 0.9, 0.7)
"""The squared weights that must be shared besides. A rare word has 1."""
_STRAY, _CORE = 0.1, 0.37
"""The share of a cluster's texts from which a word gives support, and gives it in full.

Or else a mixed cluster would fit all."""
_COPY = 0.8
"""A cosine at which nothing more is asked."""
_MERGING = 0.2
"""Added to the cosine for a large cluster to join another."""
_MAX_OVERLAP = 4
"""Large clusters must also share as much as the texts of the looser one do, up to this."""
_DOUBLING = 180 * DAY
"""At this distance in time, twice the support. Or else two names would hold a story together for years."""
_HALF_LIFE = 730 * DAY
"""The further a text is in time from a cluster's mean, the nearer it must come to a copy."""


class Clusters(NamedTuple):
    """Sums over the texts of each. A text is a cluster of one."""

    vectors: Vectors
    times: NDArray[np.float64]
    lengths: Weights
    sizes: Weights
    posts: Weights
    """The texts with their replies and quotes."""

    @classmethod
    def of(cls, texts: Vectors, times: Ints, posts: Ints) -> "Clusters":
        ones = np.ones(len(times), np.float32)
        return cls(texts, times.astype(float), texts.norms(), ones, posts.astype(np.float32))

    def cohesions(self) -> Weights:
        """About the squared weights that two of a cluster's texts share."""
        sizes = np.maximum(self.sizes, 2)
        cohesions: Weights = (self.vectors.norms() ** 2 - self.lengths**2 / sizes) / (sizes * (sizes - 1))
        return cohesions

    def numbers(self) -> tuple[NDArray[Any], ...]:
        return self.times, self.lengths, self.sizes, self.posts

    def take(self, rows: Indices) -> "Clusters":
        return Clusters(self.vectors.take(rows), *(sums.take(rows) for sums in self.numbers()))


class Similarity:
    def __init__(self) -> None:
        self.strictness = 0.0
        """From 0 to 1."""
        self._columns = np.zeros(TERMS, np.int16)

    def of(self, newcomers: Clusters, rows: Indices, hosts: Clusters) -> Weights:
        """The cosine of each of those rows with its host, if they tell the same story; or else 0."""
        own_sizes, sizes, centroids = newcomers.sizes[rows], np.maximum(hosts.sizes, 1), hosts.vectors
        means = Vectors(newcomers.vectors.terms, newcomers.vectors.weights / newcomers.sizes[:, None])
        shared = self._weights_of(means, rows, centroids.terms)
        products = np.einsum("ij,ij->i", shared, centroids.weights)
        cosines = products / (centroids.norms() * means.norms()[rows])
        held = (centroids.weights / (sizes + 1)[:, None] - _STRAY) / (_CORE - _STRAY)
        support = np.einsum("ij,ij->i", shared, np.maximum(np.minimum(held, shared), 0))

        gaps = np.abs(newcomers.times[rows] / own_sizes - hosts.times / sizes) * (1 + self.strictness)
        largeness = 1 - 1 / np.sqrt(own_sizes)
        least = _COSINE.at(sizes, self.strictness) + _MERGING * largeness
        fits = cosines >= _COPY - (_COPY - least) * np.exp2(gaps / -_HALF_LIFE)
        fits &= support >= _SUPPORT.at(sizes, self.strictness) * (1 + gaps / _DOUBLING)
        if largeness.any():
            overlap = np.minimum(np.minimum(newcomers.cohesions()[rows], hosts.cohesions()), _MAX_OVERLAP)
            fits &= products / sizes >= overlap * largeness
        similarities: Weights = cosines * (fits | (cosines >= _COPY))
        return similarities

    def _weights_of(self, vectors: Vectors, rows: Indices, terms: NDArray[np.int32]) -> Weights:
        """The weight that each of those rows gives to each term in its row of `terms`."""
        own_rows, own_terms, weights = vectors.entries()
        steps = vectors.weights[:, 0] / 255
        # A matrix over only the terms in use, with a byte for each weight, stays in the processor's cache.
        ordered = np.sort(own_terms)
        used = ordered[run_starts(ordered)]
        self._columns[used] = np.arange(1, len(used) + 1)
        width = len(used) + 1
        cells = np.zeros(len(vectors.terms) * width, np.uint8)
        cells[own_rows * width + self._columns.take(own_terms)] = np.rint(weights / steps[own_rows])
        found = cells.take(rows[:, None] * width + self._columns.take(terms))
        self._columns[used] = 0
        return np.multiply(found, steps[rows, None], dtype=np.float32)
