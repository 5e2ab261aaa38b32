"""Trains the shipped `stance`: each of the three rare stances against all other replies."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold

from ..arrays import Floats, Indexes
from ..part import Figure
from . import baselines, cues, public
from .figures import measured
from .space import FeatureSpace
from .wording import STANCES, Head, likeliest

SUPPORT, DENY, QUERY, COMMENT = range(len(STANCES))
COVID_SHARES = {SUPPORT: 0.03, DENY: 0.3, QUERY: 0.3}
"""A COVID-19 reply's weight, relative to one of RumourEval. Its labels are noisy, support above all."""
RARE_SHARE = 3
FOLDS = 3
_OFFSETS = np.arange(-0.6, 1.5, 0.2)


class Reply(NamedTuple):
    text: str
    stance: int
    platform: str
    event: str
    opens_thread: bool
    is_test: bool


def train(folder: Path, space: FeatureSpace) -> tuple[list[Head], list[Figure]]:
    rumoureval, covid = _replies(folder, "rumoureval-2019"), _replies(folder, "covid-rumor-2020")
    taught = [each for each in rumoureval if not each.is_test and not each.opens_thread]
    unseen = np.empty((len(taught), len(COVID_SHARES)))
    for kept, held_out in GroupKFold(FOLDS).split(taught, groups=[each.event for each in taught]):
        fold = _fit(space, [taught[at] for at in kept], covid)
        unseen[held_out] = _margins(space, fold, [taught[at] for at in held_out])
    # Without these offsets, nearly every reply would be called a comment.
    stances = _stances(taught)
    offsets = max(product(_OFFSETS, repeat=3), key=lambda each: _macro_f1(stances, likeliest(unseen + each)))
    heads = [
        Head(head.weights, head.intercept + float(offset))
        for head, offset in zip(_fit(space, taught, covid), offsets, strict=True)
    ]

    rival = baselines.tf_idf().set_params(logisticregression__class_weight="balanced")
    rival.fit([each.text for each in taught], stances)

    def figure(name: str, replies: Sequence[Reply]) -> Figure:
        def measure(said: Indexes) -> float:
            """An opening post has no stance. The task's labels call most of them support."""
            return _macro_f1(
                _stances(replies), np.where([each.opens_thread for each in replies], SUPPORT, said)
            )

        rivals = {
            "TF-IDF and logistic regression": rival.predict([each.text for each in replies]),
            "majority class": np.full(len(replies), COMMENT),
        }
        return measured(
            f"stance: {name}", "macro-F1", measure, likeliest(_margins(space, heads, replies)), rivals
        )

    test = [each for each in rumoureval if each.is_test]
    on_twitter = [each for each in test if each.platform == "twitter" and not each.opens_thread]
    return heads, [figure("RumourEval 2019's test", test), figure("its Twitter replies", on_twitter)]


def _replies(folder: Path, name: str) -> list[Reply]:
    columns = "stance", "platform", "event", "thread_id", "depth", "split"
    return [
        Reply(
            row["text"],
            STANCES.index(row["stance"]),
            row["platform"],
            row["thread_id" if row["platform"] == "reddit" else "event"],
            row["depth"] == "0",
            row["split"] == "test",
        )
        for row in public.labelled(folder, f"stance/{name}", *columns)
        if row["stance"]
    ]


def _fit(space: FeatureSpace, rumoureval: list[Reply], covid: list[Reply]) -> list[Head]:
    features = space.features([each.text for each in rumoureval + covid], damp_short=False)
    stances = _stances(rumoureval + covid)
    return [
        space.fit(
            features,
            stances == stance,
            np.repeat([1, share], [len(rumoureval), len(covid)]) * np.where(stances == stance, RARE_SHARE, 1),
            penalty=2,
            pair_freedom=1,
            prior=space.weights(dict.fromkeys(cues.DENYING, 3.0) if stance == DENY else {}),
        )
        for stance, share in COVID_SHARES.items()
    ]


def _margins(space: FeatureSpace, heads: Sequence[Head], replies: Sequence[Reply]) -> Floats:
    features = space.features([each.text for each in replies], damp_short=False)
    return np.column_stack([features @ head.weights + head.intercept for head in heads])


def _stances(replies: Sequence[Reply]) -> Indexes:
    return np.array([each.stance for each in replies])


def _macro_f1(stances: Indexes, said: Indexes) -> float:
    return float(f1_score(stances, said, average="macro"))
