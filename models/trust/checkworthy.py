"""Trains the shipped `checkworthy`. An example's `trusted` stands for check-worthy here."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..arrays import Floats
from ..metrics import auc
from ..part import Figure
from . import baselines, public
from .examples import Example
from .figures import measured, rival_scores
from .space import FeatureSpace
from .validation import Fold, labels_of
from .wording import Head

# Example weights, relative to a labelled post. Debates and ordinary posts cover subjects besides COVID-19.
NO_CLAIM, DEBATE, ORDINARY = 0.2, 0.01, 0.05


def train(folder: Path, space: FeatureSpace, ordinary: Sequence[str]) -> tuple[Head, list[Figure]]:
    posts: list[Example] = []
    test: list[Example] = []
    for row in public.labelled(folder, "checkworthy/checkthat-2022-en", "checkworthy", "checkworthy_split"):
        example = Example(
            row["text"], row["checkworthy"] == "1", weight=1 if row["checkworthy"] else NO_CLAIM
        )
        (test if row["checkworthy_split"] == "dev_test" else posts).append(example)
    tested = {each.wording for each in test}
    posts = [each for each in posts if each.wording not in tested]
    others = [Example(text, False, weight=ORDINARY) for text in ordinary]
    debates = [
        Example(row["text"], row["checkworthy"] == "1", weight=DEBATE)
        for row in public.labelled(folder, "checkworthy/checkthat-2024-debates-en", "checkworthy")
    ]

    def fit(examples: Sequence[Example]) -> Head:
        features = space.features([each.text for each in examples])
        shares = [each.weight for each in examples]
        return space.fit(features, labels_of(examples), shares, penalty=1, pair_freedom=1.6)

    def figure(name: str, head: Head, fold: Fold) -> Figure:
        ours: Floats = space.features([each.text for each in fold.held_out]) @ head.weights
        rivals = {
            "TF-IDF and logistic regression": rival_scores(baselines.tf_idf(), fold),
            "text length": rival_scores(baselines.length(), fold),
        }
        return measured(f"checkworthy: {name}", "AUC", partial(auc, labels_of(fold.held_out)), ours, rivals)

    head, claims = fit(posts + others + debates), [each for each in posts if each.weight == 1]
    return head, [
        figure("CheckThat! 2022, dev_test", head, Fold(claims, test)),
        figure("CheckThat! 2022, left out", fit(others + debates), Fold(debates, claims + test)),
        figure("US debates, left out", fit(posts + others), Fold(claims, debates)),
    ]
