import json
import re

import msgspec
import pytest

from credstream.core.events import AccountRemoval, Deletion
from credstream.core.items import Damaged, Notice, ParsedPost
from credstream.core.post import Mention, Post
from credstream.sources.formats import bluesky, jetstream
from tests.made_up.archives import ISO_EARLIER, ISO_NOON, NOON, lines

DID, OTHER = "did:plc:madeupheron", "did:plc:madeupegret"
URI = f"at://{DID}/app.bsky.feed.post/3abc"
RECORD = {
    "text": "🌊 @egret.test #Tides",
    "createdAt": ISO_EARLIER,
    "langs": ["en-GB"],
    "reply": {"parent": {"uri": f"at://{OTHER}/app.bsky.feed.post/3aaa"}},
    "facets": [
        {"index": {"byteStart": 17, "byteEnd": 23}, "features": [{"tag": "Tides"}]},
        {"index": {"byteStart": 5, "byteEnd": 16}, "features": [{"did": OTHER}]},
    ],
}


def commit(operation="create", collection="app.bsky.feed.post", **record):
    return {"operation": operation, "collection": collection, "rkey": "3abc", "record": RECORD | record}


def v1_frame(kind, body):
    return lines({"did": DID, "time_us": NOON * 1000, "kind": kind, kind: body})


def v2_frame(kind, body):
    payload = {
        "$type": f"network.bsky.jetstream.subscribeEvents#{kind}",
        "seq": 9,
        "did": DID,
        "time": ISO_NOON,
    }
    return lines({"$type": "message", "payload": payload | (body if kind == "commit" else {kind: body})})


both_versions = pytest.mark.parametrize("frame", [v1_frame, v2_frame])


@both_versions
def test_a_post_is_the_same_live_and_recorded(frame, read):
    live = jetstream.decode(frame("commit", commit()))
    post = live.item.post
    assert (post.id, post.author_id, post.created_at, post.lang) == (URI, DID, NOON - 3_600_000, "en")
    assert (post.mentions, post.hashtags, post.reply_to) == (
        (Mention("egret.test", OTHER),),
        ("tides",),
        OTHER,
    )
    assert (live.time_us, live.seq) == (NOON * 1000, 9 if frame is v2_frame else None)
    assert (post.network, post.reply_to_post) == ("bluesky", RECORD["reply"]["parent"]["uri"])
    assert post.retweet_count == 0
    assert read(frame("commit", commit())) == [ParsedPost(msgspec.structs.replace(post, retweet_count=None))]


@both_versions
def test_a_repost_is_a_retweet_and_can_be_undone(frame, read):
    uri, original = f"at://{DID}/{bluesky.REPOSTS}/3abc", URI.replace(DID, OTHER)
    created = commit(collection=bluesky.REPOSTS) | {
        "record": {"subject": {"uri": original}, "createdAt": ISO_EARLIER}
    }
    expected = Post(
        uri,
        DID,
        NOON - 3_600_000,
        "",
        retweet_of=original,
        mentions=(Mention(None, OTHER),),
        network="bluesky",
    )
    assert jetstream.decode(frame("commit", created)).item == ParsedPost(expected)
    tap = {"id": 1, "type": "record", "record": created | {"did": DID, "action": "create"}}
    assert read(frame("commit", created) + lines(tap)) == [ParsedPost(expected)] * 2
    undone = frame("commit", commit("delete", bluesky.REPOSTS))
    assert jetstream.decode(undone).item == Deletion(uri, only_if_stored=True)
    assert read(undone) == [Deletion(uri)]


@both_versions
def test_a_sync_event_names_its_account(frame):
    assert jetstream.decode(frame("sync", {"rev": "3abc"})).resync == DID
    assert jetstream.decode(frame("identity", {})).resync is None


QUOTED, LINK = f"at://{OTHER}/app.bsky.feed.post/3q", "https://tides.example/today"


@pytest.mark.parametrize(
    ("embed", "links", "has_media", "quote_of"),
    [
        (None, (LINK,), False, None),
        ({"external": {"uri": LINK}}, (LINK,), False, None),
        ({"external": {"uri": "https://card.example"}}, (LINK, "https://card.example"), False, None),
        ({"external": {"uri": "https://media.tenor.com/wave.gif"}}, (LINK,), True, None),
        ({"record": {"uri": QUOTED}}, (LINK,), False, QUOTED),
        ({"record": {"uri": f"at://{OTHER}/app.bsky.graph.list/3q"}}, (LINK,), False, None),
        ({"record": {"record": {"uri": QUOTED}}, "media": {"images": [{}]}}, (LINK,), True, QUOTED),
        ({"media": ["a shape of its own"]}, (LINK,), None, None),
    ],
)
def test_links_media_and_quotes(read, embed, links, has_media, quote_of):
    addresses = [LINK] + ["https://bsky.app/profile/egret.test/post/3q"] * bool(quote_of)
    facets = [{"features": [{"uri": address}]} for address in addresses]
    (item,) = read(v1_frame("commit", commit(embed=embed, facets=facets)))
    assert (item.post.links, item.post.has_media, item.post.quote_of) == (links, has_media, quote_of)


