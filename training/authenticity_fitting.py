"""Fits the authenticity models: logistic, with no negative weight, and calibrated on held-out folds.

A `Sample` holds labelled profiles as arrays, in folds that keep each bot family or each collection whole.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, product
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from ..core.columns import to_columns
from ..core.errors import CredstreamError
from ..core.post import Profile
from ..models.adaptation import MIN_STD, Bounds, at_bot_share, minimise_log_loss
from ..models.arrays import Floats, Indexes, Mask, sigmoid
from ..models.authenticity import (
    FIELDS,
    KINDS,
    OPTIONAL,
    ORDINARY,
    PROFILE_SIGNALS,
    SIGNALS,
    Kind,
    LinearModel,
    by_signal,
    combine_margins,
    is_known,
    profile_deviations,
    profile_fields,
)
from .label_files import LabelledProfile

_MIN_PER_CLASS = 30
_MIN_FAMILIES, _MAX_FOLDS, _RANDOM_FOLDS = 3, 10, 5
_USABLE_SHARE = 0.9
_HALF_WEIGHT_AT = 100

_SIGNALS_BY_KIND: dict[Kind, set[str]] = {
    "fake": {
        *("followers", "first_followers", "followed_back", "follows_slowly", "few_friends"),
        *("posts_per_friend", "likes", "age", "description", "picture", "badge"),
    },
    "feed": {
        *("followers", "large_audience", "followers_per_post", "first_friends", "friends_per_post"),
        *("posts_slowly", "likes_per_post", "badge"),
    },
}
_POSTER_SIGNALS = (*_SIGNALS_BY_KIND["feed"], "first_likes", "likes", "age")
"""The profile signals that get extra weight when an account has posts."""
_REFITTED = ("favourites", "age")
"""Separate models are fitted for profiles without these fields, so other signals take over their weight."""
_PRIOR_WEIGHT = 0.45
"""The ridge penalty pulls each standardised weight to this value. Free weights overfit their data set."""
_FIXED_WEIGHTS: dict[Kind, dict[str, float]] = {
    "fake": {"phone": 3.5, "no_boosting": 2.5},
    "feed": {"phone": 3.5, "no_feed_tool": 5.0, "no_other_client": 1.0, "undeclared": 5.0},
}
"""Fixed weights. They cannot be learnt from streams, where the client is the only label."""
_BEHAVIOUR_RIDGE = 0.001
_MAX_SLOPE, _INTERCEPT_RIDGE = 2.0, 0.005
"""These keep easily separated profiles from making a model so sure that behaviour cannot outweigh it."""

PATTERNS = [tuple(compress(_REFITTED, kept)) for kept in product((True, False), repeat=len(_REFITTED))]
"""Every combination of the `_REFITTED` fields that a profile can have."""


@dataclass(frozen=True)
class Sample:
    table: Floats
    genuine: Mask
    accounts: Indexes
    """A number for each row. Rows of the same account share a number."""
    folds: Indexes
    names: list[str]
    """The name of each fold. Empty if the folds are random."""
    ridge: float = 0.03
    """The strength of the ridge penalty when fitting this sample."""

    @classmethod
    def by_family(cls, labelled: Sequence[LabelledProfile], source: Path, seed: int) -> Self:
        genuine = labels_of(labelled, source, _MIN_PER_CLASS)
        bots = [each.family or "unnamed" for each in labelled if not each.genuine]
        families, family = np.unique(bots, return_inverse=True)
        by_family = len(families) >= _MIN_FAMILIES
        count = min(len(families), _MAX_FOLDS) if by_family else _RANDOM_FOLDS
        random, folds = np.random.default_rng(seed), np.zeros(len(labelled), np.intp)
        folds[genuine] = random.permutation(int(genuine.sum())) % count
        folds[~genuine] = (family if by_family else random.permutation(len(bots))) % count
        names = [", ".join(families[fold::count]) for fold in range(count)] if by_family else []
        return cls(comparable_fields(labelled), genuine, np.arange(len(labelled)), folds, names)

    @classmethod
    def by_collection(cls, collections: Mapping[str, Sequence[LabelledProfile]]) -> Self:
        rows = [each for collection in collections.values() for each in collection]
        ids = [each.account_id or f"row {at}" for at, each in enumerate(rows)]
        return cls(
            np.vstack([comparable_fields(each) for each in collections.values()]),
            np.array([each.genuine for each in rows]),
            np.unique(ids, return_inverse=True)[1],
            np.repeat(np.arange(len(collections)), [len(each) for each in collections.values()]),
            list(collections),
            ridge=0.15,
        )

    def __getitem__(self, rows: Mask) -> Self:
        return replace(
            self,
            table=self.table[rows],
            genuine=self.genuine[rows],
            accounts=self.accounts[rows],
            folds=self.folds[rows],
        )

    def without(self, rows: Mask) -> Self:
        """Drops these rows, and all other rows of the same accounts."""
        return self[~np.isin(self.accounts, self.accounts[rows])]

    def held_out(self) -> Iterator[Mask]:
        return (self.folds == fold for fold in np.unique(self.folds))

    def weights(self) -> Floats:
        return fold_weights(self.folds, self.genuine)


def fold_weights(folds: Indexes, genuine: Mask) -> Floats:
    """Returns row weights that balance the classes within each fold.

    So what tells folds apart says nothing of the label. All folds weigh about the same, except small ones.
    """
    sizes = np.zeros((folds.max() + 1, 2))
    np.add.at(sizes, (folds, genuine.astype(int)), 1)
    smaller = sizes.min(axis=1)[folds]
    weights: Floats = smaller / (smaller + _HALF_WEIGHT_AT) / sizes[folds, genuine.astype(int)]
    weights /= weights.sum()
    return weights


def comparable_fields(labelled: Sequence[LabelledProfile]) -> Floats:
    """Returns FIELDS, hiding any that one class often lacks, since that would reveal the label's source."""
    table = fields_of(each.profile for each in labelled)
    genuine = np.array([each.genuine for each in labelled])
    described = table[:, FIELDS.index("bio_length")]
    if not (np.any(described[genuine] > 0) and np.any(described[~genuine] > 0)):  # empty cells read as 0
        described[:] = np.nan
    known = is_known(table, OPTIONAL)
    shares = np.minimum(known[genuine].mean(axis=0), known[~genuine].mean(axis=0))
    return hide_fields(table, compress(OPTIONAL, shares < _USABLE_SHARE))


