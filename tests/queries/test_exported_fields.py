"""Links, parents, clients and counts in the exports, and who may see them. All posts are made up."""

import csv
import io

import pytest

from credstream.core.events import ProfileSeen
from credstream.core.items import ParsedPost
from credstream.core.post import Mention, Post, Profile
from tests.support.pipeline import Pipeline, export_rows

EVIDENCE = {
    "links": ["https://www.Example.org/a|b", "http://example.net:8080?q"],
    "hashtags": ["kettle"],
    "has_media": True,
    "reply_to_post": "5550001",
    "quote_of": "5550002",
    "client": "Kettle for Android",
    "like_count": 555_003,
    "reply_count": 555_004,
    "quote_count": 555_005,
}
PROFILE = Profile(5, "made_up", statuses=555_006, description="Kettle maker", link="https://example.org/me")
POST = Post(
    "1", "2", 5, "tea", PROFILE, mentions=(Mention("kettle_fan"), Mention(None, "5550007")), **EVIDENCE
)
RETWEET = Post("3", "4", 6, "RT", retweet_of="1", client="Web", mentions=(Mention("made_up", "2"),))


@pytest.fixture
def store_option(tmp_store):
    Pipeline(tmp_store).feed(ParsedPost(RETWEET, (POST,))).settle()
    return "--store", tmp_store.name


def test_links_parents_clients_and_counts_are_exported(store_option, rows, command):
    post, retweet = rows("export", "posts", *store_option)
    assert {name: post[name] for name in EVIDENCE} == EVIDENCE
    assert (post["domains"], post["mentions"]) == (["example.org", "example.net"], ["kettle_fan", "5550007"])
    assert (post["network"], post["url"]) == ("x", "https://x.com/made_up/status/1")
    own = [retweet[name] for name in ("client", "like_count", "reply_to_post", "mentions")]
    assert (retweet["links"], own) == (post["links"], ["Web", None, None, ["made_up"]])
    cells = next(
        csv.DictReader(io.StringIO(command("export", "posts", "--format", "csv", *store_option).stdout))
    )
    assert cells["links"].split("|") == ["https://www.Example.org/a%7Cb", "http://example.net:8080?q"]
    account = rows("export", "accounts", "--where", "statuses>5", *store_option)[0]
    assert [account[name] for name in ("url", "description")] == ["https://x.com/made_up", "Kettle maker"]


@pytest.mark.parametrize("form", ["--ids-only", "--pseudonymous"])
@pytest.mark.parametrize("kind", ["posts", "accounts"])
def test_exports_for_sharing_hold_none_of_these_fields(store_option, rows, form, kind):
    shared = rows("export", kind, form, *store_option)
    values = str(
        [[value for name, value in row.items() if name[-3:] not in ("_id", "_of")] for row in shared]
    )
    assert len(shared) == 2
    assert [
        word for word in ("kettle", "example", "5550", "made_up", "x.com") if word in values.lower()
    ] == []


@pytest.mark.slow
def test_an_account_that_asks_for_a_signed_in_reader_is_neither_shown_nor_shared(tmp_store, rows, serve):
    did, store_option = "did:plc:private", ("--store", tmp_store.name)
    post = Post(f"at://{did}/app.bsky.feed.post/1", did, 5, "tea in private", network="bluesky")
    repost = Post(
        "at://did:plc:b/app.bsky.feed.repost/1", "did:plc:b", 6, "", network="bluesky", retweet_of=post.id
    )
    profile = ProfileSeen(did, Profile(7, "private.example", signed_in_only=True))
    Pipeline(tmp_store).feed(ParsedPost(post), ParsedPost(repost), profile).settle()
    assert len(rows("export", "posts", *store_option)) == 2
    for kind in "posts", "accounts":
        assert [row["account_id"] for row in rows("export", kind, "--ids-only", *store_option)] == [
            "did:plc:b"
        ]
    site = serve(tmp_store.name)
    site.get("/api/accounts/private.example", 404)
    site.get(f"/api/accounts/{did}/posts", 404)
    assert site.get("/api/topics/all/accounts")["total"] == 1
    assert "private" not in str(
        [each["text"] for each in site.get("/api/accounts/did:plc:b")["recent_posts"]]
    )
    signed_in = serve(tmp_store.name, api_token="made-up").get(
        f"/api/accounts/{did}", Authorization="Bearer made-up"
    )
    assert signed_in["handle"] == "private.example"


def test_urls_are_built_safely_from_untrusted_text(tmp_store):
    links = ("https://good.example@evil.example/x", "example.org/a", "https://WWW.Example.org./b")
    posts = (
        Post("1", "1", 5, "tea", Profile(5, "../evil"), links=links),
        Post("at://did:plc:a/app.bsky.feed.post/k", "did:plc:a", 5, "tea", network="bluesky"),
    )
    Pipeline(tmp_store).feed(*map(ParsedPost, posts))
    assert [(row.url, row.domains) for row in export_rows(tmp_store, "posts")] == [
        ("https://x.com/i/status/1", ["evil.example", "example.org"]),
        ("https://bsky.app/profile/did:plc:a/post/k", []),
    ]
