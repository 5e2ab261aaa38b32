import json
import time
from itertools import pairwise

import pytest
from msgspec import structs

from credstream.core.fields import DAY, now
from credstream.core.origins import COLLECTED
from credstream.store.opening import open_store
from credstream.store.schema import POSTS
from tests.made_up.streams import did, sky_account, sky_delete, sky_event, sky_post, sky_posts, uri, uris
from tests.support.fake_servers import CLOSE, RESET, STALL, TOO_SLOW, FakeJetstream, Refusal
from tests.support.pipeline import Pipeline


def play(harness, *payloads, last=999, **options):
    harness.jetstream.add(*payloads, sky_post(last))
    with harness.follow_bluesky(**options) as run:
        run.wait_for(harness.has([uri(last)]))


def test_all_that_was_delivered_is_stored_once_whatever_ends_the_connections(harness):
    server = harness.jetstream
    server.refusals.extend([Refusal(503), Refusal(429)])
    server.faults = {
        1: CLOSE,
        3: CLOSE,
        5: RESET,
        7: TOO_SLOW,
        9: STALL,
        11: "{not json",
        12: b"\xff",
        13: "{}",
    }
    others = [sky_post(50, "coffee"), sky_event("identity", 1), sky_event("sync", 1), sky_event("novel", 1)]
    play(harness, *sky_posts(range(15)), *others, timing={"stall": 0.5})
    ledger = harness.ledger()
    assert set(harness.posts()) == uris([*range(15), 999])
    assert (ledger.stored, ledger.duplicate, ledger.off_topic, ledger.rejected) == (16, 0, 1, 3)
    assert harness.waits() == [0.5, 5, 1, 2, 4, 8, 16]
    assert (server.faults, harness.gaps()) == ({}, [])
    assert server.queries[-1]["collections"] == "app.bsky.feed.post,app.bsky.feed.repost"


def test_a_restart_loses_nothing_although_time_runs_backwards(harness):
    play(harness, sky_post(1), last=2)
    play(harness, sky_post(3, at=now() - DAY), sky_post(4))
    assert set(harness.posts()) == uris([1, 2, 3, 4, 999])
    assert [query.get("cursor") for query in harness.jetstream.queries] == [None, "2"]
    assert harness.ledger().read == 3


@pytest.mark.slow
def test_the_cursor_does_not_pass_what_is_not_stored(harness):
    harness.jetstream.add(*sky_posts(range(5)))
    with harness.follow_bluesky(ingest=False) as run:
        run.wait_for(lambda: run.heartbeat.waiting_for == "store")
    assert (harness.state("bluesky").seq, harness.posts()) == (None, {})
    play(harness)
    assert set(harness.posts()) == uris([*range(5), 999])


def test_another_server_is_resumed_by_time(harness):
    old = sky_post(1, at=now() - DAY)
    play(harness, old, last=2)
    with FakeJetstream(first_seq=5_000) as other:
        other.add(old, *sky_posts([2, 3]))
        with harness.follow_bluesky(jetstream_url=other.url) as run:
            run.wait_for(harness.has([uri(3)]))
    assert int(other.queries[0]["cursor"]) > 10**15
    assert (harness.ledger().stored, harness.ledger().duplicate, harness.state("bluesky").seq) == (
        1,
        1,
        5_002,
    )


@pytest.mark.parametrize("first_seq", [1, 4997], ids=["below the cursor", "the cursor's, on another event"])
def test_a_server_that_numbers_its_events_anew_is_resumed_by_time(harness, first_seq):
    server, earlier = harness.jetstream, sky_post(1, at=now() - 5000)
    server.renumber(5000, earlier)
    with harness.follow_bluesky() as run:
        run.wait_for(harness.has([uri(1)]))
    server.renumber(first_seq, earlier, *sky_posts([2, 3, 4]))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: len(server.starts) > 1)
        server.add(sky_post(5))  # a cursor ahead of the server gets only what comes later
        run.wait_for(harness.has([uri(5)]))
    assert (set(harness.posts()), harness.gaps()) == (uris(range(1, 6)), [])
    assert [int(query["cursor"]) > 10**15 for query in server.queries[1:]] == [False, True]


def test_an_expired_cursor_leaves_a_gap(harness):
    times = [now() - days * DAY for days in (3, 2, 1)]
    harness.jetstream.add(sky_post(0, at=times[0]))
    with harness.follow_bluesky() as run:
        run.wait_for(harness.has([uri(0)]))
    harness.jetstream.floor = 2
    play(harness, sky_post(1, at=times[1]), sky_post(2, at=times[2]))
    assert set(harness.posts()) == uris([0, 2, 999])
    assert [(gap.network, gap.start, gap.end) for gap in harness.gaps()] == [("bluesky", times[0], times[2])]


def test_a_wrong_address_ends_with_a_message(harness):
    with harness.follow_bluesky(jetstream_url=harness.jetstream.url + "/subscribe") as run:
        assert "must name a Jetstream v2 server" in str(run.wait_for_end())


