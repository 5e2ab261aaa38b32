"""Deleting on request. It runs ingest's rules in transactions of its own, so it is safe beside consumers."""

from collections.abc import Sequence
from functools import partial

from ..core.batch import Batch
from ..core.events import AccountRemoval, Deletion
from ..core.store_info import StoreInfo
from ..store.annotations import discard_purged_annotations
from ..store.base import Store
from ..store.counters import read_removed_posts
from ..store.info import update_info
from ..store.labels import discard_purged
from ..store.positions import fence_ingest
from ..store.writing import STEP, write_directly
from .analyses import ANALYSES
from .analyses.factchecks import FactCheckMatcher
from .analyst import Analyst
from .maintenance.steps import Maintenance


def purge(store: Store, requests: Sequence[Deletion | AccountRemoval] = (), before: int | None = None) -> int:
    """Deletes posts and accounts from every table, and returns how many posts were removed.

    If it is killed, any later writer finishes the deletion.
    """
    removed = read_removed_posts(store)
    for start in range(0, len(requests), STEP):
        write_directly(store, partial(_apply, requests[start : start + STEP]))
    if before:
        update_info(store, partial(set_cutoff, store, before))
    finish_maintenance(store, Maintenance(store))
    return read_removed_posts(store) - removed


def finish_maintenance(store: Store, maintenance: Maintenance) -> None:
    """Does now what a direct change left to maintenance and the analyst, except for new scores."""
    maintenance.finish()
    discard_purged(store)
    discard_purged_annotations(store)
    Analyst(store, ANALYSES).catch_up()
    FactCheckMatcher(store).catch_up()
    store.scrub()


def set_cutoff(store: Store, cutoff: int, info: StoreInfo) -> None:
    """Makes ingest refuse posts and profiles from before this time."""
    if cutoff > info.cutoff:
        info.cutoff = cutoff
        fence_ingest(store)


def _apply(requests: Sequence[Deletion | AccountRemoval], batch: Batch) -> None:
    batch.prefetch(requests)
    for request in requests:
        if isinstance(request, AccountRemoval):
            batch.remove_account(request)
        elif request.may_return:
            batch.delete(request)
        else:
            batch.put_tombstone(request.post_id)
