"""Trains the shipped `text_trust`, and measures it on each set with that set left out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import compress
from math import log
from pathlib import Path

import numpy as np

from ..calibration import Floats, Platt
from ..metrics import auc
from ..part import Figure
from . import baselines, cues, public
from .examples import Example
from .figures import measured, rival_scores
from .space import Space
from .validation import Fold, labels_of, margins
from .wording import Head

# An example's `event` is the name of its set.
FALSE_OR_TRUE = ("constraint-2021", "covid-rumor-2020", "infodemic-en", "mide22-en", "monkeypox-2022")
RUMOURS = ("pheme-veracity", "twitter15", "twitter16")
"""Their true and their false rumours."""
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
"""What each label of a set weighs in all, in thousands of examples."""
BASE_RATE = 0.7
"""The score of a text that says nothing: about the share of the sets' posts that are not labelled false."""
PRIOR = dict.fromkeys(cues.CORRECTING, 6.0) | dict.fromkeys(cues.CONSPIRING, -4.0)


class Misinformation:
    def __init__(self, folder: Path, space: Space, newsrooms: Sequence[str], ordinary: Sequence[str]) -> None:
        self._space = space
        self._tests = {name: _judged(folder, name) for name in FALSE_OR_TRUE + RUMOURS}
        mide = public.labelled(folder, "veracity/mide22-en", "label")
        examples = [
            *(each for name, test in self._tests.items() for each in test if SHARES[name]),
            *(Example(row["text"], True, "mide22-en") for row in mide if not row["label"]),
            *(Example(text, False, "fact-checked claims") for text in public.fact_checked_claims(folder)),
            *(Example(text, True, "newsrooms") for text in newsrooms),
            *(Example(text, True, "ordinary posts") for text in ordinary),
        ]
        # Some sets give a fact check the label of the claim that it refutes.
        corrects = space.features(_texts(examples)) @ space.weights(dict.fromkeys(cues.CORRECTING, 1)) > 0
        self._examples = list(compress(examples, labels_of(examples) | ~corrects))

    def train(self, unconfirmed: dict[str, float]) -> tuple[Head, list[Figure]]:
        """The first release's `text_trust` is a baseline: `unconfirmed` has its weights."""
        folds = {name: self.without(name) for name in self._tests}
        unseen = {name: self._margins(self.fit(fold.training), fold.held_out) for name, fold in folds.items()}
        figures = {}
        for name, fold in folds.items():
            rivals = {
                "release 0.1.0": margins(unconfirmed, fold.held_out),
                "TF-IDF and logistic regression": rival_scores(baselines.tf_idf(), fold),
                "text length": rival_scores(baselines.length(), fold),
            }
            measure = partial(auc, labels_of(fold.held_out))
            figures[name] = measured(f"text_trust: {name}", "AUC", measure, unseen[name], rivals)
        head = Head(self.fit(self._examples) * self._slope(unseen), log(BASE_RATE / (1 - BASE_RATE)))
        return head, [_mean([figures[name] for name in FALSE_OR_TRUE]), *figures.values()]

    def without(self, name: str) -> Fold:
        """Copies of its texts in the other sets go too. The two sets of Ma et al. tell the same stories."""
        held_out = self._tests[name]
        wordings, family = {each.wording for each in held_out}, name.rstrip("56")
        kept = (each for each in self._examples if not each.event.startswith(family))
        return Fold([each for each in kept if each.wording not in wordings], held_out)

    def fit(self, examples: Sequence[Example]) -> Floats:
        sizes = Counter((each.event, each.trusted) for each in examples)
        return self._space.fit(
            self._space.features(_texts(examples)),
            labels_of(examples),
            [1000 * SHARES[each.event] / sizes[each.event, each.trusted] for each in examples],
            penalty=5,
            pair_freedom=0.7,
            prior=self._space.weights(PRIOR),
        ).weights

    def _margins(self, weights: Floats, examples: Sequence[Example]) -> Floats:
        return np.asarray(self._space.features(_texts(examples)) @ weights)

    def _slope(self, unseen: dict[str, Floats]) -> float:
        """On sets that the weights did not see, so it is as unsure as a new subject warrants."""
        names = [name for name in FALSE_OR_TRUE if SHARES[name]]
        return Platt.fit(
            np.concatenate([labels_of(self._tests[name]) for name in names]),
            np.concatenate([unseen[name] for name in names]),
            np.concatenate([np.full(len(unseen[name]), 1000 / len(unseen[name])) for name in names]),
        ).slope


def _judged(folder: Path, name: str) -> list[Example]:
    column, words = (
        ("veracity", ("false", "true")) if name in RUMOURS else ("label", ("untrusted", "trusted"))
    )
    rows = public.labelled(folder, f"veracity/{name}", column)
    examples = (Example(row["text"], row[column] == words[1], name) for row in rows if row[column] in words)
    return [each for each in examples if each.wording]


def _texts(examples: Sequence[Example]) -> list[str]:
    return [each.text for each in examples]


def _mean(figures: Sequence[Figure]) -> Figure:
    def mean(values: list[float]) -> float:
        return round(sum(values) / len(values), 4)

    return Figure(
        "text_trust: the false-or-true sets",
        "mean AUC, each left out in turn",
        mean([each.value for each in figures]),
        {rival: mean([each.baselines[rival] for each in figures]) for rival in figures[0].baselines},
        sum(each.examples for each in figures),
    )
