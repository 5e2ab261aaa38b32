"""Adapts `text_trust` and `authenticity` to the user's labels, if cross-validation shows that this helps.

A `Learner` fits a correction, which becomes one extra file of the part. So each adaptation starts from the
unadapted model, and a deleted label leaves no trace. Training uses the two regressions at the end too.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from math import sqrt
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, sparse

from ..core.labels import MIN_LABELS_TO_ADAPT
from ..core.model_inputs import AccountInputs, post_columns
from ..core.records import StoredPost
from ..core.scores import AccountView
from .arrays import Floats, Indexes, Mask, auc, group_numbers, sigmoid
from .authenticity import SIGNALS, AccountCorrection, AuthenticityModel, combine_margins
from .part import ADAPTED_FILE, Part, pack, unadapted
from .text_features import NGRAM_BITS, character_ngrams, duplicate_key, text_tokens
from .trust import (
    Corrector,
    TextCorrection,
    TrustModel,
    Unadapted,
    languages_of,
    margin_and_length,
    scaled_vectors,
)

Example = TypeVar("Example")
Correction = TypeVar("Correction")
Bounds = Sequence[tuple[float | None, float | None]]

FOLDS = 5
MIN_GAIN = 0.01

BOT_SHARE = 0.15
"""The assumed share of bots in a stream. Labelled sets are about half bots, which would lower all scores."""
MIN_STD = 0.15
"""The floor of a signal's standard deviation, or a nearly constant signal would get a huge weight."""


class Learner(ABC, Generic[Example, Correction]):
    """Computes the examples' features once, and then fits any subset of them."""

    groups: Sequence[Hashable]
    """A key for each example. Near duplicates share a key, which keeps them in one fold."""
    unadapted: Floats
    """Each example's score before adaptation, or NaN if it has none."""

    @abstractmethod
    def __init__(self, part: Part, examples: Sequence[Example]) -> None:
        """`part` must be unadapted."""

    @abstractmethod
    def fit(self, rows: Indexes, labels: Mask) -> Correction:
        """Fits the examples at `rows`. The result is stored, so it must hold no word of a post."""

    @abstractmethod
    def predict(self, correction: Correction, rows: Indexes) -> Floats:
        """Returns the scores that the model would give with this correction, before rounding."""


class Adaptation(NamedTuple):
    part: Part
    """The adapted part, or the unadapted one if adapting gained too little."""
    before: float | None = None
    after: float | None = None
    """`before` and `after` are cross-validated AUCs. Both are None if there are too few labels."""

    @property
    def is_adapted(self) -> bool:
        return ADAPTED_FILE in self.part.files


def adapt(
    kind: type[Learner[Example, Correction]],
    part: Part,
    examples: Sequence[Example],
    verdicts: Sequence[bool],
) -> Adaptation:
    """A verdict of True means that the example should score high: it is trusted, or genuine."""
    from sklearn.model_selection import StratifiedGroupKFold

    part = unadapted(part)
    labels = np.array(verdicts, bool)
    positives, negatives = labels.sum(), (~labels).sum()
    if min(positives, negatives) < MIN_LABELS_TO_ADAPT:
        return Adaptation(part)
    learner = kind(part, examples)
    groups = group_numbers(learner.groups)
    if min(len(set(groups[labels])), len(set(groups[~labels]))) < MIN_LABELS_TO_ADAPT:
        return Adaptation(part)

    out_of_fold = np.empty(len(labels))
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    for train, test in splitter.split(labels, labels, groups):
        out_of_fold[test] = learner.predict(learner.fit(train, labels[train]), test)
    before = auc(labels, _imputed(learner.unadapted))
    after = auc(labels, _imputed(out_of_fold))

    # Random scores have an AUC of 0.5, with this standard error.
    standard_error = sqrt((len(labels) + 1) / (12 * positives * negatives))
    if after >= max(before + MIN_GAIN, 0.5 + 2 * standard_error):
        correction = learner.fit(np.arange(len(labels)), labels)
        part = replace(part, files={**part.files, ADAPTED_FILE: pack(correction, compress=True, binary=True)})
    return Adaptation(part, before, after)


def _imputed(scores: Floats) -> Floats:
    """Replaces missing scores by the median, so that those examples rank in the middle."""
    known = scores[~np.isnan(scores)]
    return np.nan_to_num(scores, nan=float(np.median(known)) if len(known) else 0.5)


