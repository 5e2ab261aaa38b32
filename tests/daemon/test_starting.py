"""Settings, and what a user is told when a command cannot start."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from credstream.store.info import read_info
from credstream.store.opening import open_store
from deploy.services import Kafka, MongoDB, free_port
from tests.made_up.tweets import tweet, write
from tests.support.commands import CREDSTREAM, replay, run, start
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def archive(tmp_path):
    return write(tmp_path / "a.jsonl", [tweet(1)])


def error_of(*arguments):
    done = run(*arguments, status=1)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
    return done.stderr


def test_a_flag_beats_a_variable_which_beats_the_file(archive, tmp_path):
    (tmp_path / "credstream.toml").write_text(
        'store = "file.db"\nalpha = 1\nbeta = 1\ngamma = 1\ntopic = "a=b"'
    )
    variables = {
        "CREDSTREAM_BETA": "2",
        "CREDSTREAM_GAMMA": "2",
        "CREDSTREAM_TOPIC": "x=tea,earl grey;y=rain",
    }
    replay(archive, "--gamma", 3, env=os.environ | variables)
    with open_store("file.db") as store:
        info = read_info(store)
    assert (info.weights.alpha, info.weights.beta, info.weights.gamma) == (1, 2, 3)
    assert list(map(str, info.topics)) == ["x=earl grey,tea", "y=rain"]


def test_a_misspelt_setting_is_not_ignored(archive, tmp_path):
    (tmp_path / "credstream.toml").write_text('stoer = "other.db"')
    assert "stoer" in run("replay", archive, status=2).stderr


def test_a_weight_that_is_no_number_never_reaches_the_store(archive):
    assert "not a finite number" in run("replay", archive, "--alpha", "nan", status=2).stderr


def test_help_imports_nothing_heavy():
    code = "from credstream.daemon.cli import *; main(['--help'], standalone_mode=False); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "credstream.daemon.cli.replay" in modules
    assert not {"numpy", "kafka", "pymongo", "fastapi", "rich", "spacy"} & set(modules)


def test_a_missing_file_is_named_and_makes_no_store(tmp_path):
    assert "absent.jsonl" in error_of("replay", "absent.jsonl")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_ends_in_a_message(small_store):
    readers = (["status"], ["status", "--json"], ["top"], ["export", "posts"])
    for arguments in (["--help"], *([*each, "--store", small_store] for each in readers)):
        with Path("/dev/full").open("w") as full:
            done = subprocess.run([CREDSTREAM, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
        assert done.returncode == 1, done.stderr
        assert re.fullmatch(r"Error: .*No space left on device\.?\n", done.stderr)


def test_characters_that_the_terminal_lacks_are_replaced(tmp_path):
    archive = write(tmp_path / "a.jsonl", [tweet(1, text="tea 茶")])
    assert (
        "tea ?" in run("replay", archive, "--dry-run", env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    )


INTERRUPTED_IMPORT = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == "{module}":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error} from None

signal.signal(signal.SIGINT, signal.default_int_handler)
del sys.modules["signal"]
sys.meta_path.insert(0, Interrupter())
from credstream.daemon.main import main
main()
"""


@pytest.mark.parametrize(
    ("module", "error"),
    [*((each, "KeyboardInterrupt") for each in ("signal", "click", "msgspec")), ("msgspec", "ImportError")],
)
def test_ctrl_c_while_the_program_loads_ends_in_a_message(module, error):
    code = INTERRUPTED_IMPORT.format(module=module, error=error)
    done = subprocess.run([sys.executable, "-c", code, "status"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "\nAborted!\n")


def test_a_missing_tls_file_is_reported():
    address = f"mongodb://127.0.0.1:{free_port()}/db?tls=true&tlsCAFile=absent.pem"
    assert "TLS file" in error_of("status", "--store", address)


def test_an_unreachable_kafka(archive):
    address = f"127.0.0.1:{free_port()}"
    assert f"Cannot reach Kafka at {address}" in error_of("replay", archive, "--kafka", address)


def test_a_consumer_that_starts_during_an_outage_waits():
    address = f"127.0.0.1:{free_port()}"
    with start("consume", "ingest", "--kafka", address, stderr=subprocess.PIPE) as consumer:
        said = consumer.stderr.readline()
        consumer.kill()
    assert f"Cannot reach Kafka at {address}".encode() in said
    assert said.endswith(b"Waiting.\n")


def test_an_unreachable_mongodb_is_named_without_its_password(archive):
    address = f"127.0.0.1:{free_port()}"
    message = error_of(
        "replay", archive, "--store", f"mongodb://me:hunter2@{address}/db", "--log-level", "debug"
    )
    assert f"Cannot reach MongoDB at {address}" in message
    assert "hunter2" not in message + error_of("status", "--store", "mongodb://me:hunter2@:@127.0.0.1:x/db")


def test_a_mongodb_without_a_replica_set(archive, tmp_path):
    port = free_port()
    arguments = ["--dbpath", tmp_path, "--port", str(port), "--bind_ip", "127.0.0.1", "--nounixsocket"]
    mongod = MongoDB.install() / "bin" / "mongod"
    with subprocess.Popen([mongod, *arguments, "--logpath", "log"], stdout=subprocess.DEVNULL) as server:
        try:
            eventually(
                lambda: (tmp_path / "log").exists() and "Waiting for conn" in (tmp_path / "log").read_text()
            )
            assert "--replSet" in error_of("replay", archive, "--store", f"mongodb://127.0.0.1:{port}/db")
        finally:
            server.kill()


def test_a_damaged_bundle_ends_the_replay_with_its_reason(archive, tmp_path):
    (tmp_path / "bundle").mkdir()
    assert "bundle" in error_of("replay", archive, "--bundle", "bundle")


def test_kafka_with_tls_and_a_login(archive, tmp_path):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key.pem",
        "-out",
        "ca.pem",
    ]
    subprocess.run([*request, *subject], check=True, capture_output=True)
    (tmp_path / "both.pem").write_text((tmp_path / "key.pem").read_text() + (tmp_path / "ca.pem").read_text())
    address = f"127.0.0.1:{free_port()}"
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_me="hunter2";'
    properties = {
        "listeners": f"SASL_SSL://{address}",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(tmp_path / "both.pem"),
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
    }
    options = [
        "--kafka",
        address,
        "--kafka-security",
        "sasl_ssl",
        "--kafka-ca-file",
        "ca.pem",
        "--kafka-username",
        "me",
    ]
    with Kafka(tmp_path / "kafka", properties=properties):
        done = run("replay", archive, *options, "--kafka-password", "hunter2", "--log-level", "debug")
        assert "1 stored" in done.stdout
        refusal = error_of("replay", archive, *options, "--kafka-password", "hunter3")
        assert "hunter" not in done.stderr + refusal
        assert "password" in refusal or "login" in refusal
