"""`text_trust`, `unconfirmed`, `checkworthy` and `stance`: four linear models on a post's words.

`TrustModel` computes all four in one pass over the features of `text_features.py`. Two optional files change
`text_trust` alone: a model that the user trained replaces it, and a correction that `adaptation.py` fitted to
the user's labels is applied last.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self, get_args

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from ..core.model_inputs import PostInputs
from ..core.scores import Stance
from .arrays import Floats, Indexes, Mask, Platt, as_mask, as_scores, is_answer, is_set, sigmoid
from .part import ADAPTED_FILE, SHIPPED, Part, PostModel
from .text_features import (
    NGRAM_BITS,
    READ,
    REASONS,
    Featurizer,
    TextFeatures,
    character_ngrams,
    language_of,
    read_posts,
)

HEADS_FILE = "wording.msgpack.gz"
VECTORS_FILE = "vectors.msgpack.gz"
USER_WEIGHTS_FILE = "weights.json.gz"

SHIPPED_LANGUAGES = ("en",)
STANCES: tuple[Stance, ...] = get_args(Stance)

# Two stand-ins for a language: any post that the unadapted model scores, and any other post without a tag.
FAMILIAR, UNTAGGED = "*", ""
MIN_KNOWN_CHARACTERS = 0.5
"""The share of an untagged post's distinct characters that must occur in labelled posts."""

_WORD = re.compile(r"(?<!\S)(?![@#]|https?:)\S*?[^\W\d_]")
_VECTOR_SCALE = 0.075
_TYPICAL_NGRAMS = 400
_STANCE_NAMES, _REASON_TEXTS = pa.array(STANCES), pa.array(REASONS)


class Heads(msgspec.Struct, frozen=True):
    """The content of `HEADS_FILE`: a linear model for each column of `Margins`, in that order."""

    vocabulary: list[str]
    phrases: list[str]
    weights: bytes
    """Float16 values, one head after another: a weight for each token, then one for each hashed pair."""
    intercepts: list[float]


class UserWeights(msgspec.Struct, frozen=True):
    """The content of `USER_WEIGHTS_FILE`: a `text_trust` model that the user trained."""

    tokens: dict[str, float]
    calibration: Platt
    languages: frozenset[str] = frozenset()
    """The languages of the training data. If empty, the vocabulary alone decides what is scored."""


class TextCorrection(msgspec.Struct, frozen=True):
    """The content of `ADAPTED_FILE`. It weighs character n-grams, which work in any script."""

    languages: frozenset[str]
    """The languages with enough labels. Posts in other languages keep their score."""
    intercept: float
    slopes: list[float]
    """The weights of the unadapted margin and of the text's length."""
    direction: list[float]
    """The weights of the English word vectors' dimensions."""
    ngrams: list[int] = msgspec.field(name="runs")
    """The hashes of the n-grams that have `weights`."""
    weights: list[float]
    post_ids: list[str] = []
    """The posts that it has learnt from. If one is deleted, the correction is fitted again."""


class Margins(NamedTuple):
    """Log-odds for each text."""

    text_trust: Floats
    unconfirmed: Floats
    checkworthy: Floats
    stance: Floats
    """A column for each of `STANCES` but the last, `comment`, whose margin is 0."""


class Unadapted(NamedTuple):
    """What a correction builds on."""

    tokens: sparse.csr_array
    margins: Floats
    """The log-odds of `text_trust`, or NaN for a post without a score."""


