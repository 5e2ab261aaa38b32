"""What the X and Bluesky sources share: their base class, status, publishing, and reading of the store."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from msgspec import structs
from tenacity import RetryCallState, Retrying, retry_base, retry_if_exception_type, retry_if_not_result

from ...core.errors import CredstreamError, Unavailable
from ...core.events import AccountRemoval, Deletion
from ...core.fields import to_datetime
from ...core.items import Entry, ParsedPost
from ...core.origins import COLLECTED, EarlierOrigins, is_only_collected, resolved_origins
from ...core.records import Account, StoredPost
from ...core.source_state import SourceState
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat, Stopped
from ...runtime.retry import RetryableError, failure_of
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.base import Store
from ...store.info import read_info
from ...store.live_sources import PAGE, is_new_post, read_state, save_state
from ...store.opening import open_store
from ..publisher import Publisher
from .options import LiveOptions

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 5.0
"""How often a source that is fetching the past says how far it has come."""

_RETRY_SECONDS = 0.25
_OVERDUE_SECONDS = 3.0

R = TypeVar("R", StoredPost, Account)

_PAGE_SECONDS = 0.05
_SAVE_SECONDS = 0.1


def format_minute(millis: int) -> str:
    return f"{to_datetime(millis):%Y-%m-%d %H:%M} UTC"


class SourceStatus:
    """Tells the log, the metrics and /readyz which connections are down. Any thread may call it."""

    def __init__(self, source: str, heartbeat: Heartbeat) -> None:
        self.source = source
        self.heartbeat = heartbeat
        self._down: set[str] = set()
        self._lock = threading.Lock()
        self._connected = metrics.SOURCE_CONNECTED.labels(source)
        self.mark("source", down=True)

    def mark(self, dependency: str, *, down: bool) -> None:
        with self._lock:
            if down:
                self._down.add(dependency)
            else:
                self._down.discard(dependency)
            self.heartbeat.waiting_for = min(self._down, default=None)

    def opened(self) -> None:
        log.info("Connected to the %s stream.", self.source)
        self._connected.set(1)
        self.mark("source", down=False)

    def closed(self) -> None:
        """Records that the source itself closed the stream, which is not an outage."""
        self._connected.set(0)
        self.mark("source", down=False)

    def failed(self, failure: RetryableError, wait: float) -> None:
        log.warning("%s Connecting again in %g s.", failure, round(wait, 2))
        metrics.SOURCE_RECONNECTS.labels(self.source, failure.reason).inc()
        self._connected.set(0)
        self.mark("source", down=True)


class Sender:
    """Publishes a live source's entries, retries while the bus is down, and counts posts for --max-posts.

    Only one thread may use it. It raises `Stopped` if the role is told to stop during an outage.
    """

    def __init__(
        self, publisher: Publisher, status: SourceStatus, store: Store, live: LiveOptions, *, on_kafka: bool
    ) -> None:
        publisher.origin = COLLECTED
        self._publisher = publisher
        self._status = status
        self._store = store
        self._live = live
        self._new_posts: set[str] = set()
        self._destination = "bus" if on_kafka else "store"
        self._waiting_for: str | None = None

    @property
    def new_posts(self) -> int:
        """The count for --max-posts. Only new posts count, so the store grows by exactly that many."""
        return len(self._new_posts)

    @property
    def has_max_posts(self) -> bool:
        return bool(self._live.max_posts and self.new_posts >= self._live.max_posts)

    def send(self, entry: Entry) -> bool:
        """Returns True for a post that is on a topic, but False for a Bluesky repost: ingest judges those."""
        if isinstance(entry.item, Deletion | AccountRemoval) and not self._live.check_archives:
            entry = structs.replace(entry, item=structs.replace(entry.item, only_if_collected=True))
        try:
            return self._send(entry)
        except Unavailable:
            return self._retry(lambda: self._send(entry), retry_if_exception_type(Unavailable))

    def flush(self) -> None:
        """Waits until everything sent is durable. Call it before the bus fills, or `send` will block."""
        if_not_flushed = retry_if_exception_type(Unavailable) | retry_if_not_result(bool)
        self._retry(lambda: self._publisher.flush(_RETRY_SECONDS), if_not_flushed)

    def _send(self, entry: Entry) -> bool:
        if not (self._live.max_posts and isinstance(entry.item, ParsedPost)):
            return self._publisher.publish(entry)
        post = entry.item.post
        is_new = not post.is_repost and is_new_post(self._store, post.id)
        is_on_topic = self._publisher.publish(entry)
        if is_new and is_on_topic:
            self._new_posts.add(post.id)
        return is_on_topic

    def _retry(self, attempt: Callable[[], bool], condition: retry_base) -> bool:
        heartbeat = self._status.heartbeat
        retrier = Retrying(retry=condition, before=lambda _: heartbeat.beat(), before_sleep=self._on_delay)
        result = retrier(attempt)
        if self._waiting_for:
            log.info("The %s takes posts again.", self._waiting_for)
            self._status.mark(self._waiting_for, down=False)
            self._waiting_for = None
        return result

    def _on_delay(self, attempt: RetryCallState) -> None:
        """Short delays are normal. Only a longer one is reported, and gives way to a request to stop."""
        dependency = self._destination
        if attempt.outcome and attempt.outcome.failed:
            dependency = failure_of(attempt, Unavailable).dependency
            metrics.OUTAGES.labels(dependency).inc()
            time.sleep(_RETRY_SECONDS)  # an attempt that timed out has waited already
        if (attempt.seconds_since_start or 0) > _OVERDUE_SECONDS:
            if self._status.heartbeat.stopping.is_set():
                raise Stopped
            if self._waiting_for is None:
                log.warning("The %s is not taking posts. Waiting.", dependency)
                self._status.mark(dependency, down=True)
                self._waiting_for = dependency


class LiveSource(ABC):
    """A live stream as a pipeline's source. The constructor checks the options, and does no I/O."""

    def __init__(self, settings: Settings, live: LiveOptions) -> None:
        self.settings = settings
        self.live = live
        self.failure: CredstreamError | None = None
        """Why the source gave up. It is not raised, so that earlier posts are still stored and scored."""

    def __call__(self, publisher: Publisher, heartbeat: Heartbeat) -> None:
        """The pipeline calls this on the source's thread. It returns when the source ends."""
        with heartbeat.retry(open_store, self.settings.store) as store:
            state = heartbeat.retry(read_state, store, self.live.source)
            store_id = heartbeat.retry(read_info, store).store_id
            status = SourceStatus(self.live.source, heartbeat)
            sender = Sender(publisher, status, store, self.live, on_kafka=self.settings.kafka is not None)
            try:
                self.follow(store_id, state, status, sender)
            finally:
                status.closed()

    @abstractmethod
    def follow(self, store_id: str, state: SourceState, status: SourceStatus, sender: Sender) -> None:
        """Reads the network from the last run's `state`, until a stop, --max-posts, or a `failure`."""

    def start_thread(
        self, name: str, ending: threading.Event, work: Callable[[Store, Heartbeat], None]
    ) -> Future[None]:
        """Runs `work` on a thread with its own store connection, so that the stream never waits for it."""

        def run() -> None:
            heartbeat = Heartbeat(ending)
            with suppress(Stopped), heartbeat.retry(open_store, self.settings.store) as store:
                work(store, heartbeat)

        return in_background(name, run)

    @contextmanager
    def saving_state(self, current: Callable[[], SourceState]) -> Iterator[Future[None]]:
        """Saves `current()` when it changes, and at the end. The future fails if the store refuses it."""
        ending = threading.Event()

        def save_changes(store: Store, heartbeat: Heartbeat) -> None:
            saved, is_last = None, False
            while not is_last:
                is_last = ending.wait(_SAVE_SECONDS)
                if current() != saved:
                    saved = heartbeat.retry(save_state, store, current)

        saver = self.start_thread("source-state", ending, save_changes)
        try:
            yield saver
        finally:
            ending.set()
            # A killed run's transaction can hold the last save up for seconds. An outage ends the saver.
            wait([saver])


