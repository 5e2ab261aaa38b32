"""The fixtures that tests in every folder share: servers, stores, commands and the web server."""

import gc
import json
import os
import shutil
import socket
import threading
import uuid
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import uvicorn
from click.testing import CliRunner
from hypothesis import settings

from credstream.daemon.cli import main
from credstream.runtime.settings import Settings
from credstream.store.opening import open_store
from credstream.web.server import create_app
from deploy.services import Kafka, MongoDB
from tests import ROOT
from tests.made_up import small_corpus
from tests.made_up.factchecks import write_encoder
from tests.support.http import Site
from tests.support.pipeline import GroupPipeline

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.markers"]

SHARED_DATA = ROOT.parent / "shared" / "data"

# A developer's own settings, and above all a real token, must not reach a test.
for name in [name for name in os.environ if name.startswith("CREDSTREAM_")]:
    del os.environ[name]


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the project. A test skips without it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """A real broker that the tests share. Each test uses a topic of its own."""
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="session")
def mongodb(tmp_path_factory):
    """A real MongoDB that the tests share. Each test uses a database of its own.

    Its files are in memory if there is room, because every new collection otherwise waits for the disk.
    """
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 8 * 2**30
    with (
        TemporaryDirectory(dir="/dev/shm" if has_room else tmp_path_factory.getbasetemp()) as folder,
        MongoDB(Path(folder)) as server,
    ):
        yield server


@pytest.fixture
def own_kafka(tmp_path_factory):
    """A broker that the test may kill."""
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def own_mongodb(tmp_path_factory):
    """A MongoDB that the test may kill or freeze."""
    with MongoDB(tmp_path_factory.mktemp("mongodb")) as server:
        yield server


@pytest.fixture
def mongodb_location(mongodb):
    """The address of a new, empty database."""
    return mongodb.url(f"test_{uuid.uuid4().hex[:12]}")


@pytest.fixture(params=["sqlite", "mongodb"])
def store_location(request, tmp_path):
    """The address of a store that does not exist yet. The test runs on SQLite and on MongoDB."""
    if request.param == "sqlite":
        return str(tmp_path / "credstream.db")
    return request.getfixturevalue("mongodb_location")


@pytest.fixture
def store(store_location):
    """An open, empty store at `store_location`."""
    with open_store(store_location, create=True) as opened:
        yield opened


@pytest.fixture
def tmp_store(tmp_path):
    """An open, empty SQLite store, for rules that do not depend on the kind of store."""
    with open_store(str(tmp_path / "tmp.db"), create=True) as opened:
        yield opened


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Runs each test in an empty folder, because the default store and settings file are looked for there."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def small_store(tmp_path_factory):
    """The path of a store that holds `made_up.small_corpus`. Tests share it, so none may change it."""
    location = str(tmp_path_factory.mktemp("town") / "small_corpus.db")
    with open_store(location, create=True) as store:
        small_corpus.fill(store)
    return location


@pytest.fixture
def command(small_store, monkeypatch):
    """Runs a command in this process and checks its exit status. The default store is `small_store`."""
    monkeypatch.setattr("credstream.runtime.logs.configure_logs", lambda *_: None)  # pytest has its own

    def run(*arguments, status=0, **variables):
        variables = {"CREDSTREAM_STORE": small_store, **variables}
        done = CliRunner().invoke(main, list(map(str, arguments)), env=variables, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done

    return run


@pytest.fixture
def rows(command):
    """Runs a command like `command`, and parses the JSON lines that it prints."""

    def read(*arguments, **variables):
        return [json.loads(line) for line in command(*arguments, **variables).stdout_bytes.splitlines()]

    return read


@pytest.fixture
def serve(small_store):
    """Starts the web server on a thread, and returns a `Site`. The default store is `small_store`.

    The server always listens on loopback. The `host` setting only changes what the access rules assume.
    """
    with ExitStack() as stack:

        def start(store=small_store, **settings):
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


@pytest.fixture
def grouping(store):
    """A pipeline that finds groups, on each kind of store."""
    return GroupPipeline(store)


@pytest.fixture
def tmp_grouping(tmp_store):
    """A pipeline that finds groups, on SQLite only."""
    return GroupPipeline(tmp_store)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny made-up sentence encoder, for matching fact checks."""
    return str(write_encoder(tmp_path_factory.mktemp("encoder"), seed=0))


def pytest_collection_finish():
    """Keeps the imported modules out of garbage collection, which otherwise scans them again and again."""
    gc.freeze()
