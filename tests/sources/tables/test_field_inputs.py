"""The tables among the made-up field inputs give the values that their README lists."""

from datetime import datetime

import pytest

from credstream.core.fields import to_millis
from credstream.core.merging import original_id
from credstream.core.post import UNKNOWN_POST, handle_id

POSTS = {
    "A": ("1633958361080922115", "tide_ana", "2023-03-09T22:30:05Z", 12),
    "B": ("1635551630369882115", "harbourbo", "2023-03-14T08:01:10Z", None),
    "C": ("1635570211136602115", "quay_cy", "2023-03-14T09:15:00Z", 3),
    "D": ("1635883773109338115", "tide_ana", "2023-03-15T06:00:59Z", 0),
}
ACCOUNTS = {
    "tide_ana": ("900000000000000101", 1520, 310),
    "harbourbo": ("70000202", 48, 95),
    "quay_cy": ("80000303", 9300, 12),
}
# What each file has: ids, accounts' ids, handles, followers, counts, seconds, and the id of B's original.
FILES = {
    "02": ("ABCD", "ids accounts handles followers counts seconds original"),
    "05": ("ABCD", "ids accounts handles followers counts"),
    "06": ("ABCD", "ids accounts counts seconds original"),
    "07": ("ABCD", "ids accounts handles counts seconds"),
    "10": ("ACD", "ids handles seconds"),
    "11": ("ACD", "ids followers counts seconds"),
    "12": ("ACD", "followers seconds"),
    "13": ("ABCD", "ids handles counts seconds"),
    "14": ("ACD", "ids accounts handles counts seconds"),
    "15": ("ACD", "ids accounts handles counts seconds"),
    "16": ("ABCD", "ids accounts handles followers counts seconds original"),
    "17": ("ABCD", "ids accounts handles followers counts seconds original"),
    "18": ("ABCD", "ids accounts handles followers seconds"),
    "19": ("ABCD", "ids accounts handles followers"),
    "20": ("ABCD", "ids accounts handles followers seconds"),
    "24": ("ACD", "counts seconds"),
}


@pytest.mark.parametrize("number", FILES)
def test_the_right_values(shared_data, read, number):
    (path,) = (shared_data / "field-inputs").glob(f"{number}-*")
    letters, has = FILES[number][0], FILES[number][1].split()
    reading = read(path)
    posts = dict(zip(letters, reading.posts, strict=True))
    assert not reading.reasons
    assert read(path).posts == reading.posts
    assert posts["A"].text == "Spring tide tonight, quay & slipway closed #tides"
    assert posts["A"].author_id == posts["D"].author_id != posts["C"].author_id
    assert {post.network for post in reading.posts} == {"bluesky" if number == "24" else "x"}
    for letter, post in posts.items():
        post_id, handle, time, retweets = POSTS[letter]
        account_id, followers, friends = ACCOUNTS[handle]
        millis = to_millis(datetime.fromisoformat(time))
        assert post.created_at == (millis if "seconds" in has else millis // 60_000 * 60_000)
        assert (post.id == post_id) == ("ids" in has)
        if "accounts" in has or "handles" in has:
            assert post.author_id == (account_id if "accounts" in has else handle_id("x", handle))
        if "handles" in has:
            assert post.profile.handle.lower() == handle
        counts = (post.profile.followers, post.profile.friends) if post.profile else (None, None)
        assert counts == ((followers, friends) if "followers" in has else (None, None))
        if (number, letter) == ("05", "B"):
            assert (post.retweet_of, post.retweet_count) == (None, 1)
            continue
        assert post.retweet_count == (retweets if "counts" in has else None)
        stand_in = UNKNOWN_POST if number == "19" else original_id("tide_ana", posts["A"].text)
        original = POSTS["A"][0] if "original" in has else stand_in
        assert post.retweet_of == (original if letter == "B" else None)
