"""Every list takes every filter and obeys it: in Python, on the command line and in the API."""

import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest

import credstream
from credstream.core.fields import now
from credstream.core.links import canonical
from credstream.queries.filter_options import FILTER_OPTIONS
from credstream.queries.filters import parse_moment

NOON = datetime(2020, 1, 1, 0, 20, tzinfo=UTC)
NOTHING = {
    "search": "zeppelin",
    "link": "nowhere.example/a",
    "since": "2d",
    "until": "2001-01-01",
    "lang": "fi",
}
"""No post passes these."""
UNKNOWN = {
    "story": "story-00000000000000ff",
    "group": "group-0000000000000000",
    "account": "@nobody",
    "topic": "nothing",
    "network": "nowhere",
}
"""These name nothing that is stored."""
NO_ROW = {"posts": "retweet_count<0", "accounts": "posts<0", "edges": "weight<0"}
"""By the kind of row, a condition that none meets. The other kinds have `accounts`."""


@pytest.fixture(scope="module")
def scores(web_sqlite_store):
    return credstream.read(web_sqlite_store)


@pytest.fixture(scope="module")
def everything(scores):
    return scores.posts().to_pylist()


@pytest.fixture(scope="module")
def cases(scores):
    """For each filter on posts, a value, and the same filter in plain Python."""
    story, group = scores.stories()["story_id"][0].as_py(), scores.groups()["group_id"][0].as_py()
    members = {row["account_id"] for row in scores.accounts().to_pylist() if row["group_id"] == group}
    return {
        "search": ("officials MILLION", lambda post: re.search("Officials.*million", post["text"] or "")),
        "story": (story, lambda post: post["story_id"] == story),
        "group": (group, lambda post: post["account_id"] in members),
        "account": ("made_up_500", lambda post: post["account_id"] == "500"),
        "link": ("www.news.example/dam/", lambda post: "news.example" in post["domains"]),
        "since": (NOON, lambda post: post["created_at"] >= NOON),
        "until": ("2020-01-01T01:20+01:00", lambda post: post["created_at"] < NOON),
        "topic": (["dam", "sky"], lambda post: {"dam", "sky"} & set(post["topics"])),
        "network": ("Bluesky", lambda post: post["network"] == "bluesky"),
        "lang": ("FR,de", lambda post: post["lang"] == "fr"),
    }


def test_the_cases_cover_every_filter(cases):
    assert {*cases, "where"} == {*NOTHING, *UNKNOWN, "where"} == FILTER_OPTIONS.keys()


@pytest.mark.parametrize("name", [name for name in FILTER_OPTIONS if name != "where"])
def test_each_kind_of_row_counts_only_the_posts_that_pass(scores, everything, cases, name):
    value, passes = cases[name]
    posts = list(filter(passes, everything))
    assert 0 < len(posts) < len(everything)

    def listed(kind, /, **options):
        return getattr(scores, kind)(**options, **{name: value}).to_pylist()

    assert sorted(row["post_id"] for row in listed("posts")) == [post["post_id"] for post in posts]
    on_topics = Counter((post["account_id"], topic) for post in posts for topic in post["topics"])
    posted = [row for row in listed("accounts") if row["posts"]]  # The others were only retweeted.
    assert {(row["account_id"], row["topic"]): row["posts"] for row in posted} == on_topics
    shares = Counter(canonical(link) for post in posts for link in post["links"])
    assert {row["link"]: row["posts"] for row in listed("links")} == shares
    retweets = Counter()
    for edge in listed("edges", kind="retweet"):
        retweets[edge["source"]] += edge["weight"]
    assert retweets == Counter(post["account_id"] for post in posts if post["is_retweet"])
    stories = {row["story_id"]: row["posts"] for row in listed("stories")}
    in_stories = Counter(post["story_id"] for post in posts)
    assert stories.items() <= in_stories.items()
    assert {story for story, count in in_stories.items() if count >= 3} <= stories.keys()
    has_members = any(map(cases["group"][1], posts))
    assert (cases["group"][0] in [row["group_id"] for row in listed("groups")]) == has_members


def excluding(kind):
    return {**NOTHING, **UNKNOWN, "where": NO_ROW.get(kind, "accounts<0")}.items()


@pytest.mark.parametrize("kind", ["posts", "accounts", "stories", "groups", "links", "edges"])
def test_where_narrows_each_kind_of_row(scores, kind):
    assert getattr(scores, kind)().num_rows > 0
    assert getattr(scores, kind)(where=dict(excluding(kind))["where"]).num_rows == 0


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        *((f"{kind} --json", kind) for kind in ("posts", "stories", "groups", "links")),
        ("top --json", "accounts"),
        ("label --json", "posts"),
        ("export edges", "edges"),
    ],
)
def test_each_command_hands_on_each_filter(command, web_sqlite_store, line, kind):
    arguments = *line.split(), "--store", web_sqlite_store
    assert command(*arguments).stdout
    for name, value in excluding(kind):
        assert command(*arguments, f"--{name}", value, status=int(name in UNKNOWN)).stdout == "", name


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        *((kind, kind) for kind in ("posts", "stories", "groups", "links")),
        ("topics/dam/accounts", "accounts"),
    ],
)
def test_each_route_hands_on_each_filter(serve, web_sqlite_store, path, kind):
    site = serve(web_sqlite_store)
    assert site.get(f"/api/{path}")["total"] > 0
    for name, value in excluding(kind):
        if not (name == "topic" and "topics/" in path):
            answer = site.get(f"/api/{path}?{urlencode({name: value})}", 404 if name in UNKNOWN else 200)
            assert name in UNKNOWN or answer["total"] == 0, json.dumps(answer)


def test_every_route_that_reads_takes_every_filter_that_its_path_does_not_settle(serve):
    in_path = {"{topic}": "topic", "{account}": "account", "{group_id}": "group", "{story_id}": "story"}
    not_about_posts = "/api/state", "/api/meanings", "/api/topics", "/api/annotations", "/api/labels/account"
    not_about_posts += ("/api/lookup",)  # It is given the posts' ids.
    for path, methods in serve().get("/openapi.json")["paths"].items():
        if "get" in methods and path.startswith("/api/") and path not in not_about_posts:
            names = {each["name"] for each in methods["get"]["parameters"]}
            names |= {name for part, name in in_path.items() if part in path}
            assert FILTER_OPTIONS.keys() - names <= {"where"}, path


def test_a_filter_that_could_single_out_a_post_needs_the_token_on_totals_too(serve):
    site, path = serve(api_token="made-up"), "/api/topics/tea/activity"
    assert sum(site.get(f"{path}?since=2019-12-31&network=x")["posts"]) > 2
    site.get(f"{path}?search=poison", 401)
    assert sum(site.get(f"{path}?search=poison", Authorization="Bearer made-up")["posts"]) == 2


def test_a_time_can_be_given_as_a_time_ago():
    for typed, ago in ("90m", timedelta(minutes=90)), ("1.5d", timedelta(hours=36)):
        earliest = now() - 1000 * ago.total_seconds()
        assert earliest <= parse_moment(typed) <= now() - 1000 * ago.total_seconds()


def test_a_wrong_filter_is_named(scores):
    with pytest.raises(TypeError, match="'sinse' is not a filter"):
        scores.posts(sinse="2d")
    with pytest.raises(credstream.CredstreamError, match="`account` takes one value"):
        scores.links(account=["1", "2"])
    with pytest.raises(credstream.CredstreamError, match="90m, 6h or 2d"):
        scores.stories(since="2 days")
