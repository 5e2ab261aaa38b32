"""Starting in the past, with --since."""

import pytest

from credstream.core.fields import DAY, HOUR, now
from credstream.core.topics import parse_rule, parse_topic
from credstream.sources.x.receiver import uncovered
from tests.made_up.streams import (
    iso,
    sky_delete,
    sky_post,
    sky_repost,
    sky_undo,
    uri,
    uris,
    x_id,
    x_ids,
    x_line,
    x_post,
)
from tests.support.fake_servers import COUNTS, SEARCH, Refusal


def a_day_on_bluesky():
    """Post N is N hours old. Later, every post is reposted, and some posts and reposts are deleted."""
    ago = [now() - hours * HOUR for hours in range(31)]
    events = [sky_post(n, "tea" if n % 2 else "tea and cake", at=ago[n]) for n in range(30, 0, -1)]
    events += [sky_repost(100 + n, 100 + n, uri(n), at=ago[0]) for n in range(1, 31)]
    return [*events, sky_delete(20), sky_undo(121, 121), sky_post(0)]


def follow_to_the_end(harness, **options):
    last = len(harness.jetstream.log) + 1000
    harness.jetstream.add(sky_post(last, "tea and cake"))
    with harness.follow_bluesky(**options) as run:
        run.wait_for(harness.has([uri(last)]))
    return {post_id: count for post_id, count in harness.reposts().items() if post_id in uris(range(31))}


THE_DAY = {uri(n): int(n not in (0, 21)) for n in range(25) if n != 20}


def test_bluesky_is_replayed_from_that_time_and_only_once(harness):
    harness.jetstream.add(*a_day_on_bluesky())
    since = now() - DAY - HOUR // 2
    assert follow_to_the_end(harness, since=since) == THE_DAY
    assert follow_to_the_end(harness, since=since + 5000) == THE_DAY
    assert [int(query["cursor"]) for query in harness.jetstream.queries] == [since * 1000, 64]
    assert (harness.ledger().read, harness.gaps()) == (1, [])


def test_an_earlier_time_or_a_new_topic_goes_back_and_revives_nothing(harness):
    harness.jetstream.add(*a_day_on_bluesky())
    since = now() - DAY - HOUR // 2
    harness.use(topics=(parse_topic("cake=cake"),))
    assert set(follow_to_the_end(harness, since=now() - 5 * HOUR)) == uris([2, 4])
    assert set(follow_to_the_end(harness, since=since)) == uris(range(2, 25, 2)) - {uri(20)}
    harness.use(topics=(parse_topic("cake=cake"), parse_topic("tea=tea")))
    assert follow_to_the_end(harness, since=since) == THE_DAY


def test_what_jetstream_no_longer_has_is_named_but_not_what_was_read_before(harness):
    server = harness.jetstream
    server.add(*a_day_on_bluesky())
    first, earlier = now() - DAY - HOUR // 2, now() - 3 * DAY
    follow_to_the_end(harness, since=first)
    server.floor = 20
    assert follow_to_the_end(harness, since=earlier) == THE_DAY
    assert [(gap.start, gap.end) for gap in harness.gaps()] == [(earlier, first)]
    assert f"no longer has the posts from {iso(earlier)[:10]}" in harness.caplog.text


def test_progress_is_shown_until_the_present_is_reached(harness, monkeypatch):
    monkeypatch.setattr("credstream.sources.bluesky.jetstream.PROGRESS_SECONDS", 0)
    with harness.follow_bluesky(since=now() - DAY) as run:
        for hours, said in (24, "Catching up: 0 %"), (5.9, "Catching up: 75 %"), (0, "Caught up"):
            harness.jetstream.add(sky_post(int(hours), at=now() - int(hours * HOUR)))
            run.wait_for(lambda said=said: said in harness.caplog.text)


def posts_on_x(numbers, text="tea", every=300_000):
    """Post N is N times five minutes old."""
    return [x_post(number, text, created_at=iso(now() - number * every - 20_000)) for number in numbers]


def search(harness, since, **options):
    harness.caplog.clear()
    with harness.follow_x(since=since, **options) as run:
        run.wait_for(lambda: "The search fetched" in harness.caplog.text)
    return harness.caplog.text


def test_x_says_the_price_first_and_buys_no_period_twice(harness):
    harness.x.searchable = posts_on_x(range(400))
    harness.x.scripts.append([x_line(1000)])
    said = search(harness, now() - DAY)
    assert set(harness.posts()) == x_ids([*range(288), 1000])
    assert said.index("X counts 288 posts") < said.index("about $4.32") < said.index("fetched 288 posts")
    assert harness.x.to(COUNTS)[0].at < harness.x.to(SEARCH)[0].at
    assert ("still missing" in said, [gap.filled for gap in harness.gaps()]) == (False, [True])
    assert "fetched 12 posts" in search(harness, now() - 25 * HOUR)
    assert all(gap.filled for gap in harness.gaps())


def test_mongodb_keeps_the_periods_of_a_query_with_a_dollar_and_a_dot(harness, mongodb_location):
    harness.use(store=mongodb_location, topics=(parse_rule("tea=$tea OR tea.example"),))
    harness.x.searchable = posts_on_x(range(5), "$tea")
    assert "fetched 5 posts" in search(harness, now() - DAY)
    assert "fetched 0 posts" in search(harness, now() - DAY)


def test_a_short_budget_buys_the_newest_of_each_topic_and_a_later_run_the_rest(harness):
    harness.use(topics=(parse_topic("tea=tea"), parse_topic("cake=cake")))
    harness.x.searchable = posts_on_x(range(0, 280, 2)) + posts_on_x(range(1, 280, 2), "cake")
    since = now() - DAY
    said = search(harness, since, daily_budget=250)
    assert set(harness.posts()) == x_ids(range(100))
    assert harness.state("x").spent <= 0.8 * 250
    assert "fetches only the newest" in said and "still missing" in said and "--x-daily-budget" in said
    [gap] = harness.gaps()
    assert (gap.start, gap.filled, gap.end - 1000) == (since, False, harness.posts()[x_id(98)].created_at)
    assert "fetched 182 posts" in search(harness, since)  # with each topic's last post again
    assert set(harness.posts()) == x_ids(range(280))
    assert all(gap.filled for gap in harness.gaps())


def test_what_x_cannot_search_is_named_and_the_rest_is_fetched(harness):
    harness.use(topics=(parse_topic("tea=tea"), parse_rule(f"long={'word ' * 110}")))
    harness.x.searchable = posts_on_x(range(9), every=DAY)
    harness.x.refusals[COUNTS].append(Refusal(403))
    said = search(harness, now() - 9 * DAY)
    assert set(harness.posts()) == x_ids(range(7))
    assert all(part in said for part in ("at most $40.00", "only 7 days", "'long' cannot be searched"))
    assert [gap.filled for gap in harness.gaps()] == [False]


def test_without_a_price_or_a_budget_nothing_is_bought(harness):
    harness.x.refusals[COUNTS].append(Refusal(403))
    assert "X names no price" in search(harness, now() - DAY, daily_budget=0)
    assert harness.x.to(SEARCH) == []


@pytest.mark.parametrize(
    ("covered", "left"),
    [([], [(2, 9)]), ([(0, 3), (5, 6), (4, 5), (8, 20)], [(3, 4), (6, 8)]), ([(0, 1), (12, 14)], [(2, 9)])],
)
def test_what_is_left_of_a_period(covered, left):
    assert uncovered((2, 9), covered) == left