class TrustModel(PostModel):
    columns = ("text_trust", "text_trust_reason", "unconfirmed", "checkworthy", "stance", "wording_reason")

    def __init__(self, part: Part) -> None:
        heads = part.data(HEADS_FILE, Heads)
        self._featurize = Featurizer(heads.vocabulary, heads.phrases)
        self._intercepts = np.array(heads.intercepts)
        table = np.frombuffer(heads.weights, "<f2").reshape(len(heads.intercepts), -1).T
        table = table.astype(np.float64, order="C")
        self._token_weights, self._pair_weights = np.split(table, [len(heads.vocabulary)])

        self._user_model = None
        if USER_WEIGHTS_FILE in part.files:
            self._user_model = _UserModel(part.data(USER_WEIGHTS_FILE, UserWeights))
        self._correct = None
        if ADAPTED_FILE in part.files:
            self._correct = Corrector(part.data(ADAPTED_FILE, TextCorrection), scaled_vectors(part))

    def score(self, inputs: PostInputs) -> dict[str, pa.Array]:
        """A retweet without text stores no scores. Readers show those of its original."""
        posts = inputs.subjects
        has_own_text = as_mask(pc.not_equal(posts["text"], "")) | ~is_set(posts["retweet_of"])
        scores = self.predict(posts.filter(has_own_text))
        rows = pa.array(has_own_text.cumsum() - 1, mask=~has_own_text)
        return {name: column.take(rows) for name, column in scores.items()}

    def predict(self, posts: pa.RecordBatch) -> dict[str, pa.Array]:
        features, reasons = read_posts(self._featurize, posts, SHIPPED_LANGUAGES)
        margins = self._margins(features)
        trust, trust_reasons = self._trust(posts, margins.text_trust, reasons)
        if self._correct:
            trust = self._correct(posts, Unadapted(features.tokens, trust))
        is_read = reasons == READ
        stances = pa.array(likeliest_stance(margins.stance), mask=~(is_read & is_answer(posts)))
        return {
            "text_trust": as_scores(sigmoid(trust)),
            "text_trust_reason": _REASON_TEXTS.take(pa.array(trust_reasons, mask=~np.isnan(trust))),
            "unconfirmed": as_scores(np.where(is_read, sigmoid(margins.unconfirmed), np.nan)),
            "checkworthy": as_scores(np.where(is_read, sigmoid(margins.checkworthy), np.nan)),
            "stance": _STANCE_NAMES.take(stances),
            "wording_reason": _REASON_TEXTS.take(reasons),
        }

    def unadapted(self, posts: pa.RecordBatch) -> Unadapted:
        features, reasons = read_posts(self._featurize, posts, SHIPPED_LANGUAGES)
        trust, _ = self._trust(posts, self._margins(features).text_trust, reasons)
        return Unadapted(features.tokens, trust)

    def _margins(self, features: TextFeatures) -> Margins:
        sums = features.tokens @ self._token_weights + features.pairs @ self._pair_weights
        sums[:, [0, 2]] *= features.damping[:, None]  # A few words are no evidence of a lie, or of a claim.
        margins = sums + self._intercepts
        return Margins(margins[:, 0], margins[:, 1], margins[:, 2], margins[:, 3:])

    def _trust(self, posts: pa.RecordBatch, margins: Floats, reasons: Indexes) -> tuple[Floats, Indexes]:
        if self._user_model:
            margins, reasons = self._user_model(posts)
        return np.where(reasons == READ, margins, np.nan), reasons


def likeliest_stance(margins: Floats) -> Indexes:
    """Returns the index in `STANCES` of each text's likeliest stance."""
    with_comment = np.pad(margins, ((0, 0), (0, 1)))
    return np.asarray(with_comment.argmax(axis=1))


class _UserModel:
    def __init__(self, weights: UserWeights) -> None:
        self._featurize = Featurizer(weights.tokens)
        self._weights = np.fromiter(weights.tokens.values(), np.float64)
        self._calibration = weights.calibration
        self._languages = weights.languages

    def __call__(self, posts: pa.RecordBatch) -> tuple[Floats, Indexes]:
        features, reasons = read_posts(self._featurize, posts, self._languages)
        return self._calibration.log_odds(features.tokens @ self._weights), reasons


