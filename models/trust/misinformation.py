"""Trains the shipped `text_trust`, and measures it on each set with that set left out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..calibration import Platt
from ..metrics import auc
from ..part import Figure
from . import baselines, cues, public
from .examples import Example
from .figures import mean_figure, measured, rival_scores
from .space import FeatureSpace
from .validation import Fold, labels_of, margins
from .wording import Head

# An example's `event` is the name of its set.
FALSE_OR_TRUE = ("constraint-2021", "covid-rumor-2020", "infodemic-en", "mide22-en", "monkeypox-2022")
RUMOURS = ("pheme-veracity", "twitter15", "twitter16")
"""Sets of rumours, of which those that proved true or false are used."""
ALL_SETS = "text_trust: the false-or-true sets"
SHARES = {
    "constraint-2021": 0.5,  # Its style gives the label away.
    "covid-rumor-2020": 1.0,
    "infodemic-en": 0.0,  # Its licence allows only measuring.
    "mide22-en": 1.0,
    "monkeypox-2022": 1.0,
    "pheme-veracity": 0.2,
    "twitter15": 0.1,
    "twitter16": 0.1,
    # These have no labels, but other subjects than epidemics.
    "fact-checked claims": 0.3,
    "newsrooms": 0.2,
    "ordinary posts": 0.2,
}
"""The total weight of each label in each set, in thousands of examples."""
BASE_RATE = 0.7
"""The share of trusted posts that the score is calibrated for. It is about the share in these sets."""
PRIOR = dict.fromkeys(cues.CORRECTING, 6.0) | dict.fromkeys(cues.CONSPIRING, -4.0) | {"false flag": -10.0}


class Misinformation:
    def __init__(
        self, folder: Path, space: FeatureSpace, newsrooms: Sequence[str], ordinary: Sequence[str]
    ) -> None:
        self._space = space
        self.tests = {name: _judged(folder, name) for name in FALSE_OR_TRUE + RUMOURS}
        mide = public.labelled(folder, "veracity/mide22-en", "label")
        examples = [
            *(each for name, test in self.tests.items() for each in test if SHARES[name]),
            *(Example(row["text"], True, "mide22-en") for row in mide if not row["label"]),
            *(Example(text, False, "fact-checked claims") for text in public.fact_checked_claims(folder)),
            *(Example(text, True, "newsrooms") for text in newsrooms),
            *(Example(text, True, "ordinary posts") for text in ordinary),
        ]
        # Some sets give a fact check the label of the claim that it refutes.
        corrects = space.features(_texts(examples)) @ space.weights(dict.fromkeys(cues.CORRECTING, 1)) > 0
        self._examples = list(compress(examples, labels_of(examples) | ~corrects))

    def train(self, first_release: dict[str, float]) -> tuple[Head, dict[str, Head], list[Figure]]:
        """Returns the head, a head trained without each set, and the figures.

        `first_release` has the token weights of release 0.1.0's `text_trust`, as a baseline.
        """
        folds = {name: self._without(name) for name in self.tests}
        weights = {name: self._fit(fold.training) for name, fold in folds.items()}
        unseen = {name: self._space.features(_texts(self.tests[name])) @ weights[name] for name in folds}
        figures = {}
        for name, fold in folds.items():
            rivals = {
                "release 0.1.0": margins(first_release, fold.held_out),
                "TF-IDF and logistic regression": rival_scores(baselines.tf_idf(), fold),
                "text length": rival_scores(baselines.length(), fold),
            }
            measure = partial(auc, labels_of(fold.held_out))
            figures[name] = measured(f"text_trust: {name}", "AUC", measure, unseen[name], rivals)
        line = self._calibration(unseen)
        mean = mean_figure(ALL_SETS, "mean AUC, each left out", [figures[name] for name in FALSE_OR_TRUE])
        return (
            Head(self._fit(self._examples) * line.slope, line.intercept),
            {name: Head(each * line.slope, line.intercept) for name, each in weights.items()},
            [mean, *figures.values()],
        )

    def _without(self, name: str) -> Fold:
        """Holds out a set, with all copies of its texts. Twitter15 and 16 share stories, so go together."""
        held_out = self.tests[name]
        wordings, family = {each.wording for each in held_out}, name.rstrip("56")
        kept = (each for each in self._examples if not each.event.startswith(family))
        return Fold([each for each in kept if each.wording not in wordings], held_out)

    def _fit(self, examples: Sequence[Example]) -> Floats:
        sizes = Counter((each.event, each.trusted) for each in examples)
        return self._space.fit(
            self._space.features(_texts(examples)),
            labels_of(examples),
            [1000 * SHARES[each.event] / sizes[each.event, each.trusted] for each in examples],
            penalty=5,
            pair_freedom=0.7,
            prior=self._space.weights(PRIOR),
            with_intercept=False,  # A text without evidence then has a margin of 0, whatever its length.
        ).weights

    def _calibration(self, unseen: dict[str, Floats]) -> Platt:
        """Calibrates on left-out sets, so that the score is not overconfident on a new subject."""
        names = [name for name in FALSE_OR_TRUE if SHARES[name]]
        labels = [labels_of(self.tests[name]) for name in names]
        shares = [np.where(each, BASE_RATE / each.sum(), (1 - BASE_RATE) / (~each).sum()) for each in labels]
        margins = np.concatenate([unseen[name] for name in names])
        return Platt.fit(np.concatenate(labels), margins, 1000 * np.concatenate(shares))


def _judged(folder: Path, name: str) -> list[Example]:
    column, words = (
        ("veracity", ("false", "true")) if name in RUMOURS else ("label", ("untrusted", "trusted"))
    )
    rows = public.labelled(folder, f"veracity/{name}", column)
    examples = (
        Example(row["text"], row[column] == words[1], name, "en") for row in rows if row[column] in words
    )
    return [each for each in examples if each.wording]


def _texts(examples: Sequence[Example]) -> list[str]:
    return [each.text for each in examples]
