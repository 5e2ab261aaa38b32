"""Logistic regression on sparse features and on the sum of their word vectors.

Both terms are sums over the features, so the result folds into one weight for each feature. Serving therefore
needs no vectors.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize
from scipy.sparse import csr_array

from ..arrays import Floats
from ..calibration import sigmoid


class Fit(NamedTuple):
    intercept: float
    direction: Floats
    """The weights of the word vectors' dimensions."""
    own: Floats
    """Each feature's own weight, which adds to what its vector contributes."""

    def folded(self, table: NDArray[np.float32]) -> Floats:
        weights = self.own.copy()
        weights[: len(table)] += table @ self.direction.astype(np.float32)
        return weights


def solve(
    features: csr_array,
    labels: ArrayLike,
    *,
    shares: ArrayLike,
    table: NDArray[np.float32],
    freedom: Floats,
    penalty: float,
    prior: Floats | None = None,
    with_intercept: bool = True,
    tolerance: float = 1e-7,
) -> Fit:
    """Fits the regression. `shares` are the examples' weights; `table` has the first features' vectors.

    The penalty pulls a feature's own weight to its `prior`, harder the lower its `freedom`. A freedom of 0
    fixes the weight at the prior.
    """
    truth, weight = np.asarray(labels, np.float64), np.asarray(shares, np.float64)
    own = np.zeros(len(freedom)) if prior is None else prior.copy()
    offsets = features @ own
    used = np.flatnonzero(np.bincount(features.indices, minlength=len(freedom)))
    embedded, free = used[used < len(table)], used[freedom[used] > 0]
    by_vector, by_own = features[:, embedded], features[:, free].multiply(freedom[free]).tocsr()
    vectors = table[embedded]
    cuts = [1, 1 + table.shape[1]]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        intercept, direction, moves = np.split(parameters, cuts)
        margins = offsets + intercept + by_vector @ (vectors @ direction.astype(np.float32)) + by_own @ moves
        errors = weight * (sigmoid(margins) - truth)
        slope = np.concatenate([(errors @ by_vector).astype(np.float32) @ vectors, errors @ by_own])
        value = np.sum(weight * (np.logaddexp(0, margins) - truth * margins))
        value += penalty / 2 * parameters[1:] @ parameters[1:]
        return value, np.concatenate([[errors.sum() * with_intercept], slope + penalty * parameters[1:]])

    start = np.zeros(cuts[-1] + len(free))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": tolerance}).x
    intercept, direction, moves = np.split(best, cuts)
    own[free] += freedom[free] * moves
    return Fit(intercept.item(), direction, own)
