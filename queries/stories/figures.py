"""The figures of some stories, counted from their members' rows."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Mask, locate
from ...core.distributions import Column
from ...core.scores import Stance
from ...core.stories.members import Role
from ..arrays import means
from .member_table import Counts, MemberTable


class StoryFigures:
    """Each number of a `StoryRow` is an attribute here: an array in the order of `chosen`."""

    def __init__(self, table: MemberTable, chosen: Counts) -> None:
        """`chosen` are places in `table.stories`."""
        self._table, self._chosen = table, chosen
        self.labels = table.stories[chosen]
        numbers = locate(table.rows["story"], self.labels)
        self.places = np.flatnonzero(numbers >= 0)
        """The places of these stories' members in `table.rows`."""
        self.numbers = numbers[self.places]
        """For each of those members, the place of its story in `chosen`."""
        self.roles = self.column("role")

    def column(self, name: str) -> NDArray[Any]:
        return self._table.rows[name].take(self.places)

    def distinct(self, name: str) -> Counts:
        """Picks one member for each distinct pair of a story and a value of the column."""
        pairs = self.column(name) + self.numbers.view(np.uint64)
        return np.flatnonzero(locate(pairs, pairs) == np.arange(len(pairs)))

    @cached_property
    def posters(self) -> Counts:
        return self.distinct("author")

    @property
    def posts(self) -> Counts:
        return self._table.sizes[self._chosen]

    @property
    def accounts(self) -> Counts:
        return self._count(self.posters)

    @property
    def retweets(self) -> Counts:
        return self._count(self.roles == Role.RETWEET)

    @property
    def denials(self) -> Counts:
        return self._with_stance("deny")

    @property
    def questions(self) -> Counts:
        return self._with_stance("query")

    @cached_property
    def checkworthy(self) -> Column:
        """The mean score of each story's posts that are not replies, or NaN if none has a score."""
        claims = self.roles != Role.REPLY
        scores = self._table.scores.checkworthy_of(self.column("source")[claims])
        return means(self.numbers[claims], scores.astype(np.float64), len(self.labels)).round(4)

    @property
    def recent_posts(self) -> Counts:
        return self._table.recent(self._table.period)[self._chosen]

    @property
    def rise(self) -> Counts:
        return self._table.rises[self._chosen]

    def _with_stance(self, stance: Stance) -> Counts:
        has_it = self._table.scores.have(self.column("source"), stance)
        return self._count(has_it & (self.roles != Role.RETWEET))

    def _count(self, rows: Mask | Counts) -> Counts:
        return np.bincount(self.numbers[rows], minlength=len(self.labels))
