"""A replay whose child processes die or hang, or which is itself stopped."""

import json
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from credstream.store.counters import read_ledger
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from tests.made_up.tweets import as_lines, stream, write
from tests.support.commands import export, has_ended, replay, start
from tests.support.oracle import Oracle
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

RECORDS = stream(4, 300)


@contextmanager
def half_way(*options):
    """A replay that has stored and scored the first records, and waits for more on stdin."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        open_store("credstream.db", create=True) as store,
        start("replay", "-", "--json", *options, **pipes) as command,
    ):
        try:
            command.stdin.write(as_lines(RECORDS[:100]))
            command.stdin.flush()
            eventually(lambda: read_ledger(store).stored and not read_backlog(store))
            yield command, psutil.Process(command.pid).children()
        finally:
            command.kill()


def finish(command):
    out, errors = command.communicate(as_lines(RECORDS[100:]), timeout=90)
    assert (command.returncode, json.loads(out)["read"]) == (0, len(RECORDS)), errors
    accounts = export("accounts", "credstream.db")
    assert Oracle(RECORDS).disagreements(accounts) == []
    assert all(row["model"] for row in export("posts", "credstream.db"))
    return errors.decode()


def test_roles_that_die_are_started_again(kafka):
    with half_way("--kafka", kafka.address) as (command, children):
        for child in children:
            child.kill()
        assert finish(command).count("Starting it again") == len(children) == 3


def test_a_role_that_hangs_is_started_again():
    with half_way("--hang-timeout", 6) as (command, [scorer, _]):
        scorer.suspend()
        assert "score role has hung" in finish(command)
        assert has_ended(scorer)


def test_a_role_that_keeps_dying_ends_the_command():
    with half_way() as (command, _):
        parent = psutil.Process(command.pid)
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for child in parent.children():
                    child.kill()
        assert (command.returncode, b"keeps failing" in command.stderr.read()) == (1, True)


def test_no_child_outlives_its_parent(kafka):
    with half_way("--kafka", kafka.address) as (command, children):
        command.kill()
        assert eventually(lambda: all(map(has_ended, children)), seconds=10)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_a_replay_in_order_and_it_can_be_resumed(tmp_path, number):
    with half_way() as (command, children):
        command.send_signal(number)
        assert command.wait(10) == 128 + number
        assert b"Run the same command again" in command.stderr.read()
        assert all(map(has_ended, children))
    assert replay(write(tmp_path / "a.jsonl", RECORDS))["duplicate"]
    assert Oracle(RECORDS).disagreements(export("accounts", "credstream.db")) == []


def test_sigterm_works_while_kafka_is_down(own_kafka):
    with half_way("--kafka", own_kafka.address) as (command, children):
        own_kafka.kill()
        command.stdin.write(as_lines(RECORDS[100:]))
        command.stdin.close()
        command.terminate()
        assert command.wait(10) == 128 + signal.SIGTERM
        assert all(map(has_ended, children))
