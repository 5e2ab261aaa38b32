"""Opens the store and the bus that the settings name, and checks that they belong together."""

from msgspec import structs

from ..bus.base import Bus
from ..bus.inprocess import InProcessBus
from ..core.errors import CredstreamError
from ..core.store_info import StoreInfo
from ..runtime.settings import Settings
from ..store.base import Store
from ..store.info import read_info, update_info
from ..store.positions import record_loss_on_bus, start_at


def prepare_to_write(store: Store, settings: Settings) -> StoreInfo:
    """Saves the topics and weights in the store, so that all processes agree on them."""

    def change(info: StoreInfo) -> None:
        info.add_topics(settings.topics)
        given = {"alpha": settings.alpha, "beta": settings.beta, "gamma": settings.gamma}
        info.weights = structs.replace(
            info.weights, **{name: w for name, w in given.items() if w is not None}
        )

    return update_info(store, change)


def open_bus(store: Store, settings: Settings) -> Bus:
    if settings.kafka is None:
        return InProcessBus()
    from ..bus.kafka import KafkaBus

    info = read_info(store)
    own_name = f"credstream-{info.store_id}"
    topic = settings.kafka.topic or info.kafka_topic or own_name
    bus = KafkaBus(settings.kafka, topic, group_prefix=own_name)
    try:
        bus.create_topic_if_missing()
        identity = bus.identity()
        if identity != info.kafka_topic_id:
            _bind(store, topic, identity, bus.offset_ranges(), settings.accept_loss)
    except CredstreamError:
        bus.close()
        raise
    return bus


def _bind(store: Store, topic: str, identity: str, ranges: dict[int, range], accept_loss: bool) -> None:
    """Records the Kafka topic that feeds this store. Changing it may lose messages, so that needs consent."""

    def change(info: StoreInfo) -> None:
        if info.kafka_topic_id == identity:
            return
        if info.kafka_topic_id:
            if topic == info.kafka_topic:
                problem = f"The Kafka topic {topic} was deleted and made again, or is in another cluster"
            else:
                problem = f"This store reads the Kafka topic {info.kafka_topic}, not {topic}"
            if not accept_loss:
                raise CredstreamError(
                    f"{problem}. What the old one still held would be lost; --accept-loss goes on without it."
                )
            record_loss_on_bus(store, problem)
        info.kafka_topic, info.kafka_topic_id = topic, identity
        start_at(store, identity, {partition: held.start for partition, held in ranges.items()})

    update_info(store, change)
