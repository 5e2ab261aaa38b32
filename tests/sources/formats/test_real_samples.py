"""Other projects' test files, and their expected results."""

import json

import pytest
import yaml

from credstream.core.events import Sighting
from credstream.core.items import Damaged, ParsedPost
from credstream.core.message import encode_event
from credstream.sources.archives import Archives, read_bytes
from credstream.sources.formats.posts import hashtags_in, mentions_in

NOT_POSTS = ("LICENSE", "README", "user", "profiles", "counts", "lists", "rules", "extract.yml")
EMPTY = ("empty.json", "tweets18.json")
DAMAGED = {
    "streaming_output_with_error.jsonl": "truncated",
    "original_format_missing_user.json": "no author",
    "status.json": "no author",
    # One post says that it was written, and indexed, in the year 0.
    "bluesky-posts.json": "date",
    "bluesky-normalized-posts.json": "date",
    "bluesky-posts-export.csv": "date",
}


def test_every_file_is_read_or_explained(shared_data):
    folders = [shared_data / "formats", shared_data / "tweets/rtweet"]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    for path in [*files, shared_data / "tweets/streamgrab/29.json.bz2"]:
        archives = Archives([path])
        items = [entry.item for entry in archives]
        reasons = [item.reason for item in items if isinstance(item, Damaged)]
        assert [DAMAGED[path.name] in reason for reason in reasons] == [True] * (path.name in DAMAGED), path
        if not items:
            assert path.name in EMPTY or any(word in path.name for word in NOT_POSTS), path
            assert "no posts" in archives.unusable[0]
        for item in items:
            for post in (item.post, *item.embedded) if isinstance(item, ParsedPost) else ():
                encode_event(Sighting(post, ()))


def test_every_post_of_a_page_is_read(shared_data):
    for name in ("2sets", "entities_test", "withheld", "geo_tweets", "two_tweets"):
        path = shared_data / f"formats/twarc2/{name}.jsonl"
        expected = [
            post["id"] for line in path.read_bytes().splitlines() for post in json.loads(line)["data"]
        ]
        assert [entry.item.post.id for entry in Archives([path])] == expected


def test_gnip_gives_the_content_that_v1_gives(shared_data):
    def contents(name):
        posts = (
            entry.item.post
            for entry in Archives([shared_data / f"formats/tweet_parser/{name}_examples.json"])
        )
        return {
            post.id: (post.links, post.has_media, post.reply_to_post, post.quote_of, post.client)
            for post in posts
        }

    assert contents("activity_streams") == contents("original_format")


def test_flattened_and_paged_posts_are_the_same(shared_data):
    flat, paged = (Archives([shared_data / f"formats/twarc2/{name}.jsonl"]) for name in ("flat", "noflat"))
    assert [entry.item.post for entry in flat] == [entry.item.post for entry in paged]


@pytest.fixture
def twitwi(shared_data):
    return lambda name: json.loads((shared_data / f"formats/twitwi/{name}.json").read_bytes())


def posts_by_id(source):
    parsed_posts = [entry.item for entry in read_bytes(json.dumps(source).encode(), "twitwi")]
    posts = [
        post for item in parsed_posts if isinstance(item, ParsedPost) for post in (*item.embedded, item.post)
    ]
    return {each: post for post in posts for each in (post.id, *post.later_ids)}


def agree_on_x(source, expected):
    posts = posts_by_id(source)
    # twitwi also emits the posts that were replied to, and we do not.
    rows = [row for row in expected if row["id"] in posts or "thread" not in row["collected_via"]]
    assert rows
    for row in rows:
        post = posts[row["id"]]
        profile = post.profile
        assert (post.author_id, post.created_at // 1000) == (row["user_id"], row["timestamp_utc"])
        assert (profile.handle, post.retweet_of) == (row["user_screen_name"], row.get("retweeted_id"))
        assert (profile.followers, profile.friends) == (row.get("user_followers"), row.get("user_friends"))
        assert (profile.statuses, profile.listed) == (row.get("user_tweets"), row.get("user_lists"))
        # twitwi gives a retweet its original's count. We keep that on the original.
        assert post.retweet_count == (None if post.retweet_of else row.get("retweet_count"))
        assert (post.client, profile.description or None) == (
            row.get("source_name"),
            row.get("user_description") or None,
        )
        if not post.retweet_of:
            assert post.like_count == row.get("like_count")
            # twitwi names a parent only if that came along, and a quoted post by the id of its last edit.
            assert post.reply_to_post == (row.get("to_tweetid") or post.reply_to_post)
            quoted = row.get("quoted_id") or None
            assert post.quote_of == (posts[quoted].id if quoted in posts else quoted)
        # twitwi sorts entities, drops repeats and adds those of retweeted and quoted posts. We do none of it.
        own = entities_of(post)
        inner = [
            entities_of(posts[row[key]]) for key in ("retweeted_id", "quoted_id") if row.get(key) in posts
        ]
        theirs = {f"@{name}".lower() for name in row["mentioned_names"]} | {
            tag.lower() for tag in row["hashtags"]
        }
        assert own <= theirs <= own.union(*inner), row["id"]


def entities_of(post):
    return {f"@{each.handle}".lower() for each in post.mentions} | set(post.hashtags)


@pytest.mark.parametrize("name", ["normalization", "normalization-no-api-key"])
def test_v1_agrees_with_twitwi(twitwi, name):
    for case in twitwi(name):
        agree_on_x(case["source"], case["normalized"])


def test_v2_agrees_with_twitwi(twitwi):
    pages = [twitwi(f"payload-v2{name}") for name in ("", "-geo", "-tweet-retweet", "-video", "-singletweet")]
    agree_on_x(pages, twitwi("normalized-tweets-v2-all"))
    agree_on_x(twitwi("alternative-payload-v2"), twitwi("normalized-alternative-payload"))


@pytest.mark.parametrize("kind", ["", "firehose-", "tap-"])
def test_bluesky_agrees_with_twitwi(twitwi, kind):
    sources, expected = twitwi(f"bluesky-{kind}posts"), twitwi(f"bluesky-normalized-{kind}posts")
    for source, rows in zip(sources, expected, strict=True):
        row = rows[-1] if isinstance(rows, list) else rows
        if row["timestamp_utc"] < 0:
            continue  # the post of the year 0
        post = posts_by_id(source)[row["uri"]]
        assert (post.author_id, post.retweet_count) == (row["user_did"], row.get("repost_count"))
        # twitwi trusts the client's clock. We allow no time after a server saw the post.
        assert post.created_at // 1000 <= row["timestamp_utc"]
        assert {each.account_id for each in post.mentions} == set(row["mentioned_user_dids"])
        # twitwi leaves out the tags that a record has beside its text. We keep them.
        beside = {tag.lower() for tag in source.get("record", {}).get("tags", ())}
        assert set(post.hashtags) == set(row["hashtags"]) | beside


def test_extraction_agrees_with_twitter_text(shared_data):
    cases = yaml.safe_load((shared_data / "formats/twitter-text/extract.yml").read_bytes())["tests"]
    for case in cases["mentions"] + cases["mentions_with_indices"]:
        expected = [each["screen_name"] if isinstance(each, dict) else each for each in case["expected"]]
        assert [each.handle for each in mentions_in(case["text"])] == expected, case["description"]
    for case in cases["hashtags"] + cases["hashtags_from_astral"] + cases["hashtags_with_indices"]:
        expected = [each["hashtag"] if isinstance(each, dict) else each for each in case["expected"]]
        assert list(hashtags_in(case["text"])) == [tag.lower() for tag in expected], case["description"]
