"""Scores accounts with a trained authenticity part.

An account can fail to be genuine in two ways, as a fake or as a feed. A line gives the log-odds against each,
and their odds add up. So an account that is plainly one of them is not cleared by being unlike the other.
"""

import gzip
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...core.post import Profile
from ...core.scores import AccountView
from ..adaptation import ADAPTED_FILE
from ..calibration import DECIMALS, Floats, as_scores, sigmoid
from ..interface import AccountModel
from ..part import Part
from .behaviour import HISTORY_DEPTH, habit_columns, habit_signals, habits_of
from .disclosure import is_named_like_a_feed
from .features import COUNTS, OPTIONAL, ORDINARY, PROFILE_SIGNALS, Mask, distances, fields, known

Kind = Literal["fake", "feed"]
Verdict = tuple[float | None, str | None, bool | None]

KINDS: tuple[Kind, ...] = ("fake", "feed")
WEIGHTS = "weights.json"
BEHAVIOUR = "behaviour.json"
"""Lines that add to those of the profile, for an account seen posting. Parts of release 0.1.0 have none."""

_FEWEST_COUNTS, _FEWEST_POSTS = 2, 3
_TOO_LITTLE = f"too little evidence: it needs {_FEWEST_COUNTS} profile counts or {_FEWEST_POSTS} own posts"
_NO_COUNTS = "follower, friend or post count unknown"
_NO_PROFILE = Profile(0)
SIGNALS = (*PROFILE_SIGNALS, *habit_signals(habit_columns([])))


class Line(msgspec.Struct, frozen=True):
    """The log-odds of being genuine and not of this kind, for profiles that have these optional fields."""

    optional: tuple[str, ...]
    intercept: float
    weights: dict[str, float]
    kind: Kind = "fake"

    @classmethod
    def of(cls, optional: tuple[str, ...], kind: Kind, at_ordinary: float, slopes: Floats) -> "Line":
        """`slopes` are those of the first SIGNALS."""
        weights = {name: slope for name, slope in zip(SIGNALS, slopes.tolist(), strict=False) if slope}
        return cls(optional, float(at_ordinary - slopes[: len(ORDINARY)] @ ORDINARY), weights, kind)


class Correction(msgspec.Struct, frozen=True):
    """What the user's labels taught: a line on the log-odds and the signals."""

    slope: float = 1.0
    intercept: float = 0.0
    weights: dict[str, float] = {}

    def __call__(self, log_odds: Floats, distances: Floats) -> Floats:
        weighted: Floats = np.einsum("as,s->a", distances, by_signal(self.weights))
        return self.slope * log_odds + self.intercept + weighted


class Evidence(NamedTuple):
    """A row for each account."""

    distances: Floats
    """Of each of SIGNALS from an ordinary account's."""
    formats: NDArray[np.intp]
    """Which optional fields are known, and whether there is any behaviour, as bits."""
    habits: dict[str, Floats]
    is_enough: Mask


def by_signal(values: Mapping[str, float]) -> Floats:
    return np.array([values.get(name, 0.0) for name in SIGNALS])


def combined(margins: Floats) -> Floats:
    """The log-odds of being genuine, from a column for each kind."""
    return np.asarray(-np.logaddexp.reduce(-margins, axis=1))


class AuthenticityModel(AccountModel):
    columns = ("authenticity", "authenticity_reason", "openly_automated")
    history_depth = HISTORY_DEPTH

    def __init__(self, part: Part) -> None:
        lines = part.data(WEIGHTS, list[Line])
        self.reads_posts = BEHAVIOUR in part.files
        self._optional = [name for name in OPTIONAL if any(name in line.optional for line in lines)]
        self._bits = 2 ** np.arange(len(self._optional) + 1)
        self._intercepts = np.zeros((2 * self._bits[-1], len(KINDS)))
        self._weights = np.zeros((*self._intercepts.shape, len(SIGNALS)))
        for line in lines:
            self._add(line, has_behaviour=False)
        for line in lines + (part.data(BEHAVIOUR, list[Line]) if self.reads_posts else []):
            self._add(line, has_behaviour=True)
        self._intercepts[:, [all(line.kind != kind for line in lines) for kind in KINDS]] = np.inf
        self._correction = Correction()
        if ADAPTED_FILE in part.files:
            adapted = gzip.decompress(part.files[ADAPTED_FILE])
            self._correction = msgspec.msgpack.decode(adapted, type=Correction)

    def score(self, views: Sequence[AccountView]) -> list[Verdict]:
        evidence = self.evidence(views)
        values = self.probabilities(evidence)
        scores = as_scores(values)
        if not self.reads_posts:
            return [(each, _NO_COUNTS if each is None else None, None) for each in scores]
        is_open = self._openly_automated(views, evidence, values.round(DECIMALS) < 0.5)
        return [
            (None, _TOO_LITTLE, None) if score is None else (score, None, openly)
            for score, openly in zip(scores, is_open.tolist(), strict=True)
        ]

    def evidence(self, views: Sequence[AccountView]) -> Evidence:
        table = fields(view.account.profile or _NO_PROFILE for view in views)
        habits = habit_columns(habits_of(views))
        found = np.column_stack([distances(table), *habit_signals(habits).values()])
        has = np.column_stack([known(table, self._optional), habits["posts"] + habits["declared"] > 0])
        counts = known(table, COUNTS).sum(axis=1)
        is_enough = counts == len(COUNTS)
        if self.reads_posts:
            is_enough = (counts >= _FEWEST_COUNTS) | (habits["own"] >= _FEWEST_POSTS)
            is_enough |= (habits["feed_tool"] > 0) | (habits["declared"] > 0)
        return Evidence(found, has @ self._bits, habits, is_enough)

    def margins(self, evidence: Evidence) -> Floats:
        """A column for each of KINDS."""
        terms = np.einsum("as,aks->ak", evidence.distances, self._weights[evidence.formats])
        return np.asarray(self._intercepts[evidence.formats] + terms)

    def log_odds(self, evidence: Evidence) -> Floats:
        return self._correction(combined(self.margins(evidence)), evidence.distances)

    def probabilities(self, evidence: Evidence) -> Floats:
        """NaN where the evidence is too little."""
        return np.where(evidence.is_enough, sigmoid(self.log_odds(evidence)), np.nan)

    def _add(self, line: Line, *, has_behaviour: bool) -> None:
        has = [*(name in line.optional for name in self._optional), has_behaviour]
        place, weights = (self._bits @ has, KINDS.index(line.kind)), by_signal(line.weights)
        self._intercepts[place] += line.intercept + weights[: len(ORDINARY)] @ ORDINARY
        self._weights[place] += weights

    def _openly_automated(self, views: Sequence[AccountView], evidence: Evidence, is_low: Mask) -> Mask:
        habits, (fake, feed) = evidence.habits, self.margins(evidence).T
        through_own_app = np.minimum(habits["other_client"], habits["links"])
        fed = np.maximum.reduce([habits["feed_tool"], habits["feed_links"], through_own_app])
        is_open: Mask = is_low & ((habits["declared"] > 0) | (fed > habits["posts"] / 2))
        for at in np.flatnonzero(is_low & ~is_open & (feed < fake)).tolist():
            is_open[at] = is_named_like_a_feed(views[at].account.profile or _NO_PROFILE)
        return is_open
