"""Cross-validates text models, and compares them with scikit-learn baselines for the model card.

No fold splits an event, or the near duplicates of a text. `Trainer` fits token weights with such folds.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import ceil
from typing import Any

import numpy as np
import snowballstemmer
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ..models.adaptation import fit_text_regression
from ..models.arrays import Floats, Mask, auc, group_numbers
from ..models.part import Figure
from ..models.text_features import KNOWN_IF_UNTAGGED, Featurizer
from ..models.trust import UserWeights, Vectors
from .label_files import Example
from .metrics import brier, calibration_error, fit_platt

FOLDS = 5
PENALTIES = (1.0, 2.5, 6.0, 15.0)
MIN_PER_LABEL = 5
MIN_POSTS = MIN_EVENTS = 3

MAX_EVENTS_LISTED = 8

Predictions = NDArray[Any]
Measure = Callable[[Predictions], float]

SHORTEST_TERM = 3
_PUNCTUATION = re.compile(r"[\W_]+")
_stem = lru_cache(maxsize=100_000)(snowballstemmer.stemmer("english").stemWord)


@dataclass(frozen=True)
class Fold:
    training: list[Example]
    held_out: list[Example]


def measurable_events(examples: Sequence[Example]) -> list[str]:
    """Returns the events with enough of both labels for an AUC of their own."""
    sizes = Counter((each.event, each.trusted) for each in examples)
    events = sorted({event for event, _ in sizes if event})
    return [event for event in events if min(sizes[event, True], sizes[event, False]) >= MIN_PER_LABEL]


def splits_by_event(examples: Sequence[Example]) -> bool:
    """Whether folds can hold out whole events, and still leave enough of both labels to train on."""
    if len({each.event for each in examples}) < 2:
        return False
    return all(rarer_label_count(fold.training) >= FOLDS for fold in _event_folds(examples))


def rarer_label_count(examples: Sequence[Example]) -> int:
    """Returns how many examples have the rarer label. Copies of a text count once."""
    return min(len({each.key for each in examples if each.trusted == label}) for label in (True, False))


def make_folds(examples: Sequence[Example], seed: int) -> list[Fold]:
    if splits_by_event(examples):
        return list(_event_folds(examples))
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    keys = group_numbers(each.key for each in examples)
    return list(_folds_of(examples, splitter.split(examples, labels_of(examples), keys)))


def labels_of(examples: Sequence[Example]) -> Mask:
    return np.array([each.trusted for each in examples])


def token_margins(tokens: dict[str, float], examples: Sequence[Example]) -> Floats:
    return np.asarray(Featurizer(tokens)([each.text for each in examples]).tokens @ list(tokens.values()))


@dataclass(frozen=True)
class Trainer:
    """Trains a `UserWeights` model on labelled texts."""

    vectors: Vectors
    seed: int
    background: Sequence[Example] = ()
    """Extra examples that are always trained on, and never used to choose the penalty or calibrate."""

    def __call__(self, examples: Sequence[Example]) -> UserWeights:
        """Chooses the penalty and the calibration by cross-validation, then fits all examples."""
        inner = make_folds(examples, self.seed)
        held_out = [each for fold in inner for each in fold.held_out]
        tried = {}
        for penalty in PENALTIES:
            margins = [token_margins(self._fit(fold.training, penalty), fold.held_out) for fold in inner]
            tried[penalty] = np.concatenate(margins)
        best = max(tried, key=lambda penalty: mean_auc(held_out, tried[penalty]))
        calibration = fit_platt(labels_of(held_out), tried[best])
        if calibration.slope < 0:
            # Nothing carried over. Reversing the ranking would only fit the folds' noise.
            calibration = fit_platt(labels_of(held_out), np.zeros(len(held_out)))
        return UserWeights(self._fit(examples, best), calibration)

    def _fit(self, examples: Sequence[Example], penalty: float) -> dict[str, float]:
        """Returns a weight for each token. There is no intercept, because calibration adds one."""
        examples = [*examples, *self.background]
        table = self.vectors.table
        vocabulary = self.vectors.words + _recurring(examples, self.vectors)
        is_name = np.pad(~table.any(axis=1), (0, len(vocabulary) - len(table)))
        fit = fit_text_regression(
            Featurizer(vocabulary)([each.text for each in examples]).tokens,
            labels_of(examples),
            sample_weight=[each.weight for each in examples],
            vectors=table,
            scales=np.where(is_name, 0.0, 1.0),
            penalty=penalty,
        )
        return dict(zip(vocabulary, fit.feature_weights(table).tolist(), strict=True))


def _recurring(examples: Sequence[Example], vectors: Vectors) -> list[str]:
    """Returns the tokens without a vector, such as punctuation, that occur in several posts and events."""
    posts: dict[str, Counter[str]] = defaultdict(Counter)
    for each in examples:
        for token in each.tokens:
            if token not in vectors.rows:
                posts[token][each.event] += 1
    events = min(MIN_EVENTS, ceil(len({each.event for each in examples}) / 2))
    return sorted(token for token, seen in posts.items() if seen.total() >= MIN_POSTS and len(seen) >= events)


def mean_auc(examples: Sequence[Example], scores: Floats) -> float:
    """Returns the mean AUC within events, or the overall AUC if no event has enough of both labels."""
    labels, events = labels_of(examples), np.array([each.event for each in examples])
    within = [auc(labels[events == event], scores[events == event]) for event in measurable_events(examples)]
    return float(np.mean(within)) if within else auc(labels, scores)


def _event_folds(examples: Sequence[Example]) -> Iterator[Fold]:
    events = [each.event for each in examples]
    return _folds_of(examples, GroupKFold(min(FOLDS, len(set(events)))).split(examples, groups=events))


def _folds_of(examples: Sequence[Example], splits: Iterator[tuple[list[int], list[int]]]) -> Iterator[Fold]:
    for training, held_out in splits:
        test = [examples[index] for index in held_out]
        keys = {each.key for each in test}
        yield Fold([examples[i] for i in training if examples[i].key not in keys], test)


def looks_english(texts: Sequence[str], vectors: Vectors) -> Mask:
    features = Featurizer(vectors.words)(texts)
    return (features.letters > 0) & (features.known_letters >= KNOWN_IF_UNTAGGED * features.letters)


def cross_validated(name: str, examples: Sequence[Example], trainer: Trainer) -> list[Figure]:
    """Runs nested cross-validation: a held-out fold affects no weight, penalty or calibration."""
    outer = make_folds(examples, trainer.seed)
    pipelines = {
        "the paper's forest": forest_baseline(trainer.seed),
        "TF-IDF and logistic regression": tf_idf_baseline(),
        "text length": length_baseline(),
    }
    predicted, base_rates = [], []
    for fold in outer:
        weights = trainer(fold.training)
        predicted.append(weights.calibration(token_margins(weights.tokens, fold.held_out)))
        base_rates.append(np.full(len(fold.held_out), labels_of(fold.training).mean()))
    baselines = {
        baseline: np.concatenate([baseline_scores(pipeline, fold) for fold in outer])
        for baseline, pipeline in pipelines.items()
    }
    held_out = [each for fold in outer for each in fold.held_out]
    return compare_with_baselines(
        name, held_out, np.concatenate(predicted), {**baselines, "base rate": np.concatenate(base_rates)}
    )


def compare_with_baselines(
    name: str, examples: Sequence[Example], predicted: Floats, baselines: Mapping[str, Floats]
) -> list[Figure]:
    def figure(metric: str, measure: Measure) -> Figure:
        return make_figure(name, metric, measure, predicted, baselines)

    labels, events = labels_of(examples), measurable_events(examples)
    figures = []
    if len(events) > 1:
        figures.append(figure("mean AUC within an event", partial(mean_auc, examples)))
    figures.append(figure("AUC", partial(auc, labels)))
    if 1 < len(events) <= MAX_EVENTS_LISTED:
        for event in events:
            rows = np.array([each.event == event for each in examples])
            others = {baseline: values[rows] for baseline, values in baselines.items()}
            figures.append(
                make_figure(f"{name}, {event}", "AUC", partial(auc, labels[rows]), predicted[rows], others)
            )
    figures.append(figure("Brier score (lower is better)", partial(brier, labels)))
    figures.append(figure("calibration error (lower is better)", partial(calibration_error, labels)))
    return figures


def make_figure(
    data: str, metric: str, measure: Measure, predicted: Predictions, baselines: Mapping[str, Predictions]
) -> Figure:
    others = {baseline: round(measure(values), 4) for baseline, values in baselines.items()}
    return Figure(data, metric, round(measure(predicted), 4), others, len(predicted))


def baseline_scores(pipeline: Pipeline, fold: Fold) -> Floats:
    try:
        pipeline.fit([each.text for each in fold.training], labels_of(fold.training))
    except ValueError:  # No term recurs, so it has nothing to go by.
        return np.full(len(fold.held_out), 0.5)
    return np.asarray(pipeline.predict_proba([each.text for each in fold.held_out])[:, 1])


def stemmed_terms(text: str) -> list[str]:
    """Al Qundus's steps: no punctuation, short words, numbers or stop words; lower case; Snowball stems."""
    words = _PUNCTUATION.sub(" ", text).lower().split()
    return [
        _stem(word)
        for word in words
        if len(word) >= SHORTEST_TERM and not word.isdigit() and word not in ENGLISH_STOP_WORDS
    ]


def forest_baseline(seed: int, trees: int = 100, depth: int | None = None) -> Pipeline:
    """Al Qundus's random forest, on the presence of each term that occurs in two or more texts."""
    return make_pipeline(
        CountVectorizer(analyzer=stemmed_terms, binary=True, min_df=2),
        RandomForestClassifier(trees, max_depth=depth, random_state=seed),
    )


def tf_idf_baseline() -> Pipeline:
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LogisticRegression(max_iter=1000)
    )


def length_baseline() -> Pipeline:
    return make_pipeline(FunctionTransformer(_log_lengths), LogisticRegression())


def _log_lengths(texts: Sequence[str]) -> object:
    return np.log1p([[len(text)] for text in texts])
