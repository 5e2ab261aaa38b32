"""What makes a group, and what does not."""

import random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.campaigns import audience
from benchmarks.groups import in_groups
from credstream.core.coordination import finder, ties
from credstream.core.coordination.wording import Wordings, are_alike
from credstream.core.fields import HOUR
from credstream.core.post import UNKNOWN_POST, Content, Mention
from credstream.core.records import ProfileCounts, StoredPost
from tests.made_up.campaigns import CREW, ROUND, START, campaign, chatter, post, sentence


@pytest.mark.parametrize(
    ("kind", "gap"),
    [
        ("hashtag", 1000),
        *((kind, gap) for kind in ("retweet", "reply", "link", "text") for gap in (1000, HOUR)),
    ],
)
def test_each_kind_is_found_quick_or_slow_in_any_order(tmp_grouping, kind, gap):
    posts = chatter(30)
    for turn in range(5):  # Each leads in turn, or the first would be the others' source.
        posts += 2 * campaign(kind, CREW[turn:] + CREW[:turn], [turn], gap=gap)
    random.Random(1).shuffle(posts)
    (group,) = tmp_grouping.analyse(*posts[:35]).analyse(*posts[35:]).groups()
    assert (list(group.account_ids), group.kinds, group.shared_acts) == (CREW, (kind,), 5)
    assert (group.last_at - group.first_at).total_seconds() * 1000 == 4 * ROUND + 3 * gap


@pytest.mark.parametrize(
    "posts",
    [
        pytest.param(campaign("link", CREW[:2]), id="two accounts"),
        pytest.param(campaign("link", rounds=range(2)), id="two acts"),
        pytest.param(
            campaign("text", rounds=range(2), links=("https://example.org",))[:4], id="one post each"
        ),
        pytest.param(campaign("link", gap=25 * HOUR), id="days apart"),
        pytest.param(
            campaign("reply", CREW[:2]) + campaign("reply", CREW[1:3], name="d"), id="two at a time"
        ),
        pytest.param(
            campaign("link", CREW[:2]) + campaign("link", CREW[2:], network="bluesky"), id="networks"
        ),
        pytest.param(
            [post(f"p{n}", CREW[n % 4], START + n, retweet_of="-") for n in range(40)], id="unknown"
        ),
        pytest.param([post(f"p{n}", CREW[n % 4], START + n, sentence(1)) for n in range(40)], id="one text"),
    ],
)
def test_too_little_shared_activity_makes_no_group(tmp_grouping, posts):
    assert tmp_grouping.analyse(*posts).groups() == []


def stored(rows):
    """Posts from tuples of an author, a time after the start, and the other fields."""
    return [
        StoredPost(f"n{number}", who, START + at, network="x", **fields)
        for number, (who, at, fields) in enumerate(rows)
    ]


def retweets(rows):
    return stored((who, at, {"retweet_of": of}) for who, of, at in rows)


@pytest.mark.parametrize("fields", [{}, {"retweet_of": UNKNOWN_POST}], ids=["slogans", "unnamed retweets"])
def test_short_texts_at_one_time_are_acts(fields):
    slogans = [Content(sentence(turn)[:13]) for turn in range(6)]
    rows = [
        (who, turn * ROUND + place * 9000, {"content": slogan, **fields})
        for turn, slogan in enumerate(slogans)
        for place, who in enumerate(CREW)
    ]
    assert in_groups(stored(rows)) == set(CREW)


@pytest.mark.parametrize("is_named", [False, True])
def test_an_account_that_is_copied_is_no_member(is_named):
    rows = []
    for turn in range(8):
        rows.append(("newsroom", turn * ROUND, {"content": Content(sentence(turn))}))
        copy = Content(sentence(turn), mentions=(Mention(None, "newsroom"),) * is_named)
        delay = 2000 if is_named else 120_000
        rows += [(who, turn * ROUND + delay + n * 1000, {"content": copy}) for n, who in enumerate(CREW)]
    assert in_groups(stored(rows)) == set(CREW)


