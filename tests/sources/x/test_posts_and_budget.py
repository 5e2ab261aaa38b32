"""What is stored, and what it costs."""

import json
from datetime import datetime

import pytest
from msgspec.structs import replace

from credstream.core.fields import DAY, now
from credstream.sources.x.receiver import Budget
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS
from tests.made_up.archives import v2_user
from tests.made_up.streams import iso, x_id, x_ids, x_line, x_lines, x_post
from tests.support.fake_servers import CLOSE, SEARCH, STREAM, Refusal
from tests.support.pipeline import Pipeline

RENAMED = {
    '"referenced_tweets"': '"referenced_posts"',
    '"note_tweet"': '"note_post"',
    '"edit_history_tweet_ids"': '"edit_history_post_ids"',
    '"tweets"': '"posts"',
    '"retweet_count"': '"repost_count"',
    '"tweet_count"': '"post_count"',
}


def varied_lines():
    note = {
        "text": "tea &amp; " * 60 + "@heron3",
        "entities": {"mentions": [{"username": "heron3", "id": "3"}]},
    }
    original = x_post(1, "tea &amp; tea…", 1, note_tweet=note, public_metrics={"retweet_count": 12})
    retweet = x_post(2, "RT @heron1: tea…", 2, referenced_tweets=[{"type": "retweeted", "id": x_id(1)}])
    users = [v2_user(3, verified_type="government"), v2_user(2), v2_user(1)]
    return [
        {"data": retweet, "includes": {"users": users, "tweets": [retweet, original]}},
        x_line(3, "tea at nonn", edit_history_tweet_ids=[x_id(3)]),
        x_line(10, "tea at noon", edit_history_tweet_ids=[x_id(3), x_id(10)]),
        x_line(99),
    ]


@pytest.mark.parametrize("renamed", [{}, RENAMED], ids=["old names", "new names"])
def test_a_post_gives_the_same_record_live_and_from_an_archive(harness, tmp_path, renamed):
    sent = json.dumps(varied_lines())
    for old, new in renamed.items():
        sent = sent.replace(old, new)
    harness.x.scripts.append(json.loads(sent))
    with harness.follow_x() as run:
        run.wait_for(harness.has([x_id(99)]))
    with open_store(str(tmp_path / "archive.db"), create=True) as store:
        Pipeline(store, ["tea=tea"]).feed(*varied_lines())
        archived, live = store.all(POSTS), harness.records(POSTS).values()
        assert [replace(each, origins=0, row=0) for each in archived] == [
            replace(each, origins=0, row=0) for each in live
        ]
        assert {each.id: each.profile for each in store.all(ACCOUNTS)} == harness.profiles()
    posts = harness.posts()
    assert set(posts) == x_ids([1, 2, 3, 99])
    assert posts[x_id(3)].content.text == "tea at noon"
    assert harness.records(ACCOUNTS)["4"].totals.posts == 1
    assert posts[x_id(1)].content.text == "tea & " * 60 + "@heron3"
    assert (posts[x_id(1)].retweet_count, posts[x_id(1)].content.mentions[0].verified) == (12, True)
    asked = {name: set(values[0].split(",")) for name, values in harness.x.to(STREAM)[0].query.items()}
    assert asked["tweet.fields"] >= {
        "author_id",
        "created_at",
        "note_tweet",
        "referenced_tweets",
        "public_metrics",
        "attachments",
        "entities",
        "source",
    }
    assert asked["expansions"] == {
        "author_id",
        "entities.note.mentions.username",
        "referenced_tweets.id",
        "entities.mentions.username",
        "referenced_tweets.id.author_id",
    }
    assert asked["user.fields"] >= {"description", "entities", "public_metrics", "verified", "verified_type"}


