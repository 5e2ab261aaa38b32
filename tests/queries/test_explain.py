import os
import pty
import re
import subprocess
from contextlib import suppress
from statistics import fmean, median

import pyarrow as pa
import pytest

from credstream.daemon.views.formatting import probability
from credstream.store.opening import open_store
from credstream.store.reading import find_account
from credstream.store.table import segments
from credstream.store.table.rows import ACCOUNT_TABLE
from tests.made_up.tweets import tweet, user, write
from tests.support import commands


def test_the_explanation_arrives_at_the_exported_scores(rows):
    exported = rows("export", "accounts", "--topic", "tea")
    scores = [row["credibility"] for row in exported if row["credibility"] is not None]
    for row in exported[::4]:
        if row["credibility"] is None:
            continue
        ((standing,),) = (
            each["topics"] for each in rows("explain", row["account_id"], "--topic=tea", "--json")
        )
        equations = [*standing["deviations"], *standing["steps"]]
        assert [each["equation"] for each in equations] == [1, 2, 3, 4, 5, 6, 7, 8]
        assert all(each["value"] == row[each["name"]] for each in equations)
        for each in standing["deviations"]:
            sign = {"above": 1, "below": -1}[each["direction"]]
            assert each["own"] == pytest.approx(each["mean"] + sign * each["value"])
        assert sum(each["share"] for each in standing["shares"]) == pytest.approx(1)
        assert standing["percentile"] == 100 * sum(s < row["credibility"] for s in scores) / len(scores)
        assert standing["rank"] == 1 + sum(s > row["credibility"] for s in scores)


def test_the_terminal_shows_inputs_directions_posts_and_meanings(command, rows):
    shown = command("explain", "@Made_Up_1", "--topic", "tea").stdout
    for part in ("42 retweets / 3 own posts", "90,000 followers / 10 friends", "2 of 3 posts", "rain again"):
        assert part in shown
    assert shown.count("▲ above") == 5
    assert "It rests on 2 posts" in shown
    assert rows("export", "accounts")[0]["model"] in shown
    assert "It checks no fact" in " ".join(shown.split())
    assert not re.search(r"\b(true|false)\b", shown, re.IGNORECASE)


def test_a_score_that_comes_from_low_counts_says_so(command):
    shown = " ".join(command("explain", "4").stdout.split())
    assert shown.count("below the formula's") == 6
    assert "It gains from being below the formula's reference value" in shown


def test_classes_are_named_by_standing(command, rows):
    assert "class 5 of 5: stands out most" in command("explain", "1").stdout
    assert "trustworthy" not in command("explain", "1").stdout + command("explain", "10", "--json").stdout
    assert rows("explain", "10", "--json")[0]["topics"][0]["class_name"] == "blends in"


def test_each_term_stands_beside_the_median_account(command, rows):
    scorable = [row for row in rows("export", "accounts", "--topic", "tea") if row["credibility"] is not None]
    terms = rows("explain", "10", "--json")[0]["topics"][0]["deviations"]
    followers_per_post = [row["followers"] / row["posts"] for row in scorable]
    assert terms[1]["typical"] == median(r["retweet_rate"] * r["followers"] / r["posts"] for r in scorable)
    assert terms[3]["typical"] == median(row["followers"] / row["friends"] for row in scorable)
    assert terms[4]["typical"] == median(followers_per_post)

    # This account has fewer followers than most, and still lies above the formula's value.
    assert (terms[4]["beside_typical"], terms[4]["direction"]) == ("below", "above")
    all_posts = sum(row["posts"] for row in scorable)
    assert terms[4]["mean"] == pytest.approx(fmean(row["followers"] for row in scorable) / all_posts)
    assert "(mean followers / all accounts' posts on the topic)" in command("explain", "10").stdout


@pytest.mark.slow
def test_authenticity_has_reasons_from_the_model_that_scored_it(command, rows, tmp_path):
    feed = user(1, 90) | {"statuses_count": 50_000, "favourites_count": 0}
    posts = [tweet(n, feed, second=n) | {"source": "IFTTT"} for n in range(1, 13)]
    store = "--store", tmp_path / "feed.db"
    command("replay", write(tmp_path / "feed.jsonl", posts), *store)
    (found,) = rows("explain", "1", "--json", *store)
    assert found["authenticity"] < 0.5 and found["openly_automated"] is True
    assert found["authenticity_reasons"][0] == "All of its last 8 posts came through IFTTT."
    shown = command("explain", "1", *store).stdout
    assert "seem to go out automatically" in shown and all(
        each in shown for each in found["authenticity_reasons"]
    )

    with open_store(str(store[1])) as opened:
        older = pa.table({"row": [find_account(opened, "1").row], "authenticity": [0.9]})
        opened.atomically(lambda: segments.set_scores(opened, ACCOUNT_TABLE, older))
    (reason,) = rows("explain", "1", "--json", *store)[0]["authenticity_reasons"]
    assert "credstream rescore" in reason


def test_a_post_shows_what_its_wording_says(command, rows):
    post = rows("export", "posts")[0]
    shown = command("explain", post["url"]).stdout
    assert (
        f"unconfirmed {probability(post['unconfirmed'])} · checkworthy {probability(post['checkworthy'])}"
        in shown
    )


def test_an_account_without_a_credibility_gets_the_reason(command):
    shown = command("explain", "3").stdout
    assert "No credibility score on “tea”, because the formula needs at least one follower." in shown
    assert "the original is deleted" in shown


def test_an_unknown_account_or_topic_is_named(command):
    assert "id or handle 'nobody'" in command("explain", "nobody", status=1).stderr
    assert "#wind, only on tea" in command("explain", "3", "--topic", "rain & #wind", status=1).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["explain", "2"],
        ["explain", "2", "--json"],
        ["top", "-n", "100"],
        ["export", "posts"],
        ["export", "posts", "--format", "csv"],
    ],
    ids=" ".join,
)
def test_escapes_in_a_post_or_name_do_not_reach_the_terminal(small_store, arguments):
    screen, terminal = pty.openpty()
    variables = os.environ | {"TERM": "dumb", "COLUMNS": "100"}  # so that we send no colours of our own
    options = {"stdout": terminal, "stdin": subprocess.DEVNULL, "env": variables}
    received = b""
    with commands.start(*arguments, "--store", small_store, **options) as process:
        os.close(terminal)
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 65536):
                received += chunk
    os.close(screen)
    assert process.returncode == 0
    assert "[31m[/]" in received.decode()
    assert not re.search("[\x1b\x07\x9b\u202e]", received.decode())
