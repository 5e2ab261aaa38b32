"""The fixtures for reading files and for following live sources."""

import logging

import pytest

from credstream.sources.archives import Archives
from tests.support.live_harness import LiveHarness


@pytest.fixture
def archive(tmp_path):
    """Saves bytes in a file whose name does not reveal the format, and returns a reader of that file."""

    def archive(content):
        path = tmp_path / "archive"
        path.write_bytes(content)
        return Archives([path])

    return archive


@pytest.fixture
def read(archive):
    """Returns the items that a file with these bytes gives."""
    return lambda content: [entry.item for entry in archive(content)]


@pytest.fixture
def harness(tmp_path, caplog, monkeypatch):
    """A `LiveHarness` whose fake servers are running."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    caplog.set_level(logging.INFO, "credstream")
    made = LiveHarness(str(tmp_path / "credstream.db"), caplog)
    with made.x, made.jobs, made.jetstream, made.appview:
        yield made