def labels_of(labelled: Sequence[LabelledProfile], source: Path, minimum: int) -> Mask:
    genuine = np.array([each.genuine for each in labelled], bool)
    if min(genuine.sum(), (~genuine).sum()) < minimum:
        raise CredstreamError(
            f"{source} has {genuine.sum():,} genuine accounts and {(~genuine).sum():,} bots with follower, "
            f"friend and post counts. It needs at least {minimum} of each."
        )
    return genuine


def fields_of(profiles: Iterable[Profile]) -> Floats:
    names = [name for name in (*FIELDS, "as_of", "created_at") if name != "age"]
    return profile_fields(pa.record_batch(to_columns(list(profiles), Profile, names)))


def hide_fields(table: Floats, names: Iterable[str]) -> Floats:
    """Returns a copy of the table in which the named fields are unknown."""
    return np.where(np.isin(FIELDS, list(names)), np.nan, table)


def fit_profiles(sample: Sample) -> list[LinearModel]:
    models = []
    for optional in PATTERNS:
        for kind, column in zip(KINDS, _calibrated(_only(sample, optional)).T, strict=True):
            models.append(_linear_model(optional, kind, column[0], column[1:]))
    return models


def score_held_out(sample: Sample, table: Floats) -> Floats:
    """Fits on `sample`, and scores the profiles in `table`. They must all have the same optional fields."""
    optional = [name for name in _REFITTED if is_known(table, [name]).any()]
    return sigmoid(combine_margins(_design_matrix(table) @ _calibrated(_only(sample, optional))))


