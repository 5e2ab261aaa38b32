"""The jobs that follow X's deletions. ../live/test_commands.py kills a process during one."""

import logging

import pytest

from credstream.core.fields import HOUR, now
from credstream.core.items import ParsedPost
from credstream.core.origins import ARCHIVED, COLLECTED, EARLIER
from credstream.core.post import Mention, Post, Profile, derived_id
from credstream.runtime.metrics import REGISTRY
from credstream.sources.x.timing import Timing
from credstream.store.info import read_info
from credstream.store.opening import open_store
from tests.made_up.streams import did, uri, x_id, x_ids, x_line, x_lines
from tests.support.fake_servers import CLOSE, JOBS, RESET, SIGNATURE, Refusal
from tests.support.pipeline import Pipeline


def fill(harness, *records, origin=COLLECTED):
    with open_store(harness.settings.store, create=True) as store:
        pipeline = Pipeline(store, ["tea=tea"])
        pipeline.publisher.origin = origin
        pipeline.feed(*records)
        return read_info(store).store_id


def has_checked(harness, after=0):
    def check():
        checks = state.checks if (state := harness.state("x")) else {}
        return len(checks) == 2 and all(each.covered > after for each in checks.values())

    return check


def comply(harness, **options):
    with harness.follow_x(compliance=True, **options) as run:
        run.wait_for(has_checked(harness))


def test_every_x_id_whose_text_was_collected_is_uploaded_once(harness):
    copies = [
        Post(x_id(number), "50", now(), "RT tea", retweet_of=x_id(20), mentions=(Mention("heron60", "60"),))
        for number in (21, 22)
    ]
    others = [
        Post(uri(1), did(1), now(), "tea", network="bluesky"),
        Post(derived_id("row"), derived_id("author"), now(), "tea"),
    ]
    edited = x_line(12, edit_history_tweet_ids=[x_id(10), x_id(11), x_id(12)])
    fill(harness, x_line(1), edited, *map(ParsedPost, copies + others))
    comply(harness)
    assert [job.ids for job in harness.jobs.of("tweets")] == [sorted(x_ids([1, 10, 11, 12, 20, 21, 22]))]
    assert [job.ids for job in harness.jobs.of("users")] == [["2", "50", "6", "60"]]


def archive_and_stream(harness, origin):
    """The archive has a made-up account 101, and shares post 2 and account 2 with the stream."""
    row = Post("55", "101", now(), "tea", profile=Profile(now(), "made_up"))
    fill(harness, *x_lines([1, 2]), ParsedPost(row), origin=origin)
    harness.x.scripts.append(x_lines([2, 3, 8]))
    with harness.follow_x() as run:
        run.wait_for(harness.has(x_ids([3, 8])))
    harness.jobs.gone = {
        "tweets": dict.fromkeys(x_ids([1, 2, 3]), "deleted"),
        "users": {"2": "suspended", "101": "deleted"},
    }


@pytest.mark.parametrize("origin", [ARCHIVED, EARLIER])
def test_an_archive_is_neither_uploaded_nor_deleted(harness, origin):
    archive_and_stream(harness, origin)
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: set(harness.posts()) == x_ids([1, 2]) | {"55"} and has_checked(harness)())
    assert {job.type: job.ids for job in harness.jobs.made} == {
        "tweets": sorted(x_ids([3, 8])),
        "users": ["2", "4"],
    }
    assert {"2", "101"} <= set(harness.profiles())


def test_an_archive_is_checked_when_its_owner_asks(harness):
    archive_and_stream(harness, ARCHIVED)
    with harness.follow_x(compliance=True, check_archives=True) as run:
        run.wait_for(lambda: harness.posts() == {})


