"""`credstream copy`, between every two kinds of store. All posts are made up."""

import uuid

import pymongo
import pytest

from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion, Gap, ProfileSeen
from credstream.core.fields import to_millis
from credstream.core.items import Damaged, ParsedPost
from credstream.core.post import Mention, Post, Profile
from credstream.queries.labels import set_label
from credstream.store.backends.sqlite import SqliteStore
from credstream.store.counters import read_ledger
from credstream.store.info import read_info
from credstream.store.opening import open_store
from credstream.store.schema import GAPS, JOINED, REJECTS, RESULTS, SLICES
from credstream.store.table.rows import POST_TABLE
from tests.made_up import stories
from tests.made_up.tweets import START, TOPIC_SPECS, TOPICS, delete, retweet, stream, tweet, user
from tests.support.oracle import Oracle
from tests.support.pipeline import (
    Pipeline,
    assert_tables_equal_documents,
    exported_accounts,
    exported_posts,
    table_rows,
)
from tests.support.raw_store import count_records, everything_at

ANALYSED = SLICES, JOINED, RESULTS
DID = "did:plc:madeup"
SKEET = Post(f"at://{DID}/app.bsky.feed.post/1", DID, 5, "tea", network="bluesky")
REPOST = Post(
    "at://did:plc:a/app.bsky.feed.repost/1", "did:plc:a", 6, "", network="bluesky", retweet_of=SKEET.id
)
REPOST.mentions = (Mention(None, DID),)
LIVE = [ParsedPost(SKEET), ParsedPost(REPOST), ProfileSeen(DID, Profile(7, "made-up.example", None, 9, 3))]


@pytest.fixture(params=["sqlite", "mongodb"])
def target(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "target.db")
    return request.getfixturevalue("mongodb").url(f"copy_{uuid.uuid4().hex[:12]}")


def contents(store):
    return (
        exported_accounts(store),
        exported_posts(store),
        read_ledger(store),
        store.all(GAPS),
        store.all(REJECTS),
    )


def test_a_copy_exports_the_same_and_goes_on_by_itself(store, store_location, target, command):
    records = stream(1)
    Pipeline(store, TOPIC_SPECS).feed(
        *records[:100], *LIVE, Damaged("made up"), Gap("a", "x", 1, 2, "made up")
    ).settle()
    Pipeline(store, TOPIC_SPECS).store_only(*records[100:120])  # not scored yet
    assert command("copy", store_location, target).stdout.startswith("Copied ")
    with open_store(target) as copy:
        assert contents(copy) == contents(store)
        assert read_info(copy).store_id != read_info(store).store_id
        pipeline = Pipeline(copy, TOPIC_SPECS).feed(*records[120:]).settle()
        assert (
            Oracle(records, TOPICS).disagreements(row for row in pipeline.accounts() if row["network"] == "x")
            == []
        )
        assert all(row["model"] for row in pipeline.posts().values())


def test_scores_and_analyses_survive_the_way_to_mongodb_and_back(tmp_store, mongodb_location, command, rows):
    pipeline = Pipeline(tmp_store).feed(*stories.BRIDGE_POSTS, *stream(4)).settle()
    pipeline.feed(delete(12, 12))  # Its row is hidden, but not yet erased.
    command("copy", tmp_store.name, mongodb_location)
    command("copy", mongodb_location, "back.db")
    assert count_records("back.db").items() >= (count_records(tmp_store.name) | {"positions": 0}).items()
    with open_store(mongodb_location) as moved, open_store("back.db") as back:
        for store in moved, back:
            assert_tables_equal_documents(store)
            assert [store.all(each) for each in ANALYSED] == [tmp_store.all(each) for each in ANALYSED]
            assert table_rows(store, POST_TABLE) == table_rows(tmp_store, POST_TABLE)
    assert rows("export", "stories", "--store", "back.db")
    with pymongo.MongoClient(mongodb_location) as client:
        found = client.get_default_database().post_scores.find()
        shown = {each["_id"]: each.get("checkworthy") for each in found}
    stored = table_rows(tmp_store, POST_TABLE, ["id", "checkworthy"]).to_pylist()
    assert shown == {row["id"]: row["checkworthy"] for row in stored}


def test_a_merge_is_as_if_both_inputs_had_gone_into_one(store, store_location, target, command):
    records = stream(2, 200)
    Pipeline(store, TOPIC_SPECS).feed(*records[:150], *LIVE)
    with open_store(target, create=True) as merged:
        pipeline = Pipeline(merged, TOPIC_SPECS).feed(*records[100:], ParsedPost(SKEET))
        for _ in range(2):
            assert command("copy", store_location, target, "--yes").stdout.startswith("Merged ")
            assert (
                Oracle(records, TOPICS).disagreements(r for r in pipeline.accounts() if r["network"] == "x")
                == []
            )
            assert read_ledger(merged).read == len(records) + 50 + 3
        assert all(row["model"] for row in pipeline.posts().values())
        assert_tables_equal_documents(merged)
        assert pipeline.posts()[SKEET.id]["retweet_count"] == 1
        assert [row["followers"] for row in pipeline.accounts() if row["account_id"] == DID] == [9]
        command("copy", target, store_location, "--yes")
        assert read_ledger(store) == read_ledger(merged)


