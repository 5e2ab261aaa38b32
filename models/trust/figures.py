"""Measures a text model against its baselines, for the model card."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from ..arrays import Floats
from ..metrics import auc, brier, calibration_error
from ..part import Figure
from . import baselines
from .examples import Example
from .validation import Fold, Trainer, folds, labels_of, margins, mean_auc, measurable_events

MOST_EVENTS_LISTED = 8

Answers = NDArray[Any]
Measure = Callable[[Answers], float]


def cross_validated(name: str, examples: Sequence[Example], learn: Trainer) -> list[Figure]:
    """Runs nested cross-validation: a held-out fold affects no weight, penalty or calibration."""
    outer = folds(examples, learn.seed)
    rivals = {
        "the paper's forest": baselines.forest(learn.seed),
        "TF-IDF and logistic regression": baselines.tf_idf(),
        "text length": baselines.length(),
    }
    ours, base_rates = [], []
    for fold in outer:
        weights = learn(fold.training)
        ours.append(weights.calibration(margins(weights.tokens, fold.held_out)))
        base_rates.append(np.full(len(fold.held_out), labels_of(fold.training).mean()))
    theirs = {
        rival: np.concatenate([rival_scores(pipeline, fold) for fold in outer])
        for rival, pipeline in rivals.items()
    }
    unseen = [each for fold in outer for each in fold.held_out]
    return compared(name, unseen, np.concatenate(ours), {**theirs, "base rate": np.concatenate(base_rates)})


def compared(
    name: str, examples: Sequence[Example], ours: Floats, theirs: Mapping[str, Floats]
) -> list[Figure]:
    def figure(metric: str, measure: Measure) -> Figure:
        return measured(name, metric, measure, ours, theirs)

    def within(event: str) -> Figure:
        own = np.array([each.event == event for each in examples])
        others = {rival: scores[own] for rival, scores in theirs.items()}
        return measured(f"{name}, {event}", "AUC", partial(auc, labels[own]), ours[own], others)

    labels, events = labels_of(examples), measurable_events(examples)
    figures = [figure("AUC", partial(auc, labels))]
    if len(events) > 1:
        figures.insert(0, figure("mean AUC within an event", partial(mean_auc, examples)))
        figures += map(within, events if len(events) <= MOST_EVENTS_LISTED else [])
    return [
        *figures,
        figure("Brier score (lower is better)", partial(brier, labels)),
        figure("calibration error (lower is better)", partial(calibration_error, labels)),
    ]


def measured(
    data: str, metric: str, measure: Measure, ours: Answers, theirs: Mapping[str, Answers]
) -> Figure:
    others = {rival: round(measure(scores), 4) for rival, scores in theirs.items()}
    return Figure(data, metric, round(measure(ours), 4), others, len(ours))


def mean_figure(data: str, metric: str, figures: Sequence[Figure]) -> Figure:
    rivals = {
        name: round(fmean(each.baselines[name] for each in figures), 4) for name in figures[0].baselines
    }
    value = round(fmean(each.value for each in figures), 4)
    return Figure(data, metric, value, rivals, sum(each.examples for each in figures))


def rival_scores(pipeline: Pipeline, fold: Fold) -> Floats:
    try:
        pipeline.fit([each.text for each in fold.training], labels_of(fold.training))
    except ValueError:  # No term recurs, so it has nothing to go by.
        return np.full(len(fold.held_out), 0.5)
    return np.asarray(pipeline.predict_proba([each.text for each in fold.held_out])[:, 1])
