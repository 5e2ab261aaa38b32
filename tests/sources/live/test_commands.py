"""`run` and `stream` as processes."""

import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import pytest
import requests
from click.testing import CliRunner

from credstream.core.fields import HOUR, now
from credstream.daemon.cli import main
from credstream.store.inputs import read_inputs
from credstream.store.table.rows import ACCOUNT_TABLE
from deploy.services.service import free_port
from tests.made_up.campaigns import sentence
from tests.made_up.streams import did, iso, sky_post, sky_posts, uris, x_id, x_ids, x_lines, x_post
from tests.support.commands import CREDSTREAM
from tests.support.fake_servers import CLOSE, SEARCH, SIGNATURE, STALL, TOKEN, Refusal
from tests.support.pipeline import scored_ids
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def loopback(harness):
    return {
        "CREDSTREAM_STORE": harness.settings.store,
        "CREDSTREAM_TOPIC": "tea=tea",
        "CREDSTREAM_X_BEARER_TOKEN": TOKEN,
        "CREDSTREAM_X_API_URL": harness.x.url,
        "CREDSTREAM_BLUESKY_JETSTREAM_URL": harness.jetstream.url,
        "CREDSTREAM_BLUESKY_API_URL": harness.appview.url,
    }


@pytest.fixture
def credstream(harness, monkeypatch):
    @contextmanager
    def start(*arguments):
        for name, value in loopback(harness).items():
            monkeypatch.setenv(name, value)
        command = [CREDSTREAM, *arguments]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    return start


def test_run_follows_x_until_sigterm_and_never_shows_the_token(harness, credstream, tmp_path):
    echoes = [f"Bearer {TOKEN}\r\n".encode(), {"errors": [{"title": "Odd", "detail": TOKEN}]}]
    harness.x.scripts.extend([[*echoes, *x_lines(range(5)), CLOSE], x_lines(range(5, 10))])
    port = free_port()
    with credstream("run", "--source", "x", "--port", str(port), "--log-level", "debug") as process:
        eventually(lambda: harness.x.requests and harness.has(x_ids(range(10)))())
        eventually(lambda: len(harness.read(scored_ids)) == 10)
        metrics = requests.get(f"http://127.0.0.1:{port}/metrics", timeout=30).text
        process.send_signal(signal.SIGTERM)
        output = process.communicate(timeout=30)[0]
    assert process.returncode == 0
    assert 'credstream_source_reconnects_total{reason="closed",role="main",source="x"} 1.0' in metrics
    assert any("budget" in line and line.endswith(" 10000.0") for line in metrics.splitlines())
    assert "Odd: [token]" in output
    assert [reject.raw for reject in harness.rejects()] == [b"Bearer [token]"]
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert TOKEN not in output + metrics + files.decode(errors="ignore")


def test_run_shows_a_group_and_its_stories_while_it_runs(harness, credstream):
    port = free_port()

    def listed(kind):
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/api/{kind}", timeout=30).json().get(kind)

    with credstream("run", "--source", "bluesky", "--port", str(port)):
        eventually(lambda: listed("groups") == [])
        start = now() - 6 * HOUR
        for turn, member in product(range(5), range(4)):
            at = start + turn * HOUR + 1000 * member
            harness.jetstream.add(sky_post(10 * turn + member, f"tea {sentence(turn)}", member, at=at))
        eventually(lambda: [row["account_ids"] for row in listed("groups")] == [list(map(did, range(4)))])
        eventually(lambda: [row["posts"] for row in listed("stories")] == [4] * 5)


def test_run_ends_with_max_posts_stored_and_scored(harness, credstream):
    harness.jetstream.add(*sky_posts(range(40)))
    with credstream("run", "--source", "bluesky", "--max-posts", "12", "--port", "0") as process:
        output = process.communicate(timeout=60)[0]
    assert process.returncode == 0
    assert "12 read = 12 stored" in output
    assert set(harness.read(scored_ids)) == uris(range(12))
    assert (
        set(harness.read(lambda store: scored_ids(store, ACCOUNT_TABLE)))
        == set(harness.profiles())
        == set(map(did, range(12)))
    )
    assert [(each.kind, each.name) for each in harness.read(read_inputs)] == [("live", "bluesky")]


def test_a_bad_token_ends_the_command_at_once(harness, credstream):
    with credstream("run", "--source", "x", "--port", "0", "--x-bearer-token", "mistyped") as process:
        output = process.communicate(timeout=60)[0]
    assert (process.returncode, len(harness.x.requests)) == (1, 1)
    assert "Error: X does not accept the bearer token" in output
    assert "mistyped" not in output


