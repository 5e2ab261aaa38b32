"""One summary of a store. `credstream status` prints it, and the store's metrics are made from it."""

from typing import Self

from msgspec import Struct, structs

from ...bus.base import Bus
from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import Network, now, to_datetime
from ...core.ledger import OUTCOMES, Ledger
from ...core.origins import EARLIER
from ...core.snapshot import Snapshot
from ...core.source_state import SourceState
from ...core.store_info import StoreInfo
from ...runtime.settings import KafkaSettings
from ...store import slices
from ...store.base import Store
from ...store.counters import read_last_post_time, read_ledger
from ...store.info import read_info
from ...store.inputs import read_earlier_origins
from ...store.log import read_backlog
from ...store.positions import read_gaps, read_source_states, stored_offsets
from ...store.snapshots import is_current, read_snapshot
from ..resolving import stored_posts


class Status(Struct):
    info: StoreInfo
    ledger: Ledger
    last_post_at: int | None
    unscored: int
    """Posts and accounts that wait for the scorer."""
    unanalysed: int
    """Changes to posts that wait for the analyst. Until it has run, that is every post."""
    gaps: list[Gap]
    sources: list[SourceState]
    """The live sources, with what each has spent today."""
    answer_wanted: list[Network]
    """The networks of which the user has yet to say whether an earlier release collected the posts live."""
    snapshot: Snapshot | None
    snapshot_is_current: bool

    @property
    def outcomes(self) -> dict[str, int]:
        """What became of the items that were read."""
        return {name: getattr(self.ledger, name) for name in OUTCOMES}

    @classmethod
    def read(cls, store: Store) -> Self:
        """Reads a few small records, whatever the size of the store, and writes nothing."""
        snapshot = read_snapshot(store)
        return cls(
            info=read_info(store),
            ledger=read_ledger(store),
            last_post_at=read_last_post_time(store),
            unscored=read_backlog(store),
            unanalysed=slices.read_backlog(store) if slices.is_analysed(store) else stored_posts(store),
            gaps=read_gaps(store),
            sources=[_as_of_today(source) for source in read_source_states(store)],
            answer_wanted=[name for name, origin in read_earlier_origins(store).items() if origin == EARLIER],
            snapshot=snapshot,
            snapshot_is_current=is_current(store, snapshot),
        )


class IngestLag:
    """Measures how far ingest is behind the store's Kafka topic. It never creates or changes a topic."""

    def __init__(self, kafka: KafkaSettings) -> None:
        self._kafka = kafka
        self._bus: Bus | None = None  # kept, to spare each scrape a new client and login
        self._topic: str | None = None

    def read(self, store: Store) -> int | None:
        """Messages that wait for ingest. None if the store has never been connected to Kafka."""
        info = read_info(store)
        if info.kafka_topic is None or info.kafka_topic_id is None:
            return None
        bus = self._bus_for(info.kafka_topic)
        if bus.identity() != info.kafka_topic_id:
            raise CredstreamError(
                f"Kafka at {self._kafka.hosts} does not have this store's topic {info.kafka_topic}: "
                "it was deleted, or it is in another cluster."
            )
        ranges, offsets = bus.offset_ranges(), stored_offsets(store, info.kafka_topic_id)
        return sum(max(held.stop - offsets.get(partition, 0), 0) for partition, held in ranges.items())

    def close(self) -> None:
        if self._bus:
            self._bus.close()
            self._bus = None

    def _bus_for(self, topic: str) -> Bus:
        from ...bus.kafka import KafkaBus

        if self._bus is None or topic != self._topic:
            self.close()
            self._bus, self._topic = KafkaBus(self._kafka, topic, group_prefix=""), topic
        return self._bus


def _as_of_today(source: SourceState) -> SourceState:
    today = to_datetime(now()).date().isoformat()
    return source if source.day == today else structs.replace(source, day=today, spent=0)
