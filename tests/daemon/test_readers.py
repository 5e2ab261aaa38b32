"""Replays that are large enough for reader processes. All posts are made up."""

import json
import signal
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import zstandard

from credstream.core.errors import CredstreamError
from credstream.core.routing import Selection
from credstream.daemon.supervision import reader_worker, readers
from credstream.daemon.supervision.supervisor import Supervisor
from credstream.sources.archives.blocks import Block
from credstream.sources.formats import v1
from credstream.sources.packing import Packer
from tests.made_up.tweets import as_lines, stream, tweet
from tests.support.commands import export, has_ended, run, start
from tests.support.oracle import Oracle
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

RECORDS = stream(4, 300)
BLOCK = Block(as_lines([tweet(1), tweet(2)]), v1.read)
FILLER = as_lines([{"scrub_geo": {"padding": "x" * 2**16}}])


def large_archive():
    """Its posts, and a damaged line, come after the readers have started."""
    fillers = readers.START_AFTER_BYTES // len(FILLER) + 20
    posts = b"".join(as_lines([record]) + FILLER for record in RECORDS)
    Path("large.zst").write_bytes(zstandard.compress(FILLER * fillers + posts + b'{"user": {}, "text": 1}\n'))
    return fillers + 2 * len(RECORDS) + 1


def readers_of(process):
    with suppress(psutil.Error):
        return [each for each in process.children() if reader_worker.__name__ in each.cmdline()]
    return []


@contextmanager
def replaying():
    """With two readers, of which the first is frozen, so the replay cannot end by itself."""
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with start("replay", "large.zst", "--json", "--readers", 2, **pipes) as command:
        try:
            eventually(lambda: len(readers_of(psutil.Process(command.pid))) == 2)
            children = readers_of(psutil.Process(command.pid))
            children[0].suspend()
            yield command, children
        finally:
            command.kill()


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(readers, "START_AFTER_BYTES", 0)
    with (
        Supervisor(hang_timeout=0) as supervisor,
        closing(readers.ReaderPool(Packer([], Selection()), 1, supervisor)) as pool,
    ):
        assert pool.submit(BLOCK)().lines == 2
        yield pool, supervisor


def test_a_reader_that_dies_costs_nothing():
    lines = large_archive()
    with replaying() as (command, children):
        children[0].kill()
        out, errors = command.communicate(timeout=90)
    assert (json.loads(out)["read"], errors.count(b"Starting it again")) == (lines, 1)
    assert Oracle(RECORDS).disagreements(export("accounts", "credstream.db")) == []
    assert run("rejects").stdout.startswith(f"large.zst:{lines}: ")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_readers_end_with_the_command(number):
    large_archive()
    with replaying() as (command, children):
        command.send_signal(number)
        children[0].resume()
        assert b"Traceback" not in command.communicate(timeout=30)[1]
    assert command.returncode == (130 if number == signal.SIGINT else -number)
    eventually(lambda: all(map(has_ended, children)))


def test_a_reader_that_hangs_is_replaced(pool):
    pool, supervisor = pool
    [frozen] = readers_of(psutil.Process())
    frozen.suspend()
    result = pool.submit(BLOCK)
    eventually(lambda: supervisor.statuses()[0].silent_for)
    supervisor.watch(lambda: True)
    assert (result().lines, has_ended(frozen)) == (2, True)


def test_a_reader_that_keeps_dying_is_an_error(pool, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    readers_of(psutil.Process())[0].kill()
    with pytest.raises(CredstreamError, match=r"read-1 role .* keeps failing"):
        pool[0].submit(BLOCK)()


def test_a_script_without_a_main_guard_runs_once():
    large_archive()
    script = (
        "import credstream\nprint('started')\nprint(len(credstream.replay('large.zst', readers=1).posts()))"
    )
    Path("script.py").write_text(script)
    printed = subprocess.check_output([sys.executable, "script.py"], timeout=90).split()
    assert (printed[0], int(printed[1]) > 100, len(printed)) == (b"started", True, 2)


def test_small_inputs_and_small_machines_start_no_reader():
    with Supervisor(60) as supervisor:
        assert readers.ReaderPool(Packer([], Selection()), 4, supervisor).submit(BLOCK)().lines == 2
        assert supervisor.statuses() == []
    assert [readers.readers_for(cores, is_embedded=False) for cores in (1, 2, 3, 4, 64)] == [0, 0, 1, 2, 4]
    assert [readers.readers_for(cores, is_embedded=True) for cores in (1, 2, 3)] == [0, 1, 1]
