"""Trains `text_trust` on the user's file of labels, and measures it on events that it did not see."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import CredstreamError
from ...core.model_inputs import post_columns
from ..part import Card, Figure, Part, pack
from .examples import Example, read_examples
from .figures import compared, cross_validated
from .files import WEIGHTS_FILE, with_shipped_scores
from .languages import language_of
from .serving import TrustModel, Weights
from .shipping import train_shipped as train_shipped
from .validation import Trainer, labels_of, looks_english, rarer_label_count, splits_by_event
from .vectors import VECTORS_CREDIT, Vectors

FEWEST_OF_A_LABEL = 10
FEWEST_OF_A_LANGUAGE = 20

_SUMMARY = "The probability that a text is of the trustworthy kind: logistic regression on words and vectors."
_LIMITS = [
    "It reads wording, not facts: it cannot tell whether a claim is true. Word order is ignored.",
    "It is calibrated to the training data's share of trusted posts, which differs between events.",
]


def train(data: Path, seed: int) -> Part:
    examples = _read(data, FEWEST_OF_A_LABEL)
    learn = Trainer(Vectors.shipped(), seed)
    card = Card(
        score="text_trust",
        summary=_SUMMARY,
        data=f"{len(examples):,} of your labelled posts, {labels_of(examples).mean():.0%} of them trusted.",
        split=_split(examples),
        seed=seed,
        figures=cross_validated("your posts", examples, learn),
        limits=_LIMITS,
        credits=[VECTORS_CREDIT],
    )
    own = _packed(learn(examples), _languages(examples, learn.vectors))
    return with_shipped_scores(Part(card, {WEIGHTS_FILE: own}))


def evaluate(part: Part, data: Path) -> list[Figure]:
    examples = _read(data, fewest=1)
    said = TrustModel(part).predict(post_columns([each.post for each in examples]))
    scores, reasons = said["text_trust"].to_pylist(), said["text_trust_reason"].to_pylist()
    scored = [each for each, score in zip(examples, scores, strict=True) if score is not None]
    if not rarer_label_count(scored):
        reason = next(filter(None, reasons))
        raise CredstreamError(f"The model scores too few posts of {data} to compare the labels: {reason}.")
    values = np.array([score for score in scores if score is not None])
    base_rate = np.full(len(scored), labels_of(scored).mean())
    share = Figure("your posts", "share that gets a score", len(scored) / len(examples), {}, len(examples))
    return [*compared("your posts", scored, values, {"base rate": base_rate}), share]


def _read(data: Path, fewest: int) -> list[Example]:
    examples = read_examples(data)
    if (count := rarer_label_count(examples)) < fewest:
        raise CredstreamError(
            f"{data} has {count} differently worded posts of its rarer label. "
            f"It needs at least {fewest} trusted and {fewest} untrusted."
        )
    return examples


def _split(examples: Sequence[Example]) -> str:
    held_out = (
        "whole events" if splits_by_event(examples) else "random posts, which flatters it on new events"
    )
    return (
        f"Nested cross-validation that holds out {held_out}. Copies of a text stay on one side. "
        "The penalty and the calibration come from folds within the training part."
    )


def _languages(examples: Sequence[Example], vectors: Vectors) -> set[str]:
    counts = Counter(language_of(each.lang) for each in examples)
    untagged = [each.text for each in examples if language_of(each.lang) is None]
    if (english := int(looks_english(untagged, vectors).sum())) > len(untagged) / 2:
        counts["en"] += english
    elif len(untagged) > len(examples) / 2:
        return set()
    fewest = min(FEWEST_OF_A_LANGUAGE, len(examples) / 2)
    return {language for language, count in counts.items() if language and count >= fewest}


def _packed(weights: Weights, languages: set[str]) -> bytes:
    rounded = {token: round(weight, 3) for token, weight in weights.tokens.items()}
    return pack(Weights(rounded, weights.calibration, frozenset(languages)), compress=True)
