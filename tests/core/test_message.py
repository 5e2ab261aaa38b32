import contextlib
import itertools

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from credstream.core.errors import CredstreamError
from credstream.core.events import (
    AccountRemoval,
    Deletion,
    Gap,
    ProfileSeen,
    RetweetCount,
    Sighting,
    rejected,
)
from credstream.core.fields import Id, has_only_id_characters
from credstream.core.message import BadMessage, decode, encode, encode_event
from credstream.core.post import Mention, Post, Profile, given_id, stored_id

FORMAT_1 = (
    b'{"credstream":1,"run":"r","sent_at":3,"event":{"type":"post","post":{"id":"1","author_id":"2",'
    b'"created_at":5,"text":"tea","profile":{"as_of":5,"followers":0},"mentions":[["made_up","9"]]},'
    b'"topics":["all"],"top_level":true}}'
)


def test_format_1_stays_readable():
    post = Post("1", "2", 5, "tea", Profile(5, followers=0), mentions=(Mention("made_up", "9"),))
    sighting = Sighting(post, ("all",), top_level=True)
    assert decode(FORMAT_1).events == decode(encode([encode_event(sighting)], "r", 3)).events == [sighting]
    assert decode(FORMAT_1.replace(b'"2"', b'"did:plc:a"')).events[0].post.network == "bluesky"


def test_format_2_stays_readable():
    sighting = Sighting(Post("1", "2", 5, "tea"), ("all",))
    data = (
        b'{"credstream":2,"run":"r","sent_at":3,"events":[{"type":"post",'
        b'"post":{"id":"1","author_id":"2","created_at":5,"text":"tea"},"topics":["all"]}]}'
    )
    assert decode(data).events == [sighting]


@pytest.mark.parametrize("given", ["7", "a/b+c=", "-", "~7", "reddit:7", "渡轮 50%", "%41", "did:plc:a"])
def test_any_text_is_an_id_of_its_own_network(given):
    stored = [stored_id(network, given) for network in ("x", "bluesky", "reddit", "weibo")]
    assert len(set(stored)) == 4
    assert all(map(has_only_id_characters, stored))
    assert set(map(given_id, stored)) == {given}


def test_the_ids_of_x_and_bluesky_are_stored_as_they_are():
    assert (stored_id("x", "7"), stored_id("bluesky", "did:plc:a")) == ("7", "did:plc:a")


@pytest.mark.parametrize("data", [FORMAT_1.replace(b":1,", b":4,"), b'{"credstream":4,"other":"shape"}'])
def test_a_newer_format_is_refused_and_not_rejected(data):
    with pytest.raises(CredstreamError, match="Upgrade"):
        decode(data)


@pytest.mark.parametrize(
    "post",
    [
        Post("1", "2", 5, "\ud83d"),
        Post("1\0", "2", 5, ""),
        Post("1", "", 5, ""),
        Post("1", "2", 5, "", network="a/b"),
        Post("1", "2", -5, ""),
        Post("1", "2", 5, "", retweet_count=2**64),
        Post("1", "2", 5, "x" * 100_001),
        Post("1", "2", 5, "", hashtags=("x" * 1000,) * 1000),
    ],
)
def test_what_a_store_could_not_hold_is_stopped_at_the_source(post):
    with pytest.raises(BadMessage):
        encode_event(Sighting(post, ("all",)))


def test_a_broken_limit_is_reported_by_the_name_of_its_field():
    post = Post("1", "2", 5, "tea", Profile(5, followers=10**13))
    with pytest.raises(BadMessage, match=r"at `post\.profile\.followers`"):
        encode_event(Sighting(post, ("all",)))


def with_every_id(make):
    """One event of each kind that has ids, with each id field set to `make()`."""
    post = Post(make(), make(), 5, "tea", mentions=(Mention("made_up", make()),), later_ids=(make(),))
    for field in msgspec.structs.fields(Post):
        if field.type == Id | None:
            setattr(post, field.name, make())
    return [
        Sighting(post, ("all",)),
        ProfileSeen(make(), Profile(5)),
        RetweetCount(make(), make(), 1, 5),
        Deletion(make(), make()),
        AccountRemoval(make()),
        Gap(make(), "x", 1, 2, "made up"),
        msgspec.structs.replace(rejected("made-up", 1, "made up", b""), id=make()),
    ]


@pytest.mark.parametrize("bad", ["", "a b", "a\n", "\x7f", "é", "٣", "1" * 513])
def test_every_id_is_checked_at_the_source_and_again_in_ingest(bad):
    numbers = itertools.count()
    decode(encode(map(encode_event, with_every_id(lambda: f"at://{next(numbers)}")), "r", 3))
    for place in range(next(numbers)):
        ids = itertools.chain(["1"] * place, [bad], itertools.repeat("1"))
        events = with_every_id(ids.__next__)
        with pytest.raises(BadMessage):
            list(map(encode_event, events))
        with pytest.raises(BadMessage, match="not a credstream message"):
            decode(encode(map(msgspec.json.encode, events), "r", 3))
    with pytest.raises(BadMessage):
        decode(encode([], bad, 3))


@pytest.mark.parametrize("old, new", [(b'"all"', b'"a/b"'), (b'"all"', b'""'), (b'"9"', b'"9 9"')])
def test_the_characters_of_format_1_are_checked_too(old, new):
    with pytest.raises(BadMessage):
        decode(FORMAT_1.replace(old, new))


@given(st.integers(0, len(FORMAT_1)), st.binary(max_size=8))
def test_no_bytes_crash_the_decoder(place, noise):
    with contextlib.suppress(BadMessage, CredstreamError):
        assert decode(FORMAT_1[:place] + noise + FORMAT_1[place + 1 :]).credstream <= 3
