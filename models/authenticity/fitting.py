"""Fits the authenticity models: logistic, with no negative weight, and calibrated on held-out folds."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress, product

import numpy as np
from scipy.optimize import minimize

from ..arrays import Floats, Mask
from ..calibration import sigmoid
from .features import PROFILE_SIGNALS, deviations, known
from .sample import Sample
from .serving import KINDS, SIGNALS, Kind, LinearModel, by_signal, combined

Bounds = Sequence[tuple[float | None, float | None]]

BOT_SHARE = 0.15
"""The assumed share of bots in a stream. Labelled sets are about half bots, which would lower all scores."""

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
"""The profile signals that get extra weight when an account has posts."""
_REFITTED = ("favourites", "age")
"""Separate models are fitted for profiles without these fields, so other signals take over their weight."""
_EVEN_WEIGHT = 0.45
"""The ridge penalty pulls each standardised weight to this value. Free weights overfit their data set."""
_BY_RULE: dict[Kind, dict[str, float]] = {
    "fake": {"phone": 3.5, "no_boosting": 2.5},
    "feed": {"phone": 3.5, "no_feed_tool": 5.0, "no_other_client": 1.0, "undeclared": 5.0},
}
"""Fixed weights. They cannot be learnt from streams, where the client is the only label."""
_BEHAVIOUR_RIDGE = 0.001
_STEEPEST, _INTERCEPT_RIDGE = 2.0, 0.005
"""These keep easily separated profiles from making a model so sure that behaviour cannot outweigh it."""
LEAST_SPREAD = 0.15
"""The floor of a signal's standard deviation, or a nearly constant signal would get a huge weight."""

FORMATS = [tuple(compress(_REFITTED, kept)) for kept in product((True, False), repeat=len(_REFITTED))]
"""Every combination of the `_REFITTED` fields that a profile can have."""


def fit(sample: Sample) -> list[LinearModel]:
    return [
        LinearModel.of(optional, kind, column[0], column[1:])
        for optional in FORMATS
        for kind, column in zip(KINDS, _calibrated(_only(sample, optional)).T, strict=True)
    ]


def score_unseen(taught: Sample, table: Floats) -> Floats:
    """Fits on `taught`, and scores the profiles in `table`. They must all have the same optional fields."""
    optional = [name for name in _REFITTED if known(table, [name]).any()]
    return sigmoid(combined(_design(table) @ _calibrated(_only(taught, optional))))


def fit_behaviour(
    optional: tuple[str, ...], found: Floats, margins: Floats, genuine: Mask, weights: Floats
) -> list[LinearModel]:
    """Fits what behaviour adds to the profiles' `margins`. `found` is `Evidence.deviations`."""
    x = np.column_stack([np.ones(len(found)), found])
    is_feed = np.array(KINDS) == "feed"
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
        LinearModel(optional, 0.0, _BY_RULE["fake"]),
        LinearModel.of(optional, "feed", line[0], line[1:] + by_signal(_BY_RULE["feed"])),
    ]


def at_bot_share(genuine: Mask, weights: Floats | float = 1.0) -> Floats:
    """Rescales the weights so that they sum to 1, and those of the bots to BOT_SHARE."""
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
    """Returns the parameters with the least log loss plus ridge penalty around `centre`.

    `pull_back` turns the gradient with respect to the margins into that with respect to the parameters.
    """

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
    return np.column_stack([np.ones(len(table)), deviations(table)])


def _calibrated(sample: Sample) -> Floats:
    """Returns calibrated models as one column for each kind: the intercept, then the signals' weights."""
    margins = np.zeros((len(sample.table), len(KINDS)))
    for held in sample.held_out():
        margins[held] = _design(sample.table[held]) @ _uncalibrated(sample.without(held))
    slope, shift = minimise(
        lambda line: line[0] * margins + line[1],
        lambda gradient: np.array([(gradient * margins).sum(), gradient.sum()]),
        sample.genuine,
        at_bot_share(sample.genuine, sample.weights()),
        centre=np.array([1.0, 0.0]),
        ridge=np.zeros(2),
        bounds=[(0, _STEEPEST), (None, None)],
    )
    lines: Floats = slope * _uncalibrated(sample)
    lines[0] += shift
    return lines


def _uncalibrated(sample: Sample) -> Floats:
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
