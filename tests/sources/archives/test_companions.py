"""Made-up downloads of one's own account, and made-up folders of academictwitteR."""

import json

import pytest

from credstream.core.post import UNKNOWN_POST, Mention
from credstream.sources.archives import Archives, read_bytes
from tests.made_up.archives import (
    FIRST_ID,
    ISO_NOON,
    V1_NOON,
    as_tar,
    as_zip,
    lines,
    numbers,
    v1_post,
    v2_post,
    v2_user,
)

LONG = "A long post about the tides & more. " * 12 + "#End"


def script(name, key, *records, part=0):
    return (
        f"window.YTD.{name}.part{part} = {json.dumps([{key: each} for each in records], indent=2)}".encode()
    )


def own(number, text="Tide", **fields):
    post = {"id_str": str(FIRST_ID + number), "created_at": V1_NOON, "full_text": text, "retweet_count": "2"}
    return post | {"entities": {}} | fields


NOTE = {
    "createdAt": "2020-09-13T12:26:41.000Z",
    "core": {"text": LONG, "urls": [{"expandedUrl": "https://a.example"}]},
}
EDITS = {"edit": {"editControlInitial": {"editTweetIds": [str(FIRST_ID + 3), str(FIRST_ID + 4)]}}}
DOWNLOAD = {
    "Your archive.html": b"<html></html>",
    "assets/js/main.js": b"!function(){}()",
    "data/tweets.js": script(
        "tweets", "tweet", own(0), own(1, "RT @heron2: Ebb"), own(2, LONG[:270].replace("&", "&amp;") + "…")
    ),
    "data/tweets-part1.js": script("tweets", "tweet", own(4, edit_info=EDITS), part=1),
    "data/tweets_media/1.jpg": b"\xff\xd8\xff\0",
    "data/account.js": script(
        "account",
        "account",
        {"accountId": "1", "username": "heron1", "email": "private@a.example", "createdAt": ISO_NOON},
    ),
    "data/profile.js": script(
        "profile", "profile", {"description": {"bio": "Wades", "website": "", "location": ""}}
    ),
    "data/note-tweet.js": script("note_tweet", "noteTweet", NOTE),
    "data/follower.js": script("follower", "follower", {"accountId": "2"}, {"accountId": "3"}),
    "data/follower-part1.js": script("follower", "follower", {"accountId": "4"}, part=1),
    "data/following.js": script("following", "following"),
    "data/manifest.js": b'window.__THAR_CONFIG = {"userInfo": {}}',
    "data/deleted-tweets.js": script("deleted_tweets", "tweet", own(7, "private")),
    "data/twitter-circle-tweet.js": script("twitter_circle_tweet", "tweet", own(8, "private")),
    "data/direct-messages.js": script("direct_messages", "post", v1_post(9, text="private")),
}
ACADEMIC = {
    "pages/data_5.json": json.dumps(
        [
            v2_post(0, referenced_tweets={}, entities={"urls": {}}, edit_history_tweet_ids=str(FIRST_ID)),
            v2_post(1, text=None),
        ]
    ).encode(),
    "pages/errors_5.json": b'[{"title": "Not Found Error"}]',
    "pages/users_5.json": lines({"users": [v2_user(entities={"url": {"urls": {}}})], "tweets": [v2_post(7)]}),
}


def as_folder(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content)
    return path


@pytest.fixture(params=["folder", "zip", "folder saved on Windows"])
def saved(request, tmp_path, archive):
    def on_windows(files):
        return {name: content.decode().encode("utf-16") for name, content in files.items() if ".js" in name}

    return {
        "folder": lambda files: Archives([as_folder(tmp_path, files)]),
        "zip": lambda files: archive(as_zip(files)),
        "folder saved on Windows": lambda files: Archives([as_folder(tmp_path, on_windows(files))]),
    }[request.param]


def test_a_download_gives_its_public_posts_and_nothing_private(saved):
    archives = saved(DOWNLOAD)
    entries = sorted(archives, key=lambda entry: entry.item.post.id)
    assert (numbers(entry.item for entry in entries), archives.unusable) == ([0, 1, 2, 3], [])
    assert not any(b"private" in entry.raw for entry in entries)
    plain, retweet, long, edited = (entry.item.post for entry in entries)
    profile = plain.profile
    assert (plain.author_id, plain.text, plain.retweet_count) == ("1", "Tide", 2)
    assert (profile.handle, profile.followers, profile.friends, profile.description) == (
        "heron1",
        3,
        0,
        "Wades",
    )
    assert (retweet.retweet_of, retweet.retweet_count, retweet.mentions) == (
        UNKNOWN_POST,
        None,
        (Mention("heron2"),),
    )
    assert (long.text, long.links, long.hashtags) == (LONG, ("https://a.example",), ("end",))
    assert edited.later_ids == (str(FIRST_ID + 4),)
    for entry in entries:
        assert [again.item for again in read_bytes(entry.raw, "again")] == [entry.item]


def test_one_file_of_a_download_finds_the_others(tmp_path):
    archives = Archives([as_folder(tmp_path, DOWNLOAD) / "data/tweets.js"])
    assert [entry.item.post.profile.followers for entry in archives] == [3] * 3


def test_a_list_that_is_missing_or_cut_gives_no_count(tmp_path):
    files = DOWNLOAD | {"data/follower.js": DOWNLOAD["data/follower.js"][:-20]}
    del files["data/following.js"]
    profile = next(iter(Archives([as_folder(tmp_path, files)]))).item.post.profile
    assert (profile.followers, profile.friends) == (None, None)


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (DOWNLOAD["data/tweets.js"], "put its account.js beside"),
        (DOWNLOAD["data/tweets.js"].partition(b"=")[2], "replay the whole download"),
        (DOWNLOAD["data/direct-messages.js"], "not its public posts"),
        (as_tar(DOWNLOAD), "replay its zip file or its unpacked folder"),
        (as_zip(DOWNLOAD | {"data/account.js": DOWNLOAD["data/account.js"][:-9]}), "account.js is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_download_that_cannot_be_read_says_why(archive, content, remedy):
    archives = archive(content)
    assert list(archives) == []
    assert any(remedy in message for message in archives.unusable)


def test_academictwitter_pages_are_joined(saved):
    archives = saved(ACADEMIC)
    items = [entry.item for entry in archives]
    assert (numbers(items), items[0].post.profile.followers, archives.unusable) == ([0, None], 100, [])


def test_damaged_users_cost_only_the_profiles(saved):
    damage, post, _ = (entry.item for entry in saved(ACADEMIC | {"pages/users_5.json": b'{"users": ['}))
    assert "users_5.json is damaged" in damage.reason
    assert (post.post.id, post.post.profile) == (str(FIRST_ID), None)
