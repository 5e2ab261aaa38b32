"""Trains the next-mention part, and measures it on the last quarter by time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from ...core.corpus import Corpus
from ...core.model_inputs import PostInputs
from ..arrays import Indexes
from ..calibration import Platt
from ..metrics import Confusion, auc, best_threshold, brier, calibration_error
from ..part import Card, Figure, Part, ReadArchives, pack
from .examples import Examples
from .features import last_known_mention
from .serving import NETWORK_FILE, SETTINGS_FILE, MentionModel, Settings

_SUMMARY = "The probability that the author's next mention goes to a verified account: a 1-D convolution."
_SPLIT = (
    "By time, within each data set: 60 % to train; 15 % to stop, calibrate and choose the threshold; the "
    "last quarter for the figures. An example answered only in a later part is left out."
)
_LIMITS = [
    "It assumes that the next post mentions someone; it does not say whether it will.",
    "It learns only from mentions of accounts whose profile is in the data.",
    "It is calibrated to the training data's share of verified mentions. Retrain for another era or network.",
]
_CREDITS = ["PHEME: Zubiaga et al. 2016", "StockNet: Xu and Cohen, ACL 2018"]


def train(data: Corpus, seed: int) -> Part:
    return _train({"your posts": Examples.of(data)}, seed)


def train_shipped(folder: Path, read: ReadArchives, seed: int) -> Part:
    archives = {"PHEME": "tweets/pheme", "StockNet": "tweets/stocknet.jsonl.zst"}
    return _train(
        {name: Examples.of(read([folder / path])) for name, path in archives.items()}, seed, _CREDITS
    )


def evaluate(part: Part, data: Corpus) -> list[Figure]:
    examples = Examples.of(data)
    return _figures(MentionModel(part), "your posts", examples, np.arange(len(examples.labels)))


def _train(sets: Mapping[str, Examples], seed: int, credits: Sequence[str] = ()) -> Part:
    splits = {name: examples.split() for name, examples in sets.items()}
    # Imported late, so that `evaluate` and a refusal do not wait for TensorFlow.
    from ..onnx_export import to_onnx
    from . import network

    def pooled(rows: Mapping[str, Indexes]) -> network.Labelled:
        return (
            np.concatenate([sets[name].windows[each] for name, each in rows.items()]),
            np.concatenate([sets[name].labels[each] for name, each in rows.items()]),
        )

    inputs, labels = pooled({name: split.validation for name, split in splits.items()})
    fitted = network.fit(
        pooled({name: split.train for name, split in splits.items()}), (inputs, labels), seed
    )
    margins = network.margins(fitted, inputs)
    calibration = Platt.fit(labels, margins)
    settings = Settings(calibration, best_threshold(labels, calibration(margins)))
    files = {NETWORK_FILE: to_onnx(fitted), SETTINGS_FILE: pack(settings)}
    card = Card(
        score="next_mention_verified",
        summary=_SUMMARY,
        data="; ".join(f"{len(examples.labels):,} examples from {name}" for name, examples in sets.items()),
        split=_SPLIT,
        seed=seed,
        figures=[],
        limits=_LIMITS,
        credits=list(credits),
    )
    model = MentionModel(Part(card, files))
    figures = [
        figure
        for name, split in splits.items()
        for figure in _figures(model, f"{name}, last quarter", sets[name], split.test)
    ]
    return Part(structs.replace(card, figures=figures), files)


def _figures(model: MentionModel, data: str, examples: Examples, rows: Indexes) -> list[Figure]:
    labels = examples.labels[rows]
    said = model.predict(PostInputs.of(examples.timelines, examples.badges))[rows]
    yes, last = said >= model.settings.threshold, last_known_mention(examples.windows[rows])
    share = float(labels.mean())
    same = "same as the last mention"

    def figure(metric: str, value: float, baselines: dict[str, float]) -> Figure:
        return Figure(data, metric, float(value), baselines, len(rows))

    return [
        figure("MCC", Confusion.of(labels, yes).mcc, {same: Confusion.of(labels, last).mcc}),
        figure(
            "accuracy",
            np.mean(yes == labels),
            {same: float(np.mean(last == labels)), "majority class": max(share, 1 - share)},
        ),
        figure("AUC", auc(labels, said), {same: auc(labels, last)}),
        figure("Brier score", brier(labels, said), {"always the true share": share * (1 - share)}),
        figure("calibration error", calibration_error(labels, said), {same: calibration_error(labels, last)}),
    ]
