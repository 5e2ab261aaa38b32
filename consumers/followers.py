"""The list of the change log's followers, and the operations that concern all of them."""

from functools import partial
from typing import Any

from ..store import log
from ..store.analyses.factchecks import DERIVED, IMPORTED
from ..store.base import LAST_ID, Store
from ..store.inputs import INPUTS
from ..store.ratings import RATINGS
from ..store.schema import FOLLOWERS, TABLES, Table
from . import analyst
from .analyses import ANALYSES
from .analyses.analyst import Analyst, compact_analyses, fence_analysts
from .following import Follower, Loop
from .maintenance.cleaner import Cleaner
from .maintenance.marker import Marker
from .scoring.scorer import Scorer

MAINTAINED: tuple[type[Follower], ...] = (Cleaner, Marker)
"""The followers that run inside maintenance. The scorer and the analyst are roles of their own."""
ALL: tuple[type[Follower], ...] = (Scorer, Analyst, *MAINTAINED)
EVERY_TABLE = tuple(
    dict.fromkeys(
        (
            *TABLES,
            RATINGS,
            INPUTS,
            *IMPORTED,
            *DERIVED,
            *(table for follower in ALL for table in follower.tables),
        )
    )
)


def enrol_followers(store: Store) -> None:
    """Enrols every follower that the store lacks. Call it before writing anything."""
    enrolled = {each.id for each in store.all(FOLLOWERS)}
    for follower in ALL:
        if follower.name not in enrolled:
            if missing := [table for table in follower.tables if not store.has_table(table)]:
                store.outlasting_conflicts(partial(store.create_tables, missing))
            if follower is Analyst:
                _clear_analyses(store)  # in case an earlier dismissal was cut short
            store.atomically(partial(log.enrol, store, follower.name))


def dismiss_analyst(store: Store) -> None:
    """Unenrols the analyst and drops its tables, in a deployment that runs no analyst.

    Otherwise the log would grow for ever, and deletions would never reach those tables. An analyst that
    starts later rebuilds them.
    """

    def dismiss() -> None:
        store.delete(FOLLOWERS, [Analyst.name])
        fence_analysts(store)

    store.atomically(dismiss)
    _clear_analyses(store)


def trim_log(store: Store) -> None:
    """Deletes the log entries that every follower has applied."""

    def readers() -> list[str]:
        # This is read after the cursors, so an analyst that enrols meanwhile starts past what is trimmed.
        is_dismissed = store.one(FOLLOWERS, Analyst.name) is None
        return [log.COMPACTOR, *(each.name for each in ALL if not (each is Analyst and is_dismissed))]

    store.outlasting_conflicts(lambda: log.trim(store, readers))


def erase_everywhere(store: Store) -> None:
    """Carries deletions through to the analyses now, whether or not an analyst is running."""
    # Erasing is not enough for the analyses: a retweet loses its copy of a deleted text by an edit.
    target, loop = log.Cursors(store), Loop(Analyst(store))
    lanes = target.behind(Analyst.name)
    while store.one(FOLLOWERS, Analyst.name) and any(
        log.Cursors(store).of(Analyst.name, lane).number < target.heads[lane].number for lane in lanes
    ):
        loop.step()
    compact_analyses(store)
    analyst.Analyst(store, ANALYSES).catch_up()


def _clear_analyses(store: Store) -> None:
    def clear_some(table: Table[Any]) -> int:
        # An analyst has enrolled meanwhile, and these records are its new work.
        if store.one(FOLLOWERS, Analyst.name):
            return 0
        return store.delete(table, [each.id for each in store.between(table, "", LAST_ID, table.page)])

    for table in Analyst.tables:
        while store.between(table, "", LAST_ID, 1):
            if not store.atomically(partial(clear_some, table)):
                break
