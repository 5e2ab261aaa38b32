"""Al Qundus et al. 2020: how well a short text's words predict the trust class that its metadata gives.

`run` performs the experiments in the paper's order. `answers.py` has their data.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, compress, product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.tree import DecisionTreeClassifier

from ...core.errors import CredstreamError
from ...models.arrays import Floats, Indexes, Mask
from ...models.text import Lemmatizer, Lexicon
from ...models.text_features import text_tokens
from ...models.trust import Vectors
from ..metrics import Confusion
from ..trust_validation import forest_baseline, length_baseline, looks_english
from .answers import (
    CREDIBILITY,
    INDEXES,
    QUALITY,
    STABILITY,
    TRUST_CLASSES,
    Answer,
    Split,
    grouped_split,
    has_metadata,
    random_split,
    read_answers,
    text_statistics,
    trust_classes,
    word_count,
)
from .report import Cell, Percent, Report, progress

MIN_WORDS = 10
MIN_PER_CLASS = 20
_PAPER_ACCEPTED = [0.37, 0.27, 0.12, 0.0]


@dataclass(frozen=True)
class Grid:
    rounds: int
    bayes_folds: int
    max_answers: int | None = None
    forest_settings: bool = False


QUICK = Grid(rounds=15, bayes_folds=10, max_answers=5_000)
FULL = Grid(rounds=100, bayes_folds=500, forest_settings=True)


def run(path: Path, grid: Grid, seed: int, spacy_model: str | None = None) -> Report:
    tag = tagger(spacy_model)
    read = read_answers(path)
    rated = list(filter(has_metadata, read))
    ranked = trust_classes(rated)
    chosen = _usable(rated, grid, seed)
    answers, classes = [rated[each] for each in chosen], ranked[chosen]
    sizes = np.bincount(classes, minlength=len(TRUST_CLASSES))
    if sizes.min() < MIN_PER_CLASS:
        smallest = TRUST_CLASSES[sizes.argmin()]
        raise CredstreamError(
            f"{path} has {len(read):,} answers; the class '{smallest}' gets {sizes.min()}. "
            f"Each class needs {MIN_PER_CLASS} in English, of {MIN_WORDS} words or more, "
            "whose edits, votes and author's reputation are known."
        )
    report = Report(
        "Trust in short texts",
        "Al Qundus et al. sort texts into four trust classes by their metadata, then ask how far the text "
        "alone restores the class. This is their study, repeated on your answers.",
        {
            "Data": path.resolve().name,
            "Answers read": len(read),
            "With metadata": len(rated),
            "Texts studied": len(answers),
            "Tags from": spacy_model or "the shipped lexicon",
            "Rounds": grid.rounds,
            "Seed": str(seed),
        },
    )
    _describe_classes(report, rated, ranked)
    texts = [each.text for each in answers]
    with progress("Al Qundus", 3 + step_count(grid.forest_settings)) as step:
        step("text statistics")
        statistics = describe_statistics(report, texts, classes)
        step("parts of speech")
        tags = describe_tags(report, tag(texts), classes)
        step("four classes")
        classify_four_ways(report, np.hstack([statistics, tags]), classes, grid.bayes_folds, seed)
        pairs = PairwiseExperiments(answers, classes, grid.rounds, seed, step)
        pairs.every_pair(report)
        if grid.forest_settings:
            pairs.forest_settings(report)
        pairs.against_ours(report)
    return report


def _usable(answers: Sequence[Answer], grid: Grid, seed: int) -> Indexes:
    """As in the paper, texts that are short or not English are left out."""
    sample = np.sort(np.random.default_rng(seed).permutation(len(answers))[: grid.max_answers])
    texts = [answers[each].text for each in sample]
    long_enough = np.array([word_count(text) >= MIN_WORDS for text in texts], bool)
    return np.asarray(sample[long_enough & looks_english(texts, Vectors.shipped())])


def _describe_classes(report: Report, answers: Sequence[Answer], classes: Indexes) -> None:
    members = [list(compress(answers, classes == number)) for number in range(len(TRUST_CLASSES))]
    report.section(
        "The trust model",
        f"Trust degree = {STABILITY} stability + {CREDIBILITY} credibility + {QUALITY} quality. These are "
        "the ranks, within the site, of an answer's edits, its votes and its author's reputation. On Genius, "
        "contributors stand in for edits and IQ is the reputation. The classes are the degree's quartiles.",
    )
    rows: list[list[Cell]] = [
        [name, len(own), *np.array([(each.edits, each.votes, each.reputation) for each in own]).mean(axis=0)]
        for name, own in zip(TRUST_CLASSES, members, strict=True)
    ]
    report.table(
        "The four classes", ["Class", "Answers", "Mean edits", "Mean votes", "Mean reputation"], rows
    )
    if answers[0].accepted is None:
        return
    accepted = [sum(bool(each.accepted) for each in own) / len(own) for own in members]
    report.section("Accepted answers", "Acceptance is no part of the trust degree, so it checks the classes.")
    shares = {"These answers": accepted, "Paper, Stack Overflow": _PAPER_ACCEPTED}
    rows = [[name, *map(Percent, each)] for name, each in shares.items()]
    report.table("Share of each class that the asker accepted", ["Data", *TRUST_CLASSES], rows)
    report.bars(
        "Acceptance by class",
        TRUST_CLASSES,
        {k: np.multiply(v, 100) for k, v in shares.items()},
        y="Accepted, %",
    )


# The paper's first experiment: text statistics and parts of speech by class, and what they predict.

Tagger = Callable[[Sequence[str]], Iterable[Iterable[str]]]
"""Returns the parts of speech of each text."""

_TAGS_PLOTTED = 10
_TREE_FOLDS = 10


def tagger(spacy_model: str | None) -> Tagger:
    """A spaCy pipeline gives the paper's Penn tags. Without one, the shipped lexicon gives universal tags."""
    if spacy_model is None:
        lemmatizer = Lemmatizer(Lexicon.shipped())
        return lambda texts: ((token.tag for token in lemmatizer.read(text)) for text in texts)
    import spacy

    try:
        nlp = spacy.load(spacy_model, exclude=["parser", "ner", "lemmatizer"])
    except OSError as error:
        raise CredstreamError(f"Cannot load the spaCy model {spacy_model}: {error}") from error
    return lambda texts: ((token.tag_ for token in doc if not token.is_space) for doc in nlp.pipe(texts))


