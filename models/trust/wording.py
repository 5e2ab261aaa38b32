"""The shipped weights of all four scores, as one table with a row per feature."""

from collections.abc import Sequence
from typing import NamedTuple, Self, get_args

import msgspec
import numpy as np

from ...core.scores import Stance
from ..arrays import Floats, Indexes
from .features import Featurizer, TextFeatures

STANCES: tuple[Stance, ...] = get_args(Stance)


class Head(NamedTuple):
    """One linear model. It has a weight for each token, followed by one for each hashed pair."""

    weights: Floats
    intercept: float


class Margins(NamedTuple):
    """Log-odds for each text."""

    text_trust: Floats
    unconfirmed: Floats
    checkworthy: Floats
    stance: Floats
    """A column for each of `STANCES` but the last, `comment`, whose margin is 0."""


class Wording(msgspec.Struct, frozen=True):
    """The content of `WORDING_FILE`. `weights` holds float16 values, one head after another."""

    vocabulary: list[str]
    phrases: list[str]
    weights: bytes
    intercepts: list[float]

    @classmethod
    def of(cls, vocabulary: list[str], phrases: list[str], heads: Sequence[Head]) -> Self:
        """`heads` are in the order of `Margins`."""
        weights = np.array([head.weights for head in heads], "<f2")
        return cls(vocabulary, phrases, weights.tobytes(), [round(head.intercept, 4) for head in heads])


class WordingScorer:
    def __init__(self, wording: Wording) -> None:
        self.featurize = Featurizer(wording.vocabulary, wording.phrases)
        self._intercepts = np.array(wording.intercepts)
        table = np.frombuffer(wording.weights, "<f2").reshape(len(self._intercepts), -1).T
        self._tokens, self._pairs = np.split(table.astype(np.float64, order="C"), [len(wording.vocabulary)])

    def __call__(self, reading: TextFeatures) -> Margins:
        sums = reading.tokens @ self._tokens + reading.pairs @ self._pairs
        sums[:, [0, 2]] *= reading.fullness[:, None]  # A few words are no evidence of a lie, or of a claim.
        margins = sums + self._intercepts
        return Margins(margins[:, 0], margins[:, 1], margins[:, 2], margins[:, 3:])


def likeliest(stance_margins: Floats) -> Indexes:
    """Returns the index in `STANCES` of each text's likeliest stance."""
    return np.asarray(np.pad(stance_margins, ((0, 0), (0, 1))).argmax(axis=1))
