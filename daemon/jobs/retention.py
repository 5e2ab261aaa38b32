"""Asks before a retention period takes more than the posts that have just reached its age."""

from collections.abc import Callable

from ...consumers.maintenance.retention import expired_before
from ...core.fields import DAY, HOUR, now
from ...core.plurals import counted
from ...runtime.settings import Settings
from ...store.base import Store
from ...store.counters import read_last_post_time, read_sums, read_volume
from ...store.info import read_info, update_info
from ...store.opening import open_store
from ...store.reading import scan_posts


def confirm_retention(settings: Settings, confirm: Callable[[str], None]) -> None:
    """The period may come from a settings file or a variable that was meant for another store.

    `confirm` is told how many posts would go, and raises to refuse.
    """
    days = settings.retention_days
    if not days:
        return
    with open_store(settings.store, create=True) as store:
        cutoff, agreed = expired_before(days), read_info(store).retention_days
        overdue_before = cutoff - DAY
        if agreed and agreed <= days:  # Posts that aged while credstream was stopped were agreed to.
            overdue_before -= now() - (read_last_post_time(store) or now())
        if _has_posts_before(store, overdue_before):
            expired = sum(post.created_at < cutoff for post in scan_posts(store))
            confirm(f"--retention-days {days:g} would delete {counted(expired, 'post')} from {store.name}")
        update_info(store, lambda info: setattr(info, "retention_days", days))


def _has_posts_before(store: Store, moment: int) -> bool:
    """Reads only the counts by hour, so that a start is not slowed by the size of the store."""
    for network, topic in read_sums(store):
        hours = read_volume(store, network, topic)
        if hours and hours[0][0] + HOUR <= moment:
            return True
    return False
