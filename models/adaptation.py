"""Fitting a part to the user's labels, and measuring whether that helps.

A part that can adapt has a `Learner` in its `adapting.py`. What that learns is one more file of the part, so
every adaptation starts from the same model, and keeps nothing of a label that is gone.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import sqrt
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .calibration import Floats
from .part import Part

Example = TypeVar("Example")
Fit = TypeVar("Fit")
Places = NDArray[np.intp]
Verdicts = NDArray[np.bool_]

ADAPTED_FILE = "adapted.msgpack.gz"
FOLDS = 5
MIN_OF_EACH = 10
"""With fewer labels of either kind, a measured gain is mostly chance."""
MIN_GAIN = 0.01


class Learner(ABC, Generic[Example, Fit]):
    """Reads the examples once, and can be fitted to any of them. A verdict of True asks for a high score."""

    @abstractmethod
    def __init__(self, part: Part, examples: Sequence[Example]) -> None:
        """`part` is not adapted."""

    @abstractmethod
    def families(self) -> Sequence[Hashable]:
        """For each example. Near copies share one, so that none is tested on what its twin taught."""

    @abstractmethod
    def unadapted(self) -> Floats:
        """Each example's score from the part as it is. NaN where it gives none."""

    @abstractmethod
    def fit(self, places: Places, verdicts: Verdicts) -> Fit:
        """`verdicts` are those of the examples at these places."""

    @abstractmethod
    def predict(self, fit: Fit, places: Places) -> Floats:
        """As the serving class would."""

    @abstractmethod
    def packed(self, fit: Fit) -> bytes:
        """The content of `ADAPTED_FILE`. It holds no word of a post."""


class Adaptation(NamedTuple):
    part: Part
    """Adapted only if that gains."""
    before: float | None = None
    after: float | None = None
    """AUC on labels that the fit did not see. Both are None if there are too few."""

    @property
    def is_adapted(self) -> bool:
        return ADAPTED_FILE in self.part.files


def unadapted(part: Part) -> Part:
    return replace(part, files={name: each for name, each in part.files.items() if name != ADAPTED_FILE})


def adapt(
    kind: type[Learner[Example, Fit]], part: Part, examples: Sequence[Example], verdicts: Sequence[bool]
) -> Adaptation:
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedGroupKFold

    part, truth = unadapted(part), np.array(verdicts, bool)
    if min(truth.sum(), (~truth).sum()) < MIN_OF_EACH:
        return Adaptation(part)
    learner, numbers = kind(part, examples), dict[Hashable, int]()
    families = np.array([numbers.setdefault(each, len(numbers)) for each in learner.families()])
    if min(len(set(families[truth])), len(set(families[~truth]))) < MIN_OF_EACH:
        return Adaptation(part)
    unseen = np.empty(len(truth))
    for taught, tested in StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0).split(
        truth, truth, families
    ):
        unseen[tested] = learner.predict(learner.fit(taught, truth[taught]), tested)
    before, after = (float(roc_auc_score(truth, _filled(each))) for each in (learner.unadapted(), unseen))
    if after >= max(before + MIN_GAIN, _best_by_chance(truth)):
        fit = learner.fit(np.arange(len(truth)), truth)
        part = replace(part, files={**part.files, ADAPTED_FILE: learner.packed(fit)})
    return Adaptation(part, before, after)


def _best_by_chance(truth: Verdicts) -> float:
    """Two standard errors above the AUC of scores that know nothing."""
    return 0.5 + 2 * sqrt((len(truth) + 1) / (12 * truth.sum() * (~truth).sum()))


def _filled(scores: Floats) -> Floats:
    """An example without a score ranks in the middle."""
    known = scores[~np.isnan(scores)]
    return np.nan_to_num(scores, nan=float(np.median(known)) if len(known) else 0.5)
