"""Each fault that X documents, and each that users have reported, against the real client."""

import json
import time

import pytest

from credstream.runtime.metrics import REGISTRY
from credstream.sources.x.client import MAX_LINE_BYTES
from tests.made_up.streams import x_id, x_ids, x_line, x_lines
from tests.support.fake_servers import CLOSE, RESET, RULES, STALL, STREAM, CutOff, Refusal

PROBLEMS = "https://api.twitter.com/2/problems"
TOO_MANY = {"title": "ConnectionException", "connection_issue": "TooManyConnections"}
CAPPED = {"title": "UsageCapExceeded", "type": f"{PROBLEMS}/usage-capped", "period": "Monthly"}
DISCONNECT = {
    "errors": [{"title": "operational-disconnect", "disconnect_type": "UpstreamOperationalDisconnect"}]
}


def play(harness, *scripts, last=99, **options):
    """Plays the scripts, then one more connection with a post that marks the end."""
    harness.x.scripts.extend([*scripts, [x_line(last)]])
    with harness.follow_x(**options) as run:
        run.wait_for(harness.has([x_id(last)]))


def test_all_that_was_delivered_is_stored_once_whatever_ends_the_connections(harness):
    cut_short = b'{"data":{"id":"1","te'
    play(
        harness,
        [*x_lines([1, 2]), CLOSE],
        RESET,
        [*x_lines([2, 4, 3]), DISCONNECT],
        Refusal(503),
        [x_line(5), STALL],
        Refusal(429, TOO_MANY),
        [CutOff(b'{"data":%b}\r\n%b' % (json.dumps(x_line(6)["data"]).encode(), cut_short))],
        [CLOSE],
        timing={"stall": 0.5},
    )
    ledger = harness.ledger()
    assert set(harness.posts()) == x_ids([1, 2, 3, 4, 5, 6, 99])
    assert (ledger.read, ledger.stored, ledger.duplicate, ledger.notices) == (9, 7, 1, 1)
    assert [gap.reason for gap in harness.gaps()] == ["closed", "operational disconnect", "stall", "network"]
    assert all(gap.network == "x" and gap.start <= gap.end and not gap.filled for gap in harness.gaps())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "reason", "waits"),
    [
        (RESET, "network", [0.25 * n for n in range(1, 65)] + [16]),
        ([CLOSE], "closed", [0.25, 0.5, 0.75, 1]),
        ([b"\r\n", CLOSE], "closed", [0, 0.25, 0.5, 0.75]),
        (Refusal(503, b"<html>Over capacity"), "http_error", [5, 10, 20, 40, 80, 160, 320, 320]),
        (Refusal(429, {"title": "Too Many Requests"}), "rate_limit", [60, 120, 240, 480]),
        (Refusal(429, TOO_MANY), "too_many_connections", [60, 120]),
        ([{"errors": [TOO_MANY]}, CLOSE], "too_many_connections", [60, 120]),
    ],
)
def test_failures_back_off_as_x_documents(harness, script, reason, waits):
    def counted():
        labels = {"source": "x", "reason": reason}
        return REGISTRY.get_sample_value("credstream_source_reconnects_total", labels) or 0

    before = counted()
    play(harness, *[script] * len(waits))
    assert harness.waits() == waits
    assert counted() - before == len(waits)
    assert {request.path for request in harness.x.requests} == {
        RULES,
        STREAM,
    }  # nobody else's stream is ended


@pytest.mark.slow
def test_the_waits_are_really_waited(harness):
    play(harness, [CLOSE], [CLOSE], timing={"speed": 1})
    first, second, third = (request.at for request in harness.x.to(STREAM))
    assert second - first >= 0.25
    assert third - second >= 0.5


@pytest.mark.slow
def test_stalls_back_off(harness):
    play(harness, [STALL], [STALL], timing={"stall": 0.5})
    assert harness.waits() == [0.25, 0.5]


def test_a_steady_stream_is_reconnected_at_once_and_clears_the_count(harness):
    play(harness, Refusal(503), [x_line(1), CLOSE], [x_line(2), CLOSE], Refusal(503), timing={"steady": 0})
    assert harness.waits() == [5, 0, 0, 5]


