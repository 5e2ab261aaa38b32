import json
from datetime import UTC, datetime

import bson
import pytest
from bson import json_util

from credstream.core.events import Deletion
from credstream.core.items import Notice
from credstream.core.post import UNKNOWN_POST, Mention, handle_id
from credstream.sources.archives import read_bytes
from credstream.sources.formats import v2
from credstream.sources.formats.records import RecordReader
from credstream.sources.formats.values import Unrecognised
from tests.made_up.archives import (
    FIRST_ID,
    ISO_EARLIER,
    ISO_NOON,
    NOON,
    V1_EARLIER,
    lines,
    numbers,
    rtweet_row,
    table,
    v1_post,
    v1_user,
    v2_post,
    v2_user,
)

ORIGINAL_ID, RETWEET_ID = str(FIRST_ID), str(FIRST_ID + 1)
TEXT, CUT = "Ebb &amp; flow with @heron3 #Tides", "RT @heron2: Ebb &amp; fl…"

V1_ENTITIES = {"user_mentions": [{"screen_name": "heron3"}], "hashtags": [{"text": "Tides"}]}
V1_ORIGINAL = v1_post(
    text=TEXT, user=v1_user(2), created_at=V1_EARLIER, retweet_count=7, entities=V1_ENTITIES
)
V1_RETWEET = v1_post(1, text=CUT, retweeted_status=V1_ORIGINAL, retweet_count=7)
V2_ORIGINAL = v2_post(text=TEXT, author_id="2", created_at=ISO_EARLIER, public_metrics={"retweet_count": 7})
V2_RETWEET = v2_post(1, text=CUT, referenced_tweets=[{"type": "retweeted", "id": ORIGINAL_ID}])
V2_ENVELOPE = {"data": V2_RETWEET, "includes": {"users": [v2_user(2), v2_user(1)], "tweets": [V2_ORIGINAL]}}


def new_spelling(content):
    for old, new in (
        (b"_tweets", b"_posts"),
        (b'"tweets', b'"posts'),
        (b"retweet_c", b"repost_c"),
        (b"tweet_c", b"post_c"),
    ):
        content = content.replace(old, new)
    return content


def gnip(post, time, **fields):
    user = post["user"]
    actor = {
        "id": f"id:twitter.com:{user['id']}",
        "preferredUsername": user["screen_name"],
        "followersCount": user["followers_count"],
        "friendsCount": user["friends_count"],
    }
    tag = f"tag:search.twitter.com,2005:{post['id']}"
    return {"id": tag, "verb": "post", "actor": actor, "postedTime": time, "body": post["text"]} | fields


def snscrape(post, time, **fields):
    user = post["user"]
    author = {
        "id": user["id"],
        "username": user["screen_name"],
        "followersCount": user["followers_count"],
        "friendsCount": user["friends_count"],
    }
    return {
        "id": post["id"],
        "date": time,
        "user": author,
        "rawContent": post["text"],
        "retweetCount": 7,
    } | fields


def graphql(post, **fields):
    user = {"rest_id": post["user"]["id_str"], "legacy": post["user"]}
    legacy = {key: post[key] for key in ("created_at", "entities", "retweet_count")} | {
        "full_text": post["text"]
    }
    return {"rest_id": post["id_str"], "core": {"user_results": {"result": user}}, "legacy": legacy | fields}


def new_graphql(post, time, **fields):
    user = post["user"]
    author = {
        "rest_id": user["id_str"],
        "core": {"screen_name": user["screen_name"]},
        "relationship_counts": {"followers": user["followers_count"], "following": user["friends_count"]},
    }
    return {
        "rest_id": post["id_str"],
        "core": {"user_results": {"result": author}},
        "details": {"full_text": post["text"], "created_at_ms": time},
        "counts": {"retweet_count": 7},
    } | fields


def scraped(post, **fields):
    user = post["user"]
    author = {
        "id": user["id_str"],
        "userName": user["screen_name"],
        "followers": user["followers_count"],
        "following": user["friends_count"],
    }
    shared = {"id": post["id_str"], "text": post["text"], "entities": post["entities"]}
    return shared | {"createdAt": post["created_at"], "author": author, "retweetCount": 7} | fields


def timeline(*posts):
    entries = [
        {"entryId": "e", "content": {"itemContent": {"tweet_results": {"result": post}}}} for post in posts
    ]
    cursor = {"entryId": "cursor-bottom"}
    return {"data": {"home": {"instructions": [{"entries": [*entries, cursor]}]}}}