class TextLearner(Learner[StoredPost, TextCorrection]):
    MIN_PER_LANGUAGE = 3
    """How many labels of each verdict a language needs to be adapted."""
    PENALTY = 0.04
    SLOPE = 0.7
    """How much of the unadapted margin is kept, unless many labels say otherwise."""
    SLOPE_SCALE, LENGTH_SCALE = 0.05, 0.4

    def __init__(self, part: Part, examples: Sequence[StoredPost]) -> None:
        texts = [post.content.text for post in examples]
        self._ids = [post.id for post in examples]
        self._posts = post_columns(examples)
        self._vectors = scaled_vectors(part)
        self._base = TrustModel(part).unadapted(self._posts)
        self._languages = languages_of(self._posts, self._base)
        ngrams = character_ngrams(texts)
        numbers = sparse.csr_array(margin_and_length(self._base.margins, ngrams))
        self._features = sparse.hstack([self._base.tokens[:, : len(self._vectors)], ngrams, numbers], "csr")
        self.groups = [duplicate_key(text_tokens(text)) for text in texts]
        self.unadapted = sigmoid(self._base.margins)

    def fit(self, rows: Indexes, labels: Mask) -> TextCorrection:
        languages = [self._languages[row] for row in rows]
        sizes = Counter(zip(languages, labels.tolist(), strict=True))
        adapted = set()
        for language in set(languages):
            rarer_label = min(sizes[language, True], sizes[language, False])
            if language is not None and rarer_label >= self.MIN_PER_LANGUAGE:
                adapted.add(language)
        kept = np.array([language in adapted for language in languages])

        # The columns are the words, the n-grams, the unadapted margin and the length.
        widths = len(self._vectors), 2**NGRAM_BITS, 1, 1
        fit = fit_text_regression(
            self._features[rows[kept]],
            labels[kept],
            sample_weight=1.0,
            vectors=self._vectors,
            scales=np.repeat([0, 1, self.SLOPE_SCALE, self.LENGTH_SCALE], widths),
            penalty=self.PENALTY,
            tolerance=1e-4,
            prior=np.repeat([0, 0, self.SLOPE, 0], widths),
        )
        weights = fit.own[len(self._vectors) : -2].round(5)
        ngrams = np.flatnonzero(weights)
        return TextCorrection(
            languages=frozenset(adapted),
            intercept=fit.intercept,
            slopes=fit.own[-2:].tolist(),
            direction=fit.direction.tolist(),
            ngrams=ngrams.tolist(),
            weights=weights[ngrams].tolist(),
            post_ids=[self._ids[row] for row in rows[kept]],
        )

    def predict(self, correction: TextCorrection, rows: Indexes) -> Floats:
        base = Unadapted(self._base.tokens[rows], self._base.margins[rows])
        return sigmoid(Corrector(correction, self._vectors)(self._posts.take(rows), base))


class AccountLearner(Learner[AccountView, AccountCorrection]):
    """Unlike the shipped model's, this correction's weights may be negative."""

    PENALTY = 1.0
    """The penalty weighs as much as this many labels, so more labels allow a larger correction."""
    MIN_SLOPE = 0.1

    def __init__(self, part: Part, examples: Sequence[AccountView]) -> None:
        model = AuthenticityModel(part)
        self._evidence = model.evidence(AccountInputs.of(examples))
        self._log_odds = model.log_odds(self._evidence)
        self.groups = [view.account.id for view in examples]
        self.unadapted = model.probabilities(self._evidence)

    def fit(self, rows: Indexes, labels: Mask) -> AccountCorrection:
        scorable = self._evidence.is_enough[rows]
        rows, genuine = rows[scorable], labels[scorable]
        if genuine.all() or not genuine.any():
            return AccountCorrection()
        deviations = self._evidence.deviations[rows]
        std = np.maximum(deviations.std(axis=0), MIN_STD)
        x = np.column_stack([self._log_odds[rows], np.ones(len(rows)), deviations / std])
        slope, intercept, *weights = minimise_log_loss(
            lambda parameters: (x @ parameters)[:, None],
            lambda gradient: x.T @ gradient.ravel(),
            genuine,
            # People label the accounts that they suspect, so their share of bots is not the stream's.
            at_bot_share(genuine),
            prior=np.eye(x.shape[1])[0],
            ridge=np.append([1, 0], np.ones(len(SIGNALS))) * self.PENALTY / len(rows),
            bounds=[(self.MIN_SLOPE, None), *[(None, None)] * (1 + len(SIGNALS))],
        ).tolist()
        return AccountCorrection(slope, intercept, dict(zip(SIGNALS, (weights / std).tolist(), strict=True)))

    def predict(self, correction: AccountCorrection, rows: Indexes) -> Floats:
        scores = sigmoid(correction(self._log_odds[rows], self._evidence.deviations[rows]))
        return np.where(self._evidence.is_enough[rows], scores, np.nan)


