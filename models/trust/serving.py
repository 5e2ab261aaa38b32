"""Serves the four text scores, for posts in a language that the model knows."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...core.records import Badge, StoredPost
from ...core.scores import Stance, Timeline
from ..adaptation import ADAPTED_FILE
from ..arrays import Floats, Indexes, Mask
from ..calibration import Platt, as_scores, sigmoid
from ..interface import PostModel
from ..part import Part
from .adapted import Adapted, AdaptedScorer, Unadapted, word_vectors
from .features import Featurizer
from .files import WEIGHTS_FILE, WORDING_FILE
from .languages import READ, REASONS, read_posts
from .wording import STANCES, Wording, WordingScorer, likeliest

SHIPPED_LANGUAGES = ("en",)

TextRow = tuple[float | None, str | None, float | None, float | None, Stance | None, str | None]

_NO_OWN_TEXT: TextRow = (None,) * 6
"""A retweet without text stores no scores. Readers show those of its original."""
_STANCES, _REASONS = np.array(STANCES, object), np.array(REASONS, object)


class Weights(msgspec.Struct, frozen=True):
    """A `text_trust` model that the user trained. It replaces the shipped one."""

    tokens: dict[str, float]
    calibration: Platt
    languages: frozenset[str] = frozenset()
    """The languages of the training data. If empty, the vocabulary alone decides what is scored."""


class _UserTrainedScorer:
    def __init__(self, weights: Weights) -> None:
        self._featurize = Featurizer(weights.tokens)
        self._weights = np.fromiter(weights.tokens.values(), np.float64)
        self._calibration, self._languages = weights.calibration, weights.languages

    def __call__(self, posts: Sequence[StoredPost]) -> tuple[Floats, Indexes]:
        reading, outcomes = read_posts(self._featurize, posts, self._languages)
        return self._calibration.log_odds(reading.tokens @ self._weights), outcomes


class TrustModel(PostModel):
    columns = ("text_trust", "text_trust_reason", "unconfirmed", "checkworthy", "stance", "wording_reason")

    def __init__(self, part: Part) -> None:
        self._wording = WordingScorer(part.data(WORDING_FILE, Wording))
        self._user_trained = (
            _UserTrainedScorer(part.data(WEIGHTS_FILE, Weights)) if WEIGHTS_FILE in part.files else None
        )
        self._adapted = None
        if ADAPTED_FILE in part.files:
            self._adapted = AdaptedScorer(part.data(ADAPTED_FILE, Adapted), word_vectors(part))

    def score(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> list[TextRow]:
        posts = [timeline.posts[index] for timeline in timelines for index in timeline.wanted]
        has_own_text = [bool(post.content.text or not post.retweet_of) for post in posts]
        rows = iter(self.predict(list(compress(posts, has_own_text))))
        return [next(rows) if own else _NO_OWN_TEXT for own in has_own_text]

    def predict(self, posts: Sequence[StoredPost]) -> list[TextRow]:
        reading, outcomes = read_posts(self._wording.featurize, posts, SHIPPED_LANGUAGES)
        margins = self._wording(reading)
        is_read = outcomes == READ
        trust, trust_outcomes = self._trust(posts, margins.text_trust, outcomes)
        if self._adapted:
            trust = self._adapted(posts, Unadapted(reading.tokens, trust))
        contents = (post.content for post in posts)
        answers = np.array([bool(c.reply_to or c.reply_to_post or c.quote_of) for c in contents], bool)
        return list(
            zip(
                as_scores(sigmoid(trust)),
                _only(np.isnan(trust), _REASONS[trust_outcomes]),
                as_scores(np.where(is_read, sigmoid(margins.unconfirmed), np.nan)),
                as_scores(np.where(is_read, sigmoid(margins.checkworthy), np.nan)),
                _only(is_read & answers, _STANCES[likeliest(margins.stance)]),
                _REASONS[outcomes].tolist(),
                strict=True,
            )
        )

    def unadapted(self, posts: Sequence[StoredPost]) -> Unadapted:
        """Returns the features and the `text_trust` margins that an adaptation builds on."""
        reading, outcomes = read_posts(self._wording.featurize, posts, SHIPPED_LANGUAGES)
        return Unadapted(reading.tokens, self._trust(posts, self._wording(reading).text_trust, outcomes)[0])

    def _trust(
        self, posts: Sequence[StoredPost], margins: Floats, outcomes: Indexes
    ) -> tuple[Floats, Indexes]:
        if self._user_trained:
            margins, outcomes = self._user_trained(posts)
        return np.where(outcomes == READ, margins, np.nan), outcomes


def _only(present: Mask, values: NDArray[Any]) -> list[Any]:
    """Returns the values as a list, with None wherever `present` is False."""
    return list(np.where(present, values, None).tolist())  # type: ignore[call-overload]
