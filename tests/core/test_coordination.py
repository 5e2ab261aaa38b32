"""What makes a group, and what does not."""

import random

import numpy as np
import pytest

from credstream.core.coordination import ties
from credstream.core.coordination.acts import acts_of
from credstream.core.coordination.recent import RecentActs
from credstream.core.coordination.records import KINDS
from credstream.core.coordination.wording import Wordings, are_alike
from credstream.core.fields import HOUR
from credstream.core.post import Content
from credstream.core.post_columns import PostColumns
from credstream.core.records import StoredPost
from tests.made_up.campaigns import CREW, ROUND, START, campaign, chatter, post, sentence


@pytest.mark.parametrize("gap", [1000, 2 * HOUR])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_found_quick_or_slow_in_any_order(tmp_grouping, kind, gap):
    posts = 2 * campaign(kind, gap=gap) + chatter(30)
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


def retweets(rows):
    posts = [StoredPost(str(n), who, at, network="x", retweet_of=of) for n, (who, of, at) in enumerate(rows)]
    recent = RecentActs(2**15)
    return ties.find_ties(recent, recent.add(acts_of(PostColumns.of(posts))))


def test_busy_accounts_that_meet_by_chance_are_not_tied():
    rng = random.Random(1)
    rows = [(f"a{rng.randrange(300)}", f"p{rng.randrange(400)}", rng.randrange(HOUR)) for _ in range(20_000)]
    assert retweets(rows).ties == []


def test_a_large_campaign_is_found_although_neighbours_in_time_differ():
    rng = random.Random(1)
    rows = [(f"a{n}", f"p{turn}", rng.randrange(HOUR)) for n in range(300) for turn in range(12)]
    assert len({tie.account for tie in retweets(rows).ties}) == 300


def test_each_retweet_of_a_viral_post_is_compared_with_few(monkeypatch):
    compared, judge = [], ties._Comparison._judge
    monkeypatch.setattr(ties._Comparison, "_judge", lambda *all: compared.append(len(all[1])) or judge(*all))
    retweets([(f"a{n % 5000}", "viral", n) for n in range(20_000)])
    assert 0 < sum(compared) < 30 * 20_000


def test_texts_match_despite_a_changed_word():
    texts = [text for n in range(200) for text in (sentence(n), f"{sentence(n)[7:]} indeed")]
    wordings = Wordings(texts)
    bands, sketches = wordings.bands(), wordings.sketches()
    assert (
        np.mean((bands[:, ::2] == bands[:, 1::2]).any(axis=0) & are_alike(sketches[::2], sketches[1::2]))
        > 0.9
    )
    assert not (bands[:, 2::2] == bands[:, :-2:2]).any()


def test_a_short_text_has_no_fingerprint_in_any_script():
    found = Wordings(
        ["", "good morning @all https://example.org/a/long/address", "これは作り話の長い文章です。"]
    ).exact()
    assert (found != 0).tolist() == [False, False, True]


@pytest.mark.parametrize("seed", range(4))
def test_one_text_counts_once_however_often_it_is_repeated(seed):
    rng, advert = random.Random(seed), Content(text=sentence("advert"))
    rows = [(rng.choice(CREW), START + n // 4 * ROUND + rng.randrange(60_000)) for n in range(20 + 20 * seed)]
    posts = [StoredPost(str(n), who, at, network="x", content=advert) for n, (who, at) in enumerate(rows)]
    recent = RecentActs(2**15)
    assert ties.find_ties(recent, recent.add(acts_of(PostColumns.of(posts)))).ties == []


def test_the_same_text_and_link_are_one_act(tmp_grouping):
    posts = campaign("text")
    for each in posts:
        each.post.links = (f"https://example.org/{each.post.created_at // ROUND}",)
    (group,) = tmp_grouping.analyse(*posts).groups()
    assert (group.kinds, group.shared_acts) == (("link", "text"), 5)


def test_popular_posts_tie_those_who_retweet_them_at_one_moment():
    rng = random.Random(1)
    rows = [(f"once{n}", f"p{n % 6}", rng.randrange(20 * HOUR)) for n in range(20_000)]
    rows += [(who, f"p{turn}", turn * HOUR + rng.randrange(5000)) for who in CREW for turn in range(6)]
    assert len({tie.account for tie in retweets(rows).ties}) == len(CREW)
