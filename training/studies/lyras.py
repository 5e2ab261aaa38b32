"""Tables 1-7 and the learning curve of Lyras et al. (2021), on one topic of a store.

A `Trial` is one training run, a `Split` holds its data, and a `Grid` lists the trials of the tables.
`run` performs them and writes the report.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ...core.errors import CredstreamError
from ...models.account import COUNTS, FIRST_WORD, FORMULA_COUNTS, RARE_WORD, Encoder, Features, Settings
from ...models.arrays import Floats, Indexes
from ...models.text import Lemmatizer, Lexicon
from ..account import PAPER_TOKENS, Examples, common_lemmas
from ..metrics import Classes, accuracy, class_sizes, macro_f1, majority
from ..networks import Classifier, Hyperparameters
from .report import Cell, Percent, Report, progress

VALIDATION_SHARE = 0.2
BALANCED_PERCENTILES = (15, 50, 80, 95)
TABLE_2 = (10_000, 10_000, 10_000, 4_316, 686)

TEXT, PROFILE, EVERYTHING = "text", "+ profile counts", "+ the formula's inputs"
HIDDEN = {TEXT: COUNTS, PROFILE: FORMULA_COUNTS, EVERYTHING: ()}
"""The three input sets, by the counts that each withholds."""


@dataclass(frozen=True)
class Trial:
    params: Hyperparameters
    vocabulary: int
    inputs: str = PROFILE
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

    def restricted(self, inputs: str, vocabulary: int) -> "Labelled":
        """Returns a copy with only this input set's counts, and only the `vocabulary` commonest lemmas."""
        words = np.where(self.features.words < FIRST_WORD + vocabulary, self.features.words, RARE_WORD)
        return Labelled(replace(self.features, words=words).without(HIDDEN[inputs]), self.classes)


class Split:
    """Shuffled accounts, cut in two. Vocabulary and class cuts come from the training part alone."""

    def __init__(self, examples: Examples, lemmatizer: Lemmatizer, validation_share: float) -> None:
        cut = round(len(examples) * validation_share)
        self._examples, self._parts = examples, (slice(cut, None), slice(cut))
        self.lemmas = common_lemmas(lemmatizer, examples.views[cut:], PAPER_TOKENS, min_accounts=1)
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
            part.restricted(trial.inputs, size) for part in self.parts(balanced=trial.balanced)
        )
        classifier = Classifier(trial.params, size, training.features, seed)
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


OPTIMIZERS = ("Adadelta", "Adagrad", "Adam", "Adamax", "Ftrl", "Nadam", "RMSprop", "SGD")

# Chosen within the training part of StockNet. Beside the formula's inputs, text only helps to memorise.
OURS = Trial(Hyperparameters(text_dropout=0.3), vocabulary=200)
DROPOUT_BESIDE_THE_FORMULA = 0.9


@dataclass(frozen=True)
class Grid:
    base: Trial
    """The trial that Tables 3 to 7 vary."""
    validation_shares: tuple[float, ...]
    vocabularies: tuple[int, ...]
    lstm_depths: tuple[int, ...]
    dense_depths: tuple[int, ...]
    max_accounts: int | None
    optimizers: tuple[str, ...] = OPTIMIZERS
    balanced_epochs: int = 40

    def input_sets(self, *, balanced: bool) -> dict[str, Trial]:
        epochs = self.balanced_epochs if balanced else self.base.params.epochs
        trial = replace(OURS, params=replace(OURS.params, epochs=epochs), balanced=balanced, curve=balanced)
        less_text = replace(trial.params, text_dropout=DROPOUT_BESIDE_THE_FORMULA)
        return {
            TEXT: replace(trial, inputs=TEXT),
            PROFILE: trial,
            EVERYTHING: replace(trial, inputs=EVERYTHING, params=less_text),
        }

    def ratios(self) -> dict[float, Trial]:
        return {share: replace(self.base, validation_share=share) for share in self.validation_shares}

    def vocabulary_sizes(self, inputs: str) -> dict[int, Trial]:
        return {size: replace(self.base, inputs=inputs, vocabulary=size) for size in self.vocabularies}

    def depths(self) -> dict[str, list[Trial]]:
        rows = {}
        for name, bidirectional in (("LSTM", False), ("BiLSTM", True)):
            for depth in self.lstm_depths:
                params = replace(self.base.params, bidirectional=bidirectional, lstm_layers=depth)
                trials = [self._balanced(replace(params, dense_layers=dense)) for dense in self.dense_depths]
                rows[f"{name} × {depth}"] = trials
        return rows

    def optimizer_choices(self) -> dict[str, Trial]:
        params = replace(self.base.params, learning_rate=None)
        return {name: self._balanced(replace(params, optimizer=name)) for name in self.optimizers}

    def trials(self) -> list[Trial]:
        """Returns every trial once, although some appear in two tables."""
        tables = [
            *(self.input_sets(balanced=balanced).values() for balanced in (False, True)),
            self.ratios().values(),
            *(self.vocabulary_sizes(inputs).values() for inputs in (TEXT, PROFILE)),
            *self.depths().values(),
            self.optimizer_choices().values(),
        ]
        return list(dict.fromkeys(chain.from_iterable(tables)))

    def _balanced(self, params: Hyperparameters) -> Trial:
        return replace(self.base, params=params, balanced=True)


