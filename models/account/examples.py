"""Training examples (accounts with their credibility on one topic), and metrics for predicted classes."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core.corpus import Corpus
from ...core.equations import Weights
from ...core.errors import CredstreamError
from ...core.scores import AccountView
from ...core.snapshot import TopicSnapshot
from ..arrays import Floats
from .features import CLASSES

Classes = NDArray[np.intp]

FEWEST_ACCOUNTS = 100


@dataclass(frozen=True)
class Examples:
    views: list[AccountView]
    credibility: Floats
    topics: list[TopicSnapshot]
    """The topic on each account's network."""
    weights: Weights

    @classmethod
    def by_topic(cls, corpus: Corpus, depth: int) -> dict[str, Self]:
        """Accounts are sorted by id, so that a seed gives the same split from any store."""
        if corpus.snapshot is None:
            return {}
        views = {view.account.id: view for view in corpus.account_views(depth)}
        populations = {(each.network, each.topic): each for each in corpus.snapshot.topics}
        found = {}
        for topic, credibility in sorted(corpus.credibility.items()):
            if ids := sorted(credibility.keys() & views.keys()):
                found[topic] = cls(
                    [views[id_] for id_ in ids],
                    np.array([credibility[id_] for id_ in ids]),
                    [populations[views[id_].account.network or "x", topic] for id_ in ids],
                    corpus.snapshot.weights,
                )
        return found

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        views, topics = [self.views[row] for row in rows], [self.topics[row] for row in rows]
        return type(self)(views, self.credibility[rows], topics, self.weights)

    def ids(self) -> list[str]:
        return [view.account.id for view in self.views]

    def classes(self) -> Classes:
        return np.minimum(5 * self.credibility, 4).astype(np.intp) + 1

    def sample(self, most: int, random: np.random.Generator) -> Self:
        return self[random.permutation(len(self))[:most]]

    def split(self, held_out: Container[str]) -> tuple[Self, Self]:
        """Returns the accounts that are not in `held_out`, and those that are."""
        is_held = np.array([id_ in held_out for id_ in self.ids()], bool)
        return self[np.flatnonzero(~is_held)], self[np.flatnonzero(is_held)]


def require_enough(accounts: int, fewest: int = FEWEST_ACCOUNTS) -> None:
    if accounts < fewest:
        raise CredstreamError(
            f"This needs {fewest} or more scorable accounts, and there are {accounts}. An account is "
            "scorable if it has a post, followers and friends. Replay more posts first."
        )


def class_sizes(classes: Classes) -> NDArray[np.intp]:
    return np.bincount(classes - 1, minlength=CLASSES)


def majority(classes: Classes) -> Classes:
    """The baseline prediction: the commonest of these classes, for every account."""
    return np.full_like(classes, class_sizes(classes).argmax() + 1)


def accuracy(classes: Classes, predicted: NDArray[Any]) -> float:
    return float(np.mean(classes == predicted))


def macro_f1(classes: Classes, predicted: NDArray[Any]) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    either = class_sizes(classes) + class_sizes(predicted)
    right = class_sizes(classes[classes == predicted])
    return float(np.mean(2 * right[either > 0] / either[either > 0]))
