"""Writes what X delivers to the spool, and knows when reading must pause."""

import threading

from ...core.events import Gap
from ...core.fields import now, to_datetime
from ...core.source_state import SourceState
from ..formats.compliance import Kind
from .budget import Budget
from .coverage import Coverage
from .spool import Record, Spool

BUDGET_SPENT = "daily budget spent"
SPOOL_FULL = "spool full"


class Receiver:
    """The state that the threads for the stream, search and compliance jobs share."""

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
        self._offered = 0
        # A spool that an earlier run had elsewhere may still hold posts.
        self._spools = tuple(dict.fromkeys((*state.spools, str(spool.folder))))
        budget.restore(state.day, state.spent)
        if (left_over := spool.newest_record()) and left_over.heard_at:
            self.heard_at = max(self.heard_at or 0, left_over.heard_at)
            budget.restore(to_datetime(left_over.heard_at).date().isoformat(), left_over.spent)

    def state(self) -> SourceState:
        day, spent = self.budget.today()
        return SourceState(
            *("x", self.budget.limit, spent, day, self.heard_at),
            covered=self.coverage.by_query(),
            spools=self._spools,
            checks=dict(self.checks),
        )

    def pause_reason(self, *, resuming: bool = False) -> str | None:
        """Why reading must pause, if it must. A full spool has to drain by half, or the stream would flap."""
        if self.budget.left <= 0:
            return BUDGET_SPENT
        return SPOOL_FULL if self.spool.is_fuller_than(0.5 if resuming else 1) else None

    def hear(self) -> None:
        self.heard_at = now()
        self.coverage.stream_heard(self.heard_at)

    def post(self, raw: bytes, topics: tuple[str, ...] | None) -> None:
        record = Record(self.budget.spent, self.heard_at, raw, topics)
        self.spool.append(record)
        self._offered += record.is_candidate

    def other(self, raw: bytes) -> None:
        """Spools a line that holds no post, which becomes a notice or a reject."""
        self.spool.append(Record(self.budget.spent, self.heard_at, raw))

    def gap(self, gap: Gap) -> None:
        self.spool.append(Record(self.budget.spent, self.heard_at, gap=gap))

    def compliance_result(self, raw: bytes, kind: Kind) -> None:
        self.spool.append(Record(self.budget.spent, self.heard_at, raw, result_of=kind))

    def wait_until_wanted(self) -> bool:
        """Blocks while the spooled posts may suffice for --max-posts. Returns False if the run ends."""
        while self._max_posts and self._offered - self.unusable >= self._max_posts:
            if self.ending.wait(0.01):
                return False
        return True
