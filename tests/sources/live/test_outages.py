"""The bus is down, and the stream goes on."""

import threading

import pytest

from credstream.runtime.metrics import REGISTRY
from credstream.runtime.settings import KafkaSettings
from tests.made_up.streams import sky_posts, uris, x_ids, x_lines
from tests.support.fake_servers import STREAM

pytestmark = pytest.mark.slow


def spooled_bytes():
    return REGISTRY.get_sample_value("credstream_spool_bytes", {"source": "x"})


def test_both_sources_outlast_a_broker_outage(harness, own_kafka):
    harness.use(kafka=KafkaSettings(hosts=own_kafka.address))
    broker_is_down = threading.Event()
    harness.x.scripts.append([*x_lines(range(10)), broker_is_down, *x_lines(range(10, 6000))])
    with harness.follow_x(daily_budget=0) as x, harness.follow_bluesky(ingest=False) as bluesky:
        x.wait_for(harness.has(x_ids(range(10))))
        bluesky.wait_for(lambda: harness.jetstream.queries)
        own_kafka.kill()
        broker_is_down.set()
        harness.jetstream.add(*sky_posts(range(100)))  # it has sent no post before the outage
        x.wait_for(lambda: harness.state("x").spent == 3 * 6000)
        x.wait_for(lambda: x.heartbeat.waiting_for == bluesky.heartbeat.waiting_for == "bus")
        assert spooled_bytes() > 10**6
        assert harness.state("bluesky").seq is None
        own_kafka.start()
        x.wait_for(harness.has(x_ids(range(6000)) | uris(range(100))))
        x.wait_for(lambda: spooled_bytes() == 0 and x.heartbeat.waiting_for is None)
    assert len(harness.x.to(STREAM)) == 1
    assert (x.publisher.ledger.published, bluesky.publisher.ledger.published, harness.gaps()) == (
        6000,
        100,
        [],
    )


def test_a_full_spool_pauses_the_stream_and_drains_in_the_next_run(harness):
    harness.x.scripts.append(x_lines(range(1000)))
    with harness.follow_x(ingest=False, spool_megabytes=0.05) as run:
        run.wait_for(lambda: "spool is full" in harness.caplog.text)
        assert 0.05 * 2**20 <= spooled_bytes() < 0.05 * 2**20 + 1000
    bought = harness.state("x").spent // 3
    assert (harness.posts(), len(harness.x.to(STREAM))) == ({}, 1)
    with harness.follow_x(spool_megabytes=0.05) as run:
        run.wait_for(lambda: len(harness.x.to(STREAM)) == 2 and harness.gaps())
    assert set(harness.posts()) == x_ids(range(bought))
    assert [gap.reason for gap in harness.gaps()] == ["spool full"]
