"""The kinds of numpy array that the models pass around, and the small functions on them that they share."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]

DECIMALS = 4
"""The precision of a stored probability. More digits would only take space."""


def as_floats(column: pa.Array) -> Floats:
    """With NaN for null."""
    return np.asarray(column.cast(pa.float64(), safe=False))


def as_mask(column: pa.Array) -> Mask:
    """With False for null."""
    return np.asarray(column.fill_null(False))


def is_set(column: pa.Array) -> Mask:
    return np.asarray(column.is_valid())


def is_answer(posts: pa.RecordBatch) -> Mask:
    """Whether each post is a reply or a quote."""
    return is_set(posts["reply_to"]) | is_set(posts["reply_to_post"]) | is_set(posts["quote_of"])


def list_sizes(lists: pa.ListArray) -> Indexes:
    return np.asarray(np.diff(lists.offsets.to_numpy()), np.intp)


def group_numbers(keys: Iterable[Hashable]) -> Indexes:
    """Numbers the distinct keys in the order in which they first occur."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def sigmoid(margins: ArrayLike) -> Floats:
    return 0.5 + 0.5 * np.tanh(np.asarray(margins, np.float64) / 2)


def as_scores(probabilities: Floats) -> pa.Array:
    """The probabilities as they are stored: rounded, and with null for NaN."""
    return pa.array(probabilities.round(DECIMALS), mask=np.isnan(probabilities))


@dataclass(frozen=True)
class Platt:
    """Platt scaling turns a margin (uncalibrated log-odds) into sigmoid(slope * margin + intercept)."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, margins: ArrayLike) -> Floats:
        return sigmoid(self.log_odds(margins))

    def log_odds(self, margins: ArrayLike) -> Floats:
        return self.slope * np.asarray(margins, np.float64) + self.intercept


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both kinds."""
    true = np.asarray(labels, bool)
    positives, negatives = int(true.sum()), int((~true).sum())
    if not positives or not negatives:
        return math.nan
    _, group, sizes = np.unique(np.asarray(scores), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return float(ranks[true].sum() - positives * (positives + 1) / 2) / (positives * negatives)
