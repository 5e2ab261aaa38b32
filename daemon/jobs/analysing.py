"""Builds the analyses (the table of posts, stories and groups) in this process, without a consumer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.errors import CredstreamError, Unavailable
from ...queries.resolving import stored_posts
from ...runtime.progress import progress_bar
from ...store.analyses.post_segments import is_analysed
from ...store.base import Store
from ...store.opening import open_store

log = logging.getLogger(__name__)


def analyse(store: Store, posts: int) -> None:
    """Analyses all that waits, and matches stories to fact checks. `posts` only sizes the progress bar."""
    from ...consumers.analyses.analyst import Analyst
    from ...consumers.analyses.factchecks import Matcher
    from ...consumers.followers import enrol_followers
    from ...consumers.following import Loop

    enrol_followers(store)
    with progress_bar("Analysing", posts) as advance:
        Loop(Analyst(store), advance=advance).catch_up()
    Matcher(store).catch_up()


def analyse_once(store: Store) -> None:
    """Builds the analyses of a store that has none. This is the only time that a reading command writes."""
    if store.is_read_only or is_analysed(store):
        return
    try:
        analyse(store, stored_posts(store))
    except Unavailable:
        raise
    except CredstreamError as error:  # A login that may only read still gets all that needs no analysis.
        log.warning("Cannot analyse the store's posts. %s", error)


@contextmanager
def open_analysed(location: str) -> Iterator[Store]:
    with open_store(location) as store:
        analyse_once(store)
        yield store