def paginate(after: Callable[[str], list[R]], heartbeat: Heartbeat, last_id: str = "") -> Iterator[list[R]]:
    """Yields a whole table page by page. It retries through outages, and pauses so as not to slow ingest."""
    while page := heartbeat.retry(after, last_id):
        yield page
        if len(page) < PAGE:
            return
        last_id = page[-1].id
        heartbeat.sleep(_PAGE_SECONDS)


def raise_if_failed(*threads: Future[None]) -> None:
    """Raises the error of any background thread that has failed."""
    for thread in threads:
        if thread.done():
            thread.result()


@dataclass(frozen=True)
class Scope:
    """Which stored posts and accounts a live source may ask its network about.

    That is what it collected, and the archives too only if their owner asked for that.
    """

    earlier: EarlierOrigins
    with_archives: bool

    def covers(self, record: StoredPost | Account) -> bool:
        return self.with_archives or is_only_collected(record.origins, record.network, self.earlier)

    def covers_part_of(self, account: Account) -> bool:
        """Whether any of the account's posts or profiles was collected."""
        return self.with_archives or bool(
            resolved_origins(account.origins, account.network, self.earlier) & COLLECTED
        )


def read_scope(store: Store, with_archives: bool) -> Scope:
    """Read it for each check, because a merge can bring posts whose origin is unknown."""
    return Scope(read_info(store).earlier_origins or {}, with_archives)