THE_SAME_RETWEET = {
    "v1.1": lines(V1_RETWEET),
    "search page": lines({"search_metadata": {}, "statuses": [V1_RETWEET]}),
    "v2 stream": lines(V2_ENVELOPE),
    "v2 page": lines(V2_ENVELOPE | {"data": [V2_RETWEET], "meta": {"result_count": 1}}),
    "v2 new spelling": new_spelling(lines(V2_ENVELOPE)),
    "v2 flattened": lines(
        V2_RETWEET
        | {
            "author": v2_user(1),
            "referenced_tweets": [V2_ORIGINAL | {"type": "retweeted", "author": v2_user(2)}],
        }
    ),
    "GNIP": lines(
        gnip(V1_RETWEET, ISO_NOON, verb="share", retweetCount=7, object=gnip(V1_ORIGINAL, ISO_EARLIER))
    ),
    "snscrape": lines(snscrape(V1_RETWEET, ISO_NOON, retweetedTweet=snscrape(V1_ORIGINAL, ISO_EARLIER))),
    "Zeeschuimer": lines(
        {
            "source_platform": "twitter.com",
            "data": graphql(V1_RETWEET, retweeted_status_result={"result": {"tweet": graphql(V1_ORIGINAL)}}),
        }
    ),
    "web response": lines(
        timeline(graphql(V1_RETWEET, retweeted_status_result={"result": graphql(V1_ORIGINAL)}))
    ),
    "web post without legacy": lines(
        new_graphql(
            V1_RETWEET,
            NOON,
            legacy={"retweeted_status_results": {"result": new_graphql(V1_ORIGINAL, NOON - 3_600_000)}},
        )
    ),
    "twitterapi.io": lines({"tweets": [scraped(V1_RETWEET, retweeted_tweet=scraped(V1_ORIGINAL))]}),
    "Apify": lines(scraped(V1_RETWEET, isRetweet=True, retweet=scraped(V1_ORIGINAL))),
    "encoded twice": lines(json.dumps(V1_RETWEET)),
    "pandas": lines(V1_RETWEET | {"id_str": int(float(RETWEET_ID)), "quoted_status": float("nan")}),
    "mongoexport": json_util.dumps(
        V1_RETWEET
        | {"_id": bson.ObjectId(b"twelve bytes"), "created_at": datetime.fromtimestamp(NOON / 1000, UTC)},
        json_options=json_util.CANONICAL_JSON_OPTIONS,
    ).encode(),
    "mongodump": bson.encode(V1_RETWEET | {"_id": bson.ObjectId(b"twelve bytes")}),
    "mongodump archive": b"\x6d\xe2\x99\x81"
    + bson.encode({"db": "made_up", "collection": "posts"})
    + bson.encode(V1_RETWEET | {"_id": 1})
    + b"\xff\xff\xff\xff",
    "rtweet": table(
        rtweet_row(
            1,
            text=TEXT,
            followers_count="100",
            mentions_screen_name="heron2 heron3",
            mentions_user_id="x2 x3",
            is_retweet="TRUE",
            retweet_status_id=f"x{ORIGINAL_ID}",
            retweet_user_id="x2",
            retweet_screen_name="heron2",
            retweet_created_at="2020-09-13 11:26:40",
            retweet_text=TEXT,
            retweet_retweet_count="7",
            retweet_followers_count="200",
            retweet_friends_count="20",
            quoted_status_id="NA",
        )
    ),
}


@pytest.mark.parametrize("name", THE_SAME_RETWEET)
def test_a_retweet_is_the_same_in_every_format(name, archive):
    (entry,) = archive(THE_SAME_RETWEET[name])
    post, (original,) = entry.item.post, entry.item.embedded
    assert (post.id, post.author_id, post.created_at) == (RETWEET_ID, "1", NOON)
    assert (post.retweet_of, post.retweet_count) == (ORIGINAL_ID, None)
    assert (post.mentions[0].handle, post.mentions[0].account_id) == ("heron2", "2")
    assert (post.profile.handle, post.profile.followers, post.profile.friends) == ("heron1", 100, 10)
    assert (original.id, original.author_id, original.created_at) == (ORIGINAL_ID, "2", NOON - 3_600_000)
    assert (original.text, original.retweet_count) == ("Ebb & flow with @heron3 #Tides", 7)
    assert ([each.handle for each in original.mentions], original.hashtags) == (["heron3"], ("tides",))
    assert (original.profile.followers, original.profile.friends, original.profile.as_of) == (200, 20, NOON)
    assert [again.item for again in read_bytes(entry.raw, "again")] == [entry.item]


