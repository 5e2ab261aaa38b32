"""How good a yes-or-no prediction is, and how to turn a model's margin into a probability.

Only numpy is needed. A figure that the data leaves undefined, such as the precision of a model that never
says yes, is None.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _excess(first: float | None, second: float | None) -> float | None:
    return None if first is None or second is None else first + second - 1


@dataclass(frozen=True)
class Confusion:
    """A contingency table, with every metric of Kyriazidou's Table 5."""

    tp: int
    tn: int
    fp: int
    fn: int

    @classmethod
    def of(cls, labels: ArrayLike, predictions: ArrayLike) -> Self:
        true, said = np.asarray(labels, bool), np.asarray(predictions, bool)
        cells = (true & said, ~true & ~said, ~true & said, true & ~said)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def accuracy(self) -> float | None:
        return _ratio(self.tp + self.tn, self.tp + self.tn + self.fp + self.fn)

    @property
    def sensitivity(self) -> float | None:
        """Also called recall."""
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> float | None:
        return _ratio(self.tn, self.tn + self.fp)

    @property
    def precision(self) -> float | None:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def negative_predictive_value(self) -> float | None:
        return _ratio(self.tn, self.tn + self.fn)

    @property
    def type_1_error(self) -> float | None:
        return _ratio(self.fp, self.fp + self.tn)

    @property
    def type_2_error(self) -> float | None:
        return _ratio(self.fn, self.fn + self.tp)

    @property
    def f1(self) -> float | None:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def informedness(self) -> float | None:
        return _excess(self.sensitivity, self.specificity)

    @property
    def markedness(self) -> float | None:
        return _excess(self.precision, self.negative_predictive_value)

    @property
    def mcc(self) -> float:
        """Matthews correlation. By convention it is 0 where the labels or the predictions are constant."""
        margins = (self.tp + self.fp) * (self.tp + self.fn) * (self.tn + self.fp) * (self.tn + self.fn)
        return (self.tp * self.tn - self.fp * self.fn) / math.sqrt(margins) if margins else 0.0


def auc(labels: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a positive outscores a negative, ties counting half. NaN without both kinds."""
    true = np.asarray(labels, bool)
    positives, negatives = int(true.sum()), int((~true).sum())
    if not positives or not negatives:
        return math.nan
    _, group, sizes = np.unique(np.asarray(scores), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    return float(ranks[true].sum() - positives * (positives + 1) / 2) / (positives * negatives)


def best_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """The percentile of the scores at which `score >= threshold` has the highest MCC."""
    values = np.asarray(scores, np.float64)
    candidates = np.unique(np.quantile(values, np.linspace(0.01, 0.99, 99)))
    return float(max(candidates, key=lambda cut: Confusion.of(labels, values >= cut).mcc))


def brier(labels: ArrayLike, probabilities: ArrayLike) -> float:
    return float(np.mean((np.asarray(probabilities, np.float64) - np.asarray(labels, np.float64)) ** 2))


@dataclass(frozen=True)
class Bin:
    """One point of a reliability diagram."""

    size: float
    predicted: float
    observed: float


def reliability(
    labels: ArrayLike, probabilities: ArrayLike, bins: int = 10, weights: ArrayLike | None = None
) -> list[Bin]:
    """Bins of equal width. The empty ones are left out."""
    said = np.asarray(probabilities, np.float64)
    weight = np.ones(len(said)) if weights is None else np.asarray(weights, np.float64)
    index = np.minimum((said * bins).astype(int), bins - 1)
    sums = (np.bincount(index, weight * values).tolist() for values in (1, said, np.asarray(labels, bool)))
    return [Bin(size, stated / size, true / size) for size, stated, true in zip(*sums, strict=True) if size]


def calibration_error(
    labels: ArrayLike, probabilities: ArrayLike, bins: int = 10, weights: ArrayLike | None = None
) -> float:
    """The mean gap between a stated probability and how often it came true."""
    points = reliability(labels, probabilities, bins, weights)
    gaps = [abs(point.predicted - point.observed) for point in points]
    return float(np.average(gaps, weights=[point.size for point in points]))


def sigmoid(margins: ArrayLike) -> Floats:
    return 0.5 + 0.5 * np.tanh(np.asarray(margins, np.float64) / 2)


@dataclass(frozen=True)
class Platt:
    """Calibration as sigmoid(slope * margin + intercept). Fit it on margins of unseen examples."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, labels: ArrayLike, margins: ArrayLike, weights: ArrayLike | None = None) -> Self:
        true, x = np.asarray(labels, bool), np.asarray(margins, np.float64)
        weight = np.ones(len(x)) if weights is None else np.asarray(weights, np.float64)
        # Platt's softened targets keep the fit finite when the margins separate the classes.
        target = np.where(true, 1 - 1 / (true.sum() + 2), 1 / ((~true).sum() + 2))
        design = np.column_stack([x, np.ones(len(x))])
        line = np.zeros(2)
        for _ in range(100):
            fitted = sigmoid(design @ line)
            curvature = (design.T * (weight * fitted * (1 - fitted))) @ design
            step = np.linalg.lstsq(curvature, design.T @ (weight * (target - fitted)))[0]
            line += step
            if np.abs(step).max() < 1e-9:
                break
        return cls(float(line[0]), float(line[1]))

    def __call__(self, margins: ArrayLike) -> Floats:
        return sigmoid(self.slope * np.asarray(margins, np.float64) + self.intercept)
