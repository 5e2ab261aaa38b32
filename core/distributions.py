"""Eq. 1-8 and their distributions for all of a topic's accounts at once."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from .equations import Equations, Inputs, Scale, Terms, Weights, credibility_class, evaluate
from .snapshot import HISTOGRAM_BINS, TopicSnapshot
from .sums import WHOLE_NETWORK, Population, RunningSums

Column = NDArray[np.float64]
"""One value for each account, and NaN for unknown."""
ReadColumn = Callable[[str], Column]

_BLOCK_ROWS = 16_384


def in_blocks(column: ReadColumn) -> Iterator[ReadColumn]:
    """Splits the rows into blocks. The equations make some thirty arrays, and small ones stay in cache."""
    for start in range(0, max(len(column("posts")), 1), _BLOCK_ROWS):
        yield partial(lambda rows, name: column(name)[rows], slice(start, start + _BLOCK_ROWS))


def evaluate_all(column: ReadColumn, means: Terms, weights: Weights) -> Equations:
    """Eq. 1-7 for every row. The accounts that are not scorable get NaN."""
    scorable = (column("followers") > 0) & (column("friends") > 0)
    names = "followers", "friends", "all_posts", "all_retweet_rate", "posts", "retweet_rate"
    return evaluate(Inputs(*(np.where(scorable, column(name), np.nan) for name in names)), means, weights)


class Summary:
    """Builds a topic's snapshot from its accounts, which are added a part at a time to save memory."""

    def __init__(self, population: Population, sums: RunningSums, weights: Weights) -> None:
        self._population, self._weights = population, weights
        self._posts = sums[population].posts
        self._means = Terms.of_population(sums[population.network, WHOLE_NETWORK], sums[population])
        self._accounts = 0
        self._raws: list[Column] = [np.empty(0)]
        self._verified: list[NDArray[np.bool_]] = [np.empty(0, np.bool_)]
        self._own_terms: list[NDArray[np.float32]] = []
        self._predicted, self._authenticity = np.zeros(5, np.intp), np.zeros(HISTOGRAM_BINS, np.intp)

    def add(self, column: ReadColumn) -> None:
        for block in in_blocks(column):
            self._add_block(block)

    def _add_block(self, column: ReadColumn) -> None:
        self._accounts += len(column("posts"))
        self._predicted += _counts(column("predicted_class") - 1, 5)
        self._authenticity += _histogram(column("authenticity"))
        if self._means:
            found = evaluate_all(column, self._means, self._weights)
            scorable = ~np.isnan(found.raw)
            self._raws.append(found.raw[scorable])
            self._verified.append(column("verified")[scorable] > 0)
            self._own_terms.append(np.array(astuple(found.own), np.float32)[:, scorable])

    def finish(self) -> TopicSnapshot:
        raws, verified = np.concatenate(self._raws), np.concatenate(self._verified)
        credibility, scale, typical = raws, None, None
        if len(raws):
            lowest = float(raws.min())
            scale = Scale(lowest, float(raws.max()), float(raws.max(where=verified, initial=lowest)))
            credibility = scale.credibility(raws, verified)
            terms = (np.concatenate([piece[term] for piece in self._own_terms]) for term in range(5))
            typical = Terms(*(_median(each) for each in terms))
        return TopicSnapshot(
            *self._population,
            accounts=self._accounts,
            posts=self._posts,
            scorable=len(raws),
            means=self._means if scale else None,
            scale=scale,
            classes=_counts(credibility_class(credibility) - 1, 5).tolist(),
            predicted_classes=self._predicted.tolist(),
            credibility_histogram=_histogram(credibility).tolist(),
            authenticity_histogram=self._authenticity.tolist(),
            typical=typical,
        )


def _median(values: NDArray[np.float32]) -> float:
    ordered = np.sort(values)  # several times quicker than `np.median`
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _histogram(shares: Column) -> NDArray[np.intp]:
    return _counts(np.minimum(shares * HISTOGRAM_BINS, HISTOGRAM_BINS - 1), HISTOGRAM_BINS)


def _counts(values: Column, length: int) -> NDArray[np.intp]:
    return np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=length)
