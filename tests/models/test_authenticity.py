"""All profiles here are made up."""

import random

import numpy as np
import pytest

from credstream.core.fields import DAY
from credstream.core.post import Content, Profile
from credstream.core.records import Account, StoredPost
from credstream.core.scores import AccountView
from credstream.models.adaptation import AccountLearner, adapt
from credstream.models.authenticity import AuthenticityModel, client_kind, habits_of
from credstream.models.part import SHIPPED, Part, pack
from credstream.models.reasons import reasons
from credstream.models.upgrade import upgraded
from tests.made_up.profiles import PERSON, TODAY, chat, score, view
from tests.support.models import score_rows


@pytest.fixture(scope="module")
def shipped():
    return AuthenticityModel(Part.read(SHIPPED / "authenticity"))


def ticker(count=8, pause=1_800_000, **fields):
    return [
        StoredPost(
            str(n),
            "1",
            TODAY + pause * n,
            Content(f"Tea closes at {n}.50 today https://t.co/{n}", links=(f"https://example.org/{n}",)),
            **fields,
        )
        for n in range(count)
    ]


def test_the_shipped_model_passes_people_and_newsrooms_but_not_bought_followers(shipped):
    assert score(shipped) > 0.85
    assert score(shipped, followers=2_000_000, friends=150, statuses=90_000, favourites=0, listed=9000) > 0.5
    assert score(shipped, followers=8, friends=1900, statuses=15, favourites=0, listed=0) < 0.3


@pytest.mark.parametrize("field", ["followers", "favourites", "listed"])
def test_more_audience_or_likes_never_lowers_the_score(shipped, field):
    scores = [score(shipped, **{field: count}) for count in (0, 1, 30, 999, 1001, 10**5, 10**12)]
    assert scores == sorted(scores)


def test_the_year_does_not_matter(shipped):
    shift = 4000 * DAY
    assert score(shipped, as_of=TODAY + shift, created_at=PERSON.created_at + shift) == score(shipped)


def test_an_unknown_count_is_not_read_as_zero(shipped):
    assert score(shipped, favourites=0) + 0.03 < score(shipped, favourites=None, listed=None, created_at=None)


def test_too_little_evidence_gives_a_reason_and_either_counts_or_posts_are_enough(shipped):
    unknown = Account("1")
    few = [AccountView(unknown, []), AccountView(unknown, chat(2)), view(friends=None, statuses=None)]
    few.append(AccountView(unknown, chat(retweet_of="0")))
    for value, reason, openly in score_rows(shipped, few):
        assert (value, openly) == (None, None) and reason.startswith("too little evidence")
    enough = [AccountView(unknown, chat(3)), view(statuses=None), AccountView(unknown, ticker())]
    assert [value > 0.5 for value, _, _ in score_rows(shipped, enough)] == [True, True, False]


@pytest.mark.parametrize("unknown", [{}, {"favourites": None, "listed": None}])
def test_a_ticker_is_found_without_its_client_even_behind_a_persons_profile(shipped, unknown):
    assert score(shipped, ticker(), **unknown) < 0.5 < score(shipped, chat(), **unknown)


@pytest.mark.parametrize(("pause", "count"), [(1_800_000, 7), (433_000, 6), (60_000, 0), (DAY, 0)])
def test_regular_pauses_count_unless_rounded_times_could_give_them(pause, count):
    assert habits_of([view(ticker(pause=pause))])[0].on_schedule == count


def test_a_feed_is_told_apart_from_a_fake_person_and_from_a_person(shipped):
    views = [
        view(chat(client="IFTTT")),
        view(description="I am a bot that reports the price of tea.", favourites=None),
        view(chat(1, retweet_of="0"), followers=0, friends=0, statuses=40, favourites=1),
        view(chat(client="Twitter for iPhone"), handle="TeaBot"),
    ]
    said = [(value < 0.5, openly) for value, _, openly in score_rows(shipped, views)]
    assert said == [(True, True), (True, True), (True, False), (False, False)]


@pytest.mark.parametrize(
    ("kind", "clients"),
    [
        ("phone", ["Twitter for iPhone", "Twitter for  Android", "Tweetbot for iOS"]),
        ("feed_tool", ["IFTTT", "twitterfeed", "twittbot.net", "Cheap Bots, Done Quick!", "WordPress.com"]),
        ("usual", ["Twitter Web App", "web", "TweetDeck", "Hootsuite Inc.", "twitter"]),
        ("other", ["BuzzFeed", "Botanic Gardens", "Automobile Club"]),
    ],
)
def test_clients_are_known_by_name(kind, clients):
    assert {client_kind(each) for each in clients} == {kind}


@pytest.mark.parametrize(
    ("profile", "says"),
    [
        ({"handle": "tea_bot"}, True),
        ({"name": "紅茶bot"}, True),
        ({"description": "Unofficial bot by a fan"}, True),
        ({"description": "Automated account. Prices every hour"}, True),
        ({"handle": "abbot", "name": "Ann Talbot"}, False),
        ({"description": "Not a bot. I block bots"}, False),
        ({"description": "Bot researcher. Robotics and automation"}, False),
    ],
)
def test_only_a_plain_statement_counts_as_saying_that_it_is_automated(profile, says):
    assert habits_of([AccountView(Account("a", profile=Profile(0, **profile)), [])])[0].declared is says


def test_reasons_name_what_weighed_most_and_only_the_posts_that_were_read(shipped):
    fed = reasons(shipped, view(chat(client="IFTTT"), stored=191))
    assert fed[0] == "All of its last 8 posts came through IFTTT."
    assert fed[-1] == "Raising the score: it has liked 2,500 posts and has written 4,000 posts."
    ticking = reasons(shipped, view(ticker()))
    assert "7 of its 8 stored posts repeated the wording of the one before." in ticking
    assert not any("came through" in each for each in ticking)


def test_a_part_of_the_first_release_scores_and_explains_from_the_profile_alone():
    formats = [], ["favourites"]
    lines = [{"optional": each, "intercept": -1, "weights": {"followers": 0.5}} for each in formats]
    model = AuthenticityModel(upgraded("authenticity", Part(None, {"weights.json": pack(lines)})))
    fed = view(chat(client="IFTTT"), followers=0)
    assert score_rows(model, [fed, view(chat(), statuses=None)]) == [
        (round(1 / (1 + np.e), 4), None, None),
        (None, "follower, friend or post count unknown", None),
    ]
    assert reasons(model, fed) == ["It has 0 followers."]


def test_labels_teach_what_the_shipped_model_has_backwards(shipped):
    chance = random.Random(0)

    def accounts(count):
        """These bots like far more than these people do."""
        likes = [round((300 if n % 2 else 30_000) * chance.lognormvariate(0, 1)) for n in range(count)]
        return [view(key=str(n), favourites=each) for n, each in enumerate(likes)], np.arange(count) % 2 == 1

    views, verdicts = accounts(60)
    unscorable = AccountView(Account("bare"), [])
    found = adapt(
        AccountLearner, Part.read(SHIPPED / "authenticity"), [*views, unscorable], [*verdicts, True]
    )
    assert found.is_adapted and found.before < 0.5 and found.after > 0.9
    model, (others, truth) = AuthenticityModel(found.part), accounts(200)
    assert np.mean([value > 0.5 for value, _, _ in score_rows(model, others)] == truth) > 0.85
    assert score_rows(model, [unscorable]) == score_rows(shipped, [unscorable])
    assert reasons(model, view(favourites=90_000))[0].startswith("It has liked 90,000 posts")
