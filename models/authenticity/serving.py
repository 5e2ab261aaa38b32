"""Serves `authenticity` and `openly_automated`.

An account that is not genuine is a fake or a feed. Each kind has its own linear model, and the odds of the
two kinds are added. So an account that is plainly one kind is not cleared by being unlike the other.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.model_inputs import AccountInputs
from ..adaptation import ADAPTED_FILE
from ..arrays import Floats, Indexes, Mask
from ..calibration import DECIMALS, as_scores, sigmoid
from ..interface import AccountModel
from ..part import Part
from .behaviour import count_habits, habit_signals
from .disclosure import are_named_like_feeds
from .features import COUNTS, OPTIONAL, ORDINARY, PROFILE_SIGNALS, deviations, fields, known

Kind = Literal["fake", "feed"]

KINDS: tuple[Kind, ...] = ("fake", "feed")
WEIGHTS_FILE = "weights.json"
BEHAVIOUR_FILE = "behaviour.json"
"""Models that are added to the profile's for an account with posts. Release 0.1.0 had none."""

_FEWEST_COUNTS, _FEWEST_POSTS = 2, 3
_TOO_LITTLE = f"too little evidence: it needs {_FEWEST_COUNTS} profile counts or {_FEWEST_POSTS} own posts"
_NO_COUNTS = "follower, friend or post count unknown"
SIGNALS = (*PROFILE_SIGNALS, *habit_signals(count_habits(AccountInputs.of([]))))


class LinearModel(msgspec.Struct, frozen=True):
    """The log-odds of being genuine rather than of `kind`, for profiles with these `optional` fields."""

    optional: tuple[str, ...]
    intercept: float
    weights: dict[str, float]
    kind: Kind = "fake"

    @classmethod
    def of(cls, optional: tuple[str, ...], kind: Kind, at_ordinary: float, slopes: Floats) -> "LinearModel":
        """Builds a model from its log-odds for an ordinary account, and the weights of the first SIGNALS."""
        weights = {name: slope for name, slope in zip(SIGNALS, slopes.tolist(), strict=False) if slope}
        return cls(optional, float(at_ordinary - slopes[: len(ORDINARY)] @ ORDINARY), weights, kind)


class Correction(msgspec.Struct, frozen=True):
    """A linear correction of the log-odds, learnt from the user's labels."""

    slope: float = 1.0
    intercept: float = 0.0
    weights: dict[str, float] = {}

    def __call__(self, log_odds: Floats, deviations: Floats) -> Floats:
        weighted: Floats = np.einsum("as,s->a", deviations, by_signal(self.weights))
        return self.slope * log_odds + self.intercept + weighted


class Evidence(NamedTuple):
    """The model's inputs. Each array has one row for each account."""

    deviations: Floats
    """Each of SIGNALS, minus an ordinary account's value."""
    formats: Indexes
    """Selects the weights. It has a bit for each known optional field, and one for any behaviour."""
    habits: dict[str, Floats]
    is_enough: Mask
    """Whether enough is known of the account to give it a score."""


def by_signal(values: Mapping[str, float]) -> Floats:
    return np.array([values.get(name, 0.0) for name in SIGNALS])


def combined(margins: Floats) -> Floats:
    """Returns the log-odds of being genuine, given a column of margins for each of KINDS."""
    return np.asarray(-np.logaddexp.reduce(-margins, axis=1))


class AuthenticityModel(AccountModel):
    columns = ("authenticity", "authenticity_reason", "openly_automated")

    def __init__(self, part: Part) -> None:
        lines = part.data(WEIGHTS_FILE, list[LinearModel])
        self.reads_posts = BEHAVIOUR_FILE in part.files
        self._optional = [name for name in OPTIONAL if any(name in line.optional for line in lines)]
        self._bits = 2 ** np.arange(len(self._optional) + 1)
        self._intercepts = np.zeros((2 * self._bits[-1], len(KINDS)))
        self._weights = np.zeros((*self._intercepts.shape, len(SIGNALS)))
        for line in lines:
            self._add(line, has_behaviour=False)
        for line in lines + (part.data(BEHAVIOUR_FILE, list[LinearModel]) if self.reads_posts else []):
            self._add(line, has_behaviour=True)
        # A kind without a model, as in release 0.1.0, is ruled out for every account.
        self._intercepts[:, [all(line.kind != kind for line in lines) for kind in KINDS]] = np.inf
        self._correction = part.data(ADAPTED_FILE, Correction) if ADAPTED_FILE in part.files else Correction()

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        evidence = self.evidence(inputs)
        values, is_scored = self.probabilities(evidence), evidence.is_enough
        is_open = self._openly_automated(inputs, evidence, values.round(DECIMALS))
        return {
            "authenticity": as_scores(values),
            "authenticity_reason": pc.if_else(
                is_scored, None, _TOO_LITTLE if self.reads_posts else _NO_COUNTS
            ),
            "openly_automated": pa.array(is_open, mask=~(is_scored & self.reads_posts)),
        }

    def evidence(self, inputs: AccountInputs) -> Evidence:
        table, habits = fields(inputs.subjects), count_habits(inputs)
        found = np.column_stack([deviations(table), *habit_signals(habits).values()])
        has = np.column_stack([known(table, self._optional), habits["posts"] + habits["declared"] > 0])
        counts = known(table, COUNTS).sum(axis=1)
        is_enough = counts == len(COUNTS)
        if self.reads_posts:
            is_enough = (counts >= _FEWEST_COUNTS) | (habits["own"] >= _FEWEST_POSTS)
            is_enough |= (habits["feed_tool"] > 0) | (habits["declared"] > 0)
        return Evidence(found, has @ self._bits, habits, is_enough)

    def margins(self, evidence: Evidence) -> Floats:
        """Returns the log-odds against each of KINDS, one column for each."""
        terms = np.einsum("as,aks->ak", evidence.deviations, self._weights[evidence.formats])
        return np.asarray(self._intercepts[evidence.formats] + terms)

    def log_odds(self, evidence: Evidence) -> Floats:
        return self._correction(combined(self.margins(evidence)), evidence.deviations)

    def probabilities(self, evidence: Evidence) -> Floats:
        """Returns the probability of being genuine, or NaN where too little is known."""
        return np.where(evidence.is_enough, sigmoid(self.log_odds(evidence)), np.nan)

    def _add(self, line: LinearModel, *, has_behaviour: bool) -> None:
        has = [*(name in line.optional for name in self._optional), has_behaviour]
        place = self._bits @ has, KINDS.index(line.kind)
        weights = by_signal(line.weights)
        self._intercepts[place] += line.intercept + weights[: len(ORDINARY)] @ ORDINARY
        self._weights[place] += weights

    def _openly_automated(self, inputs: AccountInputs, evidence: Evidence, values: Floats) -> Mask:
        """Whether a low-scoring account shows that it is a feed, by its profile, tools or name.

        A journalist may schedule a post or two, so tools and names count only in a clear case.
        """
        habits = evidence.habits
        fake, feed = self.margins(evidence).T
        through_own_app = np.minimum(habits["other_client"], habits["links"])
        fed = np.maximum.reduce([habits["feed_tool"], habits["feed_links"], through_own_app])
        has_signs = (fed > habits["posts"] / 2) | ((feed < fake) & are_named_like_feeds(inputs.subjects))
        is_clear = (values < 0.25) & (habits["posts"] >= _FEWEST_POSTS)
        return np.asarray(((values < 0.5) & (habits["declared"] > 0)) | (is_clear & has_signs))
