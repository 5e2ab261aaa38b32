"""Every source hands its entries to a `Publisher`, which counts them and sends their events to the bus."""

import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import structs

from ..bus.base import Bus
from ..core import events
from ..core.fields import now
from ..core.items import Entry, PackedItems
from ..core.ledger import Ledger, MissingFields
from ..core.message import BadMessage, encode
from ..core.origins import ARCHIVED, Origin
from ..core.routing import Selection
from ..core.topics import Topic
from ..runtime import metrics
from .packing import Packer, keyed

LINGER_SECONDS = 0.05
"""The longest that an event waits for others to share its message."""
MESSAGE_BYTES = 400_000
"""About what a replay reads for one partition in that time. Fewer, larger messages cost less CPU time."""
REPORT_EVERY_MS = 1000
_MAX_REASONS = 50
_EVENTS_AT_ONCE = 32


@dataclass(slots=True)
class _Unsent:
    """The events of one partition's next message."""

    events: list[bytes] = field(default_factory=list)
    size: int = 0


class Publisher:
    """Only one thread may publish. A timer sends the waiting events while that thread is busy or blocked."""

    def __init__(
        self, bus: Bus, topics: Sequence[Topic], selection: Selection | None = None, topics_revision: int = 0
    ) -> None:
        self.run = uuid.uuid4().hex[:12]
        self.origin: Origin = ARCHIVED
        """A live source changes this before it publishes."""
        self.reject_reasons: Counter[str] = Counter()
        self._bus = bus
        bus.start_publishing()
        self.packer = Packer(topics, selection or Selection())
        self._topics_revision = topics_revision
        self._pending = PackedItems()
        """The events that have no partition yet, and the counts that have not been reported to ingest."""
        self._reported = Ledger()
        self._reported_at = now()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._failure: Exception | None = None
        self._partitions = bus.partition_count()
        self._unsent: defaultdict[int, _Unsent] = defaultdict(_Unsent)
        self._waiting_since = now()

    @property
    def ledger(self) -> Ledger:
        """What the source has counted so far. `stored` and `duplicate` stay 0, since ingest counts those."""
        return self._reported + self._pending.counts

    @property
    def missing_fields(self) -> MissingFields:
        return self._pending.missing_fields

    def publish(self, entry: Entry) -> bool:
        """Returns True for a post that is on a topic. Blocks while the bus is full."""
        with self._lock:
            if self._timer is None:
                self._start_timer()
            if len(self._pending.events) >= _EVENTS_AT_ONCE:
                self._partition_events()
            try:
                return self.packer.pack(entry.item, self._pending)
            except BadMessage as error:
                self._reject(entry, str(error))
                return False

    def flush(self, seconds: float) -> bool:
        """Waits until everything published is durable. Returns False on a time-out."""
        with self._lock:
            self._raise_failure()
            self._report()
            self._send_all()
            return self._bus.flush(seconds)

    def _reject(self, entry: Entry, reason: str) -> None:
        reject = events.rejected(entry.origin, entry.line, reason, entry.raw, entry.options)
        self._pending.events.append(keyed(reject.id, reject))
        self._pending.counts.read += 1
        self._pending.counts.rejected += 1
        kind = reject.reason.partition(" (byte ")[0]
        is_listed = kind in self.reject_reasons or len(self.reject_reasons) < _MAX_REASONS
        self.reject_reasons[kind if is_listed else "other reasons"] += 1

    def _partition_events(self) -> None:
        """Moves each event into the next message of its partition, and sends the messages that fill up."""
        pending = self._pending.events
        while pending:
            key, event = pending[0]
            if key is None:
                for partition in range(self._partitions):
                    self._add_to(partition, event)
            else:
                self._add_to(key % self._partitions, event)
            pending.popleft()  # last, because sending can fail

    def _add_to(self, partition: int, event: bytes) -> None:
        unsent, size = self._unsent[partition], len(event)
        if unsent.size + size > MESSAGE_BYTES:
            self._send(partition)
        unsent.events.append(event)
        unsent.size += size

    def _send(self, partition: int) -> None:
        unsent = self._unsent[partition]
        if unsent.events:
            message = encode(unsent.events, self.run, self._waiting_since, self._topics_revision, self.origin)
            self._bus.publish(partition, message)
            unsent.events, unsent.size = [], 0

    def _send_all(self) -> None:
        self._partition_events()
        for partition in list(self._unsent):
            self._send(partition)
        self._partitions = self._bus.partition_count()

    def _report(self) -> None:
        """Queues the counts since the last report as an event, which ingest adds to the store's ledger."""
        self._reported_at = now()
        counts = self._pending.counts
        if counts.read:
            self._pending.events.append(keyed(self.run, events.SourceCounts(counts)))
            self._reported += counts
            self._pending.counts = Ledger()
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
                if self._pending.counts.read:
                    self._start_timer()
            except Exception as error:
                self._failure = error

    def _raise_failure(self) -> None:
        """Raises the timer's last error. The events that it could not send are kept for the next attempt."""
        failure, self._failure = self._failure, None
        if failure:
            raise failure