LINK, PARENT_ID, QUOTED_ID = "https://tides.example/today?port=1", str(FIRST_ID - 2), str(FIRST_ID - 1)
PHOTO = f"https://x.com/heron1/status/{ORIGINAL_ID}/photo/1"
ADDRESSES = [LINK, f"https://twitter.com/heron2/status/{QUOTED_ID}?s=20", LINK]
URLS = [{"url": "https://t.co/madeup", "expanded_url": address} for address in ADDRESSES]
SOURCE = '<a href="https://tern.example" rel="nofollow">Tern &amp; Gull</a>'
BIO = {
    "description": "Wades",
    "url": "https://t.co/bio",
    "entities": {"url": {"urls": [{"expanded_url": LINK}]}},
}
V1_RICH = v1_post(
    user=v1_user(**BIO),
    entities={"urls": URLS, "media": [{"expanded_url": PHOTO}]},
    source=SOURCE,
    in_reply_to_status_id_str=PARENT_ID,
    quoted_status_id_str=QUOTED_ID,
    favorite_count=4,
    reply_count=5,
    quote_count=6,
)
V2_RICH = v2_post(
    entities={"urls": [*URLS, {"expanded_url": PHOTO}]},
    source="Tern & Gull",
    referenced_tweets=[{"type": "replied_to", "id": PARENT_ID}, {"type": "quoted", "id": QUOTED_ID}],
    public_metrics={"like_count": 4, "reply_count": 5, "quote_count": 6},
)
CAMEL_COUNTS = {"likeCount": 4, "replyCount": 5, "quoteCount": 6}
THE_SAME_REPLY = {
    "v1.1": V1_RICH,
    "v2": {"data": V2_RICH, "includes": {"users": [v2_user(**BIO)]}},
    "snscrape": snscrape(
        V1_RICH,
        ISO_NOON,
        user={"id": 1, "username": "heron1", "rawDescription": "Wades", "link": {"url": LINK}},
        links=[{"url": address} for address in ADDRESSES],
        media=[{}],
        source=SOURCE,
        inReplyToTweetId=int(PARENT_ID),
        quotedTweet={"id": int(QUOTED_ID)},
        **CAMEL_COUNTS,
    ),
    "web": graphql(V1_RICH, **{key: V1_RICH[key] for key in V1_RICH.keys() - {"user", "source"}})
    | {"source": SOURCE},
    "web without legacy": new_graphql(
        V1_RICH,
        NOON,
        source=SOURCE,
        url_entities=URLS,
        media_entities2=[{}],
        core={
            "user_results": {
                "result": {"rest_id": "1", "core": {"screen_name": "heron1"}, "profile_bio": BIO}
            }
        },
        reply_to_results={"rest_id": PARENT_ID},
        quoted_tweet_results={"rest_id": QUOTED_ID},
        counts={"favorite_count": 4, "reply_count": 5, "quote_count": 6},
    ),
    "scraping service": scraped(
        V1_RICH,
        source=SOURCE,
        inReplyToId=PARENT_ID,
        quoteId=QUOTED_ID,
        **CAMEL_COUNTS,
        author={
            "id": "1",
            "userName": "heron1",
            "url": "https://x.com/heron1",
            "description": "",
            "profile_bio": BIO,
        },
    ),
}


@pytest.mark.parametrize("name", THE_SAME_REPLY)
def test_links_parents_client_and_counts_are_the_same_in_every_format(name, read):
    (item,) = read(lines(THE_SAME_REPLY[name]))
    post, profile = item.post, item.post.profile
    assert (post.links, post.has_media, post.reply_to_post, post.quote_of) == (
        (LINK,),
        True,
        PARENT_ID,
        QUOTED_ID,
    )
    assert (post.client, post.like_count, post.reply_count, post.quote_count) == ("Tern & Gull", 4, 5, 6)
    assert (profile.description, profile.bio_length, profile.link, profile.has_url) == (
        "Wades",
        5,
        LINK,
        True,
    )


def test_a_retweet_carries_the_content_only_of_an_original_that_is_not_embedded(read):
    v2_retweet = {"data": V2_RETWEET, "includes": {"tweets": [V2_RICH]}}
    v1_retweet = v1_post(1, favorite_count=4, retweeted_status=V1_RICH | {"user": {"id": 2}})
    *copies, whole = read(
        lines(v1_retweet, v2_retweet, V1_RICH | {"id_str": RETWEET_ID, "retweeted_status": V1_RICH})
    )
    for post in (item.post for item in copies):
        assert (post.links, post.has_media, post.quote_of) == ((LINK,), True, QUOTED_ID)
        assert (post.reply_to_post, post.like_count) == (None, None)
    assert (whole.post.links, whole.post.quote_of, whole.embedded[0].links) == ((), None, (LINK,))