QUICK = Grid(
    base=OURS,
    validation_shares=(0.05, 0.2, 0.4),
    vocabularies=(OURS.vocabulary, 10_000, 60_000),
    lstm_depths=(1, 3),
    dense_depths=(1, 5),
    max_accounts=40_000,
)
FULL = Grid(
    base=Trial(
        Hyperparameters(bidirectional=False, lstm_layers=10, learning_rate=None, text_dropout=0.3),
        vocabulary=20_000,
    ),
    validation_shares=(0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4),
    vocabularies=tuple(range(10_000, 60_001, 10_000)),
    lstm_depths=(1, 3, 5, 10),
    dense_depths=(1, 3, 5, 10),
    max_accounts=None,
)


K = TypeVar("K", bound=Cell)

_CLASSES = [f"{name} trustworthy" for name in ("non", "slightly", "somewhat", "pretty", "most")]

# The figures of the paper, on its Game of Thrones data. Accuracies are on validation data.
_PAPER_TABLE_1 = (285_793, 106_443, 8_939, 1_253, 71)

_PAPER_RATIOS = {
    0.05: 0.8132,
    0.1: 0.8189,
    0.15: 0.8139,
    0.2: 0.8143,
    0.25: 0.816,
    0.3: 0.8186,
    0.35: 0.816,
    0.4: 0.8159,
}

_SIZES = range(10_000, 60_001, 10_000)
_PAPER_VOCABULARIES = {
    TEXT: dict(zip(_SIZES, (0.7102, 0.7097, 0.7107, 0.7105, 0.7137, 0.7131), strict=True)),
    PROFILE: dict(zip(_SIZES, (0.8149, 0.8143, 0.8163, 0.8151, 0.8182, 0.8164), strict=True)),
}

_PAPER_OPTIMIZERS = {
    "Adadelta": 0.2896,
    "Adagrad": 0.3337,
    "Adam": 0.698,
    "Adamax": 0.6955,
    "Ftrl": 0.2833,
    "Nadam": 0.6907,
    "RMSprop": 0.6816,
    "SGD": 0.51,
}

_PAPER_INITIAL = {inputs: by_size[20_000] for inputs, by_size in _PAPER_VOCABULARIES.items()}
_PAPER_BALANCED = {PROFILE: _PAPER_OPTIMIZERS["Adam"]}


def run(topic: str, examples: Examples, grid: Grid, seed: int) -> Report:
    shuffled = examples.sample(grid.max_accounts or len(examples), np.random.default_rng(seed))
    facts: dict[str, Cell] = {
        "Topic": topic,
        "Scorable accounts": len(examples),
        "Accounts used": len(shuffled),
    }
    report = Report(
        "Credibility classes from a BiLSTM",
        "The experiments of Lyras et al., Modeling Credibility in Social Big Data using LSTM Neural Networks "
        "(WEBIST 2021), on your data.\n\nThe classes come from Eq. 1-8, so a network that is given the "
        "formula's inputs only has to learn the formula. Read each accuracy beside the majority class. Every "
        "run has a fixed number of epochs: no validation account bears on its weights or on when it stops.",
        facts | {"Seed": str(seed)},
    )
    trials = grid.trials()
    with progress("Lyras", len(trials) + 2) as step:
        step("reading the text")
        study = _Study(report, shuffled, grid, seed)
        study.add_classes(examples)
        for trial in trials:
            step(_describe(trial))
            study.run(trial)
        step("baselines")
        study.add_input_sets()
        study.add_initial_set()
        study.add_balanced_set()
    return report


