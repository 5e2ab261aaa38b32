"""The base class of whatever reads the change log: the scorer, the cleaner and the marker."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from heapq import merge
from typing import ClassVar

from ..bus.base import Subscription
from ..core.errors import Fenced
from ..core.fields import now
from ..runtime import metrics
from ..store import log
from ..store.base import Store
from ..store.schema import LogEntry

Write = Callable[[], None]


class LogConsumer(ABC):
    """Several processes may run the same consumer. A step commits only if no other has got ahead."""

    name: ClassVar[str]
    batch_size: ClassVar[int] = 12_000
    """About how many changed posts and accounts it is given at a time."""

    def __init__(self, store: Store, subscription: Subscription | None = None) -> None:
        """With a `subscription`, it takes only the lanes of its own partitions, to avoid conflicts."""
        self.store, self._subscription = store, subscription

    @abstractmethod
    def apply(self, entries: list[LogEntry]) -> Write | None:
        """Computes the results for a batch, outside any transaction.

        It returns a function that writes them, which is called in the transaction that moves the cursors.
        Entries may come twice, and those of different lanes in any order.
        """

    def committed(self) -> None:  # noqa: B027
        """Called after the batch has been committed."""

    def step(self) -> bool:
        """Applies one batch. Returns False if there was nothing to do."""
        try:
            return self.work(self._own_lanes())
        except Fenced:
            metrics.FENCED.labels(self.name).inc()
            return True

    def work(self, owns: Callable[[str], bool]) -> bool:
        """Applies the next entries of the lanes that it owns. Raises `Fenced` if another was quicker."""
        cursors = log.Cursors(self.store)
        entries = list(self._next_entries(cursors, list(filter(owns, cursors.behind(self.name)))))
        if not entries:
            return False
        with metrics.BATCH_SECONDS.labels(self.name).time():
            write = self.apply(entries)

            def commit() -> None:
                cursors.advance(self.name, entries)
                if write:
                    write()

            self.store.atomically(commit)
        self.committed()
        if self._subscription:
            self._subscription.commit(dict(offset for entry in entries for offset in entry.offsets))
            if sent := [entry.sent_at for entry in entries if entry.sent_at]:
                metrics.LATENCY_SECONDS.labels(self.name).observe(max(now() - min(sent), 0) / 1000)
        return True

    def catch_up(self) -> None:
        """Applies all that the log holds now. Entries that are added meanwhile may be left."""
        target = log.Cursors(self.store)
        while not self.has_reached(self.store, target):
            self.step()

    @classmethod
    def has_reached(cls, store: Store, target: log.Cursors) -> bool:
        """Whether all entries up to the heads in `target` are applied."""
        cursors = log.Cursors(store)
        return all(cursors.of(cls.name, lane).number >= head.number for lane, head in target.heads.items())

    def _own_lanes(self) -> Callable[[str], bool]:
        if self._subscription is None:
            return lambda lane: True
        self._subscription.keep_alive()
        assigned = self._subscription.assigned()
        count = self._subscription.partition_count() if assigned else 0
        return lambda lane: count > 0 and log.partition_of(lane, count) in assigned

    def _next_entries(self, cursors: log.Cursors, lanes: list[str]) -> Iterator[LogEntry]:
        """The entries for one batch, oldest first across all the lanes."""
        totals = {lane: cursors.of(self.name, lane).total for lane in lanes}
        pending = [cursors.pending(self.name, lane) for lane in lanes]
        room = self.batch_size
        for entry in merge(*pending, key=lambda each: each.sent_at or 0):
            yield entry
            room -= max(entry.total - totals[entry.lane], 10)
            totals[entry.lane] = entry.total
            if room <= 0:
                return