def fit_behaviour(
    optional: tuple[str, ...], deviations: Floats, margins: Floats, genuine: Mask, weights: Floats
) -> list[LinearModel]:
    """Fits what behaviour adds to the profiles' `margins`."""
    x = np.column_stack([np.ones(len(deviations)), deviations])
    is_feed = np.array(KINDS) == "feed"
    fixed = _FIXED_WEIGHTS["fake"] | _FIXED_WEIGHTS["feed"]
    is_habit = np.array([name not in PROFILE_SIGNALS and name not in fixed for name in SIGNALS])
    used = is_habit | np.isin(SIGNALS, _POSTER_SIGNALS)
    params = minimise_log_loss(
        lambda params: margins + np.outer(x @ params, is_feed),
        lambda gradient: x.T @ gradient[:, is_feed].ravel(),
        genuine,
        at_bot_share(genuine, weights),
        prior=np.append(0.0, is_habit),
        ridge=np.append(0, _BEHAVIOUR_RIDGE * used),
        bounds=[(None, None), *((0, None if each else 0) for each in used)],
    )
    return [
        LinearModel(optional, 0.0, _FIXED_WEIGHTS["fake"], "fake"),
        _linear_model(optional, "feed", params[0], params[1:] + by_signal(_FIXED_WEIGHTS["feed"])),
    ]


def _linear_model(optional: tuple[str, ...], kind: Kind, at_ordinary: float, slopes: Floats) -> LinearModel:
    """Builds a model from its log-odds for an ordinary account, and the weights of the first SIGNALS."""
    weights = {name: slope for name, slope in zip(SIGNALS, slopes.tolist(), strict=False) if slope}
    return LinearModel(optional, float(at_ordinary - slopes[: len(ORDINARY)] @ ORDINARY), weights, kind)


def _only(sample: Sample, optional: Iterable[str]) -> Sample:
    return replace(sample, table=hide_fields(sample.table, set(_REFITTED).difference(optional)))


def _design_matrix(table: Floats) -> Floats:
    return np.column_stack([np.ones(len(table)), profile_deviations(table)])


def _calibrated(sample: Sample) -> Floats:
    """Returns calibrated models as one column for each kind: the intercept, then the signals' weights."""
    margins = np.zeros((len(sample.table), len(KINDS)))
    for is_test in sample.held_out():
        margins[is_test] = _design_matrix(sample.table[is_test]) @ _uncalibrated(sample.without(is_test))
    slope, shift = minimise_log_loss(
        lambda params: params[0] * margins + params[1],
        lambda gradient: np.array([(gradient * margins).sum(), gradient.sum()]),
        sample.genuine,
        at_bot_share(sample.genuine, sample.weights()),
        prior=np.array([1.0, 0.0]),
        ridge=np.zeros(2),
        bounds=[(0, _MAX_SLOPE), (None, None)],
    )
    params: Floats = slope * _uncalibrated(sample)
    params[0] += shift
    return params


def _uncalibrated(sample: Sample) -> Floats:
    weights, x = sample.weights(), _design_matrix(sample.table)
    std = np.sqrt(weights @ (x - weights @ x) ** 2)
    varies = std > 1e-6
    used = np.array([[name in _SIGNALS_BY_KIND[kind] for kind in KINDS] for name in ("", *PROFILE_SIGNALS)])
    used &= varies[:, None]
    std = np.where(varies, np.maximum(std, MIN_STD), 1)
    x /= std
    bounds: Bounds = [(0, None if each else 0) for each in used[1:].ravel()]
    best = minimise_log_loss(
        lambda params: x @ params.reshape(used.shape),
        lambda gradient: (x.T @ gradient).ravel(),
        sample.genuine,
        weights,
        prior=_PRIOR_WEIGHT * used.ravel(),
        ridge=np.append(np.full(len(KINDS), _INTERCEPT_RIDGE), sample.ridge * used[1:]),
        bounds=[*[(None, None)] * len(KINDS), *bounds],
    )
    return np.asarray(best.reshape(used.shape) / std[:, None])
