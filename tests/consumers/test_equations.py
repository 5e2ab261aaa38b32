"""The running sums against the plain batch computation."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credstream.core.equations import Weights
from credstream.core.events import ProfileSeen, RetweetCount
from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile
from credstream.store.counters import read_volume
from credstream.store.info import update_info
from credstream.store.opening import open_store
from tests.made_up.tweets import TOPIC_SPECS, TOPICS, retweet, stream, tweet, user
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline


@pytest.mark.slow
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), size=st.integers(2, 120), batch_bytes=st.integers(1, 60_000))
def test_any_stream_in_any_batches_gives_the_batch_result(tmp_path_factory, seed, size, batch_bytes):
    records = stream(seed, size + 10)
    with open_store(str(tmp_path_factory.mktemp("store") / "db"), create=True) as store:
        pipeline = Pipeline(store, TOPIC_SPECS).feed(*records, batch_bytes=batch_bytes)
        oracle = Oracle(records, TOPICS)
        assert oracle.disagreements(pipeline.accounts()) == []
        assert pipeline.posts().keys() == oracle.posts.keys()
        on_tea = sum("tea" in post["topics"] for post in oracle.posts.values())
        assert sum(posts for _, posts in read_volume(store, "x", "tea")) == on_tea
        ledger = pipeline.ledger
        assert (
            ledger.read
            == len(records)
            == ledger.stored + ledger.duplicate + ledger.off_topic + ledger.notices
        )


@pytest.mark.parametrize("seed", range(3))
def test_both_stores_agree_with_the_oracle_under_other_weights(store, seed):
    records = stream(seed, 300)
    pipeline = Pipeline(store, TOPIC_SPECS).feed(*records, batch_bytes=9000)
    assert Oracle(records, TOPICS).disagreements(pipeline.accounts()) == []
    update_info(store, lambda info: setattr(info, "weights", Weights(2, 0.01, 0)))
    assert Oracle(records, TOPICS).disagreements(pipeline.accounts(), alpha=2, beta=0.01, gamma=0) == []


def test_a_second_replay_changes_nothing(store):
    records = stream(1)
    first, second = Pipeline(store).feed(*records).score(), Pipeline(store)
    before = first.accounts(), first.posts()
    second.feed(*records)
    assert (second.accounts(), second.posts()) == before
    assert (second.ledger.stored, second.ledger.duplicate) == (0, second.publisher.ledger.published)


def test_a_post_first_seen_embedded_is_no_duplicate(store):
    original = tweet(1, user(1))
    pipeline = Pipeline(store).feed(retweet(2, user(2), original), original, original)
    assert (pipeline.ledger.read, pipeline.ledger.stored, pipeline.ledger.duplicate) == (3, 2, 1)


def test_a_lone_account_gets_a_credibility_of_one_half(store):
    [row] = Pipeline(store).feed(tweet(1)).accounts()
    assert (row["credibility"], row["credibility_class"]) == (0.5, 3)


def test_a_profile_without_counts_gives_a_reason_and_does_not_replace_known_counts(store):
    bare = [ParsedPost(Post(f"9{n}", n, 17 * 10**11, "", Profile(17 * 10**11, "bare"))) for n in "12"]
    counted, uncounted = Pipeline(store).feed(tweet(1, user(1)), *bare).accounts()
    assert (counted["followers"], counted["posts"]) == (100, 2)
    assert (uncounted["credibility"], uncounted["credibility_reason"]) == (
        None,
        "follower or friend count unknown",
    )


def test_the_networks_share_no_mean(store):
    records = stream(2)
    did, uri = "did:plc:madeup", "at://did:plc:madeup/app.bsky.feed.post/1"
    pipeline = Pipeline(store).feed(
        *records,
        ParsedPost(Post(uri, did, 5, "tea", network="bluesky")),
        ProfileSeen(did, Profile(6, "a.example", followers=10**9, friends=1)),
        RetweetCount(uri, did, 7, 9),
        RetweetCount(uri, did, 4, 10),
    )
    *on_x, on_bluesky = pipeline.accounts()
    assert Oracle(records).disagreements(on_x) == []
    assert (on_bluesky["network"], on_bluesky["retweet_rate"], on_bluesky["cred_rt"]) == ("bluesky", 7, 0)
