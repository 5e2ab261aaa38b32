"""Average-linkage clustering of sparse vectors, on a graph of likely neighbours.

Two clusters merge if their texts are similar on average, so a chain of similar texts does not make a cluster.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from ..arrays import Ints, Mask, codes, is_run_start, ranks
from .vectors import Floats

Doubles = NDArray[np.float64]

ALIKE = 0.35
"""Two texts or clusters with this cosine make the same claim, without the support of any others."""
_BEST_TERM = 0.75
"""The best shared term counts this much less, since one word alone makes no claim."""
_SAME_AUTHOR = 0.4
"""An author's texts resemble each other whatever they claim, so their similarity is multiplied by this."""
_RECENCY, _HOURS = 0.55, 1.0
"""This share of a similarity depends on time. It is halved when the texts are that many hours apart."""
_DAYS = 20.0
"""All of a similarity is halved when the texts are this many days apart."""
_LONE = 0.5
"""Two texts often share a few words by chance, unlike many texts on average. So a similarity is multiplied
by this if it would begin a cluster."""
_BLOCK = 64
"""A text is compared with those in its block of this many consecutive texts that have one of its terms."""
_NEIGHBOURS = 5
_PROMISING = 0.5
"""A pair is compared in full if the terms that brought it up give this share of the cut."""
_FAINT = 0.02
"""A mean drops lighter terms."""
_ROUNDS = 30
_HEAVY, _HOLDERS, _CANDIDATES = 0.1, 24, 3
"""Across slices, a term leads to at most `_HOLDERS` clusters, in which it weighs at least `_HEAVY`."""


class Clusters(NamedTuple):
    vectors: csr_array
    """The mean of each cluster's vectors. Two means multiply to the mean similarity across the clusters."""
    hours: Doubles
    """The mean time."""
    sizes: Doubles
    authors: Ints
    """The author of all the cluster's texts, or 0 if there are several."""
    disputes: Mask
    """Whether all its texts are corrections. Such a cluster is like no cluster of claims."""

    def take(self, rows: Ints) -> "Clusters":
        return Clusters._make(column[rows] for column in self)


def stacked(parts: list[Clusters]) -> Clusters:
    vectors, *others = zip(*parts, strict=True)
    return Clusters(vstack(vectors, format="csr"), *map(np.concatenate, others))


def cluster(rows: Clusters, cut: float) -> Ints:
    """For each row, the number of its cluster, in order of first appearance. Rows are in order of time."""
    count = len(rows.sizes)
    # A term in only one row adds to no product.
    rows = rows._replace(vectors=rows.vectors[:, np.flatnonzero(np.bincount(rows.vectors.indices) > 1)])
    labels = np.arange(count)
    left, right = _neighbours(rows.vectors, cut)
    scores = _LONE * _similarities(rows, left, right)
    for done in range(_ROUNDS):
        close = scores >= cut
        left, right, scores = left[close], right[close], scores[close]
        if not len(scores):
            break
        # Later rounds merge more at once, so that a large cluster is whole before the last one.
        into = _merges(count, left, right, scores, 1 - (done / _ROUNDS) ** 2 / 2)
        labels = into[labels]
        changed = np.bincount(into, minlength=count) != 1
        stale = changed[left] | changed[right]
        new_left, new_right = _distinct_pairs(into[left[stale]], into[right[stale]])
        # Only the clusters that are compared again need their means.
        is_needed = np.zeros(count, np.bool_)
        is_needed[new_left] = is_needed[new_right] = True
        members = np.flatnonzero(is_needed[labels])
        clusters = merged(rows.take(members), labels[members], count)
        left, right = np.append(left[~stale], new_left), np.append(right[~stale], new_right)
        scores = np.append(scores[~stale], _similarities(clusters, new_left, new_right))
    return codes(labels)


def merged(rows: Clusters, labels: Ints, count: int) -> Clusters:
    """The clusters that result when the rows with one label become the row of that number."""
    sizes = np.bincount(labels, rows.sizes, count)
    shares = rows.sizes / sizes[labels]
    places = (labels.astype(np.int32), np.arange(len(labels), dtype=np.int32))
    means = csr_array((shares.astype(np.float32), places), (count, len(labels))) @ rows.vectors
    means.data[means.data < _FAINT] = 0
    means.eliminate_zeros()
    means.sort_indices()
    authors, disputes = np.zeros(count, np.int64), np.ones(count, np.bool_)
    authors[labels] = rows.authors
    disputes[labels[~rows.disputes]] = False
    authors[labels[authors[labels] != rows.authors]] = 0
    hours = np.bincount(labels, shares * rows.hours, count)
    return Clusters(means, hours.astype(np.float64), sizes.astype(np.float64), authors, disputes)


