"""The JSON among the shared field inputs, against the values in their README."""

import pytest

from credstream.core.post import UNKNOWN_POST
from credstream.sources.archives import Archives

ANA, BO, CY = "900000000000000101", "70000202", "80000303"
A, B, C, D = "1633958361080922115", "1635551630369882115", "1635570211136602115", "1635883773109338115"
POSTS = {
    A: (ANA, 1678401005000, 12, None),
    B: (BO, 1678780870000, None, A),
    C: (CY, 1678785300000, 3, None),
    D: (ANA, 1678860059000, 0, None),
}
PROFILES = {
    ANA: ("tide_ana", 1520, 310, False),
    BO: ("harbourbo", 48, 95, False),
    CY: ("quay_cy", 9300, 12, False),
}


@pytest.fixture
def posts_of(shared_data):
    def posts_of(number):
        archives = Archives(list((shared_data / "field-inputs").glob(f"{number}-*")))
        posts = [entry.item.post for entry in archives]
        assert archives.unusable == []
        assert posts[0].text == "Spring tide tonight, quay & slipway closed #tides"
        return posts

    return posts_of


def facts(post):
    return post.author_id, post.created_at, post.retweet_count, post.retweet_of


def account(post):
    profile = post.profile
    return profile and (profile.handle, profile.followers, profile.friends, profile.verified)


@pytest.mark.parametrize("number", ["01", "03", "04", "08", "21", "25", "26", "27"])
def test_posts_of_x(posts_of, number):
    posts = posts_of(number)
    assert [post.id for post in posts] == ([A, C, D] if number in ("08", "27") else [A, B, C, D])
    for post in posts:
        assert facts(post) == POSTS[post.id]
        assert account(post) == (None if (number, post.id) == ("08", C) else PROFILES[post.author_id])


def test_the_download_of_an_account(posts_of):
    first, retweet, last = posts = posts_of("22")
    assert (facts(first), facts(last)) == (POSTS[A], POSTS[D])
    assert (retweet.id, retweet.retweet_of, retweet.mentions[0].account_id) == (C, UNKNOWN_POST, BO)
    assert {account(post) for post in posts} == {("tide_ana", 2, 1, None)}


def test_the_bluesky_sdk(posts_of):
    posts = posts_of("23")
    assert [facts(post)[1:] for post in posts] == [POSTS[each][1:] for each in (A, C, D)]
    assert len({post.author_id for post in posts}) == 2
