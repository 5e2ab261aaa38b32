"""Reposts come from the stream, and their counts are exact."""

import pytest

from benchmarks.reposts import simulate
from credstream.core.fields import DAY, now
from tests.made_up.streams import did, repost_uri, sky_event, sky_post, sky_repost, sky_undo, uri, uris

ROUNDS = {"round": 0, "round_pause": 0.02}


def test_reposts_of_stored_posts_are_counted_and_undone(harness):
    kept = [sky_repost(number, number, of=uri(1)) for number in (10, 11, 12)]
    others = [sky_repost(20, 20, of=uri(2)), sky_repost(21, 21, of=uri(77)), sky_undo(22, 22)]
    harness.jetstream.add(sky_post(1), sky_post(2, "coffee"), *kept, *others, sky_undo(11, 11), sky_post(3))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: uri(3) in harness.posts() and {did(10), did(12)} <= set(harness.profiles()))
    assert harness.reposts() == {uri(1): 2, uri(3): 0}
    assert set(harness.posts()) == uris([1, 3]) | {repost_uri(10, 10), repost_uri(12, 12)}
    assert not {did(20), did(21), did(22)} & set(harness.appview.asked("actors"))


def test_reposts_do_not_count_towards_max_posts(harness):
    reposts = [sky_repost(number, number, of=uri(number % 2)) for number in range(10, 16)]
    harness.jetstream.add(sky_post(1), *reposts, sky_post(2), sky_post(3))
    with harness.follow_bluesky(max_posts=2, timing={"ingest_lag": 600}) as run:
        assert run.wait_for_end() is None
    assert harness.reposts() == {uri(1): 3, uri(2): 0}
    assert set(harness.profiles()) == set(map(did, [1, 2, 11, 13, 15]))


def test_a_count_is_fetched_only_for_a_post_whose_reposts_may_have_been_missed(harness):
    before_the_gap, backdated = sky_post(1, at=now() - 3 * DAY), sky_post(2)
    backdated["record"]["createdAt"] = before_the_gap["time"]
    harness.appview.indexed_at[uri(1)] = now() - 3 * DAY
    harness.appview.reposts = {uri(1): 40, uri(2): 1}
    harness.jetstream.add(before_the_gap)
    with harness.follow_bluesky() as run:
        run.wait_for(harness.has([uri(1)]))
    harness.jetstream.add(
        sky_repost(9, 9, of=uri(1), at=now() - 2 * DAY), backdated, sky_repost(10, 10, of=uri(2))
    )
    harness.jetstream.floor = 2
    with harness.follow_bluesky(timing=ROUNDS) as run:
        run.wait_for(
            lambda: harness.reposts()[uri(1)] == 40 and harness.appview.asked("uris").count(uri(2)) > 1
        )
        harness.jetstream.add(sky_undo(10, 10), sky_post(3))
        run.wait_for(harness.has([uri(3)]))
    assert harness.reposts() == {uri(1): 40, uri(2): 0, uri(3): 0}


def account_to_resync(harness):
    """Account 5 has three posts, of which the first is reposted, and two reposts."""
    old = now() - 400 * DAY
    own = [sky_post(number, author=5, at=old) for number in (1, 2, 3)]
    reposts = [sky_repost(11, 5, of=uri(7)), sky_repost(12, 5, of=uri(8))]
    harness.jetstream.add(*own, sky_post(7), sky_post(8), *reposts, sky_repost(13, 6, of=uri(1, 5)))
    return own, reposts


@pytest.mark.slow
def test_a_sync_voids_what_does_not_come_again_and_survivors_keep_their_reposts(harness):
    own, reposts = account_to_resync(harness)
    rewritten = own[2] | {"record": own[2]["record"] | {"text": "tea"}}
    harness.jetstream.add(sky_event("sync", 5), own[0], rewritten, reposts[0])
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: harness.reposts() == {uri(1, 5): 1, uri(3, 5): 0, uri(7): 1, uri(8): 0})
        run.wait_for(lambda: harness.posts()[uri(3, 5)].content.text == "tea")
        harness.jetstream.add(own[1], reposts[1])  # however late
        run.wait_for(lambda: harness.reposts()[uri(8)] == 1 and uri(2, 5) in harness.posts())


@pytest.mark.slow
def test_a_sync_that_a_stop_interrupts_is_finished_by_the_next_run(harness):
    own, _ = account_to_resync(harness)
    harness.jetstream.add(sky_event("sync", 5), own[0], sky_post(9))
    with harness.follow_bluesky(timing={"resync": 600}) as run:
        run.wait_for(harness.has([uri(9)]))
    assert uri(2, 5) in harness.posts()
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: harness.reposts() == {uri(1, 5): 1, uri(7): 0, uri(8): 0, uri(9): 0})
        run.wait_for(lambda: harness.state("bluesky").seq == len(harness.jetstream.log))


@pytest.mark.slow
def test_two_thinned_days_give_exact_counts_within_the_request_limit(tmp_path):
    outcome = simulate(str(tmp_path / "store.db"), hours=48, one_in=20_000, events_per_second=1500)
    assert (outcome.events, outcome.wrong_counts, outcome.without_profile) == (4320, 0, 0)
    assert outcome.reposts > 500 and outcome.undone > 50
    assert outcome.requests <= outcome.allowed_requests
