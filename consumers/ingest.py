"""The ingest consumer: it reads messages from the bus and stores their events.

A batch's posts, accounts, sums, log entries and bus offsets commit in one transaction. After a crash, ingest
goes on from the stored offsets, so nothing is lost or counted twice.
"""

import time
import uuid
from collections import Counter
from collections.abc import Iterable

from msgspec import structs

from ..bus.base import Bus, Offsets, PartitionBatch, Subscription
from ..core import events
from ..core.batch import Batch
from ..core.errors import CredstreamError, Fenced, Unavailable
from ..core.fields import now
from ..core.ledger import Ledger
from ..core.message import MESSAGE_FORMAT, BadMessage, Message, decode
from ..core.origins import Origin
from ..core.routing import Relabeller
from ..core.store_info import StoreInfo
from ..runtime import metrics
from ..store import log, rejects
from ..store.base import Store
from ..store.counters import CounterUpdates
from ..store.info import read_info
from ..store.positions import position_id, record_loss_on_bus
from ..store.schema import GAPS, POSITIONS, Position
from ..store.writing import open_batch, save_batch
from .maintenance.retention import expired_before

BATCH_SECONDS = 0.2
BATCH_BYTES = 8 * 2**20
LARGE_BATCH = 1500
BUS_CHECK_SECONDS = 5.0


class Ingest:
    def __init__(
        self, store: Store, bus: Bus, *, accept_loss: bool = False, retention_days: float | None = None
    ) -> None:
        self._store = store
        self._retention_days = retention_days
        self._subscription = bus.subscribe("ingest")
        self._tracker = OffsetTracker(store, bus, self._subscription, accept_loss)
        self._bus_checked_at = time.monotonic()
        self._relabellers: dict[tuple[int, int], Relabeller] = {}
        self._batches = 0
        self.is_behind = False
        """Whether the last batch was a large one."""

    @property
    def runs_maintenance(self) -> bool:
        """Whether this consumer runs the store's maintenance. Only the owner of partition 0 does."""
        return 0 in self._tracker.offsets

    def step(self, seconds: float = BATCH_SECONDS, max_bytes: int = BATCH_BYTES) -> int:
        """Stores one batch, and returns how many events it had."""
        count = 0
        try:
            if time.monotonic() > self._bus_checked_at + BUS_CHECK_SECONDS:
                self._tracker.check_bus()
                self._bus_checked_at = time.monotonic()
            if batches := self._tracker.admit(self._subscription.poll(seconds, max_bytes)):
                with metrics.BATCH_SECONDS.labels("ingest").time():
                    count = self._commit(batches)
        except Fenced:
            metrics.FENCED.labels("ingest").inc()
            self._tracker.forget()
            return 0
        except Unavailable:
            self._tracker.forget()
            raise
        self.is_behind = count > LARGE_BATCH
        metrics.INGESTED.inc(sum(len(each.values) for each in batches))
        return count

    def close(self) -> None:
        self._subscription.close()

    def _commit(self, batches: list[PartitionBatch]) -> int:
        """Applies what was polled from each partition in one transaction. Returns the number of events."""
        store = self._store
        ends = {each.partition: each.end for each in batches}
        messages: list[Message] = []
        for each in batches:
            messages += _decode(each)
        every_event: list[events.Event] = []
        for message in messages:
            every_event += message.events
        gaps = {each.id: each for each in every_event if type(each) is events.Gap}
        refused = {each.id: each for each in every_event if type(each) is events.Reject}
        oldest = min(message.sent_at for message in messages)
        # The batches go to this consumer's lanes in turn, so that several scorers can share them.
        self._batches += 1
        owned = sorted(self._tracker.offsets)
        lane = log.partition_lane(owned[self._batches % len(owned)])

        def write() -> None:
            self._tracker.advance(ends)
            info, counters = read_info(store), CounterUpdates()
            batch = open_batch(store, info, expired_before(self._retention_days))
            batch.prefetch(every_event)
            for message in messages:
                relabelled = self._relabelled(message, info, batch)
                outcomes = _apply(batch, relabelled, message.origin)
                counters.add_ledger(message.run, outcomes)
            store.put(GAPS, gaps.values())
            batch.work.changes.rejects = rejects.keep(store, refused.values(), counters)
            save_batch(store, batch, counters, lane, ends, oldest)
            counters.save(store, f"ingest-{min(ends)}")

        store.atomically(write)
        self._tracker.committed(ends)
        metrics.LATENCY_SECONDS.labels("ingest").observe(max(now() - oldest, 0) / 1000)
        return len(every_event)

    def _relabelled(self, message: Message, info: StoreInfo, batch: Batch) -> Iterable[events.Event]:
        """The message's events, matched again if the topics have changed since its source started."""
        if message.topics_revision >= info.topics_revision:
            return message.events
        revisions = message.topics_revision, info.topics_revision
        if revisions not in self._relabellers:
            changed = info.topics_changed_since(message.topics_revision)
            self._relabellers[revisions] = Relabeller(changed, info.topics)

        def relabel(event: events.Event) -> events.Event:
            if not isinstance(event, events.Sighting) or not event.topics:
                return event
            text = event.post.text
            if event.post.retweet_of and not text:
                original = batch.resolve(event.post.retweet_of)
                text = original.content.text if original else ""
            return structs.replace(event, topics=self._relabellers[revisions](event.topics, text or None))

        return map(relabel, message.events)  # lazily, so that a retweet finds the original before it


