"""Turns a model's margins (uncalibrated log-odds) into probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from .arrays import Floats

DECIMALS = 4
"""The precision of a stored probability. More digits would only take space."""


def sigmoid(margins: ArrayLike) -> Floats:
    return 0.5 + 0.5 * np.tanh(np.asarray(margins, np.float64) / 2)


def as_scores(probabilities: Floats) -> pa.Array:
    """The probabilities as they are stored: rounded, and with null for NaN."""
    return pa.array(probabilities.round(DECIMALS), mask=np.isnan(probabilities))


@dataclass(frozen=True)
class Platt:
    """Platt scaling: sigmoid(slope * margin + intercept). Fit it on the margins of held-out examples."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, labels: ArrayLike, margins: ArrayLike, weights: ArrayLike = 1.0) -> Self:
        from sklearn.linear_model import LogisticRegression  # slow to import, and serving does without

        true = np.asarray(labels, bool)
        # Platt's softened targets keep the fit finite when the margins separate the classes. Each example
        # enters as a yes and as a no, weighted by its target.
        target = np.where(true, 1 - 1 / (true.sum() + 2), 1 / ((~true).sum() + 2))
        line = LogisticRegression(C=1e12, tol=1e-10).fit(
            np.tile(np.asarray(margins, np.float64), 2)[:, None],
            np.repeat([True, False], len(true)),
            (np.stack([target, 1 - target]) * np.asarray(weights, np.float64)).ravel(),
        )
        return cls(line.coef_.item(), line.intercept_.item())

    def __call__(self, margins: ArrayLike) -> Floats:
        return sigmoid(self.log_odds(margins))

    def log_odds(self, margins: ArrayLike) -> Floats:
        return self.slope * np.asarray(margins, np.float64) + self.intercept
