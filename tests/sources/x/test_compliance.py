"""The daily jobs that follow X's deletions. ../live/test_commands.py kills a process during one."""

import logging

import pytest

from credstream.core.fields import HOUR, now
from credstream.core.items import Delivery
from credstream.core.post import Mention, Post, derived_id
from credstream.runtime.metrics import REGISTRY
from credstream.sources.x.timing import Timing
from credstream.store.opening import open_store, read_info
from tests.made_up.streams import did, uri, x_id, x_ids, x_line, x_lines
from tests.support.fake_servers import CLOSE, JOBS, RESET, SIGNATURE, Refusal
from tests.support.pipeline import Pipeline


def fill(harness, *records):
    with open_store(harness.settings.store, create=True) as store:
        Pipeline(store, ["tea=tea"]).feed(*records)
        return read_info(store).store_id


def has_checked(harness, after=0):
    def check():
        checks = state.checks if (state := harness.state("x")) else {}
        return len(checks) == 2 and all(each.covered > after for each in checks.values())

    return check


def comply(harness, **options):
    with harness.follow_x(compliance=True, **options) as run:
        run.wait_for(has_checked(harness))


def test_every_x_id_whose_text_is_stored_is_uploaded_once(harness):
    copies = [
        Post(x_id(number), "50", now(), "RT tea", retweet_of=x_id(20), mentions=(Mention("heron60", "60"),))
        for number in (21, 22)
    ]
    others = [
        Post(uri(1), did(1), now(), "tea", network="bluesky"),
        Post(derived_id("row"), derived_id("author"), now(), "tea"),
    ]
    edited = x_line(12, edit_history_tweet_ids=[x_id(10), x_id(11), x_id(12)])
    fill(harness, x_line(1), edited, *map(Delivery, copies + others))
    comply(harness)
    assert [job.ids for job in harness.jobs.of("tweets")] == [sorted(x_ids([1, 10, 11, 12, 20, 21, 22]))]
    assert [job.ids for job in harness.jobs.of("users")] == [["2", "50", "6", "60"]]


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


def test_the_check_runs_daily_however_often_the_source_starts(harness):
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
    assert 1000 * Timing().compliance < 24 * HOUR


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
