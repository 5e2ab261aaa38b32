"""Runs all maintenance: expiring, removing and relabelling posts, and refreshing rankings."""

import math
import threading
import time
from collections.abc import Callable

from ...store.base import Store
from ...store.counters import forget_empty_hours, forget_old_runs
from ...store.info import read_info
from ...store.log import COMPACTOR, Cursors, trim
from ...store.positions import forget_old_buses
from ...store.snapshots import is_current, read_snapshot, save_snapshot
from ...store.table.compaction import compact
from .chores import do_some_chores, sweep_some
from .cleaner import Cleaner
from .marker import SliceMarker
from .relabelling import relabel_some
from .retention import expire_rejects_and_gaps, expire_some, expired_before
from .unlearning import unlearn_deleted

_TIDY_SECONDS = 600.0
_CATCHING_UP = threading.Lock()
"""The end of a replay waits for a refresh that is under way, instead of doing the same work beside it."""
_REST = 0.2
"""After a step, maintenance rests for this share of its duration. SQLite has no queue for its write lock."""


class Maintenance:
    def __init__(
        self,
        store: Store,
        retention_days: float | None = None,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        """`advance` is told how many records a change of topics has looked at."""
        self._store, self._retention_days, self._advance = store, retention_days, advance
        self._cleaner, self._marker = Cleaner(store), SliceMarker(store)
        self._tidied_at = -math.inf
        self._unfinished_cutoff = 0

    def step(self) -> bool:
        """One step of each kind of removing and relabelling that is due. False if none is."""
        store, started, info = self._store, time.monotonic(), read_info(self._store)
        if info.relabelling:
            self._advance(relabel_some(store, info))
        is_sweeping = info.swept_to is not None
        if is_sweeping:
            sweep_some(store)
        did_chores = do_some_chores(store)
        did_expire = self._expire_some(info.cutoff)
        is_busy = did_chores or did_expire or is_sweeping or info.relabelling is not None
        self._cleaner.step()
        self._marker.step()
        if is_busy:
            time.sleep(_REST * (time.monotonic() - started))
        return is_busy

    def refresh(self) -> None:
        """Compacts the tables, brings the snapshot up to date, and trims the log."""
        store = self._store
        is_idle = is_current(store, read_snapshot(store))
        with _CATCHING_UP:
            self._cleaner.catch_up()
            self._marker.catch_up()
            is_idle = is_idle and not Cursors(store).behind(COMPACTOR)
            if not is_idle:
                compact(store, _REST)
        if time.monotonic() > self._tidied_at + _TIDY_SECONDS:
            self._tidy()
        elif is_idle:
            return
        save_snapshot(store)
        store.retry_on_conflict(lambda: trim(store))
        store.scrub()

    def clean_up(self) -> None:
        """Does all the removing and relabelling that is due.

        It loops, because each kind can cause another.
        """
        while True:
            self._cleaner.catch_up()
            if not self.step() and not do_some_chores(self._store):
                return

    def finish(self) -> None:
        """Does everything that is due, at the end of a command."""
        self.clean_up()
        self._tidied_at = -math.inf
        self.refresh()

    def _expire_some(self, purged_before: int) -> bool:
        """Expires one step's worth of posts.

        The cut-off is held until reached, or it could recede for ever.
        """
        cutoff = max(purged_before, self._unfinished_cutoff or expired_before(self._retention_days))
        is_busy = cutoff > 0 and expire_some(self._store, cutoff)
        self._unfinished_cutoff = cutoff if is_busy else 0
        return is_busy

    def _tidy(self) -> None:
        store = self._store
        if cutoff := max(read_info(store).cutoff, expired_before(self._retention_days)):
            expire_rejects_and_gaps(store, cutoff)
            store.atomically(lambda: forget_empty_hours(store))
        unlearn_deleted(store)
        store.retry_on_conflict(lambda: forget_old_runs(store))
        store.retry_on_conflict(lambda: forget_old_buses(store))
        self._tidied_at = time.monotonic()
