"""Remembers which periods were streamed or searched for each query, so that no period is paid for twice."""

import threading
from collections.abc import Iterable, Mapping, Sequence

from ...core.source_state import Period

STREAM_DELAY_MS = 10_000
"""Posts reach the stream some seconds after they are made, so its last seconds count as not covered."""
_MAX_PERIODS = 100


def merged(periods: Iterable[Period]) -> list[Period]:
    """The same time as periods that are in order, not empty, and do not touch."""
    joined: list[Period] = []
    for start, end in sorted(periods):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        elif start < end:
            joined.append((start, end))
    return joined


def uncovered(period: Period, covered: Iterable[Period]) -> list[Period]:
    """The parts of the period that lie outside all of `covered`, in order."""
    start, end = period
    parts = []
    for covered_start, covered_end in merged(covered):
        parts.append((start, min(covered_start, end)))
        start = max(start, covered_end)
    return merged([*parts, (start, end)])


class Coverage:
    """Any thread may call it. Queries that this run does not follow are forgotten after a week."""

    def __init__(self, queries: Sequence[str], stored: Mapping[str, Sequence[Period]], oldest: int) -> None:
        self._queries = queries
        self._lock = threading.Lock()
        self._periods = {
            query: tuple(each) for query, each in stored.items() if each and each[-1][1] > oldest
        }
        self._opened_at: int | None = None
        self._heard_at = 0

    def stream_opened(self, at: int) -> None:
        with self._lock:
            self._periods = self._with_stream()
            self._opened_at = at

    def stream_heard(self, at: int) -> None:
        self._heard_at = at

    def searched(self, query: str, period: Period) -> None:
        with self._lock:
            self._periods[query] = tuple(merged([*self._periods.get(query, ()), period]))

    def missing(self, query: str, period: Period) -> list[Period]:
        return uncovered(period, self.by_query().get(query, ()))

    def by_query(self) -> dict[str, tuple[Period, ...]]:
        with self._lock:
            return self._with_stream()

    def _with_stream(self) -> dict[str, tuple[Period, ...]]:
        periods = dict(self._periods)
        if self._opened_at is not None:
            streamed = self._opened_at, self._heard_at - STREAM_DELAY_MS
            for query in self._queries:
                periods[query] = tuple(merged([*periods.get(query, ()), streamed])[-_MAX_PERIODS:])
        return periods
