"""Deletions, edits and purges, in every order of arrival."""

from itertools import permutations

import pytest

from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import now, to_millis
from credstream.core.items import ParsedPost
from credstream.core.post import Post
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS, TABLES
from tests.made_up.tweets import START, delete, retweet, stream, tweet, user
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline, scored_ids

SECRET = tweet(1, user(1), "zanzibar secret")
LONE_RETWEET = ParsedPost(Post("3", "3", 9, "RT zanzibar secret", retweet_of="1", hashtags=("zanzibar",)))
FIRST = ParsedPost(Post("10", "1", 100, "first draft"))
EDITED = ParsedPost(Post("10", "1", 200, "second", later_ids=("11",), edit=1))


def everything_in(store):
    return repr([store.all(table) for table in TABLES])


@pytest.fixture
def pipeline(tmp_store):
    return Pipeline(tmp_store)


@pytest.mark.slow
@pytest.mark.parametrize("batch_bytes", [1, 2**20])
@pytest.mark.parametrize(
    "records", list(permutations([SECRET, retweet(2, user(2), SECRET), LONE_RETWEET, delete(1)]))
)
def test_a_deleted_text_is_nowhere_whenever_the_notice_comes(pipeline, records, batch_bytes):
    pipeline.feed(*records, batch_bytes=batch_bytes).maintenance.finish()
    assert {key: row["text"] for key, row in pipeline.posts().items()} == {"2": None, "3": None}
    assert [row["account_id"] for row in pipeline.accounts()] == ["2", "3"]
    assert "zanzibar" not in everything_in(pipeline.store)


def test_a_deleted_text_is_not_left_in_the_file(tmp_path):
    with open_store(str(tmp_path / "db"), create=True) as store:
        Pipeline(store).feed(*stream(0), SECRET).score().feed(delete(1)).settle()
    assert not any(b"zanzibar" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_delete_takes_the_score_and_the_copies_along(store):
    pipeline = Pipeline(store).feed(SECRET, LONE_RETWEET).score().feed(Deletion("1")).score()
    assert "1" not in scored_ids(store)
    assert "zanzibar" not in everything_in(pipeline.settle().store)
    assert pipeline.posts()["3"]["text_trust"] is None


@pytest.mark.parametrize("records", [(FIRST, EDITED), (EDITED, FIRST)])
def test_an_edit_replaces_the_text_and_counts_once(pipeline, records):
    pipeline.feed(*records)
    assert [
        (post.id, post.content.text, post.created_at) for post in pipeline.store.all(POSTS) if post.is_live
    ] == [("10", "second", 100)]
    assert [row["posts"] for row in pipeline.accounts()] == [1]


@pytest.mark.parametrize("version", ["10", "11"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_deleting_any_version_deletes_the_post(pipeline, version, order):
    records = [FIRST, EDITED, Deletion(version)]
    pipeline.feed(*(records[place] for place in order), batch_bytes=1)
    assert (pipeline.posts(), pipeline.accounts()) == ({}, [])


def test_firehose_deletions_of_unknown_posts_leave_no_tombstone(pipeline):
    pipeline.feed(Deletion("1", "1", only_if_stored=True), AccountRemoval("1", only_if_stored=True))
    assert (pipeline.store.all(POSTS), pipeline.store.all(ACCOUNTS)) == ([], [])


def test_an_account_that_was_removed_for_a_time_can_post_again(pipeline):
    pipeline.feed(FIRST, AccountRemoval("1", until=150), FIRST, ParsedPost(Post("12", "1", 151, "back")))
    assert list(pipeline.posts()) == ["12"]


@pytest.mark.slow
def test_purged_posts_and_accounts_stay_away_and_the_totals_follow(store):
    records = stream(3, deletes=False)
    pipeline = Pipeline(store).feed(*records).score()
    before = pipeline.posts()
    by_account = [key for key, row in before.items() if row["account_id"] == "13"]
    by_id = [key for key in before if key not in by_account][:10]
    assert purge(store, [Deletion(each) for each in (*by_id, "77")]) == 10
    assert purge(store, [AccountRemoval("13")]) == len(by_account) > 0
    pipeline.feed(*records, tweet(77, user(99)), tweet(5000, user(13)))
    assert Oracle([*records, *map(delete, by_id + by_account)]).disagreements(pipeline.accounts()) == []
    assert store.one(ACCOUNTS, "13").profile is None
    assert sorted(pipeline.score().posts()) == scored_ids(store)


def test_a_purge_by_date_leaves_no_profile_and_keeps_old_posts_out(store):
    old, new = [tweet(n, user(n)) for n in (1, 2)], [tweet(100, user(2)), tweet(101, user(3, 7))]
    pipeline = Pipeline(store).feed(*old, *new).score()
    assert purge(store, before=to_millis(START) + 100_000) == 2
    pipeline.feed(*old).score()
    assert Oracle(new).disagreements(pipeline.accounts()) == []
    assert [post.id for post in store.all(POSTS) if not post.deleted] == ["100", "101"]
    assert "made_up_1" not in everything_in(store)


@pytest.mark.parametrize(("days", "left"), [(None, ["1", "2"]), (30, ["2"])])
def test_retention_is_off_unless_asked_for(pipeline, days, left):
    pipeline.feed(tweet(1), ParsedPost(Post("2", "1", now(), "fresh")))
    Pipeline(pipeline.store, retention_days=days).settle()
    assert list(pipeline.posts()) == left
