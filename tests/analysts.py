"""Fixtures for reading a made-up town's store: by command, and over HTTP."""

import json
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack
from http.client import HTTPConnection
from typing import NamedTuple

import pytest
import uvicorn
from click.testing import CliRunner

from credstream.daemon.cli import main
from credstream.runtime.settings import Settings
from credstream.store.opening import open_store
from credstream.web.server import create_app
from tests import town


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """The default store and settings file are in the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def town_store(tmp_path_factory):
    """For reading only."""
    location = str(tmp_path_factory.mktemp("town") / "town.db")
    with open_store(location, create=True) as store:
        town.fill(store)
    return location


@pytest.fixture
def command(town_store, monkeypatch):
    """Runs a command in this process, on the town unless it names another store."""
    monkeypatch.setattr("credstream.runtime.logs.configure_logs", lambda *_: None)  # pytest has its own

    def run(*arguments, status=0, **variables):
        variables = {"CREDSTREAM_STORE": town_store, **variables}
        done = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture
def rows(command):
    def read(*arguments, **variables):
        return [json.loads(line) for line in command(*arguments, **variables).stdout_bytes.splitlines()]

    return read


class Site(NamedTuple):
    port: int
    stop: Callable[[], None]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def request(self, path, method="GET", body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def get(self, path, status=200, **headers):
        response = self.request(path, **headers)
        assert response.status == status, response.body
        return json.loads(response.body)


@pytest.fixture
def serve(town_store):
    """Always listens on loopback: `host` only tells the guard where the server believes it is."""
    with ExitStack() as stack:

        def start(store=town_store, **settings):
            app = create_app(Settings(store=store, **settings), list, with_data=True)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()

            def stop():
                server.should_exit = True
                thread.join(30)

            stack.callback(stop)
            return Site(listener.getsockname()[1], stop)

        yield start
