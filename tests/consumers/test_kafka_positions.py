"""Ingest's offsets when a Kafka topic is repartitioned, expired, recreated or written by others."""

from contextlib import closing

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from credstream.consumers.ingest import Ingest
from credstream.core.errors import CredstreamError
from credstream.daemon.connecting import open_bus
from credstream.runtime.settings import KafkaSettings, Settings
from credstream.store.counters import read_ledger
from credstream.store.info import read_info
from credstream.store.opening import open_store
from credstream.store.positions import stored_offsets
from credstream.store.schema import GAPS, REJECTS
from tests.made_up.tweets import stream, tweet
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline
from tests.support.waiting import eventually


class Deployment:
    def __init__(self, store, server):
        self.store, self.address = store, server.address
        self.admin = KafkaAdminClient(bootstrap_servers=server.address)
        self.pipeline = Pipeline(store, bus=self.connect())
        self.topic = read_info(store).kafka_topic

    def connect(self, accept_loss=False, topic=None):
        kafka = KafkaSettings(hosts=self.address, partitions=1, topic=topic)
        return open_bus(self.store, Settings(kafka=kafka, accept_loss=accept_loss))

    def publish(self, *records):
        self.pipeline.publish(*records)
        assert self.pipeline.publisher.flush(30)

    def catch_up(self, ingest=None):
        def is_caught_up():
            (ingest or self.pipeline.ingest).step(0.1)
            ends = {partition: held.stop for partition, held in self.pipeline.bus.offset_ranges().items()}
            return stored_offsets(self.store, self.pipeline.bus.identity()) == ends

        eventually(is_caught_up)

    def close(self):
        for each in self.pipeline.ingest, self.pipeline.bus, self.admin:
            each.close()


@pytest.fixture
def deployed(kafka, tmp_path):
    with (
        open_store(str(tmp_path / "db"), create=True) as store,
        closing(Deployment(store, kafka)) as deployment,
    ):
        yield deployment


def test_more_partitions_on_a_live_topic(deployed):
    records = stream(7, 200)
    deployed.publish(*records[:150])
    deployed.admin.create_partitions({deployed.topic: 3})
    eventually(lambda: len(deployed.pipeline.bus.offset_ranges()) == 3)
    with deployed.connect() as bus:
        later = Pipeline(deployed.store, bus=bus)
        later.ingest.close()
        later.publish(*records[100:])
        assert later.publisher.flush(30)
        assert len(bus.published()) == 3
    deployed.catch_up()
    assert Oracle(records).disagreements(deployed.pipeline.accounts()) == []


def test_offsets_are_also_committed_to_kafka_for_lag_tools(deployed):
    deployed.publish(tweet(1))
    deployed.catch_up()
    group = f"{deployed.topic}-ingest"
    committed = lambda: [each.offset for each in deployed.admin.list_group_offsets(group)[group].values()]  # noqa: E731
    eventually(lambda: deployed.pipeline.ingest.step(0.1) or committed() == [1])


def test_expired_offsets_are_refused_until_the_loss_is_accepted(deployed):
    deployed.publish(tweet(1), tweet(2), tweet(3))
    deployed.admin.delete_records({TopicPartition(deployed.topic, 0): 2})
    with pytest.raises(CredstreamError, match=r"expired 2 .*--accept-loss"):
        deployed.catch_up()
    deployed.pipeline.ingest.close()
    with closing(Ingest(deployed.store, deployed.pipeline.bus, accept_loss=True)) as ingest:
        deployed.catch_up(ingest)
    assert list(deployed.pipeline.posts()) == ["3"]
    assert ["expired 2" in gap.reason for gap in deployed.store.all(GAPS)] == [True]


def test_a_recreated_topic_is_refused_while_running_and_at_start(deployed):
    deployed.publish(tweet(1))
    deployed.catch_up()
    deployed.admin.delete_topics([deployed.topic])
    eventually(lambda: deployed.topic not in deployed.admin.list_topics())
    with pytest.raises(CredstreamError, match=r"made again.*--accept-loss"):
        deployed.connect()
    with pytest.raises(CredstreamError, match="deleted while in use"):
        eventually(lambda: deployed.pipeline.ingest.step(0.1))
    deployed.connect(accept_loss=True).close()
    deployed.connect().close()
    assert len(deployed.store.all(GAPS)) == 1


def test_another_topic_is_refused(deployed):
    with pytest.raises(CredstreamError, match=f"reads the Kafka topic {deployed.topic}"):
        deployed.connect(topic="another")


def test_foreign_bytes_and_transaction_markers_cost_only_themselves(deployed):
    foreign = [b"\xff\x00", b"", b'{"v": 2}', b"[" * 100_000, None]
    deployed.publish(tweet(1))
    with closing(
        KafkaProducer(bootstrap_servers=deployed.address, transactional_id=deployed.topic)
    ) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        for value in foreign:
            producer.send(deployed.topic, value, key=b"foreign")
        producer.commit_transaction()
    eventually(
        lambda: deployed.pipeline.ingest.step(0.1) < 0 or read_ledger(deployed.store).rejected == len(foreign)
    )
    deployed.publish(tweet(2))
    deployed.catch_up()
    assert list(deployed.pipeline.posts()) == ["1", "2"]
    assert sorted(reject.raw for reject in deployed.store.all(REJECTS)) == sorted(
        each or b"" for each in foreign
    )
