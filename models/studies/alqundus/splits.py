"""Monte Carlo cross-validation: 80 % to train and 20 % to test, both sides under-sampled to even classes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from ....core.errors import CredstreamError
from ...arrays import Indexes, Mask
from .answers import Answer

TEST_SHARE = 0.2
_FEWEST_TO_TRAIN, _DRAWS = 10, 100

Split = Callable[[Sequence[Answer], Mask, Generator], tuple[Indexes, Indexes]]


def at_random(answers: Sequence[Answer], labels: Mask, random: Generator) -> tuple[Indexes, Indexes]:
    """The paper's split. Reputation is part of the label, so a model gains by recognising an author."""
    even = _under_sampled(np.arange(len(answers)), labels, random)
    tested = 2 * round(TEST_SHARE * len(even) / 2)
    return even[tested:], even[:tested]


def apart(answers: Sequence[Answer], labels: Mask, random: Generator) -> tuple[Indexes, Indexes]:
    """A split in which no author and no question is on both sides."""
    names, authors = np.unique([each.author for each in answers], return_inverse=True)
    _, questions = np.unique([each.question for each in answers], return_inverse=True)
    for _ in range(_DRAWS):
        held_out = (random.random(len(names)) < TEST_SHARE)[authors]
        test = _under_sampled(np.flatnonzero(held_out), labels, random)
        train = _under_sampled(
            np.flatnonzero(~held_out & ~np.isin(questions, questions[test])), labels, random
        )
        if len(test) and len(train) >= _FEWEST_TO_TRAIN:
            return train, test
    raise CredstreamError("The answers have too few authors or questions to test on ones that are held out.")


def _under_sampled(indexes: Indexes, labels: Mask, random: Generator) -> Indexes:
    """Returns equally many indexes of each label, shuffled, with the labels alternating."""
    shuffled = random.permutation(indexes)
    return np.array(
        list(zip(shuffled[labels[shuffled]], shuffled[~labels[shuffled]], strict=False)), np.intp
    ).ravel()
