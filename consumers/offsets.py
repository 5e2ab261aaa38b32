"""Keeps ingest at the offsets that the store holds. Kafka's own committed offsets only show the lag."""

import uuid

from ..bus.base import Bus, Offsets, PartitionBatch, Subscription
from ..core.errors import CredstreamError, Fenced
from ..core.fields import now
from ..store.base import Store
from ..store.positions import position_id, record_loss_on_bus
from ..store.schema import POSITIONS, Position


class OffsetTracker:
    """Claims partitions in the store, so that a consumer which has lost one cannot commit for it."""

    def __init__(self, store: Store, bus: Bus, subscription: Subscription, accept_loss: bool) -> None:
        self._store = store
        self._bus = bus
        self._subscription = subscription
        self._accept_loss = accept_loss
        self._identity = bus.identity()
        self._owner = uuid.uuid4().hex
        self.offsets: dict[int, int] = {}
        self._sought: dict[int, int] = {}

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
            if not (start == offset or sought.get(partition) == offset < start):
                self._subscription.seek(partition, offset)
                self._sought[partition] = offset
                polled.pop(partition, None)
        return list(polled.values())

    def advance(self, ends: Offsets) -> None:
        """Stores the new offsets, inside the batch's transaction.

        Raises `Fenced` if another consumer took over.
        """
        expected = {position_id(self._identity, each): (self.offsets[each], self._owner) for each in ends}
        if {
            key: (at.offset, at.owner) for key, at in self._store.get(POSITIONS, expected).items()
        } != expected:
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