class TextFit(NamedTuple):
    intercept: float
    direction: Floats
    """The weights of the word vectors' dimensions."""
    own: Floats
    """Each feature's own weight, which adds to what its vector contributes."""

    def feature_weights(self, vectors: NDArray[np.float32]) -> Floats:
        """Both terms are sums over the features, so they add up to one weight for each feature."""
        weights = self.own.copy()
        weights[: len(vectors)] += vectors @ self.direction.astype(np.float32)
        return weights


def fit_text_regression(
    features: sparse.csr_array,
    labels: ArrayLike,
    *,
    sample_weight: ArrayLike,
    vectors: NDArray[np.float32],
    scales: Floats,
    penalty: float,
    prior: Floats | None = None,
    with_intercept: bool = True,
    tolerance: float = 1e-7,
) -> TextFit:
    """Fits a logistic regression on sparse features and on the sum of their word vectors.

    `vectors` has a row for each of the first features. The ridge penalty pulls a feature's own weight to its
    `prior`, harder the smaller its entry in `scales`. A scale of 0 fixes the weight at the prior.
    """
    y, weight = np.asarray(labels, np.float64), np.asarray(sample_weight, np.float64)
    own = np.zeros(len(scales)) if prior is None else prior.copy()
    offsets = features @ own
    used = np.flatnonzero(np.bincount(features.indices, minlength=len(scales)))
    embedded, free = used[used < len(vectors)], used[scales[used] > 0]
    x_embedded = features[:, embedded]
    x_free = features[:, free].multiply(scales[free]).tocsr()
    table = vectors[embedded]
    cuts = [1, 1 + vectors.shape[1]]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        intercept, direction, moves = np.split(parameters, cuts)
        margins = offsets + intercept + x_embedded @ (table @ direction.astype(np.float32)) + x_free @ moves
        errors = weight * (sigmoid(margins) - y)
        gradient = np.concatenate([(errors @ x_embedded).astype(np.float32) @ table, errors @ x_free])
        loss = np.sum(weight * (np.logaddexp(0, margins) - y * margins))
        loss += penalty / 2 * parameters[1:] @ parameters[1:]
        return loss, np.concatenate([[errors.sum() * with_intercept], gradient + penalty * parameters[1:]])

    start = np.zeros(cuts[-1] + len(free))
    best = optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"ftol": tolerance}
    )
    intercept, direction, moves = np.split(best.x, cuts)
    own[free] += scales[free] * moves
    return TextFit(intercept.item(), direction, own)


def minimise_log_loss(
    margins_of: Callable[[Floats], Floats],
    backpropagate: Callable[[Floats], Floats],
    genuine: Mask,
    weights: Floats,
    *,
    prior: Floats,
    ridge: Floats,
    bounds: Bounds | None = None,
) -> Floats:
    """Returns the authenticity parameters with the least log loss plus ridge penalty around `prior`.

    `margins_of` turns the parameters into the margins that `combine_margins` takes. `backpropagate` turns the
    gradient with respect to those margins into that with respect to the parameters.
    """

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        margins, distance = margins_of(parameters), parameters - prior
        log_odds = combine_margins(margins)
        loss = weights @ (np.logaddexp(0, log_odds) - genuine * log_odds) + ridge @ distance**2 / 2
        shares = np.exp(log_odds[:, None] - margins)
        errors = weights * (sigmoid(log_odds) - genuine)
        return float(loss), backpropagate(errors[:, None] * shares) + ridge * distance

    best: Floats = optimize.minimize(loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best


def at_bot_share(genuine: Mask, weights: Floats | float = 1.0) -> Floats:
    """Rescales the weights so that they sum to 1, and those of the bots to BOT_SHARE."""
    weights = np.broadcast_to(weights, genuine.shape)
    scales = (1 - BOT_SHARE) / weights[genuine].sum(), BOT_SHARE / weights[~genuine].sum()
    return np.asarray(weights * np.where(genuine, *scales))
