"""Training examples (accounts with their credibility on one topic), and metrics for predicted classes."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...core.corpus import Corpus
from ...core.errors import CredstreamError
from ...core.scores import AccountView
from ..arrays import Floats
from .features import CLASSES

Classes = NDArray[np.intp]

FEWEST_ACCOUNTS = 100


@dataclass(frozen=True)
class Examples:
    views: list[AccountView]
    credibility: Floats

    @classmethod
    def by_topic(cls, corpus: Corpus, depth: int) -> dict[str, Self]:
        """Accounts are sorted by id, so that a seed gives the same split from any store."""
        views = {view.account.id: view for view in corpus.account_views(depth)}
        found = {}
        for topic, credibility in sorted(corpus.credibility.items()):
            if ids := sorted(credibility.keys() & views.keys()):
                found[topic] = cls([views[id_] for id_ in ids], np.array([credibility[id_] for id_ in ids]))
        return found

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, rows: NDArray[np.intp]) -> Self:
        return type(self)([self.views[row] for row in rows], self.credibility[rows])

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


def importance(topics: Iterable[Examples]) -> NDArray[np.float32]:
    """Returns each account's training weight, for a network that must work on unseen topics.

    On a topic where the majority class is seldom wrong, a few errors put the network behind that baseline. So
    a topic's total weight is the inverse square of the baseline's error rate, whatever its size.
    """
    weights = []
    for classes in map(Examples.classes, topics):
        error_rate = 1 - accuracy(classes, majority(classes))
        weights.append(np.full(len(classes), error_rate**-2 / len(classes), np.float32))
    return np.concatenate(weights)


def macro_f1(classes: Classes, predicted: NDArray[Any]) -> float:
    """The mean F1 of the classes that occur or are predicted."""
    either = class_sizes(classes) + class_sizes(predicted)
    right = class_sizes(classes[classes == predicted])
    return float(np.mean(2 * right[either > 0] / either[either > 0]))
