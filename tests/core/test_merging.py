from functools import reduce
from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from credstream.core.events import Sighting
from credstream.core.merging import merge_posts, merge_profiles, set_profiles, to_stored
from credstream.core.post import Mention, Post, Profile
from credstream.core.records import Account

few = st.sampled_from
maybe = lambda *values: few([None, *values])  # noqa: E731

profiles = st.builds(
    Profile,
    as_of=few([1, 2, 3]),
    handle=maybe("a", "b"),
    followers=maybe(1, 2),
    verified=maybe(True, False),
    listed=maybe(1, 2),
    description=maybe("", "made up"),
    has_url=maybe(True, False),
    link=maybe("https://example.org"),
    default_image=maybe(False),
    signed_in_only=few([False, False, True]),
)
posts = st.builds(
    Post,
    id=st.just("1"),
    author_id=st.just("2"),
    created_at=few([1, 2]),
    text=few(["", "tea", "tee", "tea time"]),
    profile=st.none() | profiles,
    lang=maybe("en", "de"),
    retweet_of=few([None, None, None, "9"]),
    retweet_count=maybe(0, 1, 2),
    reply_to=maybe("3", "4"),
    mentions=few([(), (Mention("a"),), (Mention("a", "3"),), (Mention("b", "4", True),)]),
    hashtags=few([(), ("a",), ("b",), ("a", "b")]),
    edit=few([0, 0, 1]),
    links=few([(), ("https://example.org",)]),
    client=maybe("Web", "App"),
    like_count=maybe(1, 2),
)
sightings = st.builds(Sighting, posts, few([("a",), ("b",)]), st.booleans())


@given(st.lists(sightings, min_size=2, max_size=4), st.randoms())
def test_sightings_merge_alike_in_any_order_and_with_repeats(seen, rng):
    shuffled = rng.sample(seen * 2, 2 * len(seen))
    assert reduce(merge_posts, map(to_stored, seen)) == reduce(merge_posts, map(to_stored, shuffled))


def merged(*seen):
    account = Account("2")
    for profile in seen:
        set_profiles(account, merge_profiles(account.profiles, profile))
    return account


@given(st.lists(profiles, min_size=2, max_size=4), st.randoms())
def test_profiles_merge_alike_in_any_order_and_with_repeats(seen, rng):
    assert merged(*seen).profile == merged(*rng.sample(seen * 2, 2 * len(seen))).profile


def test_each_field_of_a_profile_is_the_newest_that_was_known():
    old = Profile(1, "old", followers=1, friends=10, verified=True, has_url=True, link="https://example.org")
    middle = Profile(2, friends=20, description="made up", has_url=False, signed_in_only=True)
    new = Profile(3, "new", followers=3)
    expected = Profile(3, "new", None, 3, 20, True, has_url=False, description="made up", signed_in_only=True)
    for order in permutations([old, middle, new]):
        assert merged(*order).profile == expected


def test_full_profiles_are_stored_once():
    old, new = (Profile(n, "a", followers=n, friends=n) for n in (1, 3))
    for order in permutations([old, Profile(2, followers=2), new]):
        assert merged(*order) == Account("2", profile=new, handle_key="a")


def test_each_sighting_fills_in_what_the_other_lacks():
    one = Post("1", "2", 5, "tea", lang="en", hashtags=("tea",), like_count=3)
    other = Post("1", "2", 5, "tea", reply_to="7", client="Web", like_count=1)
    merged = merge_posts(*(to_stored(Sighting(each, ("all",))) for each in (one, other)))
    assert (merged.lang, merged.client, merged.like_count) == ("en", "Web", 3)
    assert (merged.content.hashtags, merged.content.reply_to) == (("tea",), "7")
