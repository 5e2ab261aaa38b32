"""On MongoDB, followers take new posts and accounts from the log's attachments."""

import pytest

from credstream.core.events import RetweetCount
from credstream.store.analyses import post_table
from credstream.store.opening import open_store
from credstream.store.schema import ATTACHMENTS, POSTS
from credstream.store.writing import write_directly
from tests.made_up.tweets import delete, stream, tweet, user
from tests.support.pipeline import Pipeline
from tests.support.raw_store import everything_at


@pytest.fixture
def remote(mongodb_location):
    with open_store(mongodb_location, create=True) as store:
        yield store


def test_followers_need_not_read_new_posts_and_give_the_same_rows(remote, tmp_store, monkeypatch):
    records = stream(3, deletes=False)
    pipeline, select = Pipeline(remote).feed(*records), remote._select

    def without_posts(table, *arguments, **options):
        assert table is not POSTS
        return select(table, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(remote, "_select", without_posts)
        pipeline.score()
    embedded = Pipeline(tmp_store).feed(*records).settle()
    assert (pipeline.settle().posts(), pipeline.accounts()) == (embedded.posts(), embedded.accounts())
    assert not remote.all(ATTACHMENTS)


def test_a_change_from_another_lane_is_not_undone_by_an_older_attachment(remote):
    pipeline = Pipeline(remote).store_only(tweet(1, retweets=1))
    write_directly(remote, lambda batch: batch.see_count(RetweetCount("1", "1", 50, 0)))
    pipeline.analyse()
    assert post_table.read(remote, ["retweets"])["retweets"].to_pylist() == [50]


def test_a_deletion_erases_the_text_from_attachments_at_once(remote, mongodb_location):
    pipeline = Pipeline(remote).store_only(tweet(1, text="zanzibar tea"), tweet(2, user(2)))
    assert remote.all(ATTACHMENTS)
    pipeline.store_only(delete(1))
    assert b"zanzibar" not in everything_at(mongodb_location)
    assert pipeline.settle().posts()["2"]["model"]
