"""Metrics and calibration, for the model cards and the studies.

A metric that is undefined, such as the precision of a model that never says yes, is None.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..models.account import CLASSES
from ..models.arrays import Platt
from ..models.part import Figure

Classes = NDArray[np.intp]

_BINS = 10


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _sum_minus_one(first: float | None, second: float | None) -> float | None:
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
        truth, predicted = np.asarray(labels, bool), np.asarray(predictions, bool)
        cells = (truth & predicted, ~truth & ~predicted, ~truth & predicted, truth & ~predicted)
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
        return _sum_minus_one(self.sensitivity, self.specificity)

    @property
    def markedness(self) -> float | None:
        return _sum_minus_one(self.precision, self.negative_predictive_value)

    @property
    def mcc(self) -> float:
        """Matthews correlation. By convention it is 0 where the labels or the predictions are constant."""
        margins = (self.tp + self.fp) * (self.tp + self.fn) * (self.tn + self.fp) * (self.tn + self.fn)
        return (self.tp * self.tn - self.fp * self.fn) / math.sqrt(margins) if margins else 0.0


def best_threshold(labels: ArrayLike, scores: ArrayLike) -> float:
    """The percentile of the scores at which `score >= threshold` has the highest MCC."""
    values = np.asarray(scores, np.float64)
    candidates = np.unique(np.quantile(values, np.linspace(0.01, 0.99, 99)))
    return float(max(candidates, key=lambda cut: Confusion.of(labels, values >= cut).mcc))


def brier(labels: ArrayLike, probabilities: ArrayLike) -> float:
    return float(np.mean((np.asarray(probabilities, np.float64) - np.asarray(labels, np.float64)) ** 2))


def calibration_error(labels: ArrayLike, probabilities: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """The mean gap between a stated probability and how often it came true, in bins of equal width."""
    predicted = np.asarray(probabilities, np.float64)
    weight = np.broadcast_to(np.asarray(weights, np.float64), predicted.shape)
    bins = np.minimum((predicted * _BINS).astype(int), _BINS - 1)
    gaps = np.bincount(bins, weight * (predicted - np.asarray(labels, bool)))
    return float(np.abs(gaps).sum() / weight.sum())


def class_sizes(classes: Classes) -> NDArray[np.intp]:
    return np.bincount(classes - 1, minlength=CLASSES)


def majority(classes: Classes) -> Classes:
    """The baseline prediction: the commonest of these classes, for every account."""
    return np.full_like(classes, class_sizes(classes).argmax() + 1)


def accuracy(classes: Classes, predicted: NDArray[Any]) -> float:
    return float(np.mean(classes == predicted))


def macro_f1(classes: Classes, predicted: NDArray[Any]) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    either = class_sizes(classes) + class_sizes(predicted)
    right = class_sizes(classes[classes == predicted])
    return float(np.mean(2 * right[either > 0] / either[either > 0]))


def fit_platt(labels: ArrayLike, margins: ArrayLike, weights: ArrayLike = 1.0) -> Platt:
    """Fits a calibration. The margins must be those of held-out examples."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    truth = np.asarray(labels, bool)
    # Platt's softened targets keep the fit finite when the margins separate the classes. Each example
    # enters as a yes and as a no, weighted by its target.
    target = np.where(truth, 1 - 1 / (truth.sum() + 2), 1 / ((~truth).sum() + 2))
    line = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.tile(np.asarray(margins, np.float64), 2)[:, None],
        np.repeat([True, False], len(truth)),
        (np.stack([target, 1 - target]) * np.asarray(weights, np.float64)).ravel(),
    )
    return Platt(line.coef_.item(), line.intercept_.item())


def mean_figure(data: str, metric: str, figures: Sequence[Figure], digits: int | None = None) -> Figure:
    """Each figure counts once, whatever its number of examples."""

    def mean(values: list[float]) -> float:
        return fmean(values) if digits is None else round(fmean(values), digits)

    baselines = {name: mean([each.baselines[name] for each in figures]) for name in figures[0].baselines}
    value = mean([each.value for each in figures])
    return Figure(data, metric, value, baselines, sum(each.examples for each in figures))
