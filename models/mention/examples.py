"""The labelled posts of a corpus, and their split by time."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...core.corpus import Corpus
from ...core.errors import CredstreamError
from ...core.model_inputs import PostInputs
from ...core.post import Mention
from ...core.records import Badge, StoredPost
from ...core.scores import Timeline
from ..arrays import Indexes, Mask
from .features import windows

VALIDATION_FROM, TEST_FROM = 0.6, 0.75
_FEWEST_OF_A_KIND = 5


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
                if mentions and (label := is_verified(mentions[0], badges)) is not None:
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
            if np.bincount(self.labels[rows], minlength=2).min() < _FEWEST_OF_A_KIND:
                raise _too_few(f"Split by time, the {name} part has", self.labels[rows])
        return split


def _too_few(where: str, labels: Mask) -> CredstreamError:
    return CredstreamError(
        f"Too few examples for the next-mention model. {where} {labels.sum():,} whose next mention goes to a "
        f"verified account and {(~labels).sum():,} to another. An example is a post whose author's next post "
        "mentions an account with a known profile: replay more posts by the same accounts."
    )
