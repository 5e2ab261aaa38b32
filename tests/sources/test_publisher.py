"""What the publisher lets through, and how it packs it. All posts are made up."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from credstream.bus.inprocess import InProcessBus
from credstream.core.events import Deletion
from credstream.core.fields import to_millis
from credstream.core.items import Entry, ParsedPost
from credstream.core.message import decode
from credstream.core.post import Mention, Post
from credstream.core.routing import Selection
from credstream.daemon.connecting import open_bus
from credstream.runtime.settings import KafkaSettings, Settings
from credstream.sources.archives import paced
from credstream.sources.publisher import Publisher
from credstream.store.counters import read_ledger
from tests.made_up.tweets import START, retweet, tweet, user
from tests.support.pipeline import Pipeline
from tests.support.waiting import eventually

SKEET = Post("at://did:plc:a/app.bsky.feed.post/1", "did:plc:a", 5, "tea", network="bluesky")


def repost(number, of=SKEET.id):
    uri, mentions = f"at://did:plc:b{number}/app.bsky.feed.repost/1", (Mention(None, "did:plc:a"),)
    return Post(uri, f"did:plc:b{number}", 6, "", network="bluesky", retweet_of=of, mentions=mentions)


@pytest.mark.slow
def test_events_share_a_message_and_leave_while_the_source_waits():
    bus = InProcessBus()
    publisher = Publisher(bus, [])
    for number in range(1, 501):
        publisher.publish(Entry(ParsedPost(Post(str(number), "1", 5, "tea")), "made-up"))
    sent = lambda: [event for value in bus.read(0, 0, 2**20).values for event in decode(value).events]  # noqa: E731
    eventually(lambda: len(sent()) == 501)
    assert sent()[-1].counts.read == 500
    assert len(bus.offset_ranges()[0]) < 100


def test_the_ledger_adds_up_although_the_source_never_reported(tmp_store):
    pipeline = Pipeline(tmp_store)
    pipeline.publisher._report = lambda: None  # as if it was killed first
    pipeline.feed(tweet(1), tweet(1))
    ledger = read_ledger(tmp_store)
    assert (ledger.read, ledger.stored, ledger.duplicate) == (2, 1, 1)


def test_a_post_from_the_future_has_no_lasting_effect(tmp_store):
    pipeline = Pipeline(tmp_store).feed(tweet(1, user(1, 5), second=80 * 365 * 86_400), tweet(2, user(1, 77)))
    assert [row["followers"] for row in pipeline.accounts()] == [77]
    assert pipeline.publisher.reject_reasons == {"the post is dated in the future": 1}


@pytest.mark.parametrize("name", ["news/politics", "", "a\nb"])
def test_a_topic_name_that_would_break_the_counters_costs_one_reject(tmp_store, name):
    pipeline = (
        Pipeline(tmp_store).feed(ParsedPost(Post("2", "2", 5, "tea"), topics=(name,)), tweet(1)).settle()
    )
    assert ([row["account_id"] for row in pipeline.accounts()], pipeline.ledger.rejected) == (["1"], 1)
    assert "cannot name a topic" in next(iter(pipeline.publisher.reject_reasons))


def test_since_leaves_out_older_embedded_posts_too(tmp_store):
    old = tweet(1, user(1), "tea of old")
    pipeline = Pipeline(tmp_store, selection=Selection(since=to_millis(START) + 50_000))
    pipeline.feed(retweet(100, user(2), old), tweet(101, user(3), quoted_status=old))
    assert {key: row["text"] for key, row in pipeline.posts().items()} == {
        "100": "tea of old",
        "101": "tea today",
    }
    assert [row["account_id"] for row in pipeline.accounts()] == ["2", "3"]


def test_reposts_of_stored_posts_are_counted_in_any_partition_and_can_be_undone(kafka, tmp_store):
    with open_bus(tmp_store, Settings(kafka=KafkaSettings(hosts=kafka.address))) as bus:
        pipeline = Pipeline(tmp_store, ["tea=tea"], bus=bus)
        undone = [Deletion(repost(number).id, only_if_stored=True) for number in range(10)]
        elsewhere = repost(99, of=SKEET.id + "0")
        pipeline.publish(*map(ParsedPost, [SKEET, *map(repost, [*range(30), 29]), elsewhere]), *undone)
        assert pipeline.publisher.flush(30)
        with closing(pipeline.ingest):
            eventually(lambda: pipeline.ingest.step(0.1) == 0 and pipeline.ledger.read == 43)
    posts = pipeline.posts()
    assert (len(posts), posts[SKEET.id]["retweet_count"], posts[repost(10).id]["text"]) == (21, 20, "tea")
    assert (pipeline.ledger.stored, pipeline.ledger.duplicate, pipeline.ledger.off_topic) == (31, 1, 1)


def test_a_post_from_the_future_does_not_set_the_clock_of_a_paced_replay():
    waits = []
    posts = [Post("1", "1", at, "tea") for at in (4 * 10**12, 1000, 61_000)]
    stopping = SimpleNamespace(wait=waits.append)
    assert (
        len(list(paced([Entry(ParsedPost(post), "made-up") for post in posts], 10, Selection(), stopping)))
        == 3
    )
    assert waits == [pytest.approx(6, abs=1)]
