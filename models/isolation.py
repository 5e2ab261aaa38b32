"""Wraps a model so that an input which makes it raise loses only its own score, and not the batch."""

import logging
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

from ..core.records import Badge
from ..core.scores import AccountView, Timeline
from .interface import AccountModel, Model, PostModel, Row

log = logging.getLogger(__name__)

T = TypeVar("T")
M = TypeVar("M", bound=Model)

FAILED = "the model failed on this input"


class _Isolated(Generic[M]):
    def __init__(self, name: str, model: M) -> None:
        self._name, self.model = name, model
        self._logged: set[str] = set()

    def _give_up(self, subject: str, error: Exception) -> Row:
        """Logs the failure once, and returns a row with no score and `FAILED` as the reason."""
        # The error's message may quote the post, so the log has only its kind and place.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if cause not in self._logged:
            self._logged.add(cause)
            log.error("The %s model gives %s no score: %s. Repeats go unlogged.", self._name, subject, cause)
        return tuple(FAILED if column.endswith("_reason") else None for column in self.model.columns)


class IsolatedPostModel(_Isolated[PostModel]):
    def score(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> Sequence[Row]:
        def score(some: Sequence[Timeline]) -> Sequence[Row]:
            return self.model.score(some, badges)

        def without_history(timeline: Timeline, error: Exception) -> Row:
            """Retries a post alone, in case an earlier post in its timeline caused the error."""
            *earlier, post = timeline.posts
            if not earlier:
                return self._give_up(f"post {post.id}", error)
            return _bisect(score, [Timeline([post], [0])], without_history)[0]

        try:
            return score(timelines)
        except Exception:
            return _bisect(score, _one_per_post(timelines, self.model.history_depth), without_history)


class IsolatedAccountModel(_Isolated[AccountModel]):
    def score(self, views: Sequence[AccountView]) -> Sequence[Row]:
        return _bisect(
            self.model.score, views, lambda view, error: self._give_up(f"account {view.account.id}", error)
        )


def _bisect(
    score: Callable[[Sequence[T]], Sequence[Row]], inputs: Sequence[T], instead: Callable[[T, Exception], Row]
) -> Sequence[Row]:
    """Retries each half of a failed batch, and calls `instead` for a single input that fails.

    One bad input among n costs about 2 log n more calls.
    """
    if not inputs:
        return []
    try:
        return score(inputs)
    except Exception as error:
        if len(inputs) == 1:
            return [instead(inputs[0], error)]
    half = len(inputs) // 2
    return [*_bisect(score, inputs[:half], instead), *_bisect(score, inputs[half:], instead)]


def _one_per_post(timelines: Sequence[Timeline], depth: int) -> list[Timeline]:
    return [
        Timeline(timeline.posts[max(index - depth, 0) : index + 1], [min(index, depth)])
        for timeline in timelines
        for index in timeline.wanted
    ]
