"""Followers, which keep derived data in step with the change log, and the loop that runs any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from heapq import merge
from typing import Any, ClassVar

from ..bus.base import Subscription
from ..core.changes import Changes, PostRef
from ..core.errors import Fenced
from ..core.fields import now
from ..runtime import metrics
from ..store import log
from ..store.base import LAST_ID, Store
from ..store.schema import BY_TIMELINE, FOLLOWERS, POSTS, Enrolment, LogEntry, Table

Write = Callable[[], None]
Place = tuple[str, int, str]
"""A position among all posts, ordered by author, time and id."""

REBUILD_POSTS = 6000
_POST_KEYS = POSTS.view("author_id", "created_at")


class Follower(ABC):
    """Keeps something that is derived from posts and accounts, such as scores.

    A follower may be given a change twice, and changes in any order. So it should use a change only to learn
    which records to read, and work from those records as they are now.
    """

    name: ClassVar[str]
    tables: ClassVar[tuple[Table[Any], ...]] = ()
    """The tables that only this follower writes. They are created when it is enrolled."""
    batch_size: ClassVar[int] = 12_000
    """About how many changed posts and accounts it is given at a time."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @abstractmethod
    def apply(self, changes: Changes, entries: list[LogEntry]) -> Write | None:
        """Computes the results for a batch, outside any transaction.

        It returns a function that writes them, which the loop calls in the transaction that moves the
        cursors.
        """

    def erase(self, changes: Changes) -> None:  # noqa: B027
        """Removes its data on deleted posts and accounts.

        This runs inside a transaction, so keep it quick.
        """

    def forget(self) -> None:  # noqa: B027
        """Drops its caches, because its last batch failed or another process has written since."""

    def committed(self) -> None:  # noqa: B027
        """Called after the batch has been committed."""

    def rebuild(self, after: Place) -> tuple[Changes, Place | None]:
        """Lists the next stored posts as changes, for a follower that starts on a filled store.

        It also returns the place that it reached, or None at the end.
        """
        start = max(after[0], "!"), after[1], after[2] + "\x01"  # past the records that have no author
        keys = self.store.first(_POST_KEYS, BY_TIMELINE, REBUILD_POSTS, start, [LAST_ID])
        posts = [PostRef(key.id, key.author_id, key.created_at) for key in keys]
        changes = Changes(edited=posts, accounts=list({post.author_id for post in posts}))
        return changes, (keys[-1].author_id, keys[-1].created_at, keys[-1].id) if keys else None


class Loop:
    """Runs a follower. Several processes may run the same one: a step commits only if no other got ahead."""

    def __init__(
        self,
        follower: Follower,
        subscription: Subscription | None = None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        """With a `subscription`, the loop takes only the lanes of its own partitions, to avoid conflicts.

        `advance` is told how many posts each batch had.
        """
        self._follower, self._store, self._subscription = follower, follower.store, subscription
        self._advance = advance
        self._left_at: tuple[int, Enrolment | None] | None = None

    def step(self) -> bool:
        """Applies one batch. False if there was nothing to do."""
        owns, name = self._own_lanes(), self._follower.name
        cursors, enrolment = log.Cursors(self._store), self._store.one(FOLLOWERS, name)
        place = cursors.place_of(name)
        if (place, enrolment) != self._left_at:
            self._follower.forget()
        self._left_at = None
        try:
            applied = self._follow(cursors, owns)
            rebuilt = self._rebuild(enrolment) if enrolment and owns(log.DIRECT_LANE) else enrolment
        except Fenced:
            metrics.FENCED.labels(name).inc()
            return True
        self._left_at = place + applied, rebuilt
        return applied > 0 or rebuilt != enrolment

    def catch_up(self) -> None:
        """Applies all that the log holds now. Entries that are added meanwhile may be left."""
        target = log.Cursors(self._store)
        while not has_reached(self._store, type(self._follower), target):
            self.step()

    def _own_lanes(self) -> Callable[[str], bool]:
        if self._subscription is None:
            return lambda lane: True
        self._subscription.stand_by()
        assigned = self._subscription.assigned()
        count = self._subscription.partition_count() if assigned else 0
        return lambda lane: count > 0 and log.partition_of(lane, count) in assigned

    def _follow(self, cursors: log.Cursors, owns: Callable[[str], bool]) -> int:
        """Applies the next batch of entries, and returns how many there were."""
        name = self._follower.name
        entries = list(self._next_entries(cursors, list(filter(owns, cursors.behind(name)))))
        if not entries:
            return 0
        self._commit(log.changes_in(entries), entries, lambda: cursors.advance(name, entries))
        if self._subscription:
            self._subscription.commit(dict(offset for entry in entries for offset in entry.offsets))
            if sent := [entry.sent_at for entry in entries if entry.sent_at]:
                metrics.LATENCY_SECONDS.labels(name).observe(max(now() - min(sent), 0) / 1000)
        return len(entries)

    def _next_entries(self, cursors: log.Cursors, lanes: list[str]) -> Iterator[LogEntry]:
        """The entries for one batch, oldest first across all the lanes."""
        name = self._follower.name
        totals = {lane: cursors.of(name, lane).total for lane in lanes}
        room = self._follower.batch_size
        for entry in merge(
            *(cursors.pending(name, lane) for lane in lanes), key=lambda each: each.sent_at or 0
        ):
            yield entry
            room -= max(entry.total - totals[entry.lane], 10)
            totals[entry.lane] = entry.total
            if room <= 0:
                return

    def _rebuild(self, enrolment: Enrolment) -> Enrolment:
        store, name = self._store, self._follower.name
        if not enrolment.rebuilding_after:
            return enrolment
        changes, reached = self._follower.rebuild(enrolment.rebuilding_after)

        def move_on() -> None:
            if store.one(FOLLOWERS, name) != enrolment:
                raise Fenced
            store.put(FOLLOWERS, [Enrolment(name, reached)])

        self._commit(changes, [], move_on)
        return Enrolment(name, reached)

    def _commit(self, changes: Changes, entries: list[LogEntry], move_cursors: Write) -> None:
        with metrics.BATCH_SECONDS.labels(self._follower.name).time():
            write = self._follower.apply(changes, entries)

            def work() -> None:
                move_cursors()
                self._follower.erase(changes)
                if write:
                    write()

            self._store.atomically(work)
        self._follower.committed()
        self._advance(len(changes.added) + len(changes.edited))


def has_reached(store: Store, follower: type[Follower], target: log.Cursors) -> bool:
    """Whether the follower has applied all entries up to the heads in `target`, and is not rebuilding."""
    cursors, enrolment = log.Cursors(store), store.one(FOLLOWERS, follower.name)
    return not (enrolment and enrolment.rebuilding_after) and all(
        cursors.of(follower.name, lane).number >= head.number for lane, head in target.heads.items()
    )
