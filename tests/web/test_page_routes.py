"""The routes that were made for the page: activity, ranks, threads, search, downloads and labels."""

import csv
import io
import json
from urllib.parse import quote

import numpy as np
import pytest

from credstream.core.fields import DAY, HOUR, now, to_datetime
from credstream.queries.filters import Filter
from credstream.queries.summaries.activity import MAX_STEPS, activity_of
from tests.made_up import small_corpus, web_corpus
from tests.made_up.tweets import tweet

TOKEN = {"Authorization": "Bearer made-up"}
THEN = 1_500_000_000_000


def downloaded(site, path, **headers):
    response = site.request(path, **headers)
    assert response.status == 200, response.body
    assert response.headers["Content-Disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(response.body.decode(), newline="")))


def put_label(site, subject, body, **headers):
    headers = {"Content-Type": "application/json", **headers}
    return site.request(f"/api/labels/{subject}", "PUT", json.dumps(body), **headers).status


@pytest.mark.parametrize(
    ("times", "earlier", "later"),
    [
        ([THEN], 0, 0),
        ([THEN - 3000 * DAY, *range(THEN, THEN + 2 * HOUR, HOUR // 4), THEN + 900 * DAY], 1, 1),
        ([*range(THEN - 300 * DAY, THEN - DAY, DAY), *range(THEN, THEN + 240_000, 400)], 299, 0),
        ([*range(THEN, THEN + HOUR, 1000), *range(THEN + 200 * DAY, THEN + 200 * DAY + HOUR, 20_000)], 0, 0),
        ([*range(THEN, THEN + 300 * DAY, 10 * DAY), *[THEN + 55 * DAY] * 8], 0, 0),
        ([*range(now() - 9 * DAY, now() - 9 * DAY + HOUR, 1000), now()], 0, 0),
    ],
    ids=["one post", "strays", "a stream with old originals", "two events", "a sparse history", "live"],
)
def test_only_stray_posts_are_left_out_of_an_activity(times, earlier, later):
    found = activity_of(np.array(times), np.zeros(len(times), np.bool_), Filter(), from_start=False)
    assert (found.earlier, sum(found.posts), found.later) == (earlier, len(times) - earlier - later, later)
    assert len(found.posts) <= MAX_STEPS


@pytest.mark.parametrize(("late_posts", "later"), [(3, 3), (40, 0)])
def test_a_storys_curve_shows_its_quiet_start_and_leaves_out_only_a_few_late_posts(late_posts, later):
    start = range(THEN - 20 * HOUR, THEN, HOUR)
    end = range(THEN + 9 * DAY, THEN + (9 + late_posts) * DAY, DAY)
    times = np.array([*start, *range(THEN, THEN + HOUR, 20_000), *end])
    found = activity_of(times, np.zeros(len(times), np.bool_), Filter())
    assert (found.earlier, found.later) == (0, later)


def test_the_peak_of_two_years_is_the_busiest_day():
    busy_fortnight = range(THEN + 100 * DAY, THEN + 114 * DAY, HOUR)
    times = np.array([*range(THEN, THEN + 730 * DAY, DAY), *busy_fortnight, *[THEN + 400 * DAY] * 60])
    found = activity_of(times, np.zeros(len(times), np.bool_), Filter())
    assert found.step_seconds > found.peak.seconds == 86_400
    assert (found.peak.start.date(), found.peak.posts) == (to_datetime(THEN + 400 * DAY).date(), 61)


def test_a_rank_is_the_one_in_the_accounts_explanation(serve):
    site = serve()
    page = site.get("/api/topics/tea/accounts?by=credibility&handle=up_3")
    for row, rank in zip(page["accounts"], page["ranks"], strict=True):
        assert rank == site.get(f"/api/accounts/{row['account_id']}")["topics"][0]["rank"]


def test_posts_that_answer_each_other_make_a_thread_with_an_end(serve, tmp_store):
    small_corpus.fill(tmp_store).feed(
        *(tweet(900 + n, in_reply_to_status_id_str=str(900 + (n + 1) % 3)) for n in range(3))
    )
    thread = serve(tmp_store.name).get("/api/threads/900")
    assert [row["post_id"] for row in thread["ancestors"]] == ["902", "901"]
    assert [(each["post"]["post_id"], each["depth"]) for each in thread["replies"]] == [
        ("902", 1),
        ("901", 2),
    ]


def test_a_download_has_the_rows_of_all_pages(serve, web_store):
    site = serve(web_store)
    story = site.get("/api/stories")["stories"][0]["story_id"]
    group = site.get("/api/groups")["groups"][0]["group_id"]
    for path, listed, field in (
        ("topics/dam/accounts?by=posts&where=followers<1000", "accounts", "account_id"),
        ("stories?by=checkworthy&topic=dam&until=2020-01-01T01:00", "stories", "story_id"),
        (f"posts?story={story}&where=is_retweet=0", "posts", "post_id"),
        ("posts?domain=example.org", "posts", "post_id"),
        ("groups?topic=tea", "groups", "group_id"),
        ("links?by=posts", "links", "link"),
        ("find?text=up_5", "accounts", "handle"),
        ("accounts/50/amplifiers?since=2020-01-01T01:00", "amplifiers", "account_id"),
    ):
        expected = [row[field] for row in site.get(f"/api/{path}&limit=500")[listed]]
        assert expected, path
        assert [row[field] for row in downloaded(site, f"/api/{path}&limit=1&csv=true")] == expected
    for path, count in (
        (f"stories/{story}?csv=spreaders", 64),
        (f"stories/{story}?csv=links", 1),
        (f"groups/{group}?csv=members", 4),
        (f"groups/{group}?csv=evidence", 20),
        ("threads/5100?csv=true", 3),
        ("suggestions?limit=2&csv=true", 2),
    ):
        assert len(downloaded(site, f"/api/{path}")) == count, path
    assert "no topic" in site.get("/api/posts?topic=snow&csv=true", 404)["detail"]


def test_a_download_runs_no_formula(serve):
    texts = [row["text"] for row in downloaded(serve(), "/api/posts?account=6&csv=true")]
    assert sorted(texts) == sorted(f"'{text}" for text in small_corpus.FORMULAS)


@pytest.mark.slow
def test_an_account_that_asks_for_a_signed_in_reader_shows_only_with_the_token(serve, web_sqlite_store):
    public, guarded = serve(web_sqlite_store), serve(web_sqlite_store, api_token="made-up")
    for path in (
        "topics/sky/accounts?",
        "posts?topic=sky&",
        "find?text=.example&",
        f"threads/{quote(web_corpus.SKY_POST)}?",
        f"accounts/{web_corpus.WREN}/amplifiers?",
    ):
        for asked in (f"/api/{path}", f"/api/{path}csv=true"):
            assert b"shy" not in public.request(asked).body
            assert b"shy" in guarded.request(asked, **TOKEN).body
            assert guarded.request(asked).status == 401
    assert public.get("/api/find?text=shy.example")["named"] is None
    assert public.get(f"/api/threads/{quote(web_corpus.SKY_POST)}")["total"] == 0
    for path in (
        "accounts/shy.example/profile",
        "accounts/shy.example/activity",
        "posts?account=shy.example&csv=true",
    ):
        public.get(f"/api/{path}", 404)
    assert put_label(public, "account/shy.example", {"label": "bot"}) == 404


def test_a_label_is_written_only_by_who_may_read_and_never_from_another_site(serve, tmp_store):
    small_corpus.fill(tmp_store)
    site, bot = serve(tmp_store.name), {"label": "bot"}
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "rebound.example", "Origin": "http://rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"X-Forwarded-For": "127.0.0.1"},
    ):
        assert put_label(site, "account/1", bot, **headers) == 403
        assert site.request("/api/labels/account/1", "DELETE", **headers).status == 403
    for method in ("GET", "POST", "OPTIONS"):  # A form can send only the first two.
        assert site.request("/api/labels/account/1", method).status == 405
    assert put_label(serve(tmp_store.name, host="0.0.0.0"), "account/1", bot) == 403
    assert put_label(serve(tmp_store.name, api_token="made-up"), "account/1", bot) == 401
    assert put_label(site, "post/100", bot) == 400
    assert put_label(site, "account/1", bot | {"note": "x" * 2001}) == 422
    for unwritable in ({"note": "cut \ud83d"}, {"label": "\ud83d"}, {"note": float("nan")}):
        assert put_label(site, "account/1", bot | unwritable) == 422
    assert site.get("/api/accounts/1/profile")["label"] is None
    assert put_label(site, "account/@made_up_1", bot, Origin=site.url) == 200
    assert site.get("/api/accounts/1/profile")["label"] == "bot"


def test_the_state_names_the_store_only_where_that_gives_nothing_away(serve):
    plain, secret = "mongodb://127.0.0.1:1/posts", "mongodb://ann:secret@127.0.0.1:1/posts"
    assert serve(plain).get("/api/state") == {"replay": None, "store": plain}
    assert serve(secret).get("/api/state")["store"] == "STORE"
    assert serve(host="0.0.0.0").get("/api/state")["store"] == "STORE"
