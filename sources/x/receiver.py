"""Writes what X delivers to the spool, and keeps account of what it cost and which periods it covers.

Costs are in units of one post's price.
"""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf

import msgspec

from ...core.events import Gap
from ...core.fields import DAY, now, to_datetime
from ...core.source_state import Period, SourceState
from ..formats.compliance import Kind
from ..formats.v2 import Envelope, Includes
from ..formats.values import PARSE_ERRORS, Wire, WireId
from .spool import Record, Spool

POST, USER = 1, 2
"""The cost of a post and of a user: $0.005 and $0.010."""
COUNT_REQUEST = 1

STREAM_DELAY_MS = 10_000
"""Posts reach the stream some seconds after they are made, so its last seconds count as not covered."""
_MAX_PERIODS = 100

BUDGET_SPENT = "daily budget spent"
SPOOL_FULL = "spool full"


class _Resource(Wire):
    id: WireId = None


_decode_resource = msgspec.json.Decoder(_Resource).decode


def cost_of(envelope: Envelope) -> int:
    """The most that X may charge for a line or a page: it only "normally" waives repeats within a day."""
    included = envelope.includes or Includes()
    posts = (*envelope.posts(), *included.tweets, *included.posts)
    return POST * _count_distinct(posts) + USER * _count_distinct(included.users)


def in_dollars(cost: float) -> str:
    return f"${0.005 * max(cost, 0):,.2f}"


def _count_distinct(resources: Iterable[msgspec.Raw]) -> int:
    ids: set[object] = set()
    for raw in resources:
        try:
            ids.add(_decode_resource(raw).id or object())
        except PARSE_ERRORS:
            ids.add(object())
    return len(ids)


class Budget:
    """Counts what was spent on this UTC day, X's billing day, against `limit`. Thread-safe.

    A `limit` of None is no limit.
    """

    def __init__(self, limit: int | None, clock: Callable[[], int] = now) -> None:
        self.limit = limit
        self._clock = clock
        self._lock = threading.Lock()
        self._day = self._spent = 0

    def today(self) -> tuple[str, int]:
        """The date, and what was spent on it."""
        with self._lock:
            self._reset_at_midnight()
            return to_datetime(self._day * DAY).date().isoformat(), self._spent

    @property
    def spent(self) -> int:
        return self.spend(0)

    @property
    def left(self) -> float:
        return inf if self.limit is None else self.limit - self.spent

    def spend(self, cost: int) -> int:
        """Adds a cost, and returns today's total."""
        with self._lock:
            self._reset_at_midnight()
            self._spent += cost
            return self._spent

    def restore(self, day: str, spent: int) -> None:
        """Takes over what an earlier run had spent, if that was today."""
        today, counted = self.today()
        if day == today:
            self.spend(max(spent - counted, 0))

    def _reset_at_midnight(self) -> None:
        day = self._clock() // DAY
        if day > self._day:
            self._day, self._spent = day, 0


def merge_periods(periods: Iterable[Period]) -> list[Period]:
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
    for covered_start, covered_end in merge_periods(covered):
        parts.append((start, min(covered_start, end)))
        start = max(start, covered_end)
    return merge_periods([*parts, (start, end)])


class Coverage:
    """Remembers which periods were streamed or searched for each query, so that none is paid for twice.

    Any thread may call it. Queries that this run does not follow are forgotten after a week.
    """

    def __init__(self, queries: Sequence[str], stored: Mapping[str, Sequence[Period]], oldest: int) -> None:
        self._queries = queries
        self._lock = threading.Lock()
        self._periods = {
            query: tuple(each) for query, each in stored.items() if each and each[-1][1] > oldest
        }
        self._opened_at: int | None = None
        self._active_at = 0

    def stream_opened(self, at: int) -> None:
        with self._lock:
            self._periods = self._with_stream()
            self._opened_at = at

    def stream_active(self, at: int) -> None:
        self._active_at = at

    def searched(self, query: str, period: Period) -> None:
        with self._lock:
            self._periods[query] = tuple(merge_periods([*self._periods.get(query, ()), period]))

    def missing(self, query: str, period: Period) -> list[Period]:
        return uncovered(period, self.by_query().get(query, ()))

    def by_query(self) -> dict[str, tuple[Period, ...]]:
        with self._lock:
            return self._with_stream()

    def _with_stream(self) -> dict[str, tuple[Period, ...]]:
        periods = dict(self._periods)
        if self._opened_at is not None:
            streamed = self._opened_at, self._active_at - STREAM_DELAY_MS
            for query in self._queries:
                periods[query] = tuple(merge_periods([*periods.get(query, ()), streamed])[-_MAX_PERIODS:])
        return periods


class Receiver:
    """The state that the threads for the stream, search and compliance jobs share.

    They add all that they receive to the spool through it, and ask it when to pause.
    """

    def __init__(
        self, spool: Spool, budget: Budget, coverage: Coverage, state: SourceState, max_posts: int | None
    ) -> None:
        self.spool = spool
        self.budget = budget
        self.coverage = coverage
        self.first_opened_at: int | None = None
        self.ending = threading.Event()
        self.heard_at = state.heard_at
        """When the stream last sent a post or a keep-alive. A gap starts there."""
        self.unusable = 0
        """How many spooled posts turned out not to count towards --max-posts, such as duplicates."""
        self.checks = dict(state.checks)
        self._max_posts = max_posts
        self._candidates = 0
        # A spool that an earlier run had elsewhere may still hold posts.
        self._spools = tuple(dict.fromkeys((*state.spools, str(spool.folder))))
        budget.restore(state.day, state.spent)
        newest = spool.newest_record()
        if newest and newest.heard_at:
            self.heard_at = max(self.heard_at or 0, newest.heard_at)
            budget.restore(to_datetime(newest.heard_at).date().isoformat(), newest.spent)

    def state(self) -> SourceState:
        day, spent = self.budget.today()
        return SourceState(
            "x",
            budget=self.budget.limit,
            spent=spent,
            day=day,
            heard_at=self.heard_at,
            covered=self.coverage.by_query(),
            spools=self._spools,
            checks=dict(self.checks),
        )

    def pause_reason(self, *, resuming: bool = False) -> str | None:
        """Why reading must pause, if it must. A full spool has to drain by half, or the stream would flap."""
        if self.budget.left <= 0:
            return BUDGET_SPENT
        return SPOOL_FULL if self.spool.is_fuller_than(0.5 if resuming else 1) else None

    def note_activity(self) -> None:
        """Call this for each line of the stream, even a keep-alive."""
        self.heard_at = now()
        self.coverage.stream_active(self.heard_at)

    def add_post(self, raw: bytes, topics: tuple[str, ...] | None) -> None:
        record = Record(self.budget.spent, self.heard_at, raw, topics)
        self.spool.append(record)
        self._candidates += record.is_candidate

    def add_other(self, raw: bytes) -> None:
        """Spools a line that holds no post, which becomes a notice or a reject."""
        self.spool.append(Record(self.budget.spent, self.heard_at, raw))

    def add_gap(self, gap: Gap) -> None:
        self.spool.append(Record(self.budget.spent, self.heard_at, gap=gap))

    def add_compliance_result(self, raw: bytes, kind: Kind) -> None:
        self.spool.append(Record(self.budget.spent, self.heard_at, raw, result_of=kind))

    def wait_for_room(self) -> bool:
        """Blocks while the spooled posts may suffice for --max-posts. Returns False if the run ends."""
        while self._max_posts and self._candidates - self.unusable >= self._max_posts:
            if self.ending.wait(0.01):
                return False
        return True