def best_matches(new: Clusters, earlier: Clusters, cut: float) -> tuple[Ints, Ints]:
    """The new clusters that are similar to an earlier one, and for each the most similar."""
    count, both = len(new.sizes), stacked([new, earlier])
    # The terms are renumbered, because a product takes time for each column, even an empty one.
    columns = codes(both.vectors.indices.astype(np.int64)).astype(np.int32)
    shape = len(both.sizes), columns.max(initial=0) + 1
    vectors = csr_array((both.vectors.data, columns, both.vectors.indptr), shape)
    postings = vectors[count:].T.tocsr()
    terms, holders, weights = _strongest(postings, _HEAVY, _HOLDERS)
    index = csr_array((weights, (terms.astype(np.int32), holders.astype(np.int32))), postings.shape)
    left, right, _ = _strongest(vectors[:count] @ index, cut * _PROMISING, _CANDIDATES)
    scores = _similarities(both, left, right + count)
    scores[cosines(vectors[left], vectors[right + count]) < ALIKE] = 0
    order = np.lexsort((-scores, left))
    best = order[is_run_start(left[order]) & (scores[order] >= cut)]
    return left[best], right[best]


def overlaps(left: csr_array, right: csr_array) -> Doubles:
    """The similarity of the words in each pair of rows."""
    shared = left.multiply(right)
    starts, has_any = shared.indptr[:-1], np.diff(shared.indptr) > 0
    total = np.zeros(left.shape[0])
    total[has_any] = np.add.reduceat(shared.data, starts[has_any])
    total[has_any] -= _BEST_TERM * np.maximum.reduceat(shared.data, starts[has_any])
    return total


def cosines(left: csr_array, right: csr_array) -> Doubles:
    """`overlaps` of vectors that are scaled to a length of 1."""
    lengths = np.sqrt(left.multiply(left).sum(axis=1) * right.multiply(right).sum(axis=1))
    return np.asarray(overlaps(left, right) / np.maximum(lengths, 1e-9))


def _similarities(clusters: Clusters, left: Ints, right: Ints) -> Doubles:
    scores = overlaps(clusters.vectors[left], clusters.vectors[right])
    author = clusters.authors[left]
    scores[(author != 0) & (author == clusters.authors[right])] *= _SAME_AUTHOR
    scores[clusters.disputes[left] != clusters.disputes[right]] = 0
    apart = np.abs(clusters.hours[left] - clusters.hours[right])
    scores *= (1 - _RECENCY + _RECENCY / (1 + apart / _HOURS)) / (1 + apart / (24 * _DAYS))
    return scores


def _neighbours(vectors: csr_array, cut: float) -> tuple[Ints, Ints]:
    """Pairs of rows that are likely to be similar, each once."""
    postings = vectors.tocsc()
    # Each block of a term's postings becomes a column of its own.
    place = ranks(np.repeat(np.arange(postings.shape[1]), np.diff(postings.indptr)))
    bounds = np.append(np.flatnonzero(place % _BLOCK == 0), postings.nnz).astype(np.int32)
    blocks = csr_array((postings.data, postings.indices, bounds), (len(bounds) - 1, vectors.shape[0]))
    left, right, _ = _strongest(blocks.T.tocsr() @ blocks, cut * _PROMISING, _NEIGHBOURS + 1)
    return _distinct_pairs(left, right)


def _strongest(products: csr_array, least: float, count: int) -> tuple[Ints, Ints, Floats]:
    """The row, column and value of up to `count` of the highest entries in each row."""
    strong = np.flatnonzero(products.data >= least)
    rows = np.repeat(np.arange(products.shape[0]), np.diff(np.searchsorted(strong, products.indptr)))
    weakness = 0xFFFF - (np.minimum(products.data[strong], 1) * 0xFFFF).astype(np.int64)
    packed = np.sort(rows << 40 | weakness << 24 | products.indices[strong])
    packed = packed[ranks(packed >> 40) < count]
    return packed >> 40, packed & 0xFFFFFF, 1 - (packed >> 24 & 0xFFFF).astype(np.float32) / 0xFFFF


def _distinct_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    packed = np.sort((np.minimum(left, right) << 32 | np.maximum(left, right))[left != right])
    packed = packed[is_run_start(packed)]
    return packed >> 32, packed & 0xFFFFFFFF


def _merges(count: int, left: Ints, right: Ints, scores: Doubles, nearly: float) -> Ints:
    """For each cluster, the one that it merges into in this round, which may be itself.

    Two clusters merge if each is the other's nearest. A third comes along if it is `nearly` as close.
    """
    own = np.arange(count)
    ranked = (scores * 2**20).astype(np.int64) << 24
    best = np.zeros(count, np.int64)
    np.maximum.at(best, left, ranked | 0xFFFFFF - right)
    np.maximum.at(best, right, ranked | 0xFFFFFF - left)
    nearest, strength = np.where(best > 0, 0xFFFFFF - (best & 0xFFFFFF), own), best >> 24
    is_mutual = nearest[nearest] == own
    pair = np.minimum(own, nearest)
    joins = is_mutual[nearest] & (strength >= nearly * strength[nearest])
    return np.where(joins, pair[nearest], own)