def describe_statistics(report: Report, texts: Sequence[str], classes: Indexes) -> Floats:
    measured = [text_statistics(text) for text in texts]
    names, table = list(measured[0]), np.array([list(each.values()) for each in measured])
    means = _class_means(table, classes)
    report.section(
        "Text statistics and readability",
        "The paper found that length follows trust, and readability does not.",
    )
    rows = list(zip(names, *means, table.std(axis=0), strict=True))
    columns = [*TRUST_CLASSES, "standard deviation"]
    report.table("Mean per answer", ["Statistic", *columns], [row for row in rows if row[0] not in INDEXES])
    lengths = [names.index("Words"), names.index("Unique words"), names.index("Complex words")]
    by_class = dict(zip(TRUST_CLASSES, means[:, lengths], strict=True))
    report.bars("Length by class", [names[each] for each in lengths], by_class, y="Mean per answer")
    note = "Higher is harder to read, except for Flesch. Syllables are estimated from spelling."
    report.table("Readability", ["Index", *columns], [row for row in rows if row[0] in INDEXES], note)
    return table


def describe_tags(report: Report, tagged: Iterable[Iterable[str]], classes: Indexes) -> Floats:
    counts = [Counter(tags) for tags in tagged]
    tags = [tag for tag, _ in Counter(tag for each in counts for tag in each.elements()).most_common()]
    table = np.array([[each[tag] for tag in tags] for each in counts], float)
    means = _class_means(table, classes)
    shares = means / means.sum(axis=1, keepdims=True)
    report.section("Parts of speech", "Counts grow with length. The shares show whether the mix differs too.")
    commonest = dict(zip(TRUST_CLASSES, means[:, :_TAGS_PLOTTED], strict=True))
    report.bars("The commonest tags", tags[:_TAGS_PLOTTED], commonest, y="Mean per answer")
    report.table(
        "Mean per answer, and share of the class's tokens",
        ["Tag", *TRUST_CLASSES, *(f"{name}, share" for name in TRUST_CLASSES)],
        ([tag, *means[:, column], *map(Percent, shares[:, column])] for column, tag in enumerate(tags)),
    )
    return table


def classify_four_ways(report: Report, features: Floats, classes: Indexes, folds: int, seed: int) -> None:
    def predicted(model: object, count: int) -> Indexes:
        splits = StratifiedKFold(count, shuffle=True, random_state=seed)
        return np.asarray(cross_val_predict(model, features, classes, cv=splits))

    sizes = np.bincount(classes)
    folds = min(folds, int(sizes.min()))
    models = {
        "Naive Bayes": (GaussianNB(), folds, Percent(0.34)),
        "Random forest": (RandomForestClassifier(random_state=seed), _TREE_FOLDS, None),
        "Decision tree": (DecisionTreeClassifier(random_state=seed), _TREE_FOLDS, None),
    }
    predictions = {name: predicted(model, count) for name, (model, count, _) in models.items()}
    report.section("Four classes at once", "From the statistics, the readability indexes and the tag counts.")
    report.table(
        "Cross-validated accuracy",
        ["Model", "Folds", "Accuracy", "Paper"],
        [
            *(
                [name, count, Percent(np.mean(predictions[name] == classes)), paper]
                for name, (_, count, paper) in models.items()
            ),
            ["Largest class", None, Percent(sizes.max() / sizes.sum()), None],
        ],
    )
    matrix = dict(zip(TRUST_CLASSES, confusion_matrix(classes, predictions["Naive Bayes"]), strict=True))
    report.heatmap("Confusion matrix of Naive Bayes", TRUST_CLASSES, matrix, x="Predicted", y="Actual")


