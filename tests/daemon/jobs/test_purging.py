"""`purge` and retention from the command line. All posts are made up."""

import json
import time
from pathlib import Path

import pytest

from credstream.core.fields import DAY, now
from credstream.daemon.jobs.retention import confirm_retention
from credstream.runtime.settings import Settings
from tests.made_up.tweets import START, tweet, user, write
from tests.support.commands import export, run
from tests.support.pipeline import Pipeline
from tests.support.raw_store import count_records


def result(number, reason):
    return json.dumps({"id": str(number), "action": "delete", "reason": reason}) + "\n"


def test_the_results_of_compliance_jobs_are_followed(tmp_store, command):
    records = [tweet(n, user(10 + n)) for n in range(1, 6)]
    pipeline = Pipeline(tmp_store).feed(*records)
    Path("posts").write_text(result(1, "deleted") + result(2, "scrub_geo") + result(3, "suspended"))
    Path("users").write_text(result(14, "deleted"))
    done = command("purge", "--posts-from", "posts", "--accounts-from", "users", "--store", tmp_store.name)
    assert (done.stdout, list(pipeline.posts())) == ("Deleted 3 posts.\n", ["2", "5"])
    assert list(pipeline.feed(*records).posts()) == ["2", "3", "5"]


def days_old(number, days):
    return tweet(number, second=time.time() - START.timestamp() - days * 86_400)


def test_a_stray_retention_period_does_not_empty_an_archive(tmp_store, command):
    pipeline = Pipeline(tmp_store).feed(tweet(1), days_old(2, 30.5), days_old(3, 1))
    Path("credstream.toml").write_text("retention-days = 30")
    done = command("replay", write(Path("new"), [tweet(4)]), "--store", tmp_store.name, status=1)
    assert "--retention-days 30 would delete 2 posts" in done.stderr
    assert list(pipeline.posts()) == ["1", "2", "3"]


def test_retention_does_not_ask_about_posts_that_aged_under_it(tmp_store, monkeypatch):
    settings, asked = Settings(store=tmp_store.name, retention_days=30), []
    pipeline = Pipeline(tmp_store).feed(days_old(1, 30.5), days_old(2, 25))
    confirm_retention(settings, pytest.fail)
    with monkeypatch.context() as later:
        for module in "daemon.jobs.retention", "consumers.maintenance.retention":
            later.setattr(f"credstream.{module}.now", lambda: now() + 20 * DAY)
        confirm_retention(settings, pytest.fail)
    pipeline.feed(tweet(3))
    confirm_retention(settings, asked.append)
    assert "would delete 2 posts" in asked[0]


@pytest.mark.slow
def test_retention_is_done_when_a_replay_ends_and_says_what_it_kept_out(tmp_path):
    store, today = ["--store", tmp_path / "a.db"], time.time() - START.timestamp()
    old, new = (
        write(tmp_path / "old", [tweet(1), tweet(2)]),
        write(tmp_path / "new", [tweet(3, second=today)]),
    )
    run("replay", old, *store)
    done = run("replay", new, old, "--retention-days", 30, "--yes", *store)
    assert "1 stored + 0 duplicate + 2 off topic" in done.stdout
    assert "2 posts are older than --retention-days" in done.stderr
    assert [row["post_id"] for row in export("posts", store[1])] == ["3"]
    assert [count_records(str(store[1]))[name] for name in ("posts", "positions")] == [1, 0]
