"""What the API leaves out is deleted, unless an outage or a lagging index explains it."""

import json
import threading
from contextlib import contextmanager
from itertools import count

import pytest

from credstream.core.fields import now
from credstream.core.items import ParsedPost
from credstream.core.post import Post, derived_id
from tests.made_up.streams import (
    did,
    repost_uri,
    sky_account,
    sky_delete,
    sky_event,
    sky_frame,
    sky_post,
    sky_posts,
    sky_repost,
    sky_undo,
    uri,
    uris,
    x_line,
)
from tests.support.pipeline import Pipeline

QUICK = {"round": 0, "round_pause": 0.02, "confirm": 0.1}
STRANGERS = 1000


@contextmanager
def following(harness, check_archives=False, **timing):
    """Strangers keep posting about other things, as they do on the real network."""
    ending = threading.Event()

    def chatter():
        for number in count(STRANGERS):
            if ending.wait(0.02):
                return
            harness.jetstream.add(sky_post(number, "coffee"))

    threading.Thread(target=chatter, daemon=True).start()
    try:
        with harness.follow_bluesky(timing=QUICK | timing, check_archives=check_archives) as run:
            yield run
    finally:
        ending.set()


def fill(harness, numbers):
    harness.jetstream.add(*sky_posts(numbers))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: len(harness.profiles()) == len(numbers))
    harness.appview.requests.clear()


def await_new_rounds(harness, run):
    """Those that begin from now on, and so end after every earlier doubt is settled."""
    moment = now()
    run.wait_for(lambda: min(each.covered for each in harness.state("bluesky").checks.values()) > moment)


def test_posts_and_accounts_that_are_taken_down_go(harness):
    fill(harness, range(60))
    harness.appview.unavailable = {*uris(range(30)), did(59)}
    with following(harness) as run:
        run.wait_for(
            lambda: set(harness.posts()) == uris(range(30, 59)) and did(59) not in harness.profiles()
        )
    assert did(58) in harness.profiles()


def replay(harness, *payloads):
    frames = [json.loads(sky_frame(each)) for each in payloads]
    harness.read(lambda store: Pipeline(store, ["tea=tea"]).feed(*frames))


def test_an_archive_is_looked_up_only_when_its_owner_asks(harness):
    fill(harness, [1])
    replay(harness, sky_post(2), sky_post(3))
    harness.appview.unavailable = {uri(1), uri(2), did(3)}
    with following(harness) as run:
        run.wait_for(lambda: uri(1) not in harness.posts())
        await_new_rounds(harness, run)
    assert set(harness.posts()) == uris([2, 3])
    assert not {uri(2), uri(3), did(2), did(3)} & {
        *harness.appview.asked("uris"),
        *harness.appview.asked("actors"),
    }
    with following(harness, check_archives=True) as run:
        run.wait_for(lambda: harness.posts() == {})


def test_no_removal_on_the_stream_touches_an_archive(harness):
    fill(harness, [9])
    replay(harness, *sky_posts([1, 2, 3]), sky_repost(4, 4, of=uri(1)))
    collected = [sky_post(12, author=2), sky_post(13, author=3)]
    removals = [sky_delete(1), sky_undo(4, 4), sky_account(2, "deleted"), sky_event("sync", 3)]
    harness.jetstream.add(sky_post(1), *collected, *removals, sky_post(10))
    with harness.follow_bluesky() as run:
        run.wait_for(lambda: set(harness.posts()) == uris([1, 2, 3, 9, 10]) | {repost_uri(4, 4)})
    assert harness.reposts()[uri(1)] == 1


def is_recent(name):
    return name.startswith("at://") and int(name[-11:]) >= 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "hides",
    [lambda name: True, lambda name: name.startswith("did:"), lambda name: is_recent(name) or name == did(4)],
    ids=["empty answers", "no profiles", "a lagging index"],
)
def test_an_api_in_trouble_deletes_nothing(harness, hides):
    fill(harness, range(5))
    harness.appview.hides = hides

    def witnesses_asked():
        return sum(int(each[-11:]) >= STRANGERS for each in harness.appview.asked("uris"))

    with following(harness) as run:
        run.wait_for(lambda: witnesses_asked() > 20)
        harness.appview.hides = lambda _: False
        await_new_rounds(harness, run)
    assert (set(harness.posts()), len(harness.profiles())) == (uris(range(5)), 5)


def test_a_post_that_is_missing_only_once_stays(harness):
    fill(harness, range(3))
    harness.appview.hides = lambda name: name == uri(1) and harness.appview.asked("uris").count(name) == 1
    with following(harness) as run:
        await_new_rounds(harness, run)
    assert set(harness.posts()) == uris(range(3))


def test_a_round_resumes_at_the_batch_with_an_unconfirmed_takedown(harness):
    fill(harness, range(80))
    harness.appview.unavailable = {uri(30)}
    with following(harness, confirm=600) as run:
        run.wait_for(lambda: uri(79) in harness.appview.asked("uris"))
    harness.appview.requests.clear()
    with following(harness, round=3600) as run:
        run.wait_for(lambda: uri(30) not in harness.posts())
    assert min(harness.appview.asked("uris")) == uri(25)


def test_only_real_ids_of_bluesky_are_asked_for(harness):
    fill(harness, [1])
    stand_in = Post(derived_id("row"), derived_id("author"), now(), "tea", network="bluesky")
    harness.read(lambda store: Pipeline(store, ["tea=tea"]).feed(x_line(2), ParsedPost(stand_in)))
    with following(harness, check_archives=True) as run:
        await_new_rounds(harness, run)
    assert {*harness.appview.asked("uris"), *harness.appview.asked("actors")} == {uri(1), did(1)}
    assert len(harness.posts()) == 3


def test_a_later_wish_not_to_be_shown_is_learned(harness):
    fill(harness, [1])
    harness.appview.labels[did(1)] = ["!no-unauthenticated"]
    with following(harness) as run:
        run.wait_for(lambda: harness.profiles()[did(1)].signed_in_only)