def _class_means(table: Floats, classes: Indexes) -> Floats:
    return np.array([table[classes == number].mean(axis=0) for number in range(len(TRUST_CLASSES))])


# The paper's second experiment: two classes at a time, from the words alone.

Predictor = Callable[[Mask, Indexes, Indexes], Mask]
"""Trains on the labels at the first indexes, and predicts the labels at the second."""

Sides = tuple[tuple[int, ...], tuple[int, ...]]
"""The classes that count as positive, and those that count as negative."""

EXTREMES: Sides = ((0,), (3,))
PAIRS: list[Sides] = [*(((high,), (low,)) for high, low in combinations(range(4), 2)), ((0, 1), (2, 3))]
SPLITS = {"The paper's random split": random_split, "Authors and questions held out": grouped_split}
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
            "Text length": self._on_texts(length_baseline()),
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
        self, sides: Sides, name: str, predict: Predictor, split: Split = random_split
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
        return self._on_texts(forest_baseline(self.seed, trees, depth))

    def _on_texts(self, pipeline: Pipeline) -> Predictor:
        texts = np.array([each.text for each in self.answers], object)
        return lambda labels, train, test: pipeline.fit(texts[train], labels[train]).predict(texts[test])


def step_count(forest_settings: bool) -> int:
    return len(PAIRS) + forest_settings * len(FOREST_GRID) + _MODELS_COMPARED * len(SPLITS)


def _name(sides: Sides) -> str:
    if len(sides[0]) > 1:
        return "upper half against lower half"
    return " against ".join(TRUST_CLASSES[side[0]] for side in sides)


def _summary(rounds: Sequence[Confusion]) -> list[float]:
    return [*(Percent(_mean(rounds, metric)) for metric in _METRICS.values()), _mean(rounds, "mcc")]


def _mean(rounds: Iterable[Confusion], metric: str) -> float:
    """Averages a metric over the rounds in which it is defined."""
    values = [value for each in rounds if (value := getattr(each, metric)) is not None]
    return float(np.mean(values)) if values else np.nan


# Our text model: logistic regression on how an answer is written, its word pairs and its word vectors.

_MARKUP = ("<p>", "<a>", "<blockquote>", "<li>", "<em>", "<strong>", "<code>", "<img>", "<h[1-6]>", "<[hb]r>")
_PUNCTUATION = (r"\?", "!", r"\(", ";", ":", ",", '"', "'", "[’“]", "—|–| - ", r"\.\.\.", r"\.  [A-Z]")
_TYPOS = (
    r"\bi\b",
    "[a-z]  +[a-zA-Z]",
    "[.!?] [a-z]",
    "[a-z][,.][a-zA-Z]",
    " [,.?!]",
    "[a-z ]</p>",
    "<p>[a-z]",
)
_HABITS = (r"\bI\b", r"\byou\b", r"\d+", "(?i)edit|update")
_PATTERNS = [re.compile(each) for each in _MARKUP + _PUNCTUATION + _TYPOS + _HABITS]
# A tag's attributes come from the site's renderer, not the author, and could give away an edit's date.
_ATTRIBUTES = re.compile(r"<(/?\w+)\b[^<>]*>")

_STYLE_SCALE, _VECTOR_SCALE = 0.1, 0.5
_AUTHOR_DAMPING = 0.75
"""An author of n answers weighs n ** 0.25, so that the model learns good writing and not prolific people."""


class StyleModel:
    """Precomputes the features that need no fitting. All that is fitted sees only the training rows."""

    def __init__(self, answers: Sequence[Answer], vectors: Vectors) -> None:
        self._authors = np.array([each.author for each in answers])
        self._bodies = np.array([_ATTRIBUTES.sub(r"<\1>", each.html) for each in answers], object)
        self._style = np.log1p([_style(*each) for each in zip(self._bodies, answers, strict=True)])
        rows = ([vectors.rows[t] for t in text_tokens(each.text) if t in vectors.rows] for each in answers)
        self._embeddings = normalize([vectors.table[each].sum(axis=0) for each in rows])

    def predict(self, labels: Mask, train: Indexes, test: Indexes) -> Mask:
        pairs = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        pairs.fit(self._bodies[train])
        scaler = StandardScaler().fit(self._style[train])

        def features(rows: Indexes) -> Any:
            dense = [
                _STYLE_SCALE * scaler.transform(self._style[rows]),
                _VECTOR_SCALE * self._embeddings[rows],
            ]
            return sparse.hstack([pairs.transform(self._bodies[rows]), *dense], format="csr")

        written = Counter(self._authors[train])
        weights = np.array([written[author] ** -_AUTHOR_DAMPING for author in self._authors[train]])
        model = LogisticRegression(class_weight="balanced", max_iter=1000)
        model.fit(features(train), labels[train], sample_weight=weights / weights.mean())
        return np.asarray(model.predict(features(test)))


def _style(body: str, answer: Answer) -> list[float]:
    counts = [value for name, value in text_statistics(answer.text).items() if name not in INDEXES]
    return [*(len(pattern.findall(body)) for pattern in _PATTERNS), *counts]