class _Study:
    def __init__(self, report: Report, examples: Examples, grid: Grid, seed: int) -> None:
        self._report, self._examples, self._grid, self._seed = report, examples, grid, seed
        self._lemmatizer = Lemmatizer(Lexicon.shipped())
        self._split = Split(examples, self._lemmatizer, VALIDATION_SHARE)
        self._outcomes: dict[Trial, Outcome] = {}

    def run(self, trial: Trial) -> None:
        share = trial.validation_share
        split = self._split if share == VALIDATION_SHARE else Split(self._examples, self._lemmatizer, share)
        self._outcomes[trial] = split.run(trial, self._seed)

    def add_classes(self, everyone: Examples) -> None:
        report, sizes = self._report, class_sizes(everyone.classes())
        report.section("The classes")
        shares = map(Percent, sizes / sizes.sum())
        papers = map(Percent, np.array(_PAPER_TABLE_1) / sum(_PAPER_TABLE_1))
        columns = ["Class", "Accounts", "Share", "Paper"]
        report.table("Table 1. The initial set", columns, zip(_CLASSES, sizes, shares, papers, strict=True))
        parts = (class_sizes(part.classes) for part in self._split.parts(balanced=True))
        report.table(
            "Table 2. The balanced set",
            ["Class", "Credibility from", "Training", "Validation", "Paper"],
            zip(_CLASSES, [0.0, *self._split.cuts], *parts, TABLE_2, strict=True),
            "The paper does not give its cuts. Ours are the 15th, 50th, 80th and 95th percentiles of the "
            "training part. Accounts are split first; then each part is under-sampled to the paper's shares.",
        )

    def add_input_sets(self) -> None:
        self._report.section(
            "Three input sets",
            "Text is an account's newest 150 lemmas and its part-of-speech counts. Profile counts are "
            "listed, statuses, favourites and verified: probably the paper's numbers. The formula's inputs "
            "are followers, friends, posts and retweet rate. The forest sees the same counts, and no text.",
        )
        columns = ["Inputs", "Training", "Validation", "Macro-F1", "Random forest", "Paper"]
        for name, balanced, papers in (
            ("Initial", False, _PAPER_INITIAL),
            ("Balanced", True, _PAPER_BALANCED),
        ):
            trials = self._grid.input_sets(balanced=balanced)
            baseline, baseline_f1 = self._split.majority_class(balanced=balanced)
            rows: list[list[Cell]] = [["majority class", None, Percent(baseline), baseline_f1, None, None]]
            for inputs, trial in trials.items():
                others = map(_percent, (self._split.forest(trial, self._seed), papers.get(inputs)))
                rows.append([inputs, *self._accuracies(trial), self._outcomes[trial].macro_f1, *others])
            self._report.table(f"{name} set: accuracy", columns, rows, _setup(trials[TEXT]))

    def add_initial_set(self) -> None:
        grid, baseline = self._grid, Percent(self._split.majority_class(balanced=False)[0])
        self._report.section(
            "The initial set",
            f"{_setup(grid.base)} The majority class has {baseline:.1%}. The training part has "
            f"{len(self._split.lemmas):,} lemmas, so larger vocabularies are all alike.",
        )
        self._compare("Table 3. Split ratios", "Validation share", grid.ratios(), _PAPER_RATIOS)
        for title, inputs in (("Table 4. Text alone", TEXT), ("Table 5. Text and profile counts", PROFILE)):
            self._compare(title, "Vocabulary", grid.vocabulary_sizes(inputs), _PAPER_VOCABULARIES[inputs])

    def add_balanced_set(self) -> None:
        report, grid = self._report, self._grid
        baseline = self._split.majority_class(balanced=True)[0]
        report.section("The balanced set", f"Text and profile counts. The majority class has {baseline:.1%}.")
        notes = (
            "The paper has about 71 % for LSTMs and up to 97 % for BiLSTMs.",
            "The paper gives no validation figures for this table.",
        )
        for index, (part, note) in enumerate(zip(("training", "validation"), notes, strict=True)):
            report.heatmap(
                f"Table 6. Depths: {part} accuracy",
                [f"Dense × {depth}" for depth in grid.dense_depths],
                {
                    name: [self._accuracies(each)[index] for each in row]
                    for name, row in grid.depths().items()
                },
                x="Numbers",
                y="Text",
                note=note,
            )
        title = "Table 7. Optimisers, each at Keras's default learning rate"
        self._compare(title, "Optimiser", grid.optimizer_choices(), _PAPER_OPTIMIZERS)
        for inputs, trial in grid.input_sets(balanced=True).items():
            outcome, epochs = self._outcomes[trial], range(1, trial.params.epochs + 1)
            curves = {
                "training": outcome.training,
                "validation": outcome.validation,
                "majority class": [baseline] * len(epochs),
            }
            report.lines(f"Figure 3. Learning curve: {inputs}", epochs, curves, x="Epoch", y="Accuracy")

    def _compare(self, title: str, varied: str, trials: Mapping[K, Trial], papers: Mapping[K, float]) -> None:
        rows: list[list[Cell]] = [
            [key, *self._accuracies(trial), _percent(papers.get(key))] for key, trial in trials.items()
        ]
        self._report.table(title, [varied, "Training", "Validation", "Paper, validation"], rows)

    def _accuracies(self, trial: Trial) -> tuple[Percent, Percent]:
        outcome = self._outcomes[trial]
        return Percent(outcome.training[-1]), Percent(outcome.validation[-1])


def _percent(share: float | None) -> Percent | None:
    return None if share is None else Percent(share)


def _network(trial: Trial) -> str:
    params = trial.params
    kind = "BiLSTM" if params.bidirectional else "LSTM"
    return f"{kind} × {params.lstm_layers}, dense × {params.dense_layers}, {params.optimizer}"


def _setup(trial: Trial) -> str:
    return f"{_network(trial)}, {trial.params.epochs} epochs, {trial.vocabulary:,} words."


def _describe(trial: Trial) -> str:
    data = "balanced" if trial.balanced else f"{trial.validation_share:.0%} held out"
    return f"{_network(trial)}, {trial.vocabulary:,} words, {trial.inputs}, {data}"
