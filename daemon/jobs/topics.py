"""Adds, redefines or drops topics, and matches the stored posts against the result."""

from collections.abc import Callable

from ...consumers.maintenance.relabelling import TopicChanges, change_topics, count_left_on_no_topic
from ...consumers.maintenance.steps import Maintenance
from ...consumers.purging import finish_maintenance
from ...queries.resolving import posts_by_topic
from ...runtime.progress import progress_bar
from ...store.base import Store
from ...store.info import read_info
from ...store.reading import estimate_posts


def apply_topic_changes(store: Store, changes: TopicChanges, confirm: Callable[[str], None]) -> None:
    """Posts left on no topic are removed. `confirm` is told how many first, and raises to refuse."""
    size = estimate_posts(store)
    if changes.keys() & posts_by_topic(store).keys():  # A new topic takes nothing away.
        with progress_bar("Matching", size) as advance:
            left_out = count_left_on_no_topic(store, changes, advance)
        if left_out:
            confirm(f"{left_out:,} of the stored posts would be on no topic, and be removed")
    change_topics(store, changes)
    finish_topic_change(store)


def finish_topic_change(store: Store) -> bool:
    """Finishes a change that is under way or was killed. False if that needs a store that is writable."""
    if not read_info(store).relabelling:
        return True
    if store.is_read_only:
        return False
    with progress_bar("Changing topics", 2 * estimate_posts(store)) as advance:
        finish_maintenance(store, Maintenance(store, advance=advance))
    return True
