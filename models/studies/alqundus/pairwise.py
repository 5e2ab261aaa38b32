"""The paper's second experiment: two classes at a time, from the words alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from sklearn.pipeline import Pipeline

from ...arrays import Indexes, Mask
from ...metrics import Confusion
from ...trust import baselines
from ...trust.vectors import Vectors
from ..report import Cell, Percent, Report
from . import splits
from .answers import Answer
from .classes import CLASSES
from .style_model import StyleModel

Predictor = Callable[[Mask, Indexes, Indexes], Mask]
"""Trains on the labels at the first indexes, and predicts the labels at the second."""

Sides = tuple[tuple[int, ...], tuple[int, ...]]
"""The classes that count as positive, and those that count as negative."""

EXTREMES: Sides = ((0,), (3,))
PAIRS: list[Sides] = [*(((high,), (low,)) for high, low in combinations(range(4), 2)), ((0, 1), (2, 3))]
SPLITS = {"The paper's random split": splits.at_random, "Authors and questions held out": splits.apart}
FOREST_GRID = list(product((10, 100, 150), (10, None)))

_MODELS_COMPARED = 3
_METRICS = {
    "Sensitivity": "sensitivity",
    "Specificity": "specificity",
    "Precision": "precision",
    "Accuracy": "accuracy",
    "F-measure": "f1",
}
_PAPER: dict[str, dict[Sides, float]] = {
    "Paper, Stack Overflow": {((0,), (1,)): 62, EXTREMES: 66, ((2,), (3,)): 53},
    "Paper, Genius": {((0,), (1,)): 57, EXTREMES: 68, ((2,), (3,)): 55},
}


@dataclass(frozen=True)
class PairwiseExperiments:
    answers: Sequence[Answer]
    classes: Indexes
    rounds: int
    seed: int
    step: Callable[[str], None]

    def every_pair(self, report: Report) -> None:
        results = {sides: self._cross_validate(sides, _name(sides), self._forest()) for sides in PAIRS}
        report.section(
            "The bag-of-words forest",
            "Texts lose punctuation, numbers, stop words and words of under three letters, and are stemmed. "
            "A forest of 100 trees of any depth sees which terms are present. Each of "
            f"{self.rounds} rounds under-samples the larger class and tests on a random fifth.",
        )
        report.table(
            "Mean over the rounds",
            ["Classes", *_METRICS, "MCC"],
            ([_name(sides), *_summary(rounds)] for sides, rounds in results.items()),
            "The more trusted class is the positive one.",
        )
        accuracies = {"These texts": [100 * _mean(rounds, "accuracy") for rounds in results.values()]}
        accuracies |= {name: [known.get(sides, np.nan) for sides in PAIRS] for name, known in _PAPER.items()}
        note = "Guessing scores 50 %. The paper's text gives its figures for three pairs."
        report.bars("Accuracy by pair", list(map(_name, PAIRS)), accuracies, y="Accuracy, %", note=note)

    def forest_settings(self, report: Report) -> None:
        rows: list[list[Cell]] = []
        for trees, depth in FOREST_GRID:
            rounds = self._cross_validate(
                EXTREMES, f"{trees} trees, depth {depth or 'any'}", self._forest(trees, depth)
            )
            rows.append([trees, str(depth or "any"), *_summary(rounds)])
        report.table(f"Size of the forest: {_name(EXTREMES)}", ["Trees", "Depth", *_METRICS, "MCC"], rows)

    def against_ours(self, report: Report) -> None:
        models = {
            "Text length": self._on_texts(baselines.length()),
            "The paper's forest": self._forest(),
            "Ours": StyleModel(self.answers, Vectors.shipped()).predict,
        }
        results = {
            (split, model): self._cross_validate(
                EXTREMES, f"{model}; {split}".lower(), models[model], SPLITS[split]
            )
            for split, model in product(SPLITS, models)
        }
        report.section(
            "Our model beside the paper's",
            f"{_name(EXTREMES).capitalize()}. Ours is a logistic regression on markup, punctuation, length, "
            "word pairs and word vectors. All models get the same splits, on which guessing scores 50 %.\n\n"
            "Reputation is part of the label, so a random split rewards recognising authors. "
            "The second split shows what a model is worth for a new author on a new question.",
        )
        accuracies = {
            model: [100 * _mean(results[split, model], "accuracy") for split in SPLITS] for model in models
        }
        report.bars("Accuracy by split", list(SPLITS), accuracies, y="Accuracy, %")
        report.table(
            "Mean over the rounds",
            ["Split", "Model", *_METRICS, "MCC", "Deviation of accuracy"],
            (
                [*names, *_summary(rounds), Percent(np.std([each.accuracy or 0 for each in rounds]))]
                for names, rounds in results.items()
            ),
        )

    def _cross_validate(
        self, sides: Sides, name: str, predict: Predictor, split: splits.Split = splits.at_random
    ) -> list[Confusion]:
        self.step(name)
        labels = np.isin(self.classes, sides[0])
        included = np.flatnonzero(labels | np.isin(self.classes, sides[1]))
        answers, random = [self.answers[each] for each in included.tolist()], np.random.default_rng(self.seed)
        rounds = (split(answers, labels[included], random) for _ in range(self.rounds))
        return [
            Confusion.of(labels[included[test]], predict(labels, included[train], included[test]))
            for train, test in rounds
        ]

    def _forest(self, trees: int = 100, depth: int | None = None) -> Predictor:
        return self._on_texts(baselines.forest(self.seed, trees, depth))

    def _on_texts(self, pipeline: Pipeline) -> Predictor:
        texts = np.array([each.text for each in self.answers], object)
        return lambda labels, train, test: pipeline.fit(texts[train], labels[train]).predict(texts[test])


def step_count(forest_settings: bool) -> int:
    return len(PAIRS) + forest_settings * len(FOREST_GRID) + _MODELS_COMPARED * len(SPLITS)


def _name(sides: Sides) -> str:
    if len(sides[0]) > 1:
        return "upper half against lower half"
    return " against ".join(CLASSES[side[0]] for side in sides)


def _summary(rounds: Sequence[Confusion]) -> list[float]:
    return [*(Percent(_mean(rounds, metric)) for metric in _METRICS.values()), _mean(rounds, "mcc")]


def _mean(rounds: Iterable[Confusion], metric: str) -> float:
    """Averages a metric over the rounds in which it is defined."""
    values = [value for each in rounds if (value := getattr(each, metric)) is not None]
    return float(np.mean(values)) if values else np.nan