@both_versions
@pytest.mark.parametrize(
    "claimed", ["2999-01-01T00:00:00Z", "0000-01-01T00:00:00Z", "1901-01-01T00:00:00Z", "soon"]
)
def test_an_impossible_date_gives_way_to_that_of_the_event(frame, claimed):
    assert jetstream.decode(frame("commit", commit(createdAt=claimed))).item.post.created_at == NOON


@both_versions
def test_updates_deletes_and_other_collections(frame, read):
    assert jetstream.decode(frame("commit", commit("update"))).item.post.edit == NOON
    assert jetstream.decode(frame("commit", commit("delete"))).item == Deletion(URI, DID, only_if_stored=True)
    assert read(frame("commit", commit("delete"))) == [Deletion(URI, DID)]
    assert isinstance(read(frame("commit", commit("delete", "app.bsky.feed.like")))[0], Notice)


@both_versions
def test_only_an_account_that_is_gone_is_removed(frame, read):
    assert read(frame("account", {"active": False, "status": "takendown"})) == [AccountRemoval(DID, NOON)]
    assert read(frame("account", {"active": False, "status": "throttled"})) == [Notice("account")]
    assert read(frame("account", {"active": True})) == [Notice("account")]


def test_a_bad_record_still_moves_the_cursor():
    frame = jetstream.decode(v2_frame("commit", commit(text=7)))
    assert (type(frame.item), frame.seq) == (Damaged, 9)


def test_info_and_error_frames():
    info = {"$type": "message", "payload": {"$type": "x#info", "name": "OutdatedCursor"}}
    assert jetstream.decode(json.dumps(info)).info == "OutdatedCursor"
    assert jetstream.decode('{"$type":"error","error":"ConsumerTooSlow"}').error == "ConsumerTooSlow"


def test_a_post_view_embeds_what_it_quotes(read):
    quoted = {
        "uri": URI.replace(DID, OTHER),
        "author": {"did": OTHER, "handle": "egret.test"},
        "value": RECORD,
    }
    view = {"uri": URI, "author": {"did": DID, "handle": "heron.test"}, "record": RECORD, "repostCount": 3}
    (item,) = read(lines({"feed": [{"post": view | {"embed": {"record": {"record": quoted}}}}]}))
    assert (item.post.retweet_count, item.post.profile.handle, item.post.profile.followers) == (
        3,
        "heron.test",
        None,
    )
    assert [post.author_id for post in item.embedded] == [OTHER]


def test_the_python_sdk_gives_the_same_as_the_api(read):
    author = {"did": DID, "displayName": "Heron", "verification": {"verifiedStatus": "valid"}}
    record = RECORD | {"text": RECORD["text"] + ' "like_count": 1', "embed": None}
    view = lines({"uri": URI, "author": author, "record": record, "indexedAt": ISO_NOON, "likeCount": 3})
    dumped = re.sub(
        rb'"(\w+?)([A-Z])(\w+)":', lambda key: b'"%b_%b%b":' % (key[1], key[2].lower(), key[3]), view
    )
    assert b'"byte_start"' in dumped
    assert read(dumped) == read(view)
    assert read(dumped)[0].post.like_count == 3


@pytest.mark.parametrize("badge", ["verifiedStatus", "trustedVerifierStatus"])
def test_a_fetched_profile(badge):
    fetched = {
        "did": DID,
        "followersCount": 5,
        "followsCount": 2,
        "verification": {badge: "valid"},
        "description": "Wades",
        "labels": [{"val": "!no-unauthenticated"}],
    }
    view = msgspec.convert(fetched, bluesky.ProfileView)
    profile = bluesky.profile(view, NOON)
    assert (profile.as_of, profile.followers, profile.friends, profile.verified) == (NOON, 5, 2, True)
    assert (profile.description, profile.signed_in_only) == ("Wades", True)


def test_a_repost_in_a_feed_is_a_retweet_by_the_reposter(read):
    view = {"uri": URI, "author": {"did": DID, "handle": "heron.test"}, "record": RECORD}
    reason = {"by": {"did": OTHER, "handle": "egret.test"}, "indexedAt": "2030-01-01T00:00:00Z"}
    repost, pinned = read(lines({"feed": [{"post": view, "reason": reason}, {"post": view, "reason": {}}]}))
    assert (repost.post.author_id, repost.post.retweet_of, repost.post.text) == (OTHER, URI, "")
    assert repost.embedded == (pinned.post,)
