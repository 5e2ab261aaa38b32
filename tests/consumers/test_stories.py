import random
from functools import partial

import pytest

from credstream.consumers.analyses.stories import Stories
from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.purging import close_before
from credstream.core.arrays import locate
from credstream.core.errors import Unavailable
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.topics import parse_topic
from credstream.queries.filters import Filter
from credstream.store import log, segments
from credstream.store.analyses import stories
from credstream.store.opening import update_info
from credstream.store.schema import POSTS
from tests.made_up import stream
from tests.tales import BRIDGE, BRIDGE_POSTS, COMET, EVERYTHING, MINUTE, NOISE, START, Newsroom, post

BOTH = {"1": 8, "20": 3}

on_one_store = pytest.mark.parametrize("store_location", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(segments, "FULL_ROWS", 16)


@pytest.fixture
def room(store):
    return Newsroom(store)


def all_members(store):
    return stories.search_members(store, ["key"], lambda rows: rows["key"] != 0)


def assert_holds_the_live_posts(store):
    members = all_members(store)
    held = zip(members.post_ids(), members.author_ids(), members.rows["at"].tolist(), strict=True)
    live = [(each.id, each.author_id, each.created_at) for each in store.all(POSTS) if each.is_live]
    assert sorted(held) == sorted(live)
    assert len(stories.read_tallies(store)["key"]) == len(live)


def test_order_repeats_and_restarts_change_nothing(room):
    room.feed(*NOISE)
    records, rng = [each for each in EVERYTHING if each not in NOISE], random.Random(0)
    for record in rng.sample(records, len(records)) + records[:2]:
        room.feed(record)
        if rng.random() < 0.3:
            room.restart()
    assert room.sizes() == BOTH
    assert_holds_the_live_posts(room.store)


@on_one_store
def test_a_thread_moves_when_its_old_beginning_comes(room):
    room.feed(
        *EVERYTHING, post(31, "so?", minute=100, reply_to_post="30"), post(32, minute=170, retweet_of="31")
    )
    room.feed(post(30, BRIDGE, minute=-500))
    assert room.sizes() == {"30": 11, "20": 3}


@on_one_store
def test_a_thread_moves_however_long_ago_it_was_stored(room, monkeypatch):
    monkeypatch.setattr("credstream.consumers.analyses.stories.REMEMBERED_POSTS", 8)
    room.feed(post(31, "so?", minute=100, reply_to_post="30"), post(32, minute=170, retweet_of="31"))
    room.feed(*NOISE).restart().feed(post(30, BRIDGE, minute=-500))
    assert room.sizes() == {"30": 3}


def test_a_crash_in_mid_batch_loses_nothing_and_keeps_the_ids(room):
    class Crashing(Stories):
        def apply(self, update):
            write = super().apply(update)

            def crash():
                write()
                raise Unavailable("made up")

            return crash

    before = room.feed(*EVERYTHING).stories()
    with pytest.raises(Unavailable):
        room.restart(Crashing).feed(post(23, COMET, minute=175), Deletion("10"))
    assert room.stories() == before
    after = room.restart().feed().stories()
    assert [(row.story_id, row.posts) for row in after] == [(before[0].story_id, 7), (before[1].story_id, 4)]


@on_one_store
def test_a_rebuild_gives_every_post_again_and_changes_nothing(room):
    before = room.feed(*EVERYTHING).stories()
    room.store.atomically(lambda: log.start_rebuild(room.store, log.ANALYST))
    assert room.feed().stories() == before


def test_a_deleted_post_leaves_its_story_under_the_same_id(room):
    bridge, _ = room.feed(*EVERYTHING).stories()
    [left] = room.feed(Deletion("1"), Deletion("21")).stories()
    assert (left.story_id, left.first_post_id, left.posts) == (bridge.story_id, "2", 7)
    assert room.sizes(search="bans") == {}
    assert_holds_the_live_posts(room.store)


@on_one_store
def test_erasing_ahead_of_the_log(room):
    room.feed(*EVERYTHING).rig.feed(Deletion("10"), post(13, minute=13, retweet_of="1"))
    room.restart().loop.erase_ahead()
    assert room.sizes()["1"] == 7
    assert room.feed().sizes()["1"] == 8


@on_one_store
def test_an_account_is_hidden_before_its_removal_is_done(room):
    room.feed(*EVERYTHING).rig.store_only(AccountRemoval("1"))
    assert room.sizes() == {"2": 6, "20": 3}
    assert room.feed().sizes() == {"2": 6, "20": 3}
    assert_holds_the_live_posts(room.store)


def test_the_tables_empty_as_posts_expire(room):
    room.feed(*EVERYTHING)
    update_info(room.store, partial(close_before, room.store, START + 100 * MINUTE))
    assert room.feed().sizes() == {"20": 3}
    assert_holds_the_live_posts(room.store)
    update_info(room.store, partial(close_before, room.store, START + 999 * MINUTE))
    room.feed()
    assert segments.list_segments(room.store, stories.MEMBERS) == room.store.all(stories.MEMBERS.blobs) == []


@on_one_store
def test_an_edit_changes_the_time_and_the_words_but_not_the_story(room):
    room.feed(*EVERYTHING, post(40, f"{COMET} tonight", minute=179, edit=1))
    room.feed(post(40, f"{COMET} yesterday", minute=61, edit=2))
    assert room.sizes(search="yesterday") == {"40": 4}
    assert room.sizes(search="tonight") == {}
    assert_holds_the_live_posts(room.store)


@on_one_store
def test_a_change_of_topics_reaches_the_stories(store):
    room = Newsroom(store, ["town=news"]).feed(*EVERYTHING)
    change_topics(store, {"sky": parse_topic("sky=comet"), "town": parse_topic("town=mayor")})
    assert room.feed().sizes(Filter(topics=("sky",))) == {"20": 3}
    assert [row.topics for row in room.stories()] == [("town",), ("sky",)]
    assert_holds_the_live_posts(store)


@on_one_store
def test_a_new_retweet_rewrites_no_segment_even_if_its_time_lies_among_theirs(room):
    room.feed(*BRIDGE_POSTS, *(post(n, minute=20, retweet_of="1") for n in range(100, 400)))
    before = segments.list_segments(room.store, stories.MEMBERS)
    assert room.feed(post(400, minute=15, retweet_of="1")).sizes()["1"] > 300
    *kept, added = segments.list_segments(room.store, stories.MEMBERS)
    assert (kept, added.rows) == (before, 1)


@on_one_store
@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_stream_with_repeats_and_deletions_keeps_threads_whole(room, seed):
    records = stream(seed)
    for start in range(0, len(records), 25):
        room.feed(*records[start : start + 25])
    assert_holds_the_live_posts(room.store)
    rows = all_members(room.store).rows
    parents = locate(rows["parent"], rows["key"])
    assert (parents >= 0).sum() > 20
    assert (rows["story"][parents] == rows["story"])[parents >= 0].all()