def test_a_rejected_rule_can_be_corrected_under_its_name(harness, credstream):
    harness.x.scripts.append(Refusal(402))
    for rule, message in [("has:media", "standalone term"), ("teapot has:media", "no credit left")]:
        with credstream("run", "--source", "x", "--port", "0", "--rule", f"pots={rule}") as process:
            assert message in process.communicate(timeout=60)[0]
        assert process.returncode == 1


def test_compliance_is_on_by_default_and_resumes_after_a_kill_at_each_step(harness, credstream):
    harness.x.scripts.append(x_lines(range(10)))
    with harness.follow_x() as run:
        run.wait_for(harness.has(x_ids(range(10))))
    jobs, output = harness.jobs, ""
    jobs.gone["tweets"] = {x_id(number): "deleted" for number in range(4)}
    arguments = ("run", "--source", "x", "--port", "0", "--log-level", "debug")
    for step in ("upload", "poll", "download"):
        jobs.stalled.clear()
        jobs.faults[step].append(STALL)
        with credstream(*arguments) as process:
            assert jobs.stalled.wait(60)
            process.send_signal(signal.SIGKILL)
            output += process.communicate(timeout=60)[0]
    with credstream(*arguments):
        eventually(lambda: set(harness.posts()) == x_ids(range(4, 10)))
    assert [set(job.ids) for job in jobs.of("tweets")] == [x_ids(range(10))]
    assert jobs.logins == {None}
    assert SIGNATURE not in output


def test_a_search_of_the_past_resumes_after_a_kill(harness, credstream):
    times = [now() - HOUR - 60_000 * number for number in range(250)]
    harness.x.searchable = [x_post(number, created_at=iso(at)) for number, at in enumerate(times)]
    harness.x.search_stalls_after = 2
    with credstream("run", "--source", "x", "--since", "24h", "--x-daily-budget", "0", "--port", "0"):
        eventually(lambda: len(harness.x.to(SEARCH)) == 3 and getattr(harness.state("x"), "spent", 0) > 200)
        eventually(lambda: harness.state("x").covered["tea"][0][0] < times[150])
    with harness.follow_x(since=now() - 24 * HOUR) as run:
        run.wait_for(lambda: "The search fetched 51 posts" in harness.caplog.text)
    assert set(harness.posts()) == x_ids(range(250))


def test_stream_survives_being_killed(harness, credstream, kafka, mongodb_location):
    harness.use(store=mongodb_location)
    harness.x.scripts.extend([x_lines(range(300)), [*x_lines(range(300, 310)), CLOSE], Refusal(402)])
    arguments = ("stream", "--source", "x", "--kafka", kafka.address)
    with credstream(*arguments):
        eventually(lambda: harness.x.requests and (state := harness.state("x")) and state.spent == 3 * 300)
    with credstream(*arguments) as process:
        assert "no credit left" in process.communicate(timeout=60)[0]
    with credstream("consume", "ingest", "--kafka", kafka.address):
        eventually(lambda: len(harness.posts()) == 310 and len(harness.gaps()) == 2)
    assert harness.state("x").spent == 3 * 310


@pytest.mark.parametrize(
    ("arguments", "unset", "message"),
    [
        ("run --source x", "X_BEARER_TOKEN", "CREDSTREAM_X_BEARER_TOKEN"),
        ("run --source x --x-bearer-token sécret", None, "a character that no token has"),
        ("run --source x", "TOPIC", "Give a --topic or a --rule"),
        ("run --source x --x-api-url 127.0.0.1:1", None, "--x-api-url must be https://"),
        ("run --source bluesky --since 2999-01-01", None, "in the future"),
        ("run --source bluesky --rule a=b", None, "Only X understands --rule"),
        ("run --source bluesky --bluesky-jetstream-url http://127.0.0.1:1", None, "must be wss://"),
        ("stream --source bluesky", None, "needs --kafka"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(harness, monkeypatch, arguments, unset, message):
    monkeypatch.setattr("credstream.runtime.logs.configure_logs", lambda *_: None)
    monkeypatch.setattr("credstream.runtime.process.collect_garbage_rarely", lambda: None)
    result = CliRunner().invoke(main, arguments, env=loopback(harness) | {f"CREDSTREAM_{unset}": None})
    assert result.exit_code == 1
    assert message in result.stderr
    assert not Path(harness.settings.store).exists()
