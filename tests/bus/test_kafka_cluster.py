"""Three real brokers, each with a second listener on which logins and ACLs apply."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import psutil
import pytest
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from credstream.bus.kafka import KafkaBus
from credstream.core.errors import BusUnavailable, CredstreamError
from credstream.runtime.settings import KafkaSettings
from deploy.services import Kafka, free_port
from tests.bus.test_buses import receive
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

LOGIN = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_me="hunter2";'


class Cluster(NamedTuple):
    brokers: list[Kafka]
    open_hosts: str
    guarded_hosts: str


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, guarded = tmp_path_factory.mktemp("cluster"), [f"127.0.0.1:{free_port()}" for _ in range(3)]
    first, *others = (
        {
            "listeners": f"SASL_PLAINTEXT://{address}",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": LOGIN,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "offsets.topic.replication.factor": "3",
        }
        for address in guarded
    )
    brokers = [Kafka(folder / "1", properties=first)]
    brokers += [brokers[0].further_broker(folder / str(n), n, each) for n, each in enumerate(others, 2)]
    try:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Kafka.start, brokers))
        yield Cluster(brokers, ",".join(each.address for each in brokers), ",".join(guarded))
    finally:
        for broker in brokers:
            broker.kill()


@pytest.fixture
def admin(cluster):
    with closing(KafkaAdminClient(bootstrap_servers=cluster.brokers[0].address)) as client:
        yield client


@pytest.fixture
def name():
    return f"credstream-{uuid.uuid4().hex[:12]}"


def replicas_of(admin, topic):
    partitions = eventually(lambda: admin.describe_topics([topic])[0]["partitions"])
    return {len(each["replica_nodes"]) for each in partitions}


def send_and_receive(bus):
    bus.create_topic_if_missing()
    assert len(bus.offset_ranges()) == 4
    bus.start_publishing()
    for n in range(20):
        bus.publish(n % bus.partition_count(), b"tea")
    assert bus.flush(60)
    with closing(bus.subscribe("ingest")) as subscription:
        assert [value for each in receive(subscription, 20) for value in each.values][:20] == [b"tea"] * 20


@pytest.mark.parametrize(("asked", "given"), [(None, 3), (2, 2)])
def test_a_new_topic_has_three_replicas_unless_told_otherwise(cluster, admin, name, asked, given):
    with KafkaBus(KafkaSettings(hosts=cluster.open_hosts, replicas=asked), name, name) as bus:
        bus.create_topic_if_missing()
    assert replicas_of(admin, name) == {given}


@pytest.mark.parametrize(
    ("layout", "cause"), [({"replicas": 4}, "only 3 broker"), ({"partitions": 0}, "Number of partitions")]
)
def test_a_refused_topic_is_reported_with_the_brokers_reason(cluster, name, layout, cause):
    with (
        KafkaBus(KafkaSettings(hosts=cluster.open_hosts, **layout), name, name) as bus,
        pytest.raises(CredstreamError, match=f"refused to create the topic {name}: .*{cause}") as refusal,
    ):
        bus.create_topic_if_missing()
    assert not isinstance(refusal.value, BusUnavailable)


def test_the_documented_acls_are_enough_and_a_missing_one_is_named(cluster, admin, name):
    login = KafkaSettings(
        hosts=cluster.guarded_hosts, security="SASL_PLAINTEXT", username="me", password="hunter2"
    )

    def allow(kind, *operations):
        pattern = ResourcePattern(kind, "credstream-", ACLResourcePatternType.PREFIXED)
        admin.create_acls(
            [ACL("User:me", "*", each, ACLPermissionType.ALLOW, pattern) for each in operations]
        )

    def refusal():
        with KafkaBus(login, name, name) as bus:
            try:
                send_and_receive(bus)
            except CredstreamError as error:
                return str(error)
        return ""

    assert "needs ACLs" in refusal()
    allow(ResourceType.TOPIC, ACLOperation.READ, ACLOperation.WRITE)
    eventually(lambda: "refused to create the topic" in refusal())
    allow(ResourceType.TOPIC, ACLOperation.CREATE)
    eventually(lambda: "GroupAuthorizationFailed" in refusal())
    allow(ResourceType.GROUP, ACLOperation.READ)
    eventually(lambda: not refusal())


def test_every_start_succeeds_beside_a_frozen_broker(cluster, admin, name):
    settings = KafkaSettings(hosts=cluster.open_hosts)
    with KafkaBus(settings, name, name) as bus:
        bus.create_topic_if_missing()
    frozen = psutil.Process(int((cluster.brokers[2].folder / "server.pid").read_text()))
    frozen.suspend()
    try:
        # The first start comes while the frozen broker still leads partitions.
        for _ in range(12):
            with KafkaBus(settings, name, name) as bus:
                assert len(bus.offset_ranges()) == 4
        with KafkaBus(settings, f"{name}-new", name) as bus:
            send_and_receive(bus)
    finally:
        frozen.resume()
    assert replicas_of(admin, f"{name}-new") == {3}
