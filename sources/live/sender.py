"""Publishes a live source's entries: it waits out outages of the bus, and counts posts for --max-posts."""

import logging
import time
from collections.abc import Callable

from msgspec import structs
from tenacity import RetryCallState, Retrying, retry_if_exception_type, retry_if_not_result

from ...core.errors import Unavailable
from ...core.events import AccountRemoval, Deletion
from ...core.items import Delivery, Entry
from ...core.origins import COLLECTED
from ...runtime import metrics
from ...runtime.heartbeat import Stopped
from ...runtime.retry import failure_of
from ...store.base import Store
from ...store.live_sources import is_new_post
from ..publisher import Publisher
from .status import SourceStatus

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.25
_OVERDUE_SECONDS = 3.0


class Quota:
    """The count for --max-posts. Only new posts count, so the store grows by exactly that many."""

    def __init__(self, limit: int, store: Store) -> None:
        self.limit = limit
        self.taken: set[str] = set()
        self._store = store

    def is_new(self, post_id: str) -> bool:
        return is_new_post(self._store, post_id)


class Sender:
    """Only one thread may use a sender. It raises `Stopped` if the role is told to stop during an outage."""

    def __init__(
        self,
        publisher: Publisher,
        status: SourceStatus,
        quota: Quota | None,
        *,
        on_kafka: bool,
        with_archives: bool,
    ) -> None:
        """Unless `with_archives` is set, every removal that it sends spares what an archive holds."""
        publisher.origin = COLLECTED
        self._with_archives = with_archives
        self._publisher = publisher
        self._status = status
        self._quota = quota
        self._durable_in = "bus" if on_kafka else "store"
        self._waiting_for: str | None = None

    @property
    def taken(self) -> int:
        """How many posts have counted towards --max-posts."""
        return len(self._quota.taken) if self._quota else 0

    @property
    def is_full(self) -> bool:
        return self._quota is not None and self.taken >= self._quota.limit

    def send(self, entry: Entry) -> bool:
        """Returns True for a post that is on a topic, but False for a Bluesky repost: ingest judges those."""
        if isinstance(entry.item, Deletion | AccountRemoval) and not self._with_archives:
            entry = structs.replace(entry, item=structs.replace(entry.item, only_if_collected=True))
        try:
            return self._send(entry)
        except Unavailable:
            return self._persist(lambda: self._send(entry))

    def flush(self) -> None:
        """Waits until everything sent is durable. Call it before the bus fills, or `send` will block."""
        self._persist(lambda: self._publisher.flush(_RETRY_SECONDS), until=bool)

    def _send(self, entry: Entry) -> bool:
        quota, item = self._quota, entry.item
        if quota and isinstance(item, Delivery) and not item.post.is_repost and quota.is_new(item.post.id):
            if is_on_topic := self._publisher.publish(entry):
                quota.taken.add(item.post.id)
            return is_on_topic
        return self._publisher.publish(entry)

    def _persist(self, attempt: Callable[[], bool], until: Callable[[bool], bool] = lambda _: True) -> bool:
        result = Retrying(
            retry=retry_if_exception_type(Unavailable) | retry_if_not_result(until),
            before=lambda _: self._status.heartbeat.beat(),
            before_sleep=self._note_delay,
        )(attempt)
        if self._waiting_for:
            log.info("The %s takes posts again.", self._waiting_for)
            self._status.mark(self._waiting_for, down=False)
            self._waiting_for = None
        return result

    def _note_delay(self, attempt: RetryCallState) -> None:
        """Short delays are normal. Only a longer one is reported, and gives way to a request to stop."""
        dependency = self._durable_in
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
