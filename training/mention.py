"""Trains the next-mention part, and measures it on the last quarter by time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from ..core.corpus import Corpus
from ..core.errors import CredstreamError
from ..core.model_inputs import PostInputs
from ..core.post import Mention
from ..core.records import Badge, StoredPost
from ..core.scores import Timeline
from ..models.arrays import Indexes, Mask, auc
from ..models.mention import (
    CHANNELS,
    NETWORK_FILE,
    SETTINGS_FILE,
    MentionModel,
    Settings,
    windows,
)
from ..models.part import Card, Figure, Part, pack
from . import ReadArchives
from .metrics import Confusion, best_threshold, brier, calibration_error, fit_platt

VALIDATION_FROM, TEST_FROM = 0.6, 0.75
_MIN_PER_CLASS = 5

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


class Split(NamedTuple):
    train: Indexes
    validation: Indexes
    test: Indexes


def is_verified(mention: Mention, badges: Mapping[str, Badge]) -> bool | None:
    """Whether the mentioned account is verified. This uses hindsight, so it suits labels and not features."""
    badge = badges.get(mention.account_id or "")
    return badge.verified if mention.verified is None and badge else mention.verified


@dataclass(frozen=True)
class Examples:
    """The posts whose author's next post begins its mentions with an account of known status."""

    timelines: list[Timeline]
    """The timelines' wanted posts are the examples, in order."""
    badges: Mapping[str, Badge]
    posts: list[StoredPost]
    windows: NDArray[np.float32]
    labels: Mask
    answered_at: NDArray[np.int64]
    """When each example's label became known: the time of the author's next post."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        badges = corpus.badges()
        timelines, posts, labels, answered_at = [], [], [], []
        for timeline in corpus.timelines():
            wanted = []
            for index, (post, following) in enumerate(pairwise(timeline.posts)):
                mentions = following.content.mentions
                label = is_verified(mentions[0], badges) if mentions else None
                if label is not None:
                    wanted.append(index)
                    posts.append(post)
                    labels.append(label)
                    answered_at.append(following.created_at)
            if wanted:
                timelines.append(Timeline(timeline.posts, wanted))
        if len(set(labels)) < 2:
            raise _too_few("These posts have", np.array(labels, bool))
        return cls(
            timelines,
            badges,
            posts,
            windows(PostInputs.of(timelines, badges)),
            np.array(labels),
            np.array(answered_at),
        )

    def split(self) -> Split:
        """Splits by time. An example is dropped if its label became known only in a later period."""
        asked_at = np.array([post.created_at for post in self.posts])
        validation_start, test_start = np.quantile(asked_at, [VALIDATION_FROM, TEST_FROM], method="higher")
        split = Split(
            np.flatnonzero(self.answered_at < validation_start),
            np.flatnonzero((asked_at >= validation_start) & (self.answered_at < test_start)),
            np.flatnonzero(asked_at >= test_start),
        )
        for name, rows in split._asdict().items():
            if np.bincount(self.labels[rows], minlength=2).min() < _MIN_PER_CLASS:
                raise _too_few(f"Split by time, the {name} part has", self.labels[rows])
        return split


def _too_few(where: str, labels: Mask) -> CredstreamError:
    return CredstreamError(
        f"Too few examples for the next-mention model. {where} {labels.sum():,} whose next mention goes to a "
        f"verified account and {(~labels).sum():,} to another. An example is a post whose author's next post "
        "mentions an account with a known profile: replay more posts by the same accounts."
    )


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
    from .networks import Labelled, fit_mention, network_margins
    from .onnx_export import to_onnx

    def pooled(period: str) -> Labelled:
        inputs, labels = [], []
        for name, examples in sets.items():
            rows = getattr(splits[name], period)
            inputs.append(examples.windows[rows])
            labels.append(examples.labels[rows])
        return np.concatenate(inputs), np.concatenate(labels)

    inputs, labels = pooled("validation")
    fitted = fit_mention(pooled("train"), (inputs, labels), seed)
    margins = network_margins(fitted, inputs)
    calibration = fit_platt(labels, margins)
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
    figures = []
    for name, split in splits.items():
        figures += _figures(model, f"{name}, last quarter", sets[name], split.test)
    return Part(structs.replace(card, figures=figures), files)


def _figures(model: MentionModel, data: str, examples: Examples, rows: Indexes) -> list[Figure]:
    labels = examples.labels[rows]
    predicted = model.predict(PostInputs.of(examples.timelines, examples.badges))[rows]
    yes, last = predicted >= model.settings.threshold, last_known_mention(examples.windows[rows])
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
        figure("AUC", auc(labels, predicted), {same: auc(labels, last)}),
        figure("Brier score", brier(labels, predicted), {"always the true share": share * (1 - share)}),
        figure(
            "calibration error", calibration_error(labels, predicted), {same: calibration_error(labels, last)}
        ),
    ]


def last_known_mention(batch: NDArray[np.float32]) -> Mask:
    """The baseline: whether the newest mention of known status went to a verified account."""
    verified = batch[:, :, CHANNELS.index("to_verified")] > 0
    known = verified | (batch[:, :, CHANNELS.index("to_unverified")] > 0)
    newest: Mask = verified[np.arange(len(batch)), known.argmax(axis=1)]
    return newest