def test_the_budget_pauses_the_stream_and_survives_a_restart(harness):
    harness.x.scripts.extend([x_lines(range(50)), x_lines(range(50, 100))])
    for pauses, budget in enumerate([60, 60, 75], 1):
        with harness.follow_x(daily_budget=budget) as run:
            run.wait_for(lambda: harness.caplog.text.count("budget for X is spent") == pauses)  # noqa: B023
            assert run.heartbeat.waiting_for is None
        state = harness.state("x")
        assert (state.budget, state.spent, len(harness.posts())) == (budget, budget, budget // 3)
    assert len(harness.x.to(STREAM)) == 2
    assert harness.gaps()[-1].reason == "daily budget spent"


def test_the_default_budget_is_fifty_dollars_with_every_post_and_user_counted(harness):
    def dear_line(number):
        """2 posts and 49 users, so half a dollar. X repeats the post itself among the included ones."""
        post = x_post(number, referenced_tweets=[{"type": "replied_to", "id": x_id(5000 + number)}])
        users = [v2_user(each) for each in range(1, 50)]
        return {"data": post, "includes": {"tweets": [post, x_post(5000 + number)], "users": users}}

    harness.x.scripts.append([dear_line(number) for number in range(120)])
    with harness.follow_x() as run:
        run.wait_for(lambda: "budget for X is spent" in harness.caplog.text and len(harness.posts()) >= 100)
    state = harness.state("x")
    assert len(harness.posts()) * (2 * 0.005 + 49 * 0.010) == pytest.approx(50)
    assert (state.budget, state.spent) == (10_000, 10_000)


def test_the_budget_starts_anew_at_midnight_utc():
    clock = [3 * DAY - 1]
    budget = Budget(10, lambda: clock[0])
    budget.restore("1970-01-02", 9)
    budget.restore("1970-01-03", 4)
    budget.spend(6)
    assert (budget.left, budget.today()) == (0, ("1970-01-03", 10))
    clock[0] += 1
    assert (budget.left, budget.today()) == (10, ("1970-01-04", 0))


def test_max_posts_counts_new_posts_and_buys_no_more(harness):
    foreign = x_line(50) | {"matching_rules": [{"id": "1"}]}
    harness.x.scripts.extend(
        [[*x_lines([1, 1]), foreign, b"{\r\n", *x_lines(range(2, 40))], x_lines(range(1, 40))]
    )
    for stored, spent in [(5, 3 * 7), (10, 3 * 17)]:
        with harness.follow_x(max_posts=5) as run:
            assert run.wait_for_end() is None
        assert set(harness.posts()) == x_ids(range(1, stored + 1))
        assert harness.state("x").spent == spent


@pytest.mark.parametrize("fields", ["tweet.fields", "post.fields"])
def test_a_gap_is_filled_from_recent_search(harness, fields):
    harness.x.search_fields = fields
    harness.x.searchable = [x_post(number, created_at=iso(now())) for number in range(100, 250)]
    harness.x.refusals[SEARCH].append(Refusal(503))
    harness.x.scripts.append([x_line(1), CLOSE])
    with harness.follow_x(fill_gaps=True) as run:
        (gap,) = run.wait_for(lambda: [gap for gap in harness.gaps() if gap.filled])
    assert set(harness.posts()) == x_ids([1, *range(100, 250)])
    assert harness.state("x").spent == 3 + 150 + 2 * 2  # the streamed post, and two pages with a user each
    query = harness.x.to(SEARCH)[-1].query
    start, end = (
        datetime.fromisoformat(query[name][0]).timestamp() * 1000 for name in ("start_time", "end_time")
    )
    assert gap.start - 15_000 < start <= gap.start <= gap.end <= end < gap.end + 2000


def test_filling_keeps_within_the_budget(harness):
    harness.x.searchable = [x_post(number, created_at=iso(now())) for number in range(100, 250)]
    harness.x.scripts.append([x_line(1), CLOSE])
    with harness.follow_x(fill_gaps=True, daily_budget=120) as run:
        run.wait_for(lambda: "stays open" in harness.caplog.text)
    # Near the limit it buys the smallest pages, and stops when one of dear posts would not fit.
    assert (harness.state("x").spent, len(harness.posts())) == (3 + 3 * (10 + 2), 31)
    assert [gap.filled for gap in harness.gaps()] == [False]
