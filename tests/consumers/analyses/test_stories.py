"""Stories as the store changes. The slices are so small that each story spans several."""

import random
import time

import pytest

from credstream.consumers.analyst_watch import AnalystWatch, drop_analyses
from credstream.core.events import AccountRemoval, Deletion
from credstream.queries.database import open_database
from credstream.queries.stories.members import add_story_members
from credstream.store.opening import open_store
from credstream.store.schema import RESULTS
from tests.made_up.stories import BRIDGE, BRIDGE_POSTS, COMET, COMET_POSTS, NOISE, post, random_texts
from tests.made_up.tweets import stream
from tests.support.markers import sqlite_only
from tests.support.pipeline import StoryPipeline

POSTS = [*BRIDGE_POSTS, *NOISE[:20], *COMET_POSTS]


@pytest.fixture(autouse=True)
def small_slices(monkeypatch):
    monkeypatch.setattr("credstream.store.slices.MAX_POSTS", 6)


@pytest.fixture
def pipeline(store):
    return StoryPipeline(store)


def members(store):
    with open_database(store) as db:
        add_story_members(db)
        return db.rows("""
            SELECT key, story, coalesce(nullif(retweet_of_key, 0), reply_to_post_key, quote_of_key) AS parent,
                created_at
            FROM story_members FULL JOIN posts USING (key) ORDER BY key
        """)


def test_order_batches_and_repeats_change_nothing(pipeline, tmp_path):
    records = random.Random(0).sample(POSTS, len(POSTS)) + POSTS[:2]
    for start in range(0, len(records), 9):
        pipeline.analyse(*records[start : start + 9])
    assert pipeline.sizes() == {"1": 8, "20": 3}
    with open_store(str(tmp_path / "other.db"), create=True) as other:
        assert StoryPipeline(other).analyse(*POSTS).stories() == pipeline.stories()
        assert members(other) == members(pipeline.store)


@sqlite_only
def test_an_id_still_leads_to_its_story_after_an_earlier_post_arrives(pipeline):
    thread = post(31, "so?", minute=100, reply_to_post="30"), post(32, minute=170, retweet_of="31")
    shown = pipeline.analyse(*POSTS, *thread).stories()[0].story_id
    pipeline.analyse(post(30, BRIDGE, minute=-50, network="x"), post(33, BRIDGE, minute=9, network="bluesky"))
    story = pipeline.explain(shown)
    assert (story.first_post_id, story.posts, story.networks) == ("30", 12, ("bluesky", "x"))
    assert story.story_id != shown


@sqlite_only
def test_an_id_still_leads_to_its_story_after_a_day_of_further_posts(pipeline):
    shown = pipeline.analyse(*BRIDGE_POSTS).stories()[0].story_id
    day = [post(2000 + hour, text, minute=60 * hour) for hour, text in enumerate(random_texts(25), 1)]
    pipeline.analyse(*day[:12], post(31, BRIDGE, minute=12 * 60))
    assert pipeline.explain(shown).story_id == shown
    pipeline.analyse(*day[12:], post(32, BRIDGE, minute=25 * 60), post(30, BRIDGE, minute=-50))
    story = pipeline.explain(shown)
    assert (story.first_post_id, story.posts) == ("30", 11)
    assert story.story_id != shown


def test_an_id_outlives_its_post_as_long_as_the_story_does(pipeline):
    bridge, comet = pipeline.analyse(*POSTS).stories()
    pipeline.analyse(Deletion("1"), Deletion("20")).analyse(post(40, "something else entirely"))
    assert pipeline.explain(comet.story_id).first_post_id == "21"
    assert pipeline.sizes(search="bans") == {}
    story = pipeline.explain(bridge.story_id)
    assert (story.retweets, story.text, story.first_account_id) == (3, None, None)


@sqlite_only
def test_an_account_is_hidden_before_its_removal_is_done(pipeline):
    pipeline.analyse(*POSTS).store_only(AccountRemoval("1"))
    story = pipeline.explain(pipeline.stories()[0].story_id)
    assert (story.first_post_id, story.posts) == ("2", 6)
    assert "1" not in [each.account_id for each in story.spreaders]


@sqlite_only
def test_an_edit_moves_a_post_to_the_story_of_its_new_words(pipeline):
    assert pipeline.analyse(*POSTS, post(40, COMET, minute=179, edit=1)).sizes() == {"1": 8, "20": 4}
    assert pipeline.analyse(post(40, BRIDGE, minute=13, edit=2)).sizes() == {"1": 9, "20": 3}


@sqlite_only
def test_a_stream_with_repeats_and_deletions_keeps_threads_whole(pipeline):
    records = stream(0)
    rows = members(pipeline.analyse(*records[:60]).analyse(*records[60:]).store)
    by_key = {row["key"]: row for row in rows}
    assert all(row["story"] and row["created_at"] for row in rows)
    pairs = [(row, by_key[row["parent"]]) for row in rows if row["parent"] in by_key]
    ordered = [(row, parent) for row, parent in pairs if parent["created_at"] <= row["created_at"]]
    assert len(ordered) > 20
    assert all(row["story"] == parent["story"] for row, parent in ordered)


def test_results_that_no_analyst_renews_are_dropped_and_rebuilt(pipeline):
    store = pipeline.analyse(*POSTS).store
    watch = AnalystWatch(store)
    pipeline.feed(Deletion("5"))
    time.sleep(0.05)
    assert watch.stalled_for() >= 0.05
    drop_analyses(store)
    assert store.all(RESULTS) == []
    assert pipeline.analyse().sizes() == {"1": 7, "20": 3}
