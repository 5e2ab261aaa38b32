"""The links, parents, clients and counts of each tool's table."""

import json

import pyarrow
import pyarrow.parquet
import pytest

from credstream.core.merging import original_id
from credstream.core.post import Mention, Post, Profile, derived_id
from tests.made_up.archives import ISO_NOON, NOON, lines, table

LINK, HOME = "https://example.org/a,b", "https://example.org/heron"
QUOTED, PHOTO = "https://twitter.com/heron3/status/8", "https://twitter.com/heron1/status/5/photo/1"
TEXT = "@heron2 Ebb #Tides"
COUNTS = {"like_count": 1, "reply_count": 2, "quote_count": 3}
TOOLS = {
    "rtweet": {
        "status_id": "x5", "user_id": "x1", "created_at": ISO_NOON, "text": TEXT, "screen_name": "heron1",
        "source": "Buoy", "reply_to_status_id": "x4", "reply_to_user_id": "x2", "favorite_count": 1,
        "reply_count": 2, "quote_count": 3, "hashtags": "Tides", "urls_url": "example.org/a",
        "urls_expanded_url": f"{LINK} {QUOTED}", "media_url": "http://example.org/p.jpg",
        "mentions_user_id": "x2", "mentions_screen_name": "heron2", "quoted_status_id": "x8",
        "retweet_status_id": "NA", "description": "Wades", "profile_url": "https://t.co/a",
        "profile_expanded_url": HOME,
    },
    "twarc-csv": {
        "id": 5, "author_id": 1, "created_at": ISO_NOON, "text": TEXT, "author.username": "heron1",
        "source": "Buoy", "referenced_tweets.replied_to.id": 4, "referenced_tweets.quoted.id": 8,
        "in_reply_to_user_id": 2, "entities.urls": json.dumps([LINK, QUOTED, PHOTO]),
        "entities.mentions": json.dumps([{"username": "heron2", "id": "2"}]), "author.description": "Wades",
        "author.url": "https://t.co/a", "author.entities.url.urls": json.dumps([{"expanded_url": HOME}]),
        **{f"public_metrics.{name}": count for name, count in COUNTS.items()},
    },
    "twitwi": {
        "id": 5, "user_id": 1, "timestamp_utc": NOON // 1000, "text": TEXT, "user_screen_name": "heron1",
        "source_name": "Buoy", "to_tweetid": 4, "to_userid": 2, "quoted_id": 8, "links": LINK,
        "media_urls": "http://example.org/p.jpg", "mentioned_names": "heron2", "mentioned_ids": 2,
        "hashtags": "tides", "user_description": "Wades", "user_url": HOME, **COUNTS,
    },
    "v1.1 through pandas": {
        "id": 5, "created_at": ISO_NOON, "text": TEXT, "source": '<a href="https://example.org">Buoy</a>',
        "in_reply_to_status_id": "4.0", "in_reply_to_user_id": "2.0", "quoted_status_id": "8.0", **COUNTS,
        "user": {"id": 1, "screen_name": "heron1", "description": "Wades", "url": HOME},
        "entities": {
            "urls": [{"url": "https://t.co/b", "expanded_url": LINK}], "media": [{"id": 6}],
            "user_mentions": [{"screen_name": "heron2", "id": 2}],
        },
    },
}  # fmt: skip


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_gives_the_same_post(read, tool):
    profile = Profile(NOON, "heron1", bio_length=5, has_url=True, description="Wades", link=HOME)
    assert read(table(TOOLS[tool])).posts == [
        Post(
            "5", "1", NOON, TEXT, profile, reply_to="2", mentions=(Mention("heron2", "2"),),
            hashtags=("tides",), links=(LINK,), has_media=True, reply_to_post="4", quote_of="8",
            client="Buoy", **COUNTS,
        )
    ]  # fmt: skip


DID = "did:plc:heron"
EXPORTED = [
    Post(
        "5", "1", NOON, "=RT @heron2: &amp;", Profile(NOON, "heron1"), "en", None, 4,
        mentions=(Mention("heron2"), Mention(None, "3")), hashtags=("ebb", "flow"),
        links=(LINK, "https://example.org/a%7Cb"), has_media=False, reply_to_post="4", quote_of="8",
        client="@Buoy", **COUNTS,
    ),
    Post(derived_id("post"), derived_id("account"), NOON, "RT @heron2: Ebb", None, None,
         original_id("heron2", "Ebb"), mentions=(Mention("heron2"),)),
    Post(f"at://{DID}/app.bsky.feed.post/a", DID, NOON, "NA", network="bluesky",
         mentions=(Mention(None, DID),)),
    Post(derived_id("other"), derived_id("name"), NOON, "Ebb", network="bluesky"),
]  # fmt: skip


def exported(post):
    alike = ("text", "lang", "retweet_count", "network", "has_media", "reply_to_post", "quote_of", "client")
    return {name: getattr(post, name) for name in (*alike, *COUNTS)} | {
        "post_id": post.id,
        "account_id": post.author_id,
        "handle": post.profile and post.profile.handle,
        "created_at": ISO_NOON,
        "topics": ["sea level", "news/politics", ""],
        "is_retweet": bool(post.retweet_of),
        "retweet_of": None,
        "url": None,
        "links": list(post.links),
        "domains": ["example.org"] * bool(post.links),
        "hashtags": list(post.hashtags),
        "mentions": [each.handle or each.account_id for each in post.mentions],
    }


def guarded(value):
    cell = "|".join(value) if isinstance(value, list) else value
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "@")) else cell


def test_our_own_export(read, tmp_path):
    rows = list(map(exported, EXPORTED))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "export")
    as_csv = table(*({name: guarded(value) for name, value in row.items()} for row in rows))
    for reading in map(read, (lines(*rows), as_csv, tmp_path / "export")):
        assert reading.posts == EXPORTED
        assert {item.topics for item in reading.items} == {("sea level", "news/politics", "")}


def test_the_topics_of_another_table_are_not_ours(read):
    assert read(table(TOOLS["twitwi"] | {"topics": "sea"})).items[0].topics == ()