def test_a_store_with_nothing_to_check_is_not_overdue_and_one_whose_jobs_fail_is(harness):
    def checked_at():
        labels = {"source": "x", "kind": "posts"}
        return REGISTRY.get_sample_value("credstream_deletions_checked_timestamp_seconds", labels) or 0

    started = now() / 1000
    fill(harness, x_line(1), origin=ARCHIVED)
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: checked_at() >= started)
    fill(harness, x_line(2))
    harness.x.refusals[JOBS].extend([Refusal(403)] * 1000)
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: "Deleted posts are not followed" in harness.caplog.text)
        assert (checked_at(), harness.jobs.made) == (0, [])


def test_what_x_names_is_deleted_and_no_secret_goes_astray(harness, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login made password up")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    harness.caplog.set_level(logging.DEBUG, "urllib3")
    edited = x_line(13, edit_history_tweet_ids=[x_id(6), x_id(13)])
    fill(harness, *x_lines(range(6)), edited)
    reasons = {0: "deleted", 1: "suspended", 2: "scrub_geo", 13: "deleted"}
    harness.jobs.gone = {
        "tweets": {x_id(each): why for each, why in reasons.items()},
        "users": {"4": "deleted"},
    }
    harness.jobs.faults["upload"].extend([RESET, Refusal(503)])
    harness.jobs.faults["download"].extend([Refusal(500), CLOSE])
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: set(harness.posts()) == x_ids([2, 4, 5]) and has_checked(harness)())
    assert ("4" in harness.profiles(), harness.rejects(), len(harness.jobs.made)) == (False, [], 2)
    assert harness.jobs.logins == {None}
    assert JOBS in harness.caplog.text
    assert SIGNATURE not in harness.caplog.text + repr(harness.state("x"))


def test_the_check_keeps_its_period_however_often_the_source_starts(harness):
    fill(harness, x_line(1))
    comply(harness)
    covered = harness.state("x").checks["posts"].covered
    harness.x.scripts.append([x_line(2)])
    with harness.follow_x(compliance=True) as run:
        run.wait_for(harness.has([x_id(2)]))
    labels = {"source": "x", "kind": "posts"}
    assert (
        REGISTRY.get_sample_value("credstream_deletions_checked_timestamp_seconds", labels) == covered / 1000
    )
    assert len(harness.jobs.made) == 2
    with harness.follow_x(compliance=True, timing={"compliance": 0.1}) as run:
        run.wait_for(lambda: len(harness.jobs.of("tweets")) > 3)
    assert set(harness.jobs.of("tweets")[1].ids) == x_ids([1, 2])
    assert 1000 * Timing().compliance == 12 * HOUR  # the alert's threshold rests on this


@pytest.mark.parametrize(
    ("step", "fault"), [("poll", "failed"), ("poll", "expired"), ("download", Refusal(400))]
)
def test_a_lost_job_is_replaced(harness, step, fault):
    fill(harness, *x_lines([1, 2]))
    harness.jobs.gone["tweets"] = {x_id(1): "deleted"}
    harness.jobs.faults[step].append(fault)
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: set(harness.posts()) == x_ids([2]))
    assert len(harness.jobs.of("tweets")) == 2


def test_an_unnoted_job_of_ours_is_taken_up_and_another_programs_is_left_alone(harness):
    store_id = fill(harness, x_line(1))
    ours, theirs = harness.jobs.add("tweets", f"credstream-{store_id}"), harness.jobs.add("users", "other")
    with harness.follow_x(compliance=True) as run:
        run.wait_for(lambda: "another unfinished job" in harness.caplog.text)
        theirs.status = "expired"
        run.wait_for(has_checked(harness))
    assert (harness.jobs.of("tweets"), ours.ids) == ([ours], [x_id(1)])
    assert [job.ids for job in harness.jobs.of("users")] == [None, ["2"]]


def test_a_refusal_is_logged_and_does_not_end_the_stream(harness):
    fill(harness, x_line(1))
    harness.x.refusals[JOBS].extend([Refusal(403)] * 4)
    comply(harness)
    assert "are not followed: X's compliance job failed. This X app is not entitled" in harness.caplog.text
    assert harness.running.source.failure is None
