"""Inputs like those that broke other tools, according to their public bug reports."""

import json

import pytest

from credstream.core.items import Damaged, Notice, ParsedPost
from credstream.core.post import Mention
from tests.made_up.archives import FIRST_ID, lines, numbers, v1_post, v1_user, v2_post, v2_user

LONG = "A long post & more. " * 12


def test_messages_that_are_not_posts(read):
    content = (
        lines({"errors": [{"title": "operational-disconnect"}]})
        + b"\r\n\r\n"
        + lines({"news": 1}, {"data": v2_post()})
    )
    assert [type(item) for item in read(content)] == [Notice, Damaged, ParsedPost]


def test_a_streamed_original_gets_its_count_from_its_retweets(read):
    first, second = read(lines(v1_post(), v1_post(1, retweeted_status=v1_post(retweet_count=41))))
    assert (first.post.retweet_count, second.embedded[0].retweet_count) == (0, 41)


def test_the_count_on_a_retweet_is_not_its_own(read):
    (item,) = read(lines(v1_post(1, retweet_count=142, retweeted_status=v1_post(retweet_count=142))))
    assert (item.post.retweet_count, item.embedded[0].retweet_count) == (None, 142)


def test_a_retweet_of_a_long_post_leads_to_the_whole_text(read):
    long = {"full_text": LONG, "entities": {"hashtags": [{"text": "End"}]}}
    (item,) = read(lines(v1_post(1, text="RT @heron1: A lo…", retweeted_status=v1_post(extended_tweet=long))))
    assert (item.embedded[0].text, item.embedded[0].hashtags) == (LONG, ("end",))


def test_a_retweet_takes_the_whole_text_of_an_original_that_came_without_its_author(read):
    retweet = v2_post(
        1, text="RT @heron2: A lo…", referenced_tweets=[{"type": "retweeted", "id": str(FIRST_ID)}]
    )
    includes = {"users": [v2_user()], "tweets": [v2_post(author_id="2", note_tweet={"text": LONG})]}
    (item,) = read(lines({"data": retweet, "includes": includes}))
    assert (item.post.text, item.post.mentions, item.embedded) == (LONG, (Mention("heron2", "2"),), ())


def test_offsets_past_the_end_do_no_harm(read):
    entities = {"hashtags": [{"text": "Ebb", "indices": [140, 148]}]}
    (item,) = read(lines(v1_post(text="a &amp; b #Ebb", display_text_range=[0, 148], entities=entities)))
    assert (item.post.text, item.post.hashtags) == ("a & b #Ebb", ("ebb",))


@pytest.mark.parametrize(
    ("fields", "verified"),
    [
        ({"verified_type": "Business"}, True),
        ({"verified_type": "government", "is_blue_verified": True}, True),
        ({"verified": True, "verified_type": "none"}, True),
        ({"verified": True, "verified_type": "blue"}, False),
        ({"is_blue_verified": True}, False),
        ({"verified": None}, None),
    ],
)
def test_only_a_badge_that_cannot_be_bought_counts_as_verified(read, fields, verified):
    envelope = {"data": v2_post(), "includes": {"users": [v2_user(**fields)]}}
    items = read(lines(v1_post(user=v1_user(**fields)), envelope))
    assert [item.post.profile.verified for item in items] == [verified, verified]


def test_a_post_cut_at_any_byte_costs_only_itself(read):
    whole = lines(v1_post(1, retweeted_status=v1_post(7)))
    for length in range(1, len(whole) - 1):
        for glue in (b"\n", b""):
            items = read(lines(v1_post(0)) + whole[:length] + glue + lines(v1_post(2), v1_post(3)))
            # Glued on where a value was due, the next post is a well-formed part of the cut one.
            swallowed = not glue and numbers(items) == [0, None, 3] and whole[:length].rstrip()[-1:] in b":["
            assert numbers(items) == [0, None, 2, 3] or swallowed, whole[:length]


def test_a_line_break_inside_a_string_costs_only_that_post(read):
    broken = lines(v1_post(1)).replace(b"Tide", b"Ti\nde")
    assert numbers(read(lines(v1_post(0)) + broken + lines(v1_post(2)))) == [0, None, None, 2]


def test_the_order_of_keys_does_not_matter(read):
    post = v1_post()
    shuffled = [dict([*post.items()][turn:] + [*post.items()][:turn]) for turn in range(len(post))]
    assert read(lines(*shuffled)) == read(lines(post)) * len(post)


def test_usual_fields_can_be_absent(read):
    bare = {key: v1_post()[key] for key in ("id_str", "created_at", "text", "user")}
    without_user = {key: value for key, value in v1_post().items() if key != "user"}
    kept, rejected = read(lines(bare, without_user))
    assert (kept.post.id, kept.post.retweet_count) == (str(FIRST_ID), None)
    assert "no author" in rejected.reason


def test_unresolved_mentions_and_long_lines(read):
    entities = {"user_mentions": [{"screen_name": "suspended", "id": -1}]}
    post = v1_post(entities=entities, padding="x" * 200_000)
    assert read(json.dumps(post).encode())[0].post.mentions == (Mention("suspended"),)
