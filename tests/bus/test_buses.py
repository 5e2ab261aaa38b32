"""The behaviour that the in-process bus and Kafka must share."""

import threading
import uuid
from contextlib import closing

import pytest

from credstream.bus.base import MAX_UNACKED_BYTES
from credstream.bus.inprocess import InProcessBus
from credstream.bus.kafka import KafkaBus
from credstream.core.errors import BusUnavailable, CredstreamError
from credstream.runtime.settings import KafkaSettings
from deploy.services import free_port
from tests.support.waiting import eventually


def kafka_bus(server, partitions=3):
    name = f"test-{uuid.uuid4().hex}"
    bus = KafkaBus(KafkaSettings(hosts=server.address, partitions=partitions), name, name)
    bus.create_topic_if_missing()
    bus.start_publishing()
    return bus


@pytest.fixture(params=["in-process", "kafka"])
def bus(request):
    with (
        InProcessBus()
        if request.param == "in-process"
        else kafka_bus(request.getfixturevalue("kafka")) as bus
    ):
        yield bus


def receive(subscription, count):
    batches = []
    eventually(
        lambda: batches.extend(subscription.poll(0.1, 2**20)) or sum(len(s.values) for s in batches) >= count
    )
    return batches


def test_a_partition_keeps_its_order(bus):
    for n in range(300):
        bus.publish(n % 10 % bus.partition_count(), b"%d" % n)
    with closing(bus.subscribe("ingest")) as subscription:
        batches = receive(subscription, 300)
        subscription.commit({each.partition: each.end for each in batches})
        assert subscription.assigned() == set(range(subscription.partition_count()))
    assert bus.flush(30)
    for key in range(10):
        seen = [
            (each.partition, int(value))
            for each in batches
            for value in each.values
            if int(value) % 10 == key
        ]
        assert seen == [(seen[0][0], n) for n in range(key, 300, 10)]
    assert sum(bus.published().values()) == sum(held.stop for held in bus.offset_ranges().values()) == 300


def test_seeking_back_repeats_what_was_not_committed(bus):
    for n in range(5):
        bus.publish(0, b"%d" % n)
    with closing(bus.subscribe("ingest")) as subscription:
        partition = receive(subscription, 5)[0].partition
        subscription.seek(partition, 3)
        assert receive(subscription, 2) == [(partition, 3, 5, [b"3", b"4"])]


def test_the_scorers_commits_do_not_move_ingests_offsets(bus):
    bus.publish(0, b"value")
    with closing(bus.subscribe("score")) as scorer, closing(bus.subscribe("ingest")) as ingest:
        eventually(lambda: scorer.keep_alive() or scorer.assigned())
        scorer.commit(dict.fromkeys(scorer.assigned(), 1))
        assert receive(ingest, 1)[0].values == [b"value"]


def test_a_consumer_that_seldom_polls_still_gets_new_partitions(kafka):
    with kafka_bus(kafka, partitions=1) as bus, closing(bus.subscribe("score")) as scorer:
        eventually(lambda: scorer.keep_alive() or scorer.assigned() == {0}, every=0.5)
        bus._admin._client.create_partitions({bus._topic: 2})
        assert eventually(lambda: scorer.keep_alive() or scorer.assigned() == {0, 1}, every=0.5)


def publish_until_blocked(bus):
    value, sent = b"x" * 100_000, []
    total = 2 * MAX_UNACKED_BYTES // len(value)
    thread = threading.Thread(
        target=lambda: [sent.append(bus.publish(0, value)) for _ in range(total)], daemon=True
    )
    thread.start()
    eventually(lambda: len(sent) * len(value) > 0.8 * MAX_UNACKED_BYTES)
    thread.join(1)
    assert len(sent) * len(value) < 1.1 * MAX_UNACKED_BYTES
    return thread, total


@pytest.mark.slow
def test_the_in_process_bus_waits_for_ingest():
    bus = InProcessBus()
    thread, total = publish_until_blocked(bus)
    subscription = bus.subscribe("ingest")
    while bus.published() != {0: total}:
        subscription.commit({each.partition: each.end for each in subscription.poll(0.01, 2**20)})
    thread.join()


def test_sends_are_bounded_while_kafka_is_down_and_arrive_once_afterwards(own_kafka):
    with kafka_bus(own_kafka) as bus:
        bus.publish(0, b"first")
        assert bus.flush(30)
        own_kafka.kill()
        thread, total = publish_until_blocked(bus)
        own_kafka.start()
        thread.join()
        assert bus.flush(60)
        assert sum(bus.published().values()) == total + 1


@pytest.mark.slow
def test_a_failed_connection_leaves_no_thread_behind():
    before = set(threading.enumerate())
    with pytest.raises(BusUnavailable):
        KafkaBus(KafkaSettings(hosts=f"127.0.0.1:{free_port()}"), "topic", "group")
    # An earlier test's publisher may still renew its timer.
    assert {each for each in threading.enumerate() if not isinstance(each, threading.Timer)} <= before


def test_a_broken_tls_file_is_not_taken_for_an_outage(tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    settings = KafkaSettings(
        hosts=f"127.0.0.1:{free_port()}", security="SSL", ca_file=str(tmp_path / "ca.pem")
    )
    with pytest.raises(CredstreamError, match="--kafka-ca-file"):
        KafkaBus(settings, "topic", "group")


def test_kafka_keeps_messages_compressed(kafka):
    with kafka_bus(kafka, partitions=1) as bus:
        bus.publish(0, b"tea " * 100_000)
        assert bus.flush(30)
        (log,) = kafka.folder.glob(f"data/{bus._topic}-0/*.log")
        assert 0 < log.stat().st_size < 1000
