"""Adapts a part to the user's labels, if cross-validation shows that this helps.

An adaptable part has a `Learner` in its `adapting.py`. What is learnt goes into one extra file of the part.
So each adaptation starts from the unadapted model, and a deleted label leaves no trace.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import sqrt
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from .arrays import Floats, Indexes, Mask
from .metrics import auc
from .part import Part

Example = TypeVar("Example")
Fit = TypeVar("Fit")

ADAPTED_FILE = "adapted.msgpack.gz"
FOLDS = 5
MIN_OF_EACH = 10
"""The fewest labels needed of each verdict. With fewer, a measured gain is mostly chance."""
MIN_GAIN = 0.01


class Learner(ABC, Generic[Example, Fit]):
    """Computes the examples' features once, and then fits any subset of them.

    A verdict of True means that the example should score high.
    """

    @abstractmethod
    def __init__(self, part: Part, examples: Sequence[Example]) -> None:
        """`part` must be unadapted."""

    @abstractmethod
    def families(self) -> Sequence[Hashable]:
        """Returns a key for each example. Near copies share a key, which keeps them in one fold."""

    @abstractmethod
    def unadapted(self) -> Floats:
        """Returns each example's score before adaptation, or NaN if it has none."""

    @abstractmethod
    def fit(self, indexes: Indexes, verdicts: Mask) -> Fit:
        """Fits a correction to the examples with these indexes."""

    @abstractmethod
    def predict(self, fit: Fit, indexes: Indexes) -> Floats:
        """Returns the scores that the serving class would give with this correction, before rounding."""

    @abstractmethod
    def packed(self, fit: Fit) -> bytes:
        """Encodes the correction for `ADAPTED_FILE`. The result must hold no word of a post."""


class Adaptation(NamedTuple):
    part: Part
    """The adapted part, or the unadapted one if adapting gained too little."""
    before: float | None = None
    after: float | None = None
    """`before` and `after` are cross-validated AUCs. Both are None if there are too few labels."""

    @property
    def is_adapted(self) -> bool:
        return ADAPTED_FILE in self.part.files


def unadapted(part: Part) -> Part:
    return replace(part, files={name: each for name, each in part.files.items() if name != ADAPTED_FILE})


def adapt(
    kind: type[Learner[Example, Fit]], part: Part, examples: Sequence[Example], verdicts: Sequence[bool]
) -> Adaptation:
    from sklearn.model_selection import StratifiedGroupKFold

    part = unadapted(part)
    truth = np.array(verdicts, bool)
    if min(truth.sum(), (~truth).sum()) < MIN_OF_EACH:
        return Adaptation(part)
    learner = kind(part, examples)
    numbers: dict[Hashable, int] = {}
    families = np.array([numbers.setdefault(each, len(numbers)) for each in learner.families()])
    if min(len(set(families[truth])), len(set(families[~truth]))) < MIN_OF_EACH:
        return Adaptation(part)
    unseen = np.empty(len(truth))
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    for taught, tested in splitter.split(truth, truth, families):
        unseen[tested] = learner.predict(learner.fit(taught, truth[taught]), tested)
    before = auc(truth, _filled(learner.unadapted()))
    after = auc(truth, _filled(unseen))
    if after >= max(before + MIN_GAIN, _best_by_chance(truth)):
        fit = learner.fit(np.arange(len(truth)), truth)
        part = replace(part, files={**part.files, ADAPTED_FILE: learner.packed(fit)})
    return Adaptation(part, before, after)


def _best_by_chance(truth: Mask) -> float:
    """Returns the AUC that is two standard errors above that of random scores."""
    return 0.5 + 2 * sqrt((len(truth) + 1) / (12 * truth.sum() * (~truth).sum()))


def _filled(scores: Floats) -> Floats:
    """Replaces missing scores by the median, so that those examples rank in the middle."""
    known = scores[~np.isnan(scores)]
    return np.nan_to_num(scores, nan=float(np.median(known)) if len(known) else 0.5)