def test_a_large_account_is_a_source_however_soon_it_is_copied():
    rows = []
    for turn in range(8):
        for place, who in enumerate(["newsroom", *CREW]):
            seen = ProfileCounts(START, 40 if place else 900_000, None, None, None)
            rows.append(
                (who, turn * ROUND + place * 1000, {"content": Content(sentence(turn)), "audience": seen})
            )
    assert in_groups(stored(rows)) == set(CREW)


def test_a_source_is_known_although_each_period_has_only_one_of_its_posts(monkeypatch):
    monkeypatch.setattr("benchmarks.groups.MAX_POSTS", 5)
    monkeypatch.setattr(finder, "PERIOD_POSTS", 5)
    monkeypatch.setattr(finder, "MARGIN_POSTS", 0)
    rows = []
    for turn in range(8):
        said = {"content": Content(sentence(turn))}
        rows += [("newsroom", turn * ROUND, said), *((who, turn * ROUND + 40_000, said) for who in CREW)]
    assert in_groups(stored(rows)) == set(CREW)


def test_the_independent_followers_of_an_outlet_are_no_group():
    assert in_groups(audience("retweets", 0.3, seed=1, outlets=5)) == set()


def test_busy_accounts_that_meet_by_chance_are_no_group():
    rng = random.Random(1)
    rows = [(f"a{rng.randrange(300)}", f"p{rng.randrange(400)}", rng.randrange(HOUR)) for _ in range(10_000)]
    assert in_groups(retweets(rows)) == set()


def test_a_large_campaign_is_found_although_neighbours_in_time_differ():
    rng = random.Random(1)
    rows = [
        (f"a{n}", f"p{turn}", turn * ROUND + rng.randrange(HOUR // 12))
        for n in range(300)
        for turn in range(12)
    ]
    assert len(in_groups(retweets(rows))) > 290


def test_each_retweet_of_a_viral_post_is_compared_with_few(monkeypatch):
    compared, judge = [], ties._judge
    monkeypatch.setattr(ties, "_judge", lambda acts, met: compared.append(len(met.act)) or judge(acts, met))
    in_groups(retweets([(f"a{n % 2000}", f"viral{n // 2000}", n) for n in range(8000)]))
    assert 0 < sum(compared) <= 32 * 8000


def test_popular_posts_tie_those_who_retweet_them_at_one_moment():
    rng = random.Random(1)
    rows = [(f"once{n}", f"p{n % 6}", rng.randrange(20 * HOUR)) for n in range(10_000)]
    rows += [(who, f"p{turn}", turn * HOUR + rng.randrange(5000)) for who in CREW for turn in range(6)]
    assert in_groups(retweets(rows)) == set(CREW)


def test_one_text_counts_once_however_often_it_is_repeated():
    rng, advert = random.Random(1), {"content": Content(sentence("advert"))}
    rows = [(rng.choice(CREW), n // 4 * ROUND + rng.randrange(60_000), advert) for n in range(80)]
    assert in_groups(stored(rows)) == set()


def test_texts_match_despite_a_changed_word():
    wordings = Wordings(
        pa.array([text for n in range(200) for text in (sentence(n), f"{sentence(n)[7:]} indeed")])
    )
    bands, sketches = np.array(wordings.bands()), wordings.sketches()
    is_found = (bands[:, ::2] == bands[:, 1::2]).any(axis=0) & are_alike(sketches[::2], sketches[1::2])
    assert is_found.mean() > 0.9
    assert not (bands[:, 2::2] == bands[:, :-2:2]).any()


def test_a_short_text_has_no_fingerprint_in_any_script():
    texts = ["", "good morning @all https://example.org/a/long/address", "これは作り話の長い文章です。"]
    assert (Wordings(pa.array(texts)).exact_if_long() != 0).tolist() == [False, False, True]


def test_the_same_text_and_link_are_one_act(tmp_grouping):
    posts = campaign("text")
    for each in posts:
        each.post.links = (f"https://example.org/{each.post.created_at // ROUND}",)
    (group,) = tmp_grouping.analyse(*posts).groups()
    assert (group.kinds, group.shared_acts) == (("text",), 5)
