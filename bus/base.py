"""The interface of a bus: it carries messages to groups of consumers, in order within each partition."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Literal, NamedTuple, Self

Group = Literal["ingest", "score"]
Offsets = Mapping[int, int]
"""For each partition, the offset of the next message."""

MAX_UNACKED_BYTES = 18 * 2**20
"""How far a source may run ahead of Kafka's acknowledgements, or of ingest in the same process.

It is over two of ingest's batches, so that the next one is ready when the last is stored.
"""
MESSAGE_OVERHEAD = 100
"""Added to a message's size, so that a bound in bytes also bounds the number of messages."""


class PartitionBatch(NamedTuple):
    """Consecutive messages of one partition."""

    partition: int
    start: int
    end: int
    values: list[bytes]


class Subscription(ABC):
    """One consumer's membership of a group. The group's members share out the partitions."""

    @abstractmethod
    def poll(self, seconds: float, max_bytes: int) -> list[PartitionBatch]:
        """Collects messages until the time is up or about `max_bytes` have come."""

    @abstractmethod
    def keep_alive(self) -> None:
        """Keeps the membership alive without reading messages."""

    @abstractmethod
    def assigned(self) -> set[int]: ...

    @abstractmethod
    def partition_count(self) -> int: ...

    @abstractmethod
    def seek(self, partition: int, offset: int) -> None: ...

    @abstractmethod
    def commit(self, offsets: Offsets) -> None:
        """Reports that everything before these offsets is stored. The store keeps the offsets that count."""

    def close(self) -> None:  # noqa: B027
        pass


class Bus(ABC):
    """One thread may publish while others subscribe."""

    @abstractmethod
    def identity(self) -> str:
        """Names this instance of the bus. Stored offsets are valid only while the name stays the same."""

    def start_publishing(self) -> None:  # noqa: B027
        """Connects at once. An unreachable server is an error here, whereas later outages are waited out."""

    @abstractmethod
    def partition_count(self) -> int:
        """The last known number of partitions. Call `start_publishing` first."""

    @abstractmethod
    def publish(self, partition: int, value: bytes) -> None:
        """Blocks while more than `MAX_UNACKED_BYTES` of earlier messages are not durable yet."""

    @abstractmethod
    def flush(self, seconds: float) -> bool:
        """Waits until everything published would survive a crash of this process. False on a time-out."""

    @abstractmethod
    def published(self) -> Offsets:
        """For each partition, the offset after the last flushed message."""

    @abstractmethod
    def offset_ranges(self) -> dict[int, range]:
        """The offsets that each partition holds."""

    @abstractmethod
    def subscribe(self, group: Group) -> Subscription: ...

    def close(self) -> None:  # noqa: B027
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
