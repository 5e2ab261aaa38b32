"""Stores, messages and a bundle that the release of format 1 writes here, from made-up posts."""

import json
import shutil
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile
from credstream.store.inputs import read_inputs
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from credstream.store.schema import POSTS
from credstream.store.upgrade import format_1
from tests.made_up.tweets import TOPIC_OPTIONS, TOPICS, as_lines, stream, tweet, user, write
from tests.support.commands import export, replay, run
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline, exported_accounts, exported_posts
from tests.support.releases import Release
from tests.support.upgrading import RECORDS, assert_same, assert_tables_of_a_new_store, upgrade_with_kills
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

LINKED = tweet(
    5000, user(500), "tea https://t.co/a", source='<a href="x">Kettle</a>', in_reply_to_status_id_str="7"
)
LINKED["entities"]["urls"] = [{"url": "https://t.co/a", "expanded_url": "https://example.org/tea"}]
LINKED["user"]["description"] = "A made-up drinker"
SKEET = {"did": "did:plc:madeup", "time_us": 1_700_000_000_000_000, "kind": "commit"}
SKEET["commit"] = {
    "operation": "create",
    "collection": "app.bsky.feed.post",
    "rkey": "1",
    "record": {"text": "tea"},
}
LONE = {"id": "5001", "author_id": "501", "created_at": "2020-01-02T00:00:00Z", "text": "RT @made_up_9: tea"}
LONE["referenced_tweets"] = [{"type": "retweeted", "id": "4999"}]
EDITED = tweet(5003, user(502), "tea, edited", edit_history={"edit_tweet_ids": ["5002", "5003"]})


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("archive") / "a.jsonl", [*RECORDS, LINKED, SKEET, LONE, EDITED])
    path.write_bytes(path.read_bytes() + b'{"id_str": "5004", "cut sho\n')
    return path


class Written:
    """A store of format 1, and what that release says of it."""

    def __init__(self, release, archive, location):
        self.location = location
        release.run("replay", archive, *TOPIC_OPTIONS, "--store", location, "--alpha", 2)
        release.run("purge", "--post", "1003", "--account", "3", "--store", location)
        self.accounts, self.posts = (release.export(what, location) for what in ("accounts", "posts"))
        self.status = json.loads(release.run("status", "--json", "--store", location))

    def assert_kept_by(self, location):
        for what, old in ("accounts", self.accounts), ("posts", self.posts):
            assert_kept(old, export(what, location))


def assert_kept(old, new):
    """All but `text_trust`, which changed its meaning."""
    assert len(old) > 10
    kept = [name for name in old[0] if not name.startswith("text_trust")]
    for was, row in zip(old, new, strict=True):
        for name in kept:
            assert_same(row[name], was[name], name)


@pytest.fixture(scope="module")
def on_sqlite(release, archive, tmp_path_factory):
    return Written(release, archive, str(tmp_path_factory.mktemp("old") / "old.db"))


@pytest.fixture
def old_file(on_sqlite, tmp_path):
    return str(shutil.copy(on_sqlite.location, tmp_path / "old.db"))


@pytest.mark.parametrize("kind", ["sqlite", "mongodb"])
def test_every_field_keeps_its_value_through_kills(request, release, archive, kind):
    if kind == "sqlite":
        written, location = request.getfixturevalue("on_sqlite"), request.getfixturevalue("old_file")
    else:
        written = Written(release, archive, location := request.getfixturevalue("mongodb_location"))
    assert upgrade_with_kills(location, "format_1") > 10
    assert_tables_of_a_new_store(location)
    written.assert_kept_by(location)
    status = json.loads(run("status", "--json", "--store", location).stdout)
    for name in "store_id", "weights", "ledger", "topic_definitions", "snapshot_is_current":
        assert status[name] == written.status[name]
    assert 0 < status["lag"]["score"] <= written.status["lag"]["score"]
    assert [topic["classes"] for topic in status["topics"]] == [
        t["classes"] for t in written.status["topics"]
    ]
    assert '"5004' in run("rejects", "--raw", "--store", location).stdout
    assert "Upgrade credstream" in release.run("top", "--store", location, status=1)