class Corrector:
    """Applies a `TextCorrection` to the posts that are in one of its languages."""

    def __init__(self, correction: TextCorrection, vectors: NDArray[np.float32]) -> None:
        self._correction = correction
        self._word_weights = vectors @ np.array(correction.direction, np.float32)
        self._ngram_weights = np.zeros(2**NGRAM_BITS)
        self._ngram_weights[correction.ngrams] = correction.weights
        self._is_known = self._ngram_weights != 0

    def __call__(self, posts: pa.RecordBatch, base: Unadapted) -> Floats:
        """Returns the corrected margins, with NaN for a post without a score."""
        texts = posts["text"].to_pylist()
        applies = self._applies(texts, languages_of(posts, base))
        ngrams = character_ngrams(list(compress(texts, applies)))
        margins = base.margins.copy()
        margins[applies] = (
            self._correction.intercept
            + base.tokens[applies, : len(self._word_weights)] @ self._word_weights
            + ngrams @ self._ngram_weights
            + margin_and_length(base.margins[applies], ngrams) @ self._correction.slopes
        )
        return margins

    def _applies(self, texts: list[str], languages: list[str | None]) -> Mask:
        """Goes by a post's language. If it or some labelled posts have no tag, its characters decide."""
        labelled = self._correction.languages
        foreign = labelled - {FAMILIAR}
        applies = np.zeros(len(texts), bool)
        unsure = []
        for row, language in enumerate(languages):
            if language is None:
                continue
            if language != UNTAGGED and language in labelled:
                applies[row] = True
            elif language != FAMILIAR and foreign and (language == UNTAGGED or UNTAGGED in foreign):
                unsure.append(row)
        characters = character_ngrams([texts[row] for row in unsure], longest=1)
        applies[unsure] = characters @ self._is_known >= MIN_KNOWN_CHARACTERS * characters.sum(axis=1)
        return applies


def languages_of(posts: pa.RecordBatch, base: Unadapted) -> list[str | None]:
    """Returns each post's language, `FAMILIAR` or `UNTAGGED`, or None for a post without words."""
    languages: list[str | None] = [FAMILIAR] * len(posts)
    unscored = np.flatnonzero(np.isnan(base.margins))
    for row, post in zip(unscored, posts.select(["text", "lang"]).take(unscored).to_pylist(), strict=True):
        if _WORD.search(post["text"]):
            languages[row] = language_of(post["lang"]) or UNTAGGED
        else:
            languages[row] = None
    return languages


def margin_and_length(margins: Floats, ngrams: sparse.csr_array) -> Floats:
    """The two features that `TextCorrection.slopes` weighs."""
    return np.column_stack([np.nan_to_num(margins), np.log(np.diff(ngrams.indptr) / _TYPICAL_NGRAMS)])


class PackedVectors(msgspec.Struct):
    """The content of `VECTORS_FILE`."""

    words: list[str]
    coordinates: bytes
    """Int8 values, one word after another."""


@dataclass(frozen=True)
class Vectors:
    """English word vectors, through which a weight learnt for "reportedly" also reaches "allegedly"."""

    words: list[str]
    """The words in lower case, commonest first."""
    table: NDArray[np.float32]
    """A unit vector for each word. Names have zeros, because who is in the news changes between events."""

    @classmethod
    def normalised(cls, words: list[str], table: NDArray[np.float32]) -> Self:
        lengths = np.linalg.norm(table, axis=1, keepdims=True)
        return cls(words, np.asarray(table / np.where(lengths, lengths, 1), np.float32))

    @classmethod
    def of_part(cls, part: Part) -> Self:
        packed = part.data(VECTORS_FILE, PackedVectors)
        table = np.frombuffer(packed.coordinates, np.int8).reshape(len(packed.words), -1)
        return cls.normalised(packed.words, table.astype(np.float32))

    @classmethod
    def shipped(cls) -> Self:
        return cls.of_part(Part.read(SHIPPED / "trust"))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def scaled_vectors(part: Part) -> NDArray[np.float32]:
    """Returns the part's word vectors, scaled so that rarer words count more."""
    table = Vectors.of_part(part).table
    return np.asarray(table * _VECTOR_SCALE * np.log(np.arange(len(table)) + 3)[:, None], np.float32)
