"""The data sets of Lyras's tables, and one training run on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ...core.errors import CredstreamError
from ..account.examples import Classes, Examples, accuracy, class_sizes, macro_f1, majority
from ..account.features import (
    COUNTS,
    FIRST_WORD,
    FORMULA_COUNTS,
    PAPER_TOKENS,
    RARE_WORD,
    Encoder,
    Features,
    Settings,
    common_lemmas,
)
from ..account.network import Classifier, Recipe
from ..arrays import Floats, Indexes
from ..text import Lemmatizer

VALIDATION_SHARE = 0.2
BALANCED_PERCENTILES = (15, 50, 80, 95)
TABLE_2 = (10_000, 10_000, 10_000, 4_316, 686)

TEXT, PROBABLE, EVERYTHING = "text", "+ profile counts", "+ the formula's inputs"
HIDDEN = {TEXT: COUNTS, PROBABLE: FORMULA_COUNTS, EVERYTHING: ()}
"""The three input sets, by the counts that each withholds."""


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    vocabulary: int
    inputs: str = PROBABLE
    balanced: bool = False
    validation_share: float = VALIDATION_SHARE
    curve: bool = False
    """Whether to measure after every epoch."""


@dataclass(frozen=True)
class Outcome:
    training: list[float]
    """The accuracy after each epoch if the trial asks for a curve, and otherwise after the last."""
    validation: list[float]
    macro_f1: float


@dataclass(frozen=True)
class Labelled:
    features: Features
    classes: Classes

    def __getitem__(self, rows: Indexes | slice) -> "Labelled":
        return Labelled(self.features[rows], self.classes[rows])

    def seeing(self, inputs: str, vocabulary: int) -> "Labelled":
        """Returns a copy with only this input set's counts, and only the `vocabulary` commonest lemmas."""
        words = np.where(self.features.words < FIRST_WORD + vocabulary, self.features.words, RARE_WORD)
        return Labelled(replace(self.features, words=words).without(HIDDEN[inputs]), self.classes)


class Split:
    """Shuffled accounts, cut in two. Vocabulary and class cuts come from the training part alone."""

    def __init__(self, examples: Examples, lemmatizer: Lemmatizer, validation_share: float) -> None:
        cut = round(len(examples) * validation_share)
        self._examples, self._parts = examples, (slice(cut, None), slice(cut))
        self.lemmas = common_lemmas(lemmatizer, examples.views[cut:], PAPER_TOKENS, fewest_accounts=1)
        encode = Encoder(lemmatizer, Settings(self.lemmas, PAPER_TOKENS, PAPER_TOKENS))
        self._features = encode(examples.views)

    def parts(self, *, balanced: bool) -> list[Labelled]:
        """Returns the training part and the validation part."""
        if not balanced:
            whole = Labelled(self._features, self._examples.classes())
            return [whole[part] for part in self._parts]
        whole = Labelled(self._features, np.searchsorted(self.cuts, self._examples.credibility, "right") + 1)
        return [_undersampled(whole[part]) for part in self._parts]

    @cached_property
    def cuts(self) -> Floats:
        return np.percentile(self._examples.credibility[self._parts[0]], BALANCED_PERCENTILES)

    def run(self, trial: Trial, seed: int) -> Outcome:
        size = min(trial.vocabulary, len(self.lemmas))
        training, validation = (
            part.seeing(trial.inputs, size) for part in self.parts(balanced=trial.balanced)
        )
        classifier = Classifier(trial.recipe, size, training.features, seed)
        curves: tuple[list[float], list[float]] = [], []

        def measure() -> None:
            for curve, part in zip(curves, (training, validation), strict=True):
                curve.append(accuracy(part.classes, classifier.classes(part.features)))

        if trial.curve:
            classifier.fit(training.features, training.classes, after_epoch=measure)
        else:
            classifier.fit(training.features, training.classes)
            measure()
        return Outcome(*curves, macro_f1(validation.classes, classifier.classes(validation.features)))

    def majority_class(self, *, balanced: bool) -> tuple[float, float]:
        """Returns the accuracy and the macro-F1 of always predicting the commonest class."""
        classes = self.parts(balanced=balanced)[1].classes
        return accuracy(classes, majority(classes)), macro_f1(classes, majority(classes))

    def forest(self, trial: Trial, seed: int) -> float | None:
        """The accuracy of a random forest that is given the trial's counts and no text."""
        shown = [name not in HIDDEN[trial.inputs] for name in COUNTS]
        if not any(shown):
            return None
        training, validation = self.parts(balanced=trial.balanced)
        forest = RandomForestClassifier(min_samples_leaf=3, random_state=seed)
        forest.fit(training.features.counts[:, shown], training.classes)
        return accuracy(validation.classes, forest.predict(validation.features.counts[:, shown]))


def _undersampled(part: Labelled) -> Labelled:
    """Keeps as many accounts as the proportions of Table 2 allow. They must be in random order."""
    scale = (class_sizes(part.classes) / TABLE_2).min()
    if not scale:
        raise CredstreamError(
            "Too many accounts have the same credibility to make five balanced classes. Replay more posts."
        )
    kept = [
        np.flatnonzero(part.classes == number)[: max(round(size * scale), 1)]
        for number, size in enumerate(TABLE_2, 1)
    ]
    return part[np.concatenate(kept)]
