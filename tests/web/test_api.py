import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import jsonschema
import pytest
from fastapi import Request

from credstream.core.events import Gap
from credstream.core.fields import DAY, HOUR
from credstream.core.items import ParsedPost
from credstream.core.post import Post, Profile
from credstream.queries.summaries.topics import MAX_STEPS
from credstream.runtime.settings import Settings
from credstream.store.snapshots import read_snapshot
from credstream.web.api_guard import Guard
from tests.made_up import small_corpus
from tests.made_up.campaigns import campaign
from tests.made_up.tweets import delete, tweet, user
from tests.support.pipeline import Pipeline

ROUTES = {
    "/api/state": "/api/state",
    "/api/meanings": "/api/meanings",
    "/api/topics": "/api/topics",
    "/api/topics/{topic}/activity": "/api/topics/tea/activity",
    "/api/find": "/api/find?text=made",
    "/api/accounts/{account}/profile": "/api/accounts/1/profile",
    "/api/accounts/{account}/activity": "/api/accounts/1/activity",
    "/api/accounts/{account}/amplifiers": "/api/accounts/5/amplifiers",
    "/api/threads/{post}": "/api/threads/200",
    "/api/lookup": "/api/lookup?post=200&post=404",
    "/api/suggestions": "/api/suggestions",
    "/api/topics/{topic}/accounts": "/api/topics/tea/accounts",
    "/api/accounts/{account}": "/api/accounts/1",
    "/api/accounts/{account}/posts": "/api/accounts/3/posts",
    "/api/posts": "/api/posts?search=tea",
    "/api/posts/{post}": "/api/posts/200",
    "/api/stories": "/api/stories",
    "/api/groups": "/api/groups",
    "/api/amplified": "/api/amplified",
    "/api/links": "/api/links",
    "/api/spreading": "/api/spreading",
}
PRIVATE = list(ROUTES.values())[4:]
TOKEN = "made-up-token"