def test_the_old_text_trust_becomes_unconfirmed_and_the_scorer_fills_in_the_rest(
    on_sqlite, old_file, tmp_path
):
    was = {row["post_id"]: row["text_trust"] for row in on_sqlite.posts if row["text_trust"] is not None}
    assert len(was) > 10
    waiting = [row for row in export("posts", old_file) if row["post_id"] in was]
    assert {(row["text_trust"], row["text_trust_reason"]) for row in waiting} == {
        (None, format_1.NOT_RESCORED)
    }
    replay(write(tmp_path / "later.jsonl", [tweet(8000)]), *TOPIC_OPTIONS, "--store", old_file)
    scored = [row for row in export("posts", old_file) if row["post_id"] in was]
    assert all(row["text_trust"] and row["checkworthy"] for row in scored)
    for rows in waiting, scored:
        assert {row["post_id"]: 1 - row["unconfirmed"] for row in rows} == pytest.approx(was, abs=0.01)


def test_several_commands_may_upgrade_a_store_at_once(on_sqlite, old_file, monkeypatch):
    monkeypatch.setattr(format_1, "POSTS", replace(format_1.POSTS, page=10))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda location: open_store(location).close(), [old_file] * 3))
    on_sqlite.assert_kept_by(old_file)


def test_replaying_the_archive_again_fills_in_the_new_fields(archive, old_file, tmp_path):
    assert replay(archive, *TOPIC_OPTIONS, "--store", old_file)["stored"] == 0
    run("rescore", "--store", old_file)  # The shipped models have changed since.
    fresh = tmp_path / "fresh.db"
    replay(archive, *TOPIC_OPTIONS, "--store", fresh, "--alpha", 2)
    run("purge", "--post", "1003", "--account", "3", "--store", fresh)
    for what, scores in ("posts", "next_mention_verified"), ("accounts", "predicted_class"):
        by_order = {scores: 0, "story_id": 0}  # These depend on the order in which the posts came.
        migrated, new = ([row | by_order for row in export(what, each)] for each in (old_file, fresh))
        assert migrated == new
    with open_store(old_file) as store:
        post = store.one(POSTS, "5000")
        assert [each.kind for each in read_inputs(store)] == ["unrecorded", "file"]
    assert (post.content.links, post.content.reply_to_post, post.client) == (
        ("https://example.org/tea",),
        "7",
        "Kettle",
    )


def test_unread_messages_and_unscored_posts_are_taken_up(release, kafka, tmp_path):
    options = ["--store", tmp_path / "old.db", "--kafka", kafka.address]
    release.run(
        "replay", write(tmp_path / "1.jsonl", RECORDS[:90]), "--publish-only", *TOPIC_OPTIONS, *options
    )
    ingest = release.start("consume", "ingest", *options)
    eventually(lambda: json.loads(release.run("status", "--json", *options))["lag"]["ingest"] == 0)
    ingest.terminate()
    ingest.wait()
    rest = write(tmp_path / "2.jsonl", [*RECORDS[90:], SKEET])
    release.run("replay", rest, "--publish-only", *TOPIC_OPTIONS, *options)
    with open_store(str(tmp_path / "old.db")) as store:
        assert read_backlog(store) > 0
        # A post in every partition, so that the replay waits for all that lies before them.
        later = [tweet(6000 + n, user(600 + n)) for n in range(30)]
        replay("-", *TOPIC_OPTIONS, *options, input=as_lines(later))
        *on_x, on_bluesky = exported_accounts(store)
        assert Oracle([*RECORDS, *later], TOPICS).disagreements(on_x) == []
        assert on_bluesky["network"] == "bluesky"
        assert all(row["model"] for row in exported_posts(store).values())


