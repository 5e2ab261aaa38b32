"""Snapshots: every topic's means, extremes and distributions. Writers save one; readers never need to."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..core.fields import now
from ..core.snapshot import Snapshot
from ..core.sums import WHOLE_NETWORK, Population
from .base import Store
from .counters import read_sums
from .log import Cursors
from .opening import read_info
from .schema import SNAPSHOTS

if TYPE_CHECKING:
    from .standings import Standings

_ID = "latest"


def read_snapshot(store: Store) -> Snapshot | None:
    """The last saved snapshot, which may be out of date."""
    return store.one(SNAPSHOTS, _ID)


def is_current(store: Store, snapshot: Snapshot | None) -> bool:
    changes = Cursors(store).revision
    if snapshot is None:
        return not changes
    return (snapshot.changes, snapshot.weights) == (changes, read_info(store).weights)


def current_snapshot(store: Store, read: Callable[[], "Standings"] | None = None) -> Snapshot:
    """A snapshot of the store as it is now, without writing. `read` may supply standings that are loaded."""
    saved = read_snapshot(store)
    return saved if saved and is_current(store, saved) else _take(store, read)


def save_snapshot(store: Store) -> None:
    if not is_current(store, read_snapshot(store)):
        snapshot = _take(store)
        store.atomically(lambda: store.put(SNAPSHOTS, [snapshot]))


def _take(store: Store, read: Callable[[], "Standings"] | None = None) -> Snapshot:
    # Imported here, so that commands which find the saved snapshot current start without Arrow and numpy.
    from ..core.distributions import Summary
    from . import standings

    changes, weights, sums = Cursors(store).revision, read_info(store).weights, read_sums(store)
    populations = [Population(*key) for key in sorted(sums) if key[1] != WHOLE_NETWORK and sums[key].accounts]
    summaries = {population: Summary(population, sums, weights) for population in populations}
    accounts = read() if read else standings.read(store)
    for population, summary in summaries.items():
        summary.add(accounts.on(*population).numbers)
    return Snapshot(_ID, now(), changes, weights, [summary.finish() for summary in summaries.values()])
