"""The bus between two threads of one process. Its one partition holds a message until ingest stores it."""

import threading
import uuid
from bisect import bisect_left

from ..core.fields import LOCAL_BUS
from .base import MAX_UNACKED_BYTES, MESSAGE_OVERHEAD, Bus, Group, Offsets, PartitionBatch, Subscription


class InProcessBus(Bus):
    def __init__(self) -> None:
        self._identity = f"{LOCAL_BUS}{uuid.uuid4().hex}"
        self._changed = threading.Condition()
        self._first = 0  # the offset of the oldest held message
        self._values: list[bytes] = []
        self._sizes = [0]  # running total of bytes: before each held message, and after the last
        self._wake_at: float = 0  # the running total at which the waiting reader has enough

    @property
    def held_bytes(self) -> int:
        return self._sizes[-1] - self._sizes[0]

    def identity(self) -> str:
        return self._identity

    def partition_count(self) -> int:
        return 1

    def publish(self, partition: int, value: bytes) -> None:
        with self._changed:
            sizes = self._sizes
            while sizes[-1] - sizes[0] > MAX_UNACKED_BYTES:
                self._changed.wait()
            self._values.append(value)
            sizes.append(sizes[-1] + len(value) + MESSAGE_OVERHEAD)
            if sizes[-2] < self._wake_at <= sizes[-1]:
                self._changed.notify_all()

    def flush(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._values, seconds)

    def published(self) -> Offsets:
        return {0: self._first} if self._first else {}

    def offset_ranges(self) -> dict[int, range]:
        with self._changed:
            return {0: range(self._first, self._first + len(self._values))}

    def subscribe(self, group: Group) -> Subscription:
        return _Subscription(self, releases=group == "ingest")

    def read(self, offset: int, seconds: float, max_bytes: int) -> PartitionBatch:
        """Returns the messages from `offset` on, once about `max_bytes` are there or the time is up."""
        with self._changed:
            start = max(offset - self._first, 0)
            self._wake_at = self._sizes[start] + max_bytes
            self._changed.wait_for(lambda: self._sizes[-1] >= self._wake_at, seconds)
            values = self._values[start : bisect_left(self._sizes, self._wake_at)]
            return PartitionBatch(0, self._first + start, self._first + start + len(values), values)

    def release(self, offset: int) -> None:
        """Drops the messages before `offset`, which makes room for a blocked publisher."""
        with self._changed:
            count = max(offset - self._first, 0)
            del self._values[:count], self._sizes[:count]
            self._first += count
            self._changed.notify_all()


class _Subscription(Subscription):
    def __init__(self, bus: InProcessBus, releases: bool) -> None:
        self._bus = bus
        self._releases = releases
        self._offset = 0

    def poll(self, seconds: float, max_bytes: int) -> list[PartitionBatch]:
        messages = self._bus.read(self._offset, seconds, max_bytes)
        self._offset = messages.end
        return [messages] if messages.values else []

    def keep_alive(self) -> None:
        pass

    def assigned(self) -> set[int]:
        return {0}

    def partition_count(self) -> int:
        return 1

    def seek(self, partition: int, offset: int) -> None:
        self._offset = offset

    def commit(self, offsets: Offsets) -> None:
        if self._releases and 0 in offsets:
            self._bus.release(offsets[0])
