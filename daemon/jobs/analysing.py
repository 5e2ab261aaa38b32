"""Builds the analyses (stories and groups) in this process, without a consumer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.errors import CredstreamError, Unavailable
from ...queries.resolving import stored_posts
from ...runtime.progress import progress_bar
from ...store.base import Store
from ...store.info import read_info
from ...store.opening import open_store
from ...store.slices import is_analysed

log = logging.getLogger(__name__)


def analyse(store: Store, posts: int) -> None:
    """Analyses all that waits, and matches stories to fact checks. `posts` only sizes the progress bar."""
    from ...consumers.analyses import ANALYSES
    from ...consumers.analyses.factchecks import FactCheckMatcher
    from ...consumers.analyst import Analyst

    with progress_bar("Analysing", posts) as advance:
        Analyst(store, ANALYSES).catch_up(advance)
    FactCheckMatcher(store).catch_up()


def analyse_once(store: Store) -> None:
    """Builds the analyses of a store that has none, and finishes a change of topics that was killed.

    These are the only times that a reading command writes.
    """
    complete_topics(store)
    if store.is_read_only or is_analysed(store):
        return
    try:
        analyse(store, stored_posts(store))
    except Unavailable:
        raise
    except CredstreamError as error:  # A login that may only read still gets all that needs no analysis.
        log.warning("Cannot analyse the store's posts. %s", error)


def complete_topics(store: Store) -> None:
    """Finishes a change of topics before results are read, or else warns that they are incomplete."""
    if not read_info(store).relabelling:
        return
    from .topics import finish_topic_change

    try:
        if finish_topic_change(store):
            return
    except Unavailable:
        raise
    except CredstreamError as error:  # such as a login that may only read
        log.warning("%s", error)
    log.warning(
        "A change of topics is unfinished, so the results by topic are incomplete. "
        "Run `credstream topics` with the right to write to the store."
    )


@contextmanager
def open_analysed(location: str) -> Iterator[Store]:
    with open_store(location) as store:
        analyse_once(store)
        yield store
