"""Notices that no analyst runs, and then drops the results that deletions would no longer reach."""

import time
from functools import partial

from ..store import slices
from ..store.analyses.factchecks import DERIVED, drop_matches
from ..store.base import LAST_ID, Store
from ..store.schema import JOINED, SLICES, Slice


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