def test_a_consumer_of_the_old_release_cannot_damage_an_upgraded_store(release, store_location):
    old = release.start(
        "replay", "-", "--store", store_location, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    try:
        old.stdin.write(as_lines(RECORDS))
        old.stdin.flush()

        def stored():
            done = release.start("status", "--json", "--store", store_location, stdout=subprocess.PIPE)
            status = json.loads(done.communicate()[0] or "{}")
            return status and status["last_post_at"] and not status["lag"]["score"]

        eventually(stored)
        before = release.export("posts", store_location)
        open_store(store_location).close()
        old.communicate(as_lines([tweet(7000), *stream(7)]), timeout=60)
    finally:
        old.kill()
    assert old.returncode == 1
    assert_kept(before, export("posts", store_location))
    assert Oracle(RECORDS).disagreements(export("accounts", store_location)) == []


OWN_BUNDLE = """
import json, sys
from pathlib import Path
from credstream.models.bundle import read_parts, write_bundle
from credstream.models.part import SHIPPED, Part, pack
parts = read_parts(SHIPPED)
lines = json.loads(parts["authenticity"].files["weights.json"])
lines = [line | {"intercept": line["intercept"] - 3} for line in lines]
parts["authenticity"] = Part(parts["authenticity"].card, {"weights.json": pack(lines)})
write_bundle(parts, Path(sys.argv[1]))
"""


def test_a_users_bundle_keeps_giving_its_scores_until_they_say_otherwise(release, tmp_path, command, rows):
    bundle, store = tmp_path / "own", ["--store", tmp_path / "old.db"]
    release.run(bundle, code=OWN_BUNDLE)
    release.run("replay", write(tmp_path / "a.jsonl", RECORDS), "--bundle", bundle, *store)
    release.run("rescore", "--bundle", bundle, *store)
    old = {what: release.export(what, store[1]) for what in ("accounts", "posts")}
    assert [(row["text_trust"], row["unconfirmed"]) for row in rows("export", "posts", *store)] == [
        (None, row["text_trust"] and 1 - row["text_trust"]) for row in old["posts"]
    ]
    assert "Give --bundle FOLDER" in command("rescore", *store, status=1).stderr
    command("rescore", "--bundle", bundle, *store)
    shutil.rmtree(bundle)
    command("rescore", *store)
    for what, old_rows in old.items():
        for was, row in zip(old_rows, rows("export", what, *store), strict=True):
            # Its trust and account parts were copies of the shipped ones.
            kept = was.keys() - {"text_trust", "predicted_class", "model"}
            for name in kept & {"next_mention_verified", "authenticity"}:
                was[name] = was[name] and round(was[name], 4)
            assert [row[name] for name in kept] == [pytest.approx(was[name]) for name in kept]
    own = rows("export", "accounts", *store)[0]["model"]
    command("rescore", "--bundle", "shipped", *store)
    assert rows("export", "accounts", *store)[0]["model"] != own


def test_a_text_trust_that_a_user_trained_scores_as_before(release, tmp_path, command, rows):
    labels, bundle, store = tmp_path / "labels.csv", tmp_path / "own", ["--store", tmp_path / "old.db"]
    words = ["road", "bridge", "school", "market", "river", "train", "storm", "city", "night", "people"]
    lines = [f"{drink} by the {word},{int(drink == 'tea')}" for drink in ("tea", "coffee") for word in words]
    labels.write_text("\n".join(["text,label", *lines]))
    release.run("train", "--trust-labels", labels, "-o", bundle)
    release.run("replay", write(tmp_path / "a.jsonl", RECORDS), "--bundle", bundle, *store)
    was = [row["text_trust"] for row in release.export("posts", store[1])]
    assert len(set(was)) > 2
    assert [(row["text_trust"], row["unconfirmed"]) for row in rows("export", "posts", *store)] == [
        (value, None) for value in was
    ]
    command("rescore", "--bundle", bundle, *store)
    posts = rows("export", "posts", *store)
    assert [row["text_trust"] for row in posts] == [value and round(value, 4) for value in was]
    assert any(row["unconfirmed"] and row["checkworthy"] for row in posts)


def test_what_the_old_release_let_in_by_mistake_is_mended(release, tmp_path):
    row = {"post_id": "1", "account_id": "1", "created_at": "2020-01-01T00:00:00Z", "text": "tea"}
    records = [row | {"topics": ["news/politics", ""]}, tweet(2, user(2, 5), second=80 * 365 * 86_400)]
    location = str(tmp_path / f"{uuid.uuid4().hex}.db")
    release.start(
        "replay", write(tmp_path / "a.jsonl", records), "--store", location, stderr=subprocess.DEVNULL
    ).wait()
    with open_store(location) as store:
        pipeline = (
            Pipeline(store).feed(ParsedPost(Post("3", "2", 5, "tea", Profile(5, followers=77)))).settle()
        )
        assert [(row["topic"], row["followers"]) for row in pipeline.accounts()] == [
            *((topic, None) for topic in ("all", "news-politics", "unnamed")),
            ("all", 77),
        ]
