"""Whether a text, or a cluster of texts, tells the same story as another cluster.

The thresholds were chosen on the odd-numbered events of MiDe22, and by reading the stories of other streams.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, run_starts
from ..fields import DAY
from .vectors import TERMS, Indices, Vectors, Weights


class _Threshold(NamedTuple):
    """The value of one measure that a text needs to join a cluster."""

    least: float
    if_single: float
    """Added for a cluster of one text, and less for larger clusters, whose centroids are less noisy."""
    if_strict: float
    """Added at full strictness."""

    def at(self, sizes: Weights, strictness: float) -> NDArray[np.floating]:
        return self.least + self.if_single / np.sqrt(sizes) + self.if_strict * strictness


_COSINE = _Threshold(0.125, 0.17, 0.07)
_SUPPORT = _Threshold(0.7, 0.9, 0.7)
"""Support is the sum of the squared weights of the shared words. A rare word gives 1."""
_STRAY, _CORE = 0.1, 0.37
"""A word starts to give support when the first share of a cluster's texts have it, and gives full support
at the second. Otherwise a mixed cluster would fit every text."""
_COPY = 0.8
"""From this cosine on, a text counts as a copy and needs to pass no other test."""
_MERGING = 0.2
"""Added to the cosine's threshold when the newcomer is itself a large cluster."""
_MAX_OVERLAP = 4
"""To merge, two large clusters must overlap as much as the looser one's own texts do, up to this limit."""
_DOUBLING = 180 * DAY
"""The support needed doubles at this distance in time, or two shared names would hold a story for years."""
_HALF_LIFE = 730 * DAY
"""At this distance from a cluster's mean time, the cosine's threshold has risen halfway to `_COPY`."""


class Clusters(NamedTuple):
    """A row for each cluster, holding sums over its texts. A single text is a cluster of one."""

    vectors: Vectors
    times: NDArray[np.float64]
    lengths: Weights
    """The sum of the norms of the texts' vectors."""
    sizes: Weights
    """The number of texts."""
    posts: Weights
    """The number of texts, with their replies and quotes."""

    @classmethod
    def of(cls, texts: Vectors, times: Ints, posts: Ints) -> "Clusters":
        ones = np.ones(len(times), np.float32)
        return cls(texts, times.astype(float), texts.norms(), ones, posts.astype(np.float32))

    def cohesions(self) -> Weights:
        """Estimates the mean dot product of two texts of each cluster."""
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
        """The cosine of newcomer `rows[i]` with host `i` if they tell the same story, and otherwise 0."""
        own_sizes, sizes = newcomers.sizes[rows], np.maximum(hosts.sizes, 1)
        centroids = hosts.vectors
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
        """The weight that vector `rows[i]` has for each term in `terms[i]`."""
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