def test_the_address_of_its_own_whole_text_is_no_link(read):
    (item,) = read(
        lines(
            v1_post(entities={"urls": [{"expanded_url": f"https://twitter.com/i/web/status/{ORIGINAL_ID}"}]})
        )
    )
    assert (item.post.links, item.post.has_media) == ((), None)


def test_links_come_from_the_text_where_there_are_no_entities(read):
    text = "See https://t.co/Ab1です (https://a.example/x). https://b.example/y_(z), https://t.co/cu…"
    (item,) = read(lines(v1_post(text=text, entities=None)))
    assert item.post.links == ("https://t.co/Ab1", "https://a.example/x", "https://b.example/y_(z)")


def test_a_timeline_gives_each_post_and_its_last_page_none(read):
    posts = [graphql(v1_post(0)), {"__typename": "TweetTombstone"}, {"tweet": graphql(v1_post(1))}]
    *items, end = read(lines(timeline(*posts), timeline()))
    assert (numbers(items), end) == ([0, 1], Notice("no posts"))


def test_the_older_search_page(read):
    post = v1_post(1, user=None, user_id_str="1", full_text=CUT, retweeted_status_id_str=ORIGINAL_ID)
    (item,) = read(lines({"globalObjects": {"tweets": {RETWEET_ID: post}, "users": {"1": v1_user()}}}))
    assert (item.post.id, item.post.retweet_of, item.post.profile.followers) == (RETWEET_ID, ORIGINAL_ID, 100)


def test_a_retweet_whose_original_is_not_named_is_credited_with_nothing(read):
    items = read(lines(scraped(V1_RETWEET, isRetweet=True), graphql(V1_RETWEET, retweeted_status_result={})))
    assert [(item.post.retweet_of, item.post.retweet_count) for item in items] == [(UNKNOWN_POST, None)] * 2


def test_a_scraped_author_without_an_id_or_with_a_badge_that_may_be_bought(read):
    (item,) = read(
        lines(scraped(v1_post(), author={"userName": "Heron1", "isVerified": True, "isBlueVerified": True}))
    )
    assert (item.post.author_id, item.post.profile.verified) == (handle_id("x", "heron1"), False)


@pytest.mark.parametrize(
    "columns",
    [
        {"user": "Heron"},
        {"id_str": ORIGINAL_ID},
        {"username": "heron1", "entities": {}},
        {"author": "heron1"},
        {"author_id": "1", "followers": 100},
    ],
)
def test_a_flat_object_is_left_to_the_reader_of_tables(columns):
    row = {"id": FIRST_ID, "created_at": ISO_NOON, "text": "Tide"} | columns
    assert isinstance(RecordReader().read(lines(row)), Unrecognised)


def test_formats_can_be_mixed_in_one_file(read):
    texts = [content.rstrip() + b"\n" for content in THE_SAME_RETWEET.values() if content.startswith(b'{"')]
    assert numbers(read(b"".join(texts + texts[::-1]))) == [1] * 2 * len(texts)


def test_nested_posts_are_embedded_once_each(read):
    quoted = v1_post(2, user=v1_user(3))
    retweet = v1_post(retweeted_status=v1_post(1, quoted_status=quoted), quoted_status=quoted)
    assert [post.id for post in read(lines(retweet))[0].embedded] == [str(FIRST_ID + 1), str(FIRST_ID + 2)]


def test_negative_counts_and_absent_fields_are_unknown(read):
    (item,) = read(lines(v1_post(user=v1_user(followers_count=-3, url=None), retweet_count=-1, lang="und")))
    profile = item.post.profile
    assert (profile.followers, profile.bio_length, item.post.retweet_count, item.post.lang) == (None,) * 4
    assert profile.has_url is False


def test_only_the_three_escapes_are_undone_and_only_once(read):
    assert read(lines(v1_post(text="&amp;lt; &copy; &gt;")))[0].post.text == "&lt; &copy; >"


def test_a_numeric_id_keeps_every_digit_and_a_rounded_one_is_refused(read):
    exact, rounded = read(lines(v1_post(id_str=None), v1_post(id_str=None, id=1.305e18)))
    assert exact.post.id == ORIGINAL_ID
    assert "1.2E+18" in rounded.reason


