"""Serves the four text scores, for posts in a language that the model knows."""

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.model_inputs import PostInputs
from ..adaptation import ADAPTED_FILE
from ..arrays import Floats, Indexes, as_mask, is_set
from ..calibration import Platt, as_scores, sigmoid
from ..interface import PostModel
from ..part import Part
from .adapted import Adapted, AdaptedScorer, Unadapted, word_vectors
from .features import Featurizer
from .files import WEIGHTS_FILE, WORDING_FILE
from .languages import READ, REASONS, read_posts
from .wording import STANCES, Wording, WordingScorer, likeliest

SHIPPED_LANGUAGES = ("en",)

_STANCES, _REASONS = pa.array(STANCES), pa.array(REASONS)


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

    def __call__(self, posts: pa.RecordBatch) -> tuple[Floats, Indexes]:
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

    def score(self, inputs: PostInputs) -> dict[str, pa.Array]:
        """A retweet without text stores no scores. Readers show those of its original."""
        posts = inputs.subjects
        has_own_text = as_mask(pc.not_equal(posts["text"], "")) | ~is_set(posts["retweet_of"])
        places = pa.array(has_own_text.cumsum() - 1, mask=~has_own_text)
        return {
            name: scores.take(places) for name, scores in self.predict(posts.filter(has_own_text)).items()
        }

    def predict(self, posts: pa.RecordBatch) -> dict[str, pa.Array]:
        reading, outcomes = read_posts(self._wording.featurize, posts, SHIPPED_LANGUAGES)
        margins = self._wording(reading)
        is_read = outcomes == READ
        trust, trust_outcomes = self._trust(posts, margins.text_trust, outcomes)
        if self._adapted:
            trust = self._adapted(posts, Unadapted(reading.tokens, trust))
        answers = is_set(posts["reply_to"]) | is_set(posts["reply_to_post"]) | is_set(posts["quote_of"])
        return {
            "text_trust": as_scores(sigmoid(trust)),
            "text_trust_reason": _REASONS.take(pa.array(trust_outcomes, mask=~np.isnan(trust))),
            "unconfirmed": as_scores(np.where(is_read, sigmoid(margins.unconfirmed), np.nan)),
            "checkworthy": as_scores(np.where(is_read, sigmoid(margins.checkworthy), np.nan)),
            "stance": _STANCES.take(pa.array(likeliest(margins.stance), mask=~(is_read & answers))),
            "wording_reason": _REASONS.take(outcomes),
        }

    def unadapted(self, posts: pa.RecordBatch) -> Unadapted:
        """Returns the features and the `text_trust` margins that an adaptation builds on."""
        reading, outcomes = read_posts(self._wording.featurize, posts, SHIPPED_LANGUAGES)
        return Unadapted(reading.tokens, self._trust(posts, self._wording(reading).text_trust, outcomes)[0])

    def _trust(self, posts: pa.RecordBatch, margins: Floats, outcomes: Indexes) -> tuple[Floats, Indexes]:
        if self._user_trained:
            margins, outcomes = self._user_trained(posts)
        return np.where(outcomes == READ, margins, np.nan), outcomes
