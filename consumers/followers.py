"""The list of the change log's followers, and the operations that concern all of them."""

import time
from functools import partial

from ..store import log, slices
from ..store.analyses.factchecks import DERIVED, IMPORTED, drop_matches
from ..store.base import LAST_ID, Store
from ..store.inputs import INPUTS
from ..store.ratings import RATINGS
from ..store.schema import FOLLOWERS, JOINED, SLICES, TABLES, Slice
from .following import Follower
from .maintenance.cleaner import Cleaner
from .maintenance.marker import Marker
from .scoring.scorer import Scorer

MAINTAINED: tuple[type[Follower], ...] = (Cleaner, Marker)
"""The followers that run inside maintenance. The scorer is a role of its own."""
ALL: tuple[type[Follower], ...] = (Scorer, *MAINTAINED)
_OF_FOLLOWERS = [table for follower in ALL for table in follower.tables]
EVERY_TABLE = tuple(dict.fromkeys((*TABLES, RATINGS, INPUTS, *IMPORTED, *DERIVED, *_OF_FOLLOWERS)))


def enrol_followers(store: Store) -> None:
    """Enrols every follower that the store lacks. Call it before writing anything."""
    enrolled = {each.id for each in store.all(FOLLOWERS)}
    for follower in ALL:
        if follower.name not in enrolled:
            if missing := [table for table in follower.tables if not store.has_table(table)]:
                store.outlasting_conflicts(partial(store.create_tables, missing))
            store.atomically(partial(log.enrol, store, follower.name))


def trim_log(store: Store) -> None:
    """Deletes the log entries that every follower has applied."""
    readers = [log.COMPACTOR, *(each.name for each in ALL)]
    store.outlasting_conflicts(lambda: log.trim(store, readers))


class AnalystWatch:
    """Tells from the store whether an analyst is at work. It needs no lease, and no clocks that agree."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._joined, self._since = slices.read_joined(store), time.monotonic()

    def stalled_for(self) -> float:
        """For how many seconds the calls of this method have seen outdated results and no new ones."""
        joined = slices.read_joined(self._store)
        if joined is None or joined != self._joined or not slices.read_backlog(self._store):
            self._joined, self._since = joined, time.monotonic()
        return time.monotonic() - self._since


def drop_analyses(store: Store) -> None:
    """Deletes the analyses' results, which no deletion would reach in a deployment without an analyst."""

    def drop_joined() -> None:
        if joined := slices.read_joined(store):
            slices.delete_results(store, joined.results)
            store.delete(JOINED, [joined.id])

    def drop_slice(listed: Slice) -> None:
        if each := store.one(SLICES, listed.id):
            slices.delete_results(store, each.results)
            each.results, each.method, each.revision = None, None, each.revision + 1
            store.put(SLICES, [each])

    store.atomically(drop_joined)
    for listed in slices.read_slices(store):
        store.atomically(partial(drop_slice, listed))
    for table in filter(store.has_table, DERIVED):
        while some := store.between(table, "", LAST_ID, table.page):
            store.atomically(partial(drop_matches, store, [each.id for each in some]))
