"""Stores and messages that the release of format 2 writes here, from made-up posts."""

import json
import shutil
import signal
import subprocess
from datetime import UTC, datetime

import pymongo
import pytest

from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.origins import EARLIER
from credstream.core.post import handle_id
from credstream.store.info import read_info
from credstream.store.inputs import read_inputs
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS, SOURCES
from tests import ROOT
from tests.made_up.tweets import TOPIC_OPTIONS, TOPICS, as_lines, tweet, user, write
from tests.support.commands import replay
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline, assert_tables_equal_documents, exported_accounts, exported_posts
from tests.support.raw_store import everything_at
from tests.support.releases import Release
from tests.support.upgrading import RECORDS, assert_same, assert_tables_of_a_new_store, upgrade_with_kills
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

REDEFINED = {"story_id", "group_id", "predicted_class"}
OF_MODELS = {"next_mention_verified", "text_trust", "unconfirmed", "checkworthy", "authenticity", "model"}
NOW_ERASED = {
    "7011": {"mentions": []},  # Both named an account that was purged.
    "7012": {"mentions": ["made_up_702"]},
    "8005": {"text": None},
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"), store_format=2)


@pytest.fixture(scope="module")
def written(release, encoder, tmp_path_factory):
    """The folder with `at_rest.db` and `behind.db`, and what the old release said of them."""
    folder, script = tmp_path_factory.mktemp("old"), ROOT / "tests/made_up/stores_of_format_2.py"
    today = datetime.now(UTC).date()
    said = release.run("at_rest.db", "behind.db", encoder, today, code=script.read_text(), cwd=folder)
    return folder, json.loads(said)


def put_at(location, file, release):
    if "://" in location:
        release.run("copy", file, location)
    else:
        shutil.copy(file, location)


def assert_rows_kept(old, rows, location, ignored=frozenset()):
    for what, key in ("accounts", ("account_id", "topic")), ("posts", ("post_id",)):
        new = {tuple(map(row.get, key)): row for row in rows("export", what, "--store", location)}
        assert len(old[what]) > 50
        for was in old[what]:
            expected = was | NOW_ERASED.get(was.get("post_id"), {})
            row = new.pop(tuple(map(was.get, key)))
            names = was.keys() - REDEFINED - ignored
            if was.get("text") != expected.get("text"):
                names = {"text", "account_id", "created_at", "topics"}  # Its scores went with its text.
            for name in names:
                assert_same(row[name], expected[name], name)
        assert not any(row["posts"] for row in new.values())  # Only retweets tell of the others.


def status_of(command, location):
    return json.loads(command("status", "--json", "--store", location).stdout)


def topics_in(status):
    names = "network", "topic", "accounts", "posts", "scorable", "means", "classes", "credibility_histogram"
    return [[topic[name] for name in names] for topic in status["topics"]]


def test_everything_keeps_its_value_through_kills(release, written, store_location, command, rows):
    folder, old = written[0], written[1]["at_rest"]
    put_at(store_location, folder / "at_rest.db", release)
    documents = documents_in(store_location)
    assert upgrade_with_kills(store_location, "format_2") > 10
    assert_tables_of_a_new_store(store_location)
    assert documents_in(store_location) == documents

    status = status_of(command, store_location)
    for name in "weights", "ledger", "topic_definitions", "gaps", "sources", "snapshot_is_current":
        assert status[name] == old["status"][name]
    assert topics_in(status) == topics_in(old["status"])
    assert (len(status["gaps"]), status["answer_wanted"]) == (1, [])
    assert_rows_kept(old, rows, store_location)
    assert {row["label_note"] for row in old["posts"]} == {None, "A made-up note", "zqnote"}
    assert {row["link_rating"] for row in old["posts"]} == {None, 0.25}
    assert command("rejects", "--raw", "--store", store_location).stdout == old["rejects"]
    assert "checks.example/bridge" in command("export", "stories", "--store", store_location).stdout
    assert "Upgrade credstream" in release.run("top", "--store", store_location, status=1)

    with open_store(store_location) as store:
        info, states = read_info(store), store.get(SOURCES, ["x", "bluesky"])
        assert {row["model"] for row in old["posts"]} == {info.bundle}
        assert (states["x"].spent, states["x"].checks["posts"].job_id, states["bluesky"].seq) == (
            930,
            "job",
            77,
        )
        assert info.earlier_origins is None
        assert {each.kind for each in read_inputs(store)} == {"file"}
        assert {post.origins for post in store.all(POSTS)} == {EARLIER}
        assert_tables_equal_documents(store)
        assert_present_rules_apply(store, store_location)


def documents_in(location):
    """On MongoDB, the scores as users' own tools read them."""
    if "://" not in location:
        return None
    with pymongo.MongoClient(location) as client:
        database = client.get_default_database()
        posts = database.post_scores.find({"_id": {"$nin": ["8005"]}})
        names = "authenticity", "authenticity_reason", "openly_automated", "model"
        accounts = database.account_scores.find({"model": {"$exists": True}}, names)
        return [{each["_id"]: each for each in found} for found in (posts, accounts)]


def assert_present_rules_apply(store, location):
    pilot = store.one(ACCOUNTS, handle_id("x", "pilot"))
    assert (pilot.profile.handle, pilot.copies, pilot.is_shown) == ("Pilot", 2, True)
    assert (store.one(ACCOUNTS, "713").copies, store.one(POSTS, "8003").written_by) == (1, "713")
    Pipeline(store).feed(tweet(7100, user(712), mentions=[555000111]), tweet(7002, user(702)))
    posts = exported_posts(store)
    assert (posts["7100"]["mentions"], "7002" in posts) == ([], False)
    purge(store, [Deletion("7013"), AccountRemoval(pilot.id)])
    everything = everything_at(location)
    for words in b"zqgone", b"zqdeleted", b"ferry is late", b"Fog at the bar", b"A made-up note":
        assert words not in everything


def test_work_that_was_half_done_is_finished(release, written, store_location, command, rows):
    folder, old = written[0], written[1]["finished"]
    put_at(store_location, folder / "behind.db", release)
    with open_store(store_location) as store:
        assert status_of(command, store_location)["lag"]["score"] > 10
        posts = Pipeline(store).settle().posts()
        assert all(row["model"] for row in posts.values())
        assert all(row["model"] for row in exported_accounts(store) if row["posts"])
        assert_tables_equal_documents(store)
    assert_rows_kept(old, rows, store_location, ignored=OF_MODELS)
    [unedited] = [row for row in written[1]["at_rest"]["posts"] if row["post_id"] == "7015"]
    assert posts["7015"]["checkworthy"] != unedited["checkworthy"]
    assert topics_in(status_of(command, store_location)) == topics_in(old["status"])
    everything = everything_at(store_location)
    for words in b"zqsuspended", b"zqunedited", b"zqnote":
        assert words not in everything


def test_a_running_consumer_stops_and_its_messages_are_read(release, kafka, mongodb_location, tmp_path):
    options = ["--store", mongodb_location, "--kafka", kafka.address]
    publishing = "--publish-only", *TOPIC_OPTIONS, *options
    release.run("replay", write(tmp_path / "1.jsonl", RECORDS[:90]), *publishing)
    ingest = release.start("consume", "ingest", *options, stderr=subprocess.DEVNULL)
    try:
        with pymongo.MongoClient(mongodb_location) as client:
            eventually(lambda: client.get_default_database().posts.find_one())
        ingest.send_signal(signal.SIGSTOP)
        release.run("replay", write(tmp_path / "2.jsonl", RECORDS[90:]), *publishing)
        open_store(mongodb_location).close()
        assert_tables_of_a_new_store(mongodb_location)
        ingest.send_signal(signal.SIGCONT)
        assert ingest.wait(60) == 1
    finally:
        ingest.kill()
    # A post in every partition, so that the replay waits for all that lies before them.
    later = [tweet(6000 + n, user(600 + n)) for n in range(30)]
    replay("-", *TOPIC_OPTIONS, *options, input=as_lines(later))
    with open_store(mongodb_location) as store:
        assert Oracle([*RECORDS, *later], TOPICS).disagreements(exported_accounts(store)) == []
        assert_tables_equal_documents(store)
