"""The health checks and metrics, also while the store or the broker is down."""

import json
import logging
import re
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack

import psutil
import pytest

from credstream.core.errors import CredstreamError
from credstream.runtime.heartbeat import STUCK_AFTER, Heartbeat, RoleStatus
from credstream.runtime.settings import KafkaSettings, Settings
from credstream.store.opening import open_store
from credstream.web.monitoring import probe
from credstream.web.server import web_role
from tests.made_up.archives import small_archive
from tests.support.commands import CREDSTREAM, run, running
from tests.support.http import Scrape, get
from tests.support.waiting import eventually


@pytest.fixture
def location(tmp_path):
    with open_store(str(tmp_path / "credstream.db"), create=True) as store:
        return store.name


@pytest.fixture
def serving(caplog):
    """Starts the web role in this process, and returns its address."""
    caplog.set_level(logging.INFO)
    with ExitStack() as stack:

        def start(reports=(), with_data=False, **settings):
            work = web_role(Settings(port=0, **settings), lambda: list(reports), with_data=with_data)
            heartbeat = Heartbeat()
            thread = threading.Thread(target=work, args=[heartbeat])
            thread.start()
            stack.callback(thread.join)
            stack.callback(heartbeat.stopping.set)
            return re.findall(r"Listening on http://(\S+)", caplog.text)[-1]

        yield start


def test_a_stuck_loop_fails_health_but_not_readiness(serving, location):
    reports = [RoleStatus("ingest"), RoleStatus("score", silent_for=STUCK_AFTER - 1)]
    address = serving(reports, store=location)
    assert get(address, "/healthz")[0] == 200
    reports[1].silent_for += 2
    status, body = get(address, "/healthz")
    assert (status, json.loads(body)["problems"]) == (503, ["score has been silent for 46 s"])
    assert get(address, "/readyz")[0] == 200
    assert Scrape(address).values("credstream_role_up") == [1, 0]


def test_an_outage_fails_readiness_but_not_health(serving, location):
    address = serving([RoleStatus("ingest", waiting_for="bus")], store=location)
    status, body = get(address, "/readyz")
    assert (status, json.loads(body)["problems"]) == (503, ["ingest waits for the bus"])
    assert get(address, "/healthz")[0] == 200
    assert Scrape(address).values("credstream_role_waiting") == [1]


def test_a_role_without_data_has_neither_the_api_nor_the_stores_metrics(serving, location):
    address = serving(store=location)
    assert get(address, "/api/topics")[0] == 404
    assert "credstream_store_up" not in Scrape(address).text


def test_a_taken_port_is_a_clear_error(location):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CredstreamError, match=f"port {port}: Address already in use.*--port"):
            web_role(Settings(store=location, port=port), list, with_data=False)


def test_a_frozen_store_does_not_hang_a_scrape(serving, own_mongodb, monkeypatch):
    location = own_mongodb.url("frozen")
    open_store(location, create=True).close()
    address = serving(store=location, with_data=True)
    assert Scrape(address).values("credstream_store_up") == [1]

    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 0.5)
    server = psutil.Process(int((own_mongodb.folder / "server.pid").read_text()))
    server.suspend()
    try:
        scrape = Scrape(address)
        assert scrape.values("credstream_store_up") == [0]
        assert scrape.values("credstream_read_items_total") == []
        assert (get(address, "/readyz")[0], get(address, "/healthz")[0]) == (503, 200)
    finally:
        server.resume()
    eventually(lambda: Scrape(address).values("credstream_store_up") == [1])
    eventually(lambda: get(address, "/readyz")[0] == 200)


def test_a_broker_that_is_down_leaves_the_stores_metrics(serving, location, own_kafka, tmp_path, monkeypatch):
    run(
        "replay", small_archive(tmp_path), "--publish-only", "--store", location, "--kafka", own_kafka.address
    )
    address = serving(store=location, kafka=KafkaSettings(hosts=own_kafka.address), with_data=True)
    [lag] = eventually(lambda: Scrape(address).values("credstream_lag", group="ingest"))

    monkeypatch.setattr(probe, "TIMEOUT_SECONDS", 1)
    own_kafka.kill()
    scrape = Scrape(address)
    assert (scrape.values("credstream_store_up"), scrape.values("credstream_bus_up")) == ([1], [0])
    assert scrape.values("credstream_lag", group="ingest") == []
    assert scrape.values("credstream_lag", group="score") == [0]

    own_kafka.start()
    assert eventually(lambda: Scrape(address).values("credstream_lag", group="ingest")) == [lag]


@pytest.mark.slow
def test_serve_creates_a_store_follows_it_and_stops_cleanly(tmp_path):
    with running(CREDSTREAM, "serve", cwd=tmp_path) as serve:
        empty = Scrape(serve.address)
        assert empty.values("credstream_read_items_total") == [0]
        assert empty.values("credstream_last_post_timestamp_seconds") == []
        assert get(serve.address, "/docs")[0] == 404

        run("replay", small_archive(tmp_path), "--topic", "sea=tide", cwd=tmp_path)
        scrape = Scrape(serve.address)
        scrape.lint()
        assert scrape.values("credstream_read_items_total") == [14]
        assert scrape.values("credstream_ledger_items_total") == [12, 1, 0, 0, 1]
        assert scrape.values("credstream_topic_posts", network="x", topic="sea") == [12]
        assert scrape.values("credstream_topic_mean", term="balance") == [pytest.approx(1000 / 28)]
        assert sum(scrape.values("credstream_topic_class_accounts", score="credibility")) == 4
        assert sum(scrape.values("credstream_topic_score_accounts", score="credibility")) == 4
        assert "heron" not in scrape.text

        serve.process.send_signal(signal.SIGTERM)
        assert serve.process.wait(20) == 0


@pytest.mark.slow
def test_the_metrics_of_a_child_process_join_the_parents(tmp_path):
    with running(CREDSTREAM, "replay", "-", cwd=tmp_path, stdin=subprocess.PIPE) as replay:
        eventually(lambda: Scrape(replay.address).values("credstream_model_info", role="score") == [1])
        scrape = Scrape(replay.address)
        replay.process.stdin.close()
    scrape.lint()
    for role in ("main", "score"):
        assert len(scrape.values("process_resident_memory_bytes", role=role)) == 1
    names = [family.name for family in scrape.families]
    assert len(names) == len(set(names))