@pytest.mark.parametrize("backwards", [False, True])
def test_deletions_of_either_side_hold_once_confirmed(tmp_store, tmp_path, command, backwards):
    doomed = [tweet(n, user(n), f"zanzibar {n}") for n in (200, 300, 400)]
    pipeline = Pipeline(tmp_store).feed(*doomed, tweet(500, user(500)))
    set_label(tmp_store, "200", "untrusted", "on zanzibar")
    with open_store(str(tmp_path / "other.db"), create=True) as other:
        Pipeline(other).feed(delete(200), tweet(600, user(600)))
        purge(other, [Deletion("300"), AccountRemoval("400")])
        if backwards:
            merged = other
            command("copy", tmp_store.name, other.name)
        else:
            merged = tmp_store
            refusal = command("copy", other.name, merged.name, status=1).stderr
            assert "would lose 3 posts, 1 profile, 1 label" in refusal
            assert list(pipeline.posts()) == ["200", "300", "400", "500"]
            command("copy", other.name, merged.name, "--yes")
        assert b"zanzibar" not in everything_at(merged.name)
        assert list(Pipeline(merged).feed(*doomed).settle().posts()) == ["500", "600"]


def test_a_cut_off_belongs_to_its_store(tmp_store, command):
    old, shared, unseen = (tweet(n, user(n), f"tea {n}") for n in (1, 2, 3))
    pipeline = Pipeline(tmp_store).feed(old, shared)
    with open_store("monday.db", create=True) as monday:
        Pipeline(monday).feed(shared, unseen, tweet(500, user(500)))
        purge(monday, before=to_millis(START) + 100_000)
    assert "had 2 posts and now has 3" in command("copy", "monday.db", tmp_store.name).stdout
    assert list(pipeline.feed(unseen).posts()) == ["1", "2", "3", "500"]
    assert "no posts from before its own" in command("copy", tmp_store.name, "monday.db").stdout


@pytest.mark.parametrize(
    ("ours", "expected"),
    [(["tea=tea"], {"tea": 4, "coffee": 4}), ([], {"all": 5, "coffee": 4})],
)
def test_merged_posts_are_on_the_topics_of_both_stores(tmp_store, command, rows, ours, expected):
    both = tweet(1, text="tea and coffee")
    Pipeline(tmp_store, ours).feed(both, retweet(2, user(2), both), tweet(3, text="tea"))
    with open_store("other.db", create=True) as other:
        Pipeline(other, ["coffee=coffee"]).feed(tweet(4, text="coffee or tea"), tweet(5, text="coffee"))
    command("copy", "other.db", tmp_store.name)
    listed = rows("topics", "--json", "--store", tmp_store.name)
    assert {row["name"]: row["posts"] for row in listed} == expected


@pytest.mark.slow
def test_a_store_is_copied_while_it_is_written(store, store_location, tmp_path, command, monkeypatch):
    records, written = stream(3, 200), [60]
    pipeline, insert = Pipeline(store).feed(*records[:60]).settle(), SqliteStore.insert

    def write_meanwhile(into, table, page):
        if into.name.endswith("target.db") and page and written[-1] < 200:
            written.append(written[-1] + 20)
            pipeline.feed(*records[written[-2] : written[-1]]).settle()
        insert(into, table, page)

    monkeypatch.setattr(SqliteStore, "insert", write_meanwhile)
    command("copy", store_location, tmp_path / "target.db")
    assert len(written) > 3
    with open_store(str(tmp_path / "target.db")) as copy:
        pipeline = Pipeline(copy).settle()
        assert Oracle(records[: read_ledger(copy).read]).disagreements(pipeline.accounts()) == []
        assert all(row["model"] for row in pipeline.posts().values())


def test_an_unfinished_copy_is_never_taken_for_a_store(small_store, command, rows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SqliteStore, "delete", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        command("copy", small_store, "backup.db", status=1)
    assert "is not finished" in command("top", "--store", "backup.db", status=1).stderr
    command("copy", small_store, "backup.db")
    assert rows("export", "accounts", "--store", "backup.db") == rows("export", "accounts")


def test_what_cannot_be_merged_is_refused_before_any_change(small_store, tmp_store, command):
    assert "the same store" in command("copy", small_store, small_store, status=1).stderr
    pipeline = Pipeline(tmp_store, ["tea=coffee"]).feed(tweet(1, text="coffee"))
    assert "has the topic 'tea=coffee'" in command("copy", small_store, tmp_store.name, status=1).stderr
    assert list(pipeline.posts()) == ["1"]
