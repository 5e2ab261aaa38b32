"""The post table and the account table, against the documents that they mirror. All posts are made up."""

import random

import pymongo
import pytest

from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.predicted_class import STANDING_COLUMNS
from credstream.queries.database import open_database
from credstream.store import log
from credstream.store.opening import open_store
from credstream.store.schema import POSTS
from credstream.store.table import compaction, segments
from credstream.store.table.rows import (
    ACCOUNT_TABLE,
    POST_TABLE,
)
from tests.made_up.tweets import retweet, stream, tweet, user
from tests.support.pipeline import Pipeline, assert_tables_equal_documents, scored_ids, table_rows
from tests.support.raw_store import everything_at


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 24)
    monkeypatch.setattr(segments, "_SPLIT_FROM", 12)


@pytest.mark.slow
def test_the_tables_follow_the_documents_through_lanes_scoring_and_compaction(
    store, small_segments, monkeypatch
):
    rng, records, pipeline = random.Random(1), stream(3, 300), Pipeline(store)
    monkeypatch.setattr(log, "partition_lane", lambda _: rng.choice("012"))
    while records:
        pipeline.feed(*(records.pop() for _ in range(min(rng.randint(1, 30), len(records)))))
        if rng.random() < 0.5:
            lane = rng.choice("012")
            pipeline.scorer().work(lane.__eq__)
        if rng.random() < 0.6:
            compaction.compact(store)
        assert_tables_equal_documents(store)
    pipeline.settle()
    assert_tables_equal_documents(store)
    assert scored_ids(store) == [post.id for post in store.all(POSTS) if post.is_live]


def test_a_recount_keeps_the_row_and_its_scores(tmp_store):
    pipeline = Pipeline(tmp_store).feed(tweet(1, text="The made-up bridge is closed")).score()
    [before] = table_rows(tmp_store, POST_TABLE).to_pylist()
    pipeline.feed(retweet(2, user(2), tweet(1, text="The made-up bridge is closed", retweets=9)))
    after = table_rows(tmp_store, POST_TABLE).to_pylist()[0]
    assert (after["row"], after["text_trust"], after["retweet_count"]) == (
        before["row"],
        before["text_trust"],
        9,
    )


def test_an_account_keeps_its_scores_until_its_new_row_is_scored(store):
    pipeline = Pipeline(store).feed(tweet(1)).settle()
    [before] = table_rows(store, ACCOUNT_TABLE).to_pylist()
    pipeline.feed(tweet(2)).feed(tweet(3)).maintenance.finish()
    [after] = table_rows(store, ACCOUNT_TABLE).to_pylist()
    assert before["authenticity"] is not None
    assert (after["posts"], after["authenticity"]) == (3, before["authenticity"])


def test_many_small_batches_leave_few_segments(tmp_store):
    pipeline = Pipeline(tmp_store)
    for number in range(1, 41):
        pipeline.feed(tweet(number, user(number % 3 + 1)))
        compaction.compact(tmp_store)
    pipeline.settle()
    assert len(segments.list_all(tmp_store, POST_TABLE)) <= 5
    assert sum(each.rows for each in segments.list_all(tmp_store, ACCOUNT_TABLE)) <= 6


def test_scattered_deletions_are_erased_one_segments_worth_at_a_time(store, small_segments, monkeypatch):
    posts = [tweet(n, user(n), "zanzibar" if n % 20 == 0 else "tea") for n in range(1, 201)]
    pipeline = Pipeline(store).feed(*posts).score()
    pipeline.feed(*(Deletion(str(n)) for n in range(20, 201, 20)))
    rewritten, transaction, remove = [], store._transaction, segments.remove

    def counting_transaction():
        rewritten.append(0)
        return transaction()

    def counting_remove(store, table, segment):
        rewritten[-1] += segment.rows
        remove(store, table, segment)

    monkeypatch.setattr(store, "_transaction", counting_transaction)
    monkeypatch.setattr(segments, "remove", counting_remove)
    compaction.compact(store)
    assert sum(rewritten) > 100
    assert max(rewritten) <= segments.FULL_ROWS
    assert sum(each.rows for each in segments.list_all(store, POST_TABLE)) == 190


def test_a_backlog_of_small_segments_is_merged_a_few_at_a_time(tmp_store, monkeypatch):
    monkeypatch.setattr(compaction, "SEGMENTS_PER_STEP", 4)
    pipeline = Pipeline(tmp_store)
    for number in range(1, 17):
        pipeline.store_only(tweet(number, user(number)))
    compaction.compact(tmp_store)
    assert 1 < max(each.rows for each in segments.list_all(tmp_store, POST_TABLE)) <= 4
    compaction.compact(tmp_store)
    assert len(segments.list_all(tmp_store, POST_TABLE)) <= 3


def test_a_purge_erases_an_accounts_earlier_rows_without_a_scorer(store, store_location):
    pipeline = Pipeline(store).feed(*(tweet(n, user(n)) for n in range(10, 30)))
    pipeline.feed(tweet(1, user(1) | {"description": "zanzibar"})).settle().feed(tweet(2, second=9))
    purge(store, [AccountRemoval("1")])
    assert b"zanzibar" not in everything_at(store_location)


def test_a_reader_sees_one_moment_while_others_write_and_compact(store, store_location):
    pipeline = Pipeline(store).feed(tweet(1), tweet(2)).score()
    with open_store(store_location) as other, open_database(other) as database:
        pipeline.feed(tweet(3), Deletion("1")).settle()
        assert database.rows("SELECT id FROM posts ORDER BY id") == [{"id": "1"}, {"id": "2"}]
        assert database.value("SELECT posts FROM accounts") == 2


def test_a_removed_accounts_words_are_hidden_before_they_are_erased(tmp_store):
    original = tweet(1, user(1), "zanzibar")
    Pipeline(tmp_store).feed(retweet(2, user(2), original)).store_only(AccountRemoval("1"))
    with open_database(tmp_store) as database:
        assert database.rows("SELECT id, text FROM joined_posts") == [{"id": "2", "text": ""}]
        assert database.rows("SELECT id FROM accounts") == [{"id": "2"}]


def test_users_own_tools_find_one_score_for_each_post_and_account(mongodb_location, small_segments):
    with open_store(mongodb_location, create=True) as store, pymongo.MongoClient(mongodb_location) as client:
        pipeline, records = Pipeline(store), stream(5, 200)
        pipeline.feed(*records[:100]).score().feed(*records[100:]).settle()
        for view, table in ("post_scores", POST_TABLE), ("account_scores", ACCOUNT_TABLE):
            documented = [name for name in table.scores.names if name not in STANDING_COLUMNS]
            rows = table_rows(store, table, ["id", *documented]).rename_columns({"id": "_id"}).to_pylist()
            expected = [{k: v for k, v in row.items() if v is not None} for row in rows if row["model"]]
            found = client.get_default_database()[view]
            assert list(found.find().sort("_id")) == expected != []
            assert found.find_one(expected[3]["_id"]) == expected[3]
