"""Runs the installed `credstream` command, and other programs, as real processes."""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil
from click.testing import CliRunner

from credstream.daemon.cli import main
from tests.support.waiting import eventually

CREDSTREAM = str(Path(sys.executable).with_name("credstream"))


def run(*arguments, status=0, **options):
    """Runs `credstream` to its end, and checks its exit status and that it printed no traceback."""
    done = subprocess.run([CREDSTREAM, *map(str, arguments)], capture_output=True, timeout=300, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start(*arguments, **options):
    """Starts `credstream` without waiting. The caller must end the process."""
    return subprocess.Popen([CREDSTREAM, *map(str, arguments)], **options)


def replay(*arguments, **options):
    """Runs `credstream replay`, and returns its ledger."""
    return json.loads(run("replay", *arguments, "--json", **options).stdout)


def export(what, store):
    """Runs `credstream export` in this process, which saves its imports, and returns the rows."""
    with patch("credstream.runtime.logs.configure_logs"):  # pytest has its own
        done = CliRunner().invoke(main, ["export", what, "--store", str(store)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return [json.loads(line) for line in done.stdout_bytes.splitlines()]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def check(*command, **options):
    """Runs any program that must succeed, and returns its output."""
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@dataclass
class Running:
    """A process started by `running`, and the file that holds its output."""

    process: subprocess.Popen
    log: Path

    @property
    def address(self):
        def announced():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"Listening on http://([\d.:]+)", self.log.read_text())

        return eventually(announced)[1]


@contextmanager
def running(*command, variables=None, **options):
    """Keeps a program running for the block, with its web server on a free loopback port."""
    env = os.environ | (variables or {}) | {"CREDSTREAM_HOST": "127.0.0.1", "CREDSTREAM_PORT": "0"}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log, **options) as process,
    ):
        try:
            yield Running(process, Path(log.name))
        finally:
            print(Path(log.name).read_text())
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()
