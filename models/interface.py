"""The interface of a serving class, which is constructed from a `Part` and scores batches.

A model returns one row for each input, in order, and accepts an empty batch. A row must not depend on the
other inputs of its batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from ..core.records import Badge
from ..core.scores import AccountView, Timeline

Row = tuple[float | str | None, ...]
"""A value for each of the model's columns."""


class Model:
    columns: ClassVar[tuple[str, ...]]
    """The fields of `PostScores` or `AccountScores` that the model fills."""
    history_depth: int = 0
    """How many of an account's earlier posts the model reads. The limit is 8."""


class PostModel(Model, ABC):
    @abstractmethod
    def score(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> Sequence[Row]:
        """Returns a row for each of the timelines' wanted posts."""


class AccountModel(Model, ABC):
    @abstractmethod
    def score(self, views: Sequence[AccountView]) -> Sequence[Row]: ...