@pytest.mark.parametrize("spelled", [int, str])
@pytest.mark.parametrize("rounded", ["id", "id_str"])
def test_of_two_ids_the_one_that_was_not_rounded_wins(read, rounded, spelled):
    ids = dict.fromkeys(("id", "id_str"), spelled(FIRST_ID)) | {rounded: spelled(int(float(FIRST_ID)))}
    assert read(lines(v1_post(**ids)))[0].post.id == ORIGINAL_ID


def test_an_id_that_a_float_can_hold_survives_javascript(read):
    exact = str(FIRST_ID + 255)
    assert read(lines(v1_post(id=FIRST_ID + 299, id_str=exact)))[0].post.id == exact


def test_deletes_and_other_notices(read):
    delete = {"delete": {"status": {"id": 5, "id_str": "5", "user_id": 1}}}
    activity = {
        "verb": "delete",
        "object": {"id": "tag:search.twitter.com,2005:6"},
        "actor": {"id": "id:twitter.com:1"},
    }
    compliance = {"data": {"delete": {"tweet": {"id": "7", "author_id": "1"}}}}
    assert read(lines(delete, activity, compliance, {"scrub_geo": {}})) == [
        *(Deletion(post_id, "1") for post_id in "567"),
        Notice("scrub_geo"),
    ]


@pytest.mark.parametrize(
    ("notices", "withheld"),
    [
        ([(10, None), (25, None), (5, None)], [10, 15, 5]),
        ([(6, 0), (7, 20), (2, 40), (17, 900)], [6, 1, 0, 10]),
        ([(900, 0), (880, 5000), (3, 9000)], [900, 0, 3]),
    ],
)
def test_limit_notices_give_the_increase_within_each_connection(read, notices, withheld):
    records = [{"limit": {"track": track, "timestamp_ms": at}} for track, at in notices]
    assert [notice.withheld for notice in read(lines(*records))] == withheld


def test_an_edited_post_is_known_by_its_first_id(read):
    history = [ORIGINAL_ID, str(FIRST_ID + 5)]
    edited = v2_post(5, author_id="2", edit_history_tweet_ids=history)
    retweet = v2_post(9, referenced_tweets=[{"type": "retweeted", "id": history[1]}])
    first, second = read(lines({"data": [edited, retweet], "includes": {"tweets": [edited]}}))
    assert (first.post.id, first.post.later_ids, first.post.edit) == (ORIGINAL_ID, (history[1],), 1)
    assert second.post.retweet_of == ORIGINAL_ID


def test_v2_includes_fill_mentions_and_a_post_replied_to_is_not_embedded(read):
    note = {
        "text": "All of it @Heron2 @gone",
        "entities": {"mentions": [{"username": "Heron2"}, {"username": "gone"}]},
    }
    reply = v2_post(1, note_post=note, referenced_tweets=[{"type": "replied_to", "id": ORIGINAL_ID}])
    includes = {"users": [v2_user(1), v2_user(2, verified=True)], "tweets": [V2_ORIGINAL]}
    (item,) = read(
        lines({"data": reply, "includes": includes, "matching_rules": [{"id": 1, "tag": "sea"}, {"id": 2}]})
    )
    assert (item.post.text, item.embedded, item.topics) == (note["text"], (), ("sea",))
    assert item.post.mentions == (Mention("Heron2", "2", True), Mention("gone"))


@pytest.mark.parametrize("text", [None, "half \ud83c"])
def test_one_bad_post_costs_a_page_only_that_post(archive, text):
    page = {
        "data": [v2_post(0), v2_post(1, text=text), v2_post(2)],
        "includes": {"users": [v2_user(), {"id": []}]},
    }
    entries = list(archive(json.dumps(page, indent=1).encode()))
    assert numbers(entry.item for entry in entries) == [0, None, 2]
    assert numbers(entry.item for entry in read_bytes(entries[1].raw, "again")) == [None]


def test_posts_that_quote_each_other_cause_no_endless_loop(read):
    first, second = (
        v2_post(n, referenced_tweets=[{"type": "quoted", "id": str(FIRST_ID + 1 - n)}] * 9) for n in (0, 1)
    )
    (item,) = read(lines({"data": first, "includes": {"tweets": [first, second], "users": [v2_user()]}}))
    assert [post.id for post in item.embedded] == [second["id"]]


def test_a_live_source_sees_errors_and_meta():
    envelope = v2.decode(
        lines({"errors": [{"title": "operational-disconnect"}], "meta": {"next_token": "b"}})
    )
    assert (envelope.errors[0].title, envelope.meta.next_token) == ("operational-disconnect", "b")
    assert v2.page(envelope) == [(Notice("error"), b"")]
