"""Where every source hands in what it read: it keeps the ledger, and sends events to the bus in messages."""

import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import structs

from ..bus.base import Bus
from ..core import events
from ..core.fields import now
from ..core.items import Entry, Parcel
from ..core.ledger import Ledger
from ..core.message import BadMessage, encode
from ..core.routing import Selection
from ..core.thinning import Thinning
from ..core.topics import Topic
from ..runtime import metrics
from .packing import Packer, addressed

LINGER_SECONDS = 0.05
"""An event waits this long for others to share its message."""
MESSAGE_BYTES = 100_000
REPORT_EVERY_MS = 1000
_MAX_REASONS = 50
_EVENTS_AT_ONCE = 32


class Publisher:
    """For one thread. A timer sends what waits while that thread is busy reading."""

    def __init__(
        self, bus: Bus, topics: Sequence[Topic], selection: Selection | None = None, topics_revision: int = 0
    ) -> None:
        self.run = uuid.uuid4().hex[:12]
        self.reject_reasons: Counter[str] = Counter()
        self._bus = bus
        bus.start_publishing()
        self.packer, self._topics_revision = Packer(topics, selection or Selection()), topics_revision
        self._parcel = Parcel()
        """The events that are not sorted into messages yet, and the counts that are not reported."""
        self._reported, self._reported_at = Ledger(), now()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None
        self._partitions = bus.partition_count()
        self._waiting: defaultdict[int, list[bytes]] = defaultdict(list)
        self._waiting_bytes: defaultdict[int, int] = defaultdict(int)
        self._waiting_since = now()

    @property
    def ledger(self) -> Ledger:
        """The source's side of it: nothing is `stored` or `duplicate` here."""
        return self._reported + self._parcel.counts

    @property
    def thinning(self) -> Thinning:
        return self._parcel.thinning

    def publish(self, entry: Entry) -> bool:
        """True for a post that is on a topic. Waits while the bus is full."""
        with self._lock:
            if self._timer is None:
                self._start_timer()
            if len(self._parcel.events) >= _EVENTS_AT_ONCE:
                self._sort_events()
            try:
                return self.packer.pack(entry.item, self._parcel)
            except BadMessage as error:
                self._reject(entry, str(error))
                return False

    def flush(self, seconds: float) -> bool:
        """Waits until all that was published is durable. False on a time-out."""
        with self._lock:
            self._raise_failure()
            self._report()
            self._send_all()
            return self._bus.flush(seconds)

    def _reject(self, entry: Entry, reason: str) -> None:
        reject = events.rejected(entry.origin, entry.line, reason, entry.raw)
        self._parcel.events.append(addressed(reject.id, reject))
        self._parcel.counts.read += 1
        self._parcel.counts.rejected += 1
        kind = reject.reason.partition(" (byte ")[0]
        is_listed = kind in self.reject_reasons or len(self.reject_reasons) < _MAX_REASONS
        self.reject_reasons[kind if is_listed else "other reasons"] += 1

    def _sort_events(self) -> None:
        unsorted = self._parcel.events
        while unsorted:
            key, event = unsorted[0]
            if key is None:
                for partition in range(self._partitions):
                    self._add_to(partition, event)
            else:
                self._add_to(key % self._partitions, event)
            unsorted.popleft()  # only now, because sending can fail

    def _add_to(self, partition: int, event: bytes) -> None:
        if self._waiting_bytes[partition] + len(event) > MESSAGE_BYTES:
            self._send(partition)
        self._waiting[partition].append(event)
        self._waiting_bytes[partition] += len(event)

    def _send(self, partition: int) -> None:
        if waiting := self._waiting.get(partition):
            self._bus.publish(
                partition, encode(waiting, self.run, self._waiting_since, self._topics_revision)
            )
        self._waiting.pop(partition, None)
        self._waiting_bytes.pop(partition, None)

    def _send_all(self) -> None:
        self._sort_events()
        for partition in list(self._waiting):
            self._send(partition)
        self._partitions = self._bus.partition_count()

    def _report(self) -> None:
        counts, self._reported_at = self._parcel.counts, now()
        if counts.read:
            self._parcel.events.append(addressed(self.run, events.SourceCounts(counts)))
            self._reported, self._parcel.counts = self._reported + counts, Ledger()
            for outcome, number in structs.asdict(counts).items():
                if outcome in ("published", "off_topic", "notices", "rejected"):
                    metrics.SOURCE_ITEMS.labels(outcome).inc(number)

    def _start_timer(self) -> None:
        self._raise_failure()
        self._waiting_since = now()
        self._timer = threading.Timer(LINGER_SECONDS, self._on_timer)
        self._timer.daemon = True
        self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            self._timer = None
            try:
                if now() - self._reported_at >= REPORT_EVERY_MS:
                    self._report()
                self._send_all()
                if self._parcel.counts.read:
                    self._start_timer()
            except Exception as error:
                self._failure = error

    def _raise_failure(self) -> None:
        """What the timer could not send still waits, so an outage that passes loses nothing."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure
