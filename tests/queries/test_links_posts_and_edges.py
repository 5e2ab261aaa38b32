"""Links, ratings, search, posts and edges, as the commands and the API give them."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import credstream
from credstream.consumers.analyst_watch import drop_analyses
from credstream.core.items import ParsedPost
from credstream.core.post import Mention, Post, Profile
from credstream.queries.search import Search
from credstream.store.opening import open_store
from tests.made_up import small_corpus
from tests.made_up.tweets import retweet, tweet
from tests.support.pipeline import Pipeline

SHY = Profile(1, "shy.example", signed_in_only=True)
OPEN = Profile(1, "open.example")
SHY_POST, OPEN_POST = "at://did:plc:shy/app.bsky.feed.post/a", "at://did:plc:open/app.bsky.feed.post/b"
TOKEN = {"Authorization": "Bearer made-up-token"}


@pytest.fixture(scope="module")
def bluesky_store(tmp_path_factory):
    """Without follower counts."""
    posts = [
        Post(
            SHY_POST, "did:plc:shy", 1000, "hush", SHY, links=("https://hush.example/a",), network="bluesky"
        ),
        Post(
            "at://did:plc:open/app.bsky.feed.repost/r",
            "did:plc:open",
            2000,
            "",
            OPEN,
            retweet_of=SHY_POST,
            network="bluesky",
        ),
        Post(
            OPEN_POST,
            "did:plc:open",
            3000,
            "hello",
            OPEN,
            network="bluesky",
            reply_to_post=SHY_POST,
            links=("https://news.loud.example/\x1b[2J",),
            mentions=(Mention("shy.example"), Mention("absent.example")),
        ),
    ]
    with open_store(str(tmp_path_factory.mktemp("sky") / "sky.db"), create=True) as store:
        Pipeline(store).feed(*map(ParsedPost, posts)).settle()
        return store.name


@pytest.fixture
def bluesky_copy(bluesky_store, command):
    command("copy", bluesky_store, "own.db")
    return "own.db"


def test_top_ranks_by_reach_where_no_account_has_a_credibility(command, bluesky_store):
    heading, *lines = command("top", "--store", bluesky_store).stdout.splitlines()
    assert heading.endswith("by retweets_received")
    assert "@shy.example" in next(line for line in lines if line.startswith("1"))


def test_the_public_sees_nothing_of_an_account_that_asks_for_a_signed_in_reader(serve, bluesky_store, rows):
    public, signed_in = serve(bluesky_store), serve(bluesky_store, api_token="made-up-token")
    for path in ("/api/links", "/api/posts", "/api/posts?search=hush", f"/api/posts/{OPEN_POST}"):
        assert "hush" not in json.dumps(public.get(path))
        assert "hush" in json.dumps(signed_in.get(path, **TOKEN))
    public.get(f"/api/posts/{SHY_POST}", 404)
    edges = {(row["kind"], row["target_handle"]) for row in rows("export", "edges", "--store", bluesky_store)}
    assert edges == {
        ("mention", "absent.example"),
        *((k, "shy.example") for k in ("retweet", "reply", "mention")),
    }
    [shared] = rows("export", "edges", "--ids-only", "--store", bluesky_store)
    assert list(shared) == ["source", "target", "kind", "weight"]


@pytest.mark.parametrize(
    "typed", ["103", "https://x.com/anyone/status/103?s=20", "twitter.com/i/web/status/200"]
)
def test_explain_finds_a_post_and_counts_the_responses_to_its_original(rows, command, typed):
    [found] = rows("explain", typed, "--json")
    assert (found["post"]["text"], found["stored_retweets"], found["retweeters"]) == (
        small_corpus.RUMOUR,
        1,
        1,
    )
    assert "poison" in command("explain", typed).stdout


def test_explain_takes_links_to_bluesky_and_to_profiles(rows, command, bluesky_store):
    [found] = rows(
        "explain", "https://bsky.app/profile/shy.example/post/a", "--json", "--store", bluesky_store
    )
    assert [each["post_id"] for each in found["responses"]] == [OPEN_POST]
    assert rows("explain", "https://x.com/made_up_1?s=1", "--json") == rows("explain", "1", "--json")
    assert (
        "\x1b"
        not in command("explain", OPEN_POST, "--store", bluesky_store).stdout
        + command("links", "--store", bluesky_store).stdout
    )
    assert "no post with the id or link" in command("explain", "x.com/a/status/104", status=1).output


def test_a_window_narrows_explanations_and_every_route(rows, command, serve):
    since, site = "2020-01-01T00:01:41", serve()
    [found] = rows("explain", "1", "--topic", "tea", "--since", since, "--json")
    [row] = rows("export", "accounts", "--account", "1", "--topic", "tea", "--since", since)
    assert (found["posts"], row["posts"], row["retweets_received"]) == (2, 1, 0)
    assert found["topics"][0]["steps"][-1]["value"] == row["credibility"]
    assert "is in this window" in command("explain", "1", "--since", "2021-01-01", status=1).output
    posts = site.get(f"/api/accounts/1/posts?since={since}&until=2020-01-01T00:01:42")["posts"]
    assert [each["post_id"] for each in posts] == ["101"]
    assert [each["posts"] for each in site.get(f"/api/topics?until={since}")] == [1, 1]
    assert site.get("/api/topics?since=2021-01-01") == site.get("/api/spreading?since=2021-01-01") == []
    assert site.get("/api/topics/tea/accounts?since=2021-01-01")["total"] == 0
    site.get("/api/links?since=yesterday", 400)


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("storm CAFÉ", True),
        ('"storm café"', False),
        ("caf", False),
        ("café -storm", False),
        ("sun OR 東京", True),
    ],
)
def test_search_follows_the_rules_of_topic_terms(typed, found):
    assert Search(typed).matches("Café shut by the storm, 今日は東京で") is found


def test_gexf_has_scores_on_its_nodes_and_keeps_text_as_text(command):
    with open_store("own.db", create=True) as store:
        small_corpus.fill(store).feed(
            retweet(202, small_corpus.PRANKSTER, tweet(100, small_corpus.STAR, "tea in the rain"))
        ).settle()
    Path("labels.csv").write_text("account_id,label\n2,bot\n")
    command("import", "labels", "labels.csv", "--store", "own.db")
    command("export", "edges", "-o", "graph.gexf", "--store", "own.db")
    graph = ElementTree.parse("graph.gexf")
    nodes = {node.get("id"): node for node in graph.iterfind(".//{*}node")}
    values = {each.get("for"): each.get("value") for each in nodes["2"].iterfind(".//{*}attvalue")}
    assert nodes["2"].get("label") == "<i>\ufffd[31m[/]"
    assert 0 <= float(values["credibility"]) <= 1
    assert values["verdict"] == "bot"
    names = {each.get(key) for each in graph.iterfind(".//{*}attribute") for key in ("id", "title")}
    assert names.isdisjoint({"id", "label", "timeset", "weight"})  # Gephi's own columns
    assert values.keys() <= {each.get("id") for each in graph.iterfind(".//{*}attribute")}
    ends = {(edge.get("source"), edge.get("target")) for edge in graph.iterfind(".//{*}edge")}
    assert ends == {("2", "1"), ("3", "1"), ("3", "5")}
    shared = command("export", "edges", "--format", "gexf", "--pseudonymous", "--store", "own.db").stdout
    assert "made_up" not in shared
    assert shared.count('for="credibility"') == 3


def test_ratings_cover_subdomains_and_survive_a_copy_and_a_merge(command, rows, bluesky_copy):
    Path("a.csv").write_text(
        "rank;Site;score\n1;https://www.Loud.example/;0,2\n2;hush.example/a;1\n3;no site;1\n"
    )
    said = command("import", "ratings", "a.csv", "--store", bluesky_copy).stdout
    assert "Took 1 rating from 'score'" in said
    assert "only a part of a site" in said
    command("copy", bluesky_copy, "copied.db")
    Path("b.csv").write_text("hush.example,0.9\n")
    command("import", "ratings", "b.csv", "--store", "merged.db")
    command("copy", bluesky_copy, "merged.db")
    for store, hush in (("copied.db", None), ("merged.db", 0.9)):
        links = rows("links", "--domains", "--json", "--store", store)
        assert {row["domain"]: row["link_rating"] for row in links} == {
            "news.loud.example": 0.2,
            "hush.example": hush,
        }
    scores = credstream.read("merged.db")
    assert scores.import_ratings("b.csv", replace=True) == 1
    assert scores.links(where="link_rating>=0")["link"].to_pylist() == ["https://hush.example/a"]


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("domain,score\na.example,80\n", "from 0 to 1"),
        ("site,a,b\na.example,1,0\n", "--column"),
        ("", "no numbers"),
    ],
)
def test_a_list_that_cannot_be_used_is_refused(command, table, problem):
    Path("list.csv").write_text(table)
    assert problem in command("import", "ratings", "list.csv", "--store", "new.db", status=1).output


def test_published_lists_are_read_as_they_are(command, shared_data):
    for name, column in (("cred1_current", "credibility_score"), ("domain_pc1", "pc1")):
        done = command("import", "ratings", shared_data / "ratings" / f"{name}.csv", "--store", "new.db")
        assert f"from '{column}'" in done.stdout


def test_the_first_command_analyses_a_store_and_the_api_does_without(bluesky_copy, serve, rows):
    with open_store(bluesky_copy) as store:
        drop_analyses(store)
    site = serve(bluesky_copy)
    assert site.get("/api/links")["total"] == 1
    assert {each["story_id"] for each in site.get("/api/posts")["posts"]} == {None}
    assert "not analysed" in site.get("/api/stories", 503)["detail"]
    assert all(each["story_id"] for each in rows("posts", "--json", "--store", bluesky_copy))
    assert site.get("/api/stories")["total"] == 1
