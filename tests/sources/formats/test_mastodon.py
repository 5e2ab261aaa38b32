"""Statuses of Mastodon's API. All are made up."""

from credstream.core.post import given_id
from credstream.sources.archives import read_bytes
from tests.made_up.archives import ISO_NOON, NOON, lines


def status(number, name="ann", server="social.example", **fields):
    account = {"id": "1", "acct": name, "url": f"https://{server}/@{name}", "note": "<p>Tides</p>"}
    return {
        "id": str(number),
        "created_at": ISO_NOON,
        "content": '<p>High tide<br><a href="https://news.example/a?b=1&amp;c=2">news</a></p>',
        "url": f"https://{server}/@{name}/{number}",
        "reblogs_count": 4,
        "favourites_count": 9,
        "account": account | {"followers_count": 30, "following_count": 5},
    } | fields


def parsed_posts(*records):
    return [entry.item for entry in read_bytes(lines(*records), "made up")]


def test_a_status_becomes_a_post():
    post = parsed_posts(status(5, spoiler_text="Weather"))[0].post
    assert (post.network, post.id, post.created_at) == ("mastodon", "mastodon:5", NOON)
    assert (post.text, post.links) == ("Weather\n\nHigh tide\nnews", ("https://news.example/a?b=1&c=2",))
    assert (post.address, post.retweet_count, post.like_count) == ("https://social.example/@ann/5", 4, 9)
    assert (post.profile.followers, post.profile.friends, post.profile.description) == (30, 5, "Tides")


def test_a_boost_is_a_retweet_and_equal_ids_of_two_servers_are_two_accounts():
    (boost,) = parsed_posts(status(6, "bob", "other.example", content="", reblog=status(5)))
    (original,) = boost.embedded
    assert (boost.post.retweet_of, boost.post.mentions[0].account_id) == (original.id, original.author_id)
    assert boost.post.author_id != original.author_id
    assert given_id(boost.post.author_id) == given_id(original.author_id) == "1"


def test_truth_social_is_its_own_network_also_in_a_capture():
    truth = status(
        5, server="truthsocial.com", sponsored=True, in_reply_to_id="4", in_reply_to_account_id="1"
    )
    bare, captured = parsed_posts(truth, {"source_platform": "truthsocial.com", "data": truth})
    post = bare.post
    assert (post.id, post.reply_to_post, post.reply_to) == ("truthsocial:5", "truthsocial:4", "truthsocial:1")
    assert post.promoted
    assert captured == bare