def test_a_rate_limit_is_waited_out_until_its_reset(harness):
    play(harness, Refusal(429, {}, {"x-rate-limit-reset": int(time.time()) + 600}))
    assert harness.waits() == [pytest.approx(600, abs=30)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "message"),
    [
        (Refusal(401, {"title": "Unauthorized"}), "does not accept the bearer token"),
        (Refusal(403, {"title": "Client Forbidden", "detail": "not enrolled"}), "not entitled"),
        (Refusal(402, {"title": "CreditsDepleted"}), "no credit left"),
        (Refusal(429, CAPPED, {"x-rate-limit-remaining": 49}), "monthly cap"),
        (Refusal(429, {"type": "https://api.x.com/2/problems/usage-capped"}), "monthly cap"),
        ([{"errors": [CAPPED]}], "monthly cap"),
        (Refusal(400, {"errors": [{"message": "unknown expansion"}]}), "unknown expansion"),
    ],
)
def test_a_lasting_refusal_ends_the_source_after_storing_what_it_read(harness, script, message):
    harness.x.scripts.extend([[x_line(1), CLOSE], script])
    with harness.follow_x() as run:
        assert message in str(run.wait_for_end())
    assert len(harness.x.to(STREAM)) == 2
    assert set(harness.posts()) == x_ids([1])


def test_lines_that_are_not_posts_do_not_end_the_stream(harness):
    line = json.dumps(x_line(3)).encode() + b"\r\n"
    odd = [
        b"\r\n",
        b"{not json\r\n",
        b"\xff\xfe\r\n",
        b"[1]\r\n",
        b"[" * 50_000 + b"\r\n",
        b"\0",
    ]
    notices = [
        b"\r\n",
        {},
        {"weather": "fine"},
        b'{"data":null}\r\n',
        {"errors": [{"title": "Something new"}]},
    ]
    failed_expansion = x_line(1) | {"errors": [{"title": "Not Found Error"}]}
    no_author = {"data": {"id": x_id(7), "text": "tea"}}
    endless = [b"x" * (MAX_LINE_BYTES + 100_000), b"\r\n"]
    harness.x.scripts.append([*odd, *notices, failed_expansion, no_author, *endless, line[:40], line[40:]])
    with harness.follow_x() as run:
        run.wait_for(harness.has(x_ids([1, 3])))
    ledger = harness.ledger()
    assert (ledger.stored, ledger.notices, ledger.rejected) == (2, 4, 7)
    assert len(harness.rejects()) == 7
    assert len(harness.x.to(STREAM)) == 1
    assert harness.gaps() == []


def test_a_compressed_stream_gives_each_post_as_it_comes(harness):
    harness.x.compresses = True
    play(harness)
    assert (harness.ledger().read, harness.waits()) == (1, [])


@pytest.mark.slow
def test_readiness_follows_the_connection(harness):
    harness.x.scripts.extend([[x_line(1), CLOSE], Refusal(503)])
    with harness.follow_x(timing={"speed": 5}) as run:
        run.wait_for(lambda: harness.waits() == [0, 5])
        assert run.heartbeat.waiting_for == "source"
        assert REGISTRY.get_sample_value("credstream_source_connected", {"source": "x"}) == 0
        run.wait_for(lambda: run.heartbeat.waiting_for is None)
        assert REGISTRY.get_sample_value("credstream_source_connected", {"source": "x"}) == 1


@pytest.mark.parametrize("script", [[STALL], Refusal(429)])
def test_a_stop_interrupts_a_read_and_a_wait(harness, script):
    harness.x.scripts.append(script)
    with harness.follow_x(timing={"speed": 1, "stall": 600}) as run:
        run.wait_for(lambda: harness.waits() or "Connected" in harness.caplog.text)
    assert run.outcome.done()
    assert harness.gaps() == []


def test_the_time_between_two_runs_is_a_gap(harness):
    play(harness, last=1)
    stopped_at = harness.state("x").heard_at
    play(harness, last=2)
    assert [(gap.reason, gap.start) for gap in harness.gaps()] == [("not running", stopped_at)]