def _apply(batch: Batch, message_events: Iterable[events.Event], origin: Origin) -> Counter[str]:
    """Applies one message's events to the batch, and returns what they add to the ledger."""
    outcomes: list[str] = []
    counts: Counter[str] = Counter()
    for event in message_events:
        if type(event) is events.Sighting:
            outcome = batch.apply_sighting(event, origin)
            if event.top_level:
                outcomes.append(outcome)
        elif type(event) is events.ProfileSeen:
            batch.merge_profile(event.account_id, event.network, event.profile, origin)
        elif type(event) is events.RetweetCount:
            batch.apply_retweet_count(event)
        elif type(event) is events.Deletion:
            batch.delete(event)
        elif type(event) is events.AccountRemoval:
            batch.remove_account(event)
        elif type(event) is events.SourceCounts:
            counts.update(structs.asdict(event.counts) | {"read": 0, "published": 0})
    counts.update(outcomes)
    counts["off_topic"] += counts["too_old"]
    return counts


def _decode(messages: PartitionBatch) -> list[Message]:
    """Decodes messages. One that cannot be read becomes a reject, so that it blocks nothing."""
    decoded = []
    for offset, value in enumerate(messages.values, messages.start):
        try:
            decoded.append(decode(value))
        except BadMessage as error:
            reject = events.rejected(f"bus partition {messages.partition}", offset, str(error), value)
            counts = events.SourceCounts(Ledger(rejected=1))
            decoded.append(Message(MESSAGE_FORMAT, "foreign", now(), [reject, counts]))
    return decoded


class OffsetTracker:
    """Keeps ingest at the offsets that the store holds. Kafka's own committed offsets only show the lag.

    It claims partitions in the store, so that a consumer which has lost one cannot commit for it.
    """

    def __init__(self, store: Store, bus: Bus, subscription: Subscription, accept_loss: bool) -> None:
        self._store = store
        self._bus = bus
        self._subscription = subscription
        self._accept_loss = accept_loss
        self._identity = bus.identity()
        self._owner = uuid.uuid4().hex
        self.offsets: dict[int, int] = {}
        self._sought: dict[int, int] = {}
        """The offset of each partition's last seek, until the next poll gives messages from it."""

    def admit(self, batches: list[PartitionBatch]) -> list[PartitionBatch]:
        """Returns the batches that start at the stored offset. For any other, it seeks to that offset."""
        assigned = self._subscription.assigned()
        self.offsets = {partition: at for partition, at in self.offsets.items() if partition in assigned}
        polled = {each.partition: each for each in batches if each.partition in assigned}
        sought = {each.partition: self._sought.pop(each.partition, None) for each in batches}
        jumped = {
            partition for partition, each in polled.items() if each.start != self.offsets.get(partition)
        }
        for partition, offset in self._claim(jumped | (assigned - self.offsets.keys())).items():
            start = polled[partition].start if partition in polled else -1
            # Kafka can have offsets without a message. A jump straight after a seek only skips those.
            has_skipped_gap = sought.get(partition) == offset and start > offset
            if start != offset and not has_skipped_gap:
                self._subscription.seek(partition, offset)
                self._sought[partition] = offset
                polled.pop(partition, None)
        return list(polled.values())

    def advance(self, ends: Offsets) -> None:
        """Stores the new offsets, inside the batch's transaction.

        Raises `Fenced` if another consumer took over.
        """
        ids = {partition: position_id(self._identity, partition) for partition in ends}
        stored = self._store.get(POSITIONS, ids.values())
        for partition, key in ids.items():
            position = stored.get(key)
            if position is None or (position.offset, position.owner) != (
                self.offsets[partition],
                self._owner,
            ):
                raise Fenced
        self._store.put(POSITIONS, [self._position(partition, end) for partition, end in ends.items()])

    def committed(self, ends: Offsets) -> None:
        self.offsets.update(ends)
        self._subscription.commit(ends)

    def forget(self) -> None:
        """Forgets the offsets after a failure, so that they are read from the store again."""
        self.offsets.clear()
        self._sought.clear()

    def check_bus(self) -> None:
        if self._bus.identity() != self._identity:
            raise CredstreamError(
                "The Kafka topic was deleted while in use, so messages that were not yet stored are lost. "
                "Start again with --accept-loss, and replay what is missing."
            )

    def _claim(self, partitions: set[int]) -> dict[int, int]:
        """Makes this consumer the owner of the partitions, and returns their stored offsets."""
        if not partitions:
            return {}
        self.check_bus()
        # Offsets are read before the ranges, or a busy former owner could move an offset past the end.
        ids = {partition: position_id(self._identity, partition) for partition in partitions}
        before = self._store.get(POSITIONS, ids.values())
        ranges = self._bus.offset_ranges()

        def work() -> dict[int, int]:
            stored = self._store.get(POSITIONS, ids.values())
            offsets = {
                partition: stored[key].offset if key in stored else 0 for partition, key in ids.items()
            }
            for partition, key in ids.items():
                if stored.get(key) == before.get(key) and partition in ranges:
                    offsets[partition] = self._reachable(partition, offsets[partition], ranges[partition])
            self._store.put(POSITIONS, [self._position(partition, at) for partition, at in offsets.items()])
            return offsets

        offsets = self._store.atomically(work)
        self.committed(offsets)
        return offsets

    def _reachable(self, partition: int, offset: int, held: range) -> int:
        """The offset to go on from. Raises if Kafka no longer holds it, unless the loss is accepted."""
        if held.start <= offset <= held.stop:
            return offset
        problem = (
            f"Kafka has expired {held.start - offset:,} unstored messages of partition {partition}"
            if offset < held.start
            else f"Kafka has lost the end of partition {partition}, from offset {held.stop} on"
        )
        if not self._accept_loss:
            raise CredstreamError(f"{problem}. Start again with --accept-loss, and replay what is missing.")
        record_loss_on_bus(self._store, problem)
        return held.start

    def _position(self, partition: int, offset: int) -> Position:
        return Position(position_id(self._identity, partition), offset, self._owner, now())
