"""The base class of the live sources, and helpers for their background threads."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

from ...core.errors import CredstreamError
from ...core.records import Account, StoredPost
from ...core.source_state import SourceState
from ...runtime.heartbeat import Heartbeat, Stopped
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.base import Store
from ...store.live_sources import PAGE, read_state, save_state
from ...store.opening import open_store, read_info
from ..publisher import Publisher
from .options import LiveOptions
from .sender import Quota, Sender
from .status import SourceStatus

R = TypeVar("R", StoredPost, Account)

_PAGE_SECONDS = 0.05
_SAVE_SECONDS = 0.1


class LiveSource(ABC):
    """A live stream as a pipeline's source. The constructor checks the options, and does no I/O."""

    def __init__(self, settings: Settings, live: LiveOptions) -> None:
        self.settings = settings
        self.live = live
        self.failure: CredstreamError | None = None
        """Why the source gave up. It is not raised, so that earlier posts are still stored and scored."""

    def __call__(self, publisher: Publisher, heartbeat: Heartbeat) -> None:
        name, limit = self.live.source, self.live.max_posts
        with heartbeat.retry(lambda: open_store(self.settings.store)) as store:
            state = heartbeat.retry(lambda: read_state(store, name))
            store_id = heartbeat.retry(lambda: read_info(store)).store_id
            status = SourceStatus(name, heartbeat)
            quota = Quota(limit, store) if limit else None
            on_kafka, with_archives = self.settings.kafka is not None, self.live.check_archives
            sender = Sender(publisher, status, quota, on_kafka=on_kafka, with_archives=with_archives)
            try:
                self.follow(store_id, state, status, sender)
            finally:
                status.closed()

    @abstractmethod
    def follow(self, store_id: str, state: SourceState, status: SourceStatus, sender: Sender) -> None: ...

    def start_helper(
        self, name: str, ending: threading.Event, work: Callable[[Store, Heartbeat], None]
    ) -> Future[None]:
        """Runs `work` on a thread with its own store connection, so that the stream never waits for it."""

        def run() -> None:
            heartbeat = Heartbeat(ending)
            with suppress(Stopped), heartbeat.retry(lambda: open_store(self.settings.store)) as store:
                work(store, heartbeat)

        return in_background(name, run)

    @contextmanager
    def saving_state(self, current: Callable[[], SourceState]) -> Iterator[Future[None]]:
        """Saves `current()` when it changes, and at the end. The future fails if the store refuses it."""
        ending = threading.Event()

        def keep(store: Store, heartbeat: Heartbeat) -> None:
            saved, is_last = None, False
            while not is_last:
                is_last = ending.wait(_SAVE_SECONDS)
                if current() != saved:
                    saved = heartbeat.retry(lambda: save_state(store, current))

        keeper = self.start_helper("source-state", ending, keep)
        try:
            yield keeper
        finally:
            ending.set()
            # A killed run's transaction can hold the last save up for seconds. An outage ends the keeper.
            wait([keeper])


def pages(after: Callable[[str], list[R]], heartbeat: Heartbeat, last_id: str = "") -> Iterator[list[R]]:
    """Yields a whole table page by page. It retries through outages, and pauses so as not to slow ingest."""
    while page := heartbeat.retry(partial(after, last_id)):
        yield page
        if len(page) < PAGE:
            return
        last_id = page[-1].id
        heartbeat.sleep(_PAGE_SECONDS)


def raise_from(*threads: Future[None]) -> None:
    """Raises the error of any helper thread that has failed."""
    for thread in threads:
        if thread.done():
            thread.result()


def checked_url(url: str, option: str, schemes: Collection[str]) -> str:
    try:
        parts = urlsplit(url.strip())
        is_usable = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or parts.query or parts.fragment or parts.username:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise CredstreamError(f"{option} must be {starts} and a host, with no login or query.")
    return parts.geturl().rstrip("/")