@pytest.mark.slow
def test_openapi_describes_every_answer(serve, tmp_store):
    small_corpus.fill(tmp_store).feed(*campaign("text")).settle()
    site = serve(tmp_store.name)
    document = site.get("/openapi.json")
    story, group = site.get("/api/stories")["stories"][0], site.get("/api/groups")["groups"][0]
    routes = ROUTES | {
        "/api/trace": "/api/trace?text=tea",
        "/api/annotations": "/api/annotations",
        "/api/labels/account": "/api/labels/account",
        "/api/stories/{story_id}": f"/api/stories/{story['story_id']}",
        "/api/groups/{group_id}": f"/api/groups/{group['group_id']}",
        "/api/groups/{group_id}/drawing": f"/api/groups/{group['group_id']}/drawing",
    }
    reading = {path for path, methods in document["paths"].items() if "get" in methods}
    assert {path for path in reading if path.startswith("/api")} == {*routes, "/api/report"}  # That is HTML.
    for route, path in routes.items():
        schema = document["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        validator = jsonschema.Draft202012Validator(schema | {"components": document["components"]})
        validator.validate(site.get(path))
        assert not validator.is_valid([{}])
        assert not validator.is_valid({})


def test_the_api_gives_what_the_commands_give(serve, rows):
    site = serve()
    assert site.get("/api/accounts/@MADE_UP_1?recent=5") == rows("explain", "1", "--json")[0]
    paged, offset = [], 0
    while offset is not None:
        page = site.get(f"/api/topics/tea/accounts?by=followers&limit=7&offset={offset}")
        paged, offset = paged + page["accounts"], page["next_offset"]
    ranked = rows("top", "--topic", "tea", "--by", "followers", "-n", 100, "--json")
    assert [{"rank": rank, **row} for rank, row in enumerate(paged, 1)] == ranked
    assert site.get("/api/topics/rain%20%26%20%23wind/accounts?where=verified=1")["total"] == 1


def test_topics_have_volume_classes_and_gaps(store, store_location, serve):
    pipeline = small_corpus.fill(store)
    pipeline.feed(tweet(900, second=400 * DAY // 1000), Gap("a", "x", 0, HOUR, "reconnect"))
    pipeline.feed(Gap("b", "bluesky", 0, HOUR, "another network's"))
    _, tea = serve(store_location).get("/api/topics")
    assert sum(tea["volume"]["posts"]) == tea["posts"] == 46
    assert tea["volume"]["posts"][-1] == 1
    assert len(tea["volume"]["posts"]) <= MAX_STEPS
    assert sum(tea["classes"]) == tea["scorable"] == tea["accounts"] - 1
    assert [gap["reason"] for gap in tea["gaps"]] == ["reconnect"]


def test_posts_are_paged_by_cursor_and_a_deleted_one_leaves_the_feed(store, store_location, serve):
    pipeline, site = small_corpus.fill(store), serve(store_location)
    first = site.get("/api/accounts/6/posts?limit=4")
    assert [each["post"]["text"] for each in site.get("/api/spreading?topic=tea")] == [small_corpus.RUMOUR]
    assert site.get("/api/spreading?min_retweets=41") == site.get("/api/spreading?network=bluesky") == []
    pipeline.feed(delete(123, 6), delete(103, 5), tweet(900, user(6)))
    second = site.get(f"/api/accounts/6/posts?limit=4&cursor={first['next_cursor']}")
    assert [post["post_id"] for post in first["posts"] + second["posts"]] == [*map(str, range(126, 119, -1))]
    assert second["next_cursor"] is None
    assert site.get("/api/spreading") == []


@pytest.mark.slow
def test_a_topic_on_both_networks_is_two_populations(store, store_location, serve):
    did = "did:plc:madeup"
    post = Post(
        f"at://{did}/app.bsky.feed.post/1",
        did,
        1,
        "tea",
        Profile(1, "made-up.example", None, 5, 5),
        network="bluesky",
    )
    small_corpus.fill(store).feed(ParsedPost(post))
    site = serve(store_location)
    assert "Name the network" in site.get("/api/topics/tea/accounts", 400)["detail"]
    assert site.get("/api/topics/tea/accounts?network=bluesky")["total"] == 1
    assert site.get("/api/accounts/made-up.example") == site.get(f"/api/accounts/{did}")


def test_the_api_answers_before_the_first_snapshot_and_writes_nothing(store, store_location, serve):
    site = serve(store_location)
    assert site.get("/api/topics") == site.get("/api/spreading") == []
    Pipeline(store).feed(tweet(1))
    assert site.get("/api/accounts/1")["topics"][0]["credibility"] == 0.5
    assert site.request("/api/accounts/1", "DELETE").status == 405
    assert read_snapshot(store) is None


@pytest.mark.slow
def test_the_api_answers_while_the_store_is_written(store, store_location, serve):
    pipeline, site = small_corpus.fill(store), serve(store_location)

    def write():
        for number in range(1000, 1020):
            pipeline.feed(tweet(number, user(number))).maintenance.refresh()

    with ThreadPoolExecutor() as pool:
        writing, totals = pool.submit(write), []
        while not writing.done():
            totals.append(site.get("/api/topics/tea/accounts?search=made")["total"])
            site.get("/api/accounts/1")
        writing.result()
    assert totals == sorted(totals)
    assert site.get("/api/topics/tea/accounts")["total"] == 56


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/api/accounts/nobody", 404),
        ("/api/accounts/%00%ff", 404),
        ("/api/topics/snow/accounts", 404),
        ("/api/spreading?topic=snow", 404),
        ("/api/topics/tea/accounts?by=handle", 400),
        ("/api/topics/tea/accounts?where=posts", 400),
        ("/api/topics/tea/accounts?limit=501", 422),
        ("/api/accounts/1/posts?cursor=x", 400),
        ("/static/..%2fapi.py", 404),
    ],
)
def test_a_bad_request_is_told_why(serve, path, status):
    assert serve().get(path, status)["detail"]


def test_a_missing_store_is_unavailable_and_its_name_stays_private(serve):
    assert "secret" not in serve("secret.db").get("/api/topics", 503)["detail"]


def test_off_loopback_without_a_token_only_totals_are_served(serve):
    site = serve(host="0.0.0.0")
    assert "made_up" not in str(site.get("/api/topics"))
    for path in PRIVATE:
        assert "CREDSTREAM_API_TOKEN" in site.get(path, 403, Authorization="Bearer ")["detail"]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1"])
def test_a_token_that_is_set_is_needed(serve, host):
    site = serve(host=host, api_token=TOKEN)
    site.get("/api/topics")
    for path in PRIVATE:
        site.get(path, 401)
        site.get(path, 401, Authorization="Bearer wröng")
        site.get(path, Authorization=f"Bearer {TOKEN}", Host="proxy.example")


@pytest.mark.slow
def test_on_loopback_another_sites_name_is_refused(serve):
    site = serve()
    for path in ROUTES.values():
        for name in ("rebound.example", "localhost.example:80", "127.0.0.1.example"):
            site.get(path, 403, Host=name)
    for path, name in zip(ROUTES.values(), cycle(["localhost", "LOCALHOST:8300", "[::1]:8300", "[::1]"])):
        site.get(path, Host=name)


@pytest.mark.slow
def test_a_forwarded_request_is_not_a_local_one(serve):
    site, guarded, paths = serve(), serve(api_token=TOKEN), cycle(PRIVATE)
    for header in (
        "Forwarded",
        "X-Forwarded-For",
        "X-Forwarded-Host",
        "X-Real-IP",
        "CF-Connecting-IP",
        "Via",
    ):
        forwarded = {header: "127.0.0.1"}
        site.get("/api/topics", **forwarded)
        for path in PRIVATE:
            assert "through a proxy" in site.get(path, 403, **forwarded)["detail"]
        guarded.get(next(paths), Authorization=f"Bearer {TOKEN}", **forwarded)


def test_a_request_as_a_bare_nginx_passes_it_on_is_not_a_local_one(serve):
    port = serve().port
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"GET {PRIVATE[0]} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode())
        assert connection.makefile().readline().split()[1] == "403"


@pytest.mark.parametrize(
    ("token", "header", "proved"),
    [
        (TOKEN, f"bearer {TOKEN}", True),
        (TOKEN, f"Basic {TOKEN}", False),
        (TOKEN, "Bearer wrong", False),
        (TOKEN, "", False),
        (None, "Bearer ", False),
    ],
)
def test_only_the_right_token_counts_as_proved(token, header, proved):
    request = Request({"type": "http", "headers": [(b"authorization", header.encode())]})
    assert Guard(Settings(api_token=token)).proved_token(request) is proved


def test_the_page_may_load_nothing_from_elsewhere(serve):
    policy = serve().request("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
