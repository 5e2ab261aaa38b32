import time
from contextlib import closing

import pytest
from pymongo.errors import OperationFailure

from credstream.core.errors import CredstreamError, Unavailable
from credstream.store.backends import mongodb_connection
from credstream.store.backends.addresses import is_mongodb, parse_mongodb
from credstream.store.backends.mongodb_connection import Connection
from credstream.store.base import Conflict
from tests.support.sharded_mongodb import sharded_cluster


@pytest.mark.parametrize(
    "location",
    [
        "mongodb:/bob:hunter2@host/db",
        "mongodb//bob:hunter2@host/db",
        "mongodb:bob:hunter2",
        "MongoDB://bob:hunter2@host/db",
        " mongodb://bob:hunter2@host/db",
        "/home/bob/mongodb:/bob:hunter2@host/db",
        "bob:hunter2@host/db",
        "b:hunter2@host",
        "postgres://bob:hunter2@host/db",
    ],
)
def test_a_mistyped_address_is_not_taken_for_a_file_name(location):
    with pytest.raises(CredstreamError, match="starts with mongodb://") as refusal:
        is_mongodb(location)
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize("name", ["mongodb.db", "mongodb/a.db", "me@home.db", "12:30.db", r"C:\me@home\a.db"])
def test_an_odd_file_name_is_still_a_file_name(name):
    assert not is_mongodb(name)


@pytest.mark.parametrize(
    "password", ["a@hunter", "a@hunter/2", "a@hunter?w=2", "12/hunter", "12?hunter", "@/?"]
)
@pytest.mark.parametrize("form", ["mongodb://bob:{}@host", "mongodb+srv://bob:{}@host/db?tls=true"])
def test_no_part_of_a_password_is_taken_for_a_host(form, password):
    with pytest.raises(CredstreamError, match="percent-encoded") as refusal:
        parse_mongodb(form.format(password))
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("mongodb://host", ("credstream", False)),
        ("mongodb://bob:a%40b@one:1,[::1]:2/posts?replicaSet=a&authSource=staff", ("posts", True)),
        ("mongodb+srv://bob:b@host/?appName=@a@&tlsCAFile=/me@home/ca.pem", ("credstream", False)),
    ],
)
def test_a_sound_address_is_read(url, expected):
    assert parse_mongodb(url) == expected


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(mongodb_connection, "ABANDONED_AFTER", 0.1)


def abandon_a_transaction(connection):
    connection.database.create_collection("held")
    session = connection.client.start_session()
    session.start_transaction()
    connection.database.held.insert_one({"_id": 1}, session=session)
    time.sleep(0.2)
    return session


def is_blocked(connection):
    try:
        with (
            connection.translating(),
            connection.client.start_session() as session,
            session.start_transaction(),
        ):
            connection.database.held.insert_one({"_id": 1}, session=session)
    except Conflict:
        return True
    return False


def test_a_store_ends_only_its_own_abandoned_transactions(mongodb_location, impatient):
    with (
        closing(Connection(mongodb_location)) as ours,
        closing(Connection(f"{mongodb_location}_other")) as theirs,
        abandon_a_transaction(ours),
        abandon_a_transaction(theirs),
    ):
        ours.end_abandoned_transactions(waited=1)
        assert (is_blocked(ours), is_blocked(theirs)) == (False, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bad auth : Authentication failed.", "Check the user and password"),
        ("user is not allowed to do action [insert] on [db.posts]", "role readWrite"),
        ("you are over your space quota, using 513 MB of 512 MB", "space quota"),
    ],
)
def test_a_refusal_by_atlas_is_no_outage(mongodb_location, words, cause):
    with (
        closing(Connection(mongodb_location)) as connection,
        pytest.raises(CredstreamError, match=cause) as refusal,
        connection.translating(),
    ):
        raise OperationFailure(words, 8000, {"errmsg": words, "code": 8000, "codeName": "AtlasError"})
    assert not isinstance(refusal.value, Unavailable)


@pytest.fixture(scope="module")
def mongos(tmp_path_factory):
    writer = [{"role": "readWrite", "db": "posts"}]
    users = [("admin", "ann", "a@1", writer), ("posts", "bob", "b1", writer), ("staff", "cy", "c1", writer)]
    with sharded_cluster(tmp_path_factory.mktemp("sharded"), users) as address:
        yield lambda login, rest="posts": closing(Connection(f"mongodb://{login}@{address}/{rest}"))


def test_a_user_is_found_in_the_stores_database_or_in_admin(mongos):
    for login in (["ann:a%401"], ["bob:b1"], ["cy:c1", "posts?authSource=staff"]):
        with mongos(*login) as connection:
            assert connection.database.empty.count_documents({}) == 0
    for login in ("ann:wrong", "cy:c1"):
        with pytest.raises(CredstreamError, match=r"user and password.*authSource"):
            mongos(login)


def test_a_missing_role_is_named(mongos):
    with (
        mongos("ann:a%401", "other") as connection,
        pytest.raises(CredstreamError, match="readWrite on other"),
        connection.translating(),
    ):
        connection.database.empty.find_one()


@pytest.mark.parametrize(("login", "database"), [("bob:b1", "posts"), ("root:root", "roots")])
def test_an_abandoned_transaction_is_ended_through_mongos(mongos, impatient, caplog, login, database):
    with mongos(login, database) as dead, mongos(login, database) as live, abandon_a_transaction(dead):
        assert is_blocked(live)
        live.end_abandoned_transactions(waited=1)
        assert not is_blocked(live)
    assert ("inprog" in caplog.text) == (login == "bob:b1")