def test_deletes_edits_and_removals_are_honoured(harness):
    gone = [sky_delete(1), sky_delete(77), sky_account(2, "deleted"), sky_account(3, "takendown")]
    edit = sky_post(5, "tea, edited", operation="update", at=now() + 1000)
    posts = [sky_post(number, at=now() - 1000) for number in range(1, 6)]
    harness.jetstream.add(*posts, *gone, sky_account(4, "throttled"), edit, sky_post(999))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: set(harness.posts()) == uris([4, 5, 999]))
    assert harness.posts()[uri(5)].content.text == "tea, edited"
    assert uri(77) not in harness.records(POSTS)


def test_a_removed_account_gets_no_profile_from_a_late_answer(harness):
    harness.jetstream.add(
        sky_post(1, at=now() - 2000), sky_account(1, "deleted") | sky_event("account", 1, now() - 1000)
    )
    harness.jetstream.add(sky_post(2))
    with harness.follow_bluesky() as run:
        assert set(run.wait_for(harness.profiles)) == {did(2)}


def test_a_post_gives_the_same_record_live_and_from_an_archive(harness, tmp_path):
    post = sky_post(1, "🍵 tea with @heron2.example")
    mention = {"$type": "app.bsky.richtext.facet#mention", "did": did(2)}
    post["record"]["facets"] = [{"index": {"byteStart": 14, "byteEnd": 29}, "features": [mention]}]
    play(harness, post)
    with open_store(str(tmp_path / "archive.db"), create=True) as store:
        Pipeline(store, ["tea=tea"]).feed(*(json.loads(frame) for _, frame in harness.jetstream.log))
        # Only the live stream is sure to bring every repost, so only there does the count start at 0.
        assert [
            structs.replace(each, retweet_count=0, origins=COLLECTED) for each in store.all(POSTS)
        ] == list(harness.posts().values())
    assert harness.posts()[uri(1)].content.mentions[0].handle == "heron2.example"


@pytest.mark.slow
def test_profiles_are_batched_and_cached_and_share_the_request_limit_with_takedowns(harness):
    harness.appview.unavailable = {did(7)}
    harness.jetstream.add(
        *(sky_post(number, author=number % 60) for number in range(120)), sky_post(500, "coffee")
    )
    with harness.follow_bluesky(requests_per_second=10, timing={"linger": 1}) as run:
        run.wait_for(lambda: len(harness.profiles()) == 59)
        harness.jetstream.add(sky_post(200, author=1), sky_post(201, author=7), sky_post(202))
        run.wait_for(lambda: did(202) in harness.profiles())
    assert sorted(harness.appview.asked("actors")) == [did(number) for number in [*range(60), 202]]
    assert len(harness.appview.to("getProfiles")) == 4
    assert harness.profiles()[did(12)].followers == 112
    harness.appview.requests.clear()
    with harness.follow_bluesky(requests_per_second=20, timing={"round_pause": 0.01}) as run:
        run.wait_for(
            lambda: len(harness.appview.asked("uris")) == 123 and len(harness.appview.asked("actors")) > 60
        )
    times = [request.at for request in harness.appview.requests]
    assert sum(later - earlier for earlier, later in pairwise(times)) >= 0.05 * (len(times) - 3)


def test_posts_are_stored_while_profiles_fail_and_those_follow(harness):
    limited = Refusal(429, {}, {"ratelimit-reset": int(time.time()) + 200})
    harness.appview.refusals.extend([RESET, Refusal(200, b"<html>"), limited])
    harness.appview.is_down = True
    harness.jetstream.add(*sky_posts(range(3)))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: len(harness.posts()) == 3 and len(harness.waits()) > 3)
        assert (harness.profiles(), run.heartbeat.waiting_for) == ({}, None)
        harness.appview.is_down = False
        run.wait_for(lambda: len(harness.profiles()) == 3)
    assert harness.waits()[:4] == [0.5, 1, pytest.approx(200, abs=30), 2]


def test_a_restart_fetches_the_missing_profiles(harness):
    harness.appview.is_down = True
    play(harness, sky_post(1), last=2)
    harness.appview.is_down = False
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: set(harness.profiles()) == {did(1), did(2)})


@pytest.mark.slow
@pytest.mark.parametrize("api_is_down", [False, True])
def test_max_posts_ends_with_profiles_if_it_can_and_resumes_exactly(harness, api_is_down):
    harness.appview.is_down = api_is_down
    harness.jetstream.add(sky_post(500, "coffee"), sky_post(0), *sky_posts(range(100)))
    for stored in (30, 60):
        with harness.follow_bluesky(max_posts=30) as run:
            assert run.wait_for_end() is None
        assert set(harness.posts()) == uris(range(stored))
        assert len(harness.profiles()) == (0 if api_is_down else stored)
