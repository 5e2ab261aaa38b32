"""Logistic lines with no negative weight, calibrated on folds that they did not see."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, product

import numpy as np
from scipy.optimize import minimize

from ..calibration import Floats, sigmoid
from .features import PROFILE_SIGNALS, Mask, distances, known
from .sample import Sample
from .serving import KINDS, SIGNALS, Kind, Line, by_signal, combined

Bounds = Sequence[tuple[float | None, float | None]]

BOT_SHARE = 0.15
"""Of the accounts in a stream. Labelled sets are about half bots, which would make every score too low."""

_OF_KIND: dict[Kind, set[str]] = {
    "fake": {
        *("followers", "first_followers", "followed_back", "follows_slowly", "few_friends"),
        *("posts_per_friend", "likes", "age", "description", "picture", "badge"),
    },
    "feed": {
        *("followers", "large_audience", "followers_per_post", "first_friends", "friends_per_post"),
        *("posts_slowly", "likes_per_post", "badge"),
    },
}
_OF_POSTERS = (*_OF_KIND["feed"], "first_likes", "likes", "age")
"""Signals of the profile that weigh more once an account is seen posting."""
_REFITTED = ("favourites", "age")
"""Without one of these, other signals must take over its weight."""
_EVEN_WEIGHT = 0.45
"""The ridge draws every weight to this, per standard deviation: those that suit one set fail on the next."""
_BY_RULE: dict[Kind, dict[str, float]] = {
    "fake": {"phone": 3.5, "no_boosting": 2.5},
    "feed": {"phone": 3.5, "no_feed_tool": 5.0, "no_other_client": 1.0, "undeclared": 5.0},
}
"""Streams cannot teach these: their only label is the client, which misses fakes and home-made bots."""
_BEHAVIOUR_RIDGE = 0.001
_STEEPEST, _INTERCEPT_RIDGE = 2.0, 0.005
"""Profiles that are easy to tell apart must not make a line so sure that no behaviour could outweigh it."""
LEAST_SPREAD = 0.15
"""Or a signal that hardly varies would get a huge weight."""

FORMATS = [tuple(compress(_REFITTED, kept)) for kept in product((True, False), repeat=len(_REFITTED))]


def fit(sample: Sample) -> list[Line]:
    return [
        Line.of(optional, kind, column[0], column[1:])
        for optional in FORMATS
        for kind, column in zip(KINDS, _calibrated(_only(sample, optional)).T, strict=True)
    ]


def score_unseen(taught: Sample, table: Floats) -> Floats:
    """As the lines from `taught` would score these profiles, if they are of one format."""
    optional = [name for name in _REFITTED if known(table, [name]).any()]
    return sigmoid(combined(_design(table) @ _calibrated(_only(taught, optional))))


def fit_behaviour(
    optional: tuple[str, ...], found: Floats, margins: Floats, genuine: Mask, weights: Floats
) -> list[Line]:
    """What to add to the `margins` of profiles that were seen posting, given the distances of all SIGNALS."""
    x, is_feed = np.column_stack([np.ones(len(found)), found]), np.array(KINDS) == "feed"
    by_rule = _BY_RULE["fake"] | _BY_RULE["feed"]
    is_habit = np.array([name not in PROFILE_SIGNALS and name not in by_rule for name in SIGNALS])
    used = is_habit | np.isin(SIGNALS, _OF_POSTERS)
    line = minimise(
        lambda line: margins + np.outer(x @ line, is_feed),
        lambda gradient: x.T @ gradient[:, is_feed].ravel(),
        genuine,
        at_bot_share(genuine, weights),
        centre=np.append(0.0, is_habit),
        ridge=np.append(0, _BEHAVIOUR_RIDGE * used),
        bounds=[(None, None), *((0, None if each else 0) for each in used)],
    )
    return [
        Line(optional, 0.0, _BY_RULE["fake"]),
        Line.of(optional, "feed", line[0], line[1:] + by_signal(_BY_RULE["feed"])),
    ]


def at_bot_share(genuine: Mask, weights: Floats | float = 1.0) -> Floats:
    """Scales each class, so that the weights add up to 1 and the bots have BOT_SHARE of that."""
    weights = np.broadcast_to(weights, genuine.shape)
    scales = (1 - BOT_SHARE) / weights[genuine].sum(), BOT_SHARE / weights[~genuine].sum()
    return np.asarray(weights * np.where(genuine, *scales))


def minimise(
    margins_of: Callable[[Floats], Floats],
    pull_back: Callable[[Floats], Floats],
    genuine: Mask,
    weights: Floats,
    *,
    centre: Floats,
    ridge: Floats,
    bounds: Bounds | None = None,
) -> Floats:
    """The parameters with the least log loss. `pull_back` turns a gradient of margins into one of theirs."""

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        margins, away = margins_of(parameters), parameters - centre
        log_odds = combined(margins)
        loss = weights @ (np.logaddexp(0, log_odds) - genuine * log_odds) + ridge @ away**2 / 2
        shares = np.exp(log_odds[:, None] - margins)
        errors = weights * (sigmoid(log_odds) - genuine)
        return float(loss), pull_back(errors[:, None] * shares) + ridge * away

    best: Floats = minimize(loss_and_gradient, centre, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best


def _only(sample: Sample, optional: Iterable[str]) -> Sample:
    return sample.hiding(set(_REFITTED).difference(optional))


def _design(table: Floats) -> Floats:
    return np.column_stack([np.ones(len(table)), distances(table)])


def _calibrated(sample: Sample) -> Floats:
    """A column for each kind: the intercept, and then the signals' weights."""
    margins = np.zeros((len(sample.table), len(KINDS)))
    for held in sample.held_out():
        margins[held] = _design(sample.table[held]) @ _lines(sample.without(held))
    slope, shift = minimise(
        lambda line: line[0] * margins + line[1],
        lambda gradient: np.array([(gradient * margins).sum(), gradient.sum()]),
        sample.genuine,
        at_bot_share(sample.genuine, sample.weights()),
        centre=np.array([1.0, 0.0]),
        ridge=np.zeros(2),
        bounds=[(0, _STEEPEST), (None, None)],
    )
    lines: Floats = slope * _lines(sample)
    lines[0] += shift
    return lines


def _lines(sample: Sample) -> Floats:
    weights, x = sample.weights(), _design(sample.table)
    spread = np.sqrt(weights @ (x - weights @ x) ** 2)
    varies = spread > 1e-6
    used = (
        np.array([[name in _OF_KIND[kind] for kind in KINDS] for name in ("", *PROFILE_SIGNALS)])
        & varies[:, None]
    )
    spread = np.where(varies, np.maximum(spread, LEAST_SPREAD), 1)
    x /= spread
    bounds: Bounds = [(0, None if each else 0) for each in used[1:].ravel()]
    best = minimise(
        lambda lines: x @ lines.reshape(used.shape),
        lambda gradient: (x.T @ gradient).ravel(),
        sample.genuine,
        weights,
        centre=_EVEN_WEIGHT * used.ravel(),
        ridge=np.append(np.full(len(KINDS), _INTERCEPT_RIDGE), sample.ridge * used[1:]),
        bounds=[*[(None, None)] * len(KINDS), *bounds],
    )
    return np.asarray(best.reshape(used.shape) / spread[:, None])
