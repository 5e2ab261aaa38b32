"""Accounts in windows and among chosen posts, the words about them, and retweets that look bought."""

from datetime import timedelta

import pytest

from credstream.core.fields import to_millis
from credstream.daemon.views.ranking import print_amplified
from credstream.queries.accounts import explanation, wording
from credstream.queries.accounts.amplified import amplified_page
from credstream.queries.accounts.explanation import explain_account
from credstream.queries.accounts.ranking import Order, ranking_of
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.store.opening import open_store
from tests.made_up import campaigns
from tests.made_up.tweets import START, retweet, tweet, user
from tests.support.pipeline import Pipeline

BY_RETWEETS = Order(by="retweets_received", limit=2)
BOUGHT = {"statuses_count": 9000, "favourites_count": 0, "listed_count": 0, "description": ""}
SCHEDULED = {"source": "dlvr.it"}


def minutes(first, last):
    return Filter().during(*(to_millis(START + timedelta(minutes=at)) for at in (first, last)))


def records():
    """Three posts in the first minute. Bots retweet two of them later, and readers the third."""
    promotion = tweet(100, user(1, 5), "Buy this penny stock", retweets=9000, second=0)
    news = tweet(101, user(2, 900_000, 0, verified=True), "The dam holds", retweets=40, second=1)
    witness = tweet(102, user(3, 80), "I can see the dam from here", retweets=5000, second=2)
    bots = [user(100 + n, 1, 1900) | BOUGHT for n in range(14)]
    return [
        *(retweet(200 + n, bot, promotion, second=600 + n) for n, bot in enumerate(bots)),
        *(retweet(300 + n, bot, news, second=1200 + n) for n, bot in enumerate(bots[:12])),
        *(retweet(400 + n, user(200 + n), witness, second=(610, 1210)[n < 3]) for n in range(11)),
        tweet(500, user(4, 400), "My report on the dam", second=1300) | SCHEDULED,
        retweet(501, bots[0], tweet(103, user(5), "Good morning", second=3), second=4),
    ]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with open_store(str(tmp_path_factory.mktemp("accounts") / "db"), create=True) as store:
        Pipeline(store).feed(*records()).settle()
        with open_database(store) as database:
            yield database


def received(ranking):
    return [(row.account_id, row.posts, row.retweets_received) for row in ranking.accounts]


def said(db, account, about):
    return " ".join(
        each.text for each in explain_account(db, account, Filter(), 0).summary if each.about == about
    )


def test_a_window_counts_the_retweets_made_in_it_and_their_change(db):
    found = ranking_of(db, minutes(20, 30), BY_RETWEETS)
    assert received(found) == [("2", 0, 12), ("3", 0, 3)]
    assert (found.before.previous, found.before.changes) == ([0, 8], [12, -5])
    assert "made in this window" in found.retweets_counted
    assert found.accounts[1].credibility_reason == "no post in this window"


def test_the_first_window_of_a_store_has_no_change_and_no_later_retweets(db):
    found = ranking_of(db, minutes(0, 5), BY_RETWEETS)
    assert (received(found), found.before) == ([("5", 1, 1), ("1", 1, 0)], None)


def test_without_stored_retweets_a_window_says_that_it_counts_reported_ones(tmp_store):
    Pipeline(tmp_store).feed(
        tweet(1, user(1), retweets=7, second=0), tweet(2, user(1), retweets=9, second=90)
    )
    with open_database(tmp_store) as database:
        found = ranking_of(database, minutes(1, 2), BY_RETWEETS)
    assert (received(found), found.before.changes) == ([("1", 1, 9)], [2])
    assert "reported counts" in found.retweets_counted


def test_a_search_chooses_the_posts_that_count_and_leaves_the_scores_alone(db):
    whole = {row.account_id: row for row in ranking_of(db, Filter(), Order(limit=99)).accounts}
    found = {row.account_id: row for row in ranking_of(db, Filter(search="penny"), Order(limit=99)).accounts}
    assert found.keys() == {"1", *map(str, range(100, 114))}
    assert (whole["100"].posts, found["100"].posts, found["1"].retweets_received) == (3, 1, 9000)
    assert all(row.credibility == whole[key].credibility for key, row in found.items())


def test_only_both_signs_together_make_retweets_look_bought(db):
    [row] = amplified_page(db, Filter()).accounts
    assert (row.account_id, row.low_retweeters, row.retweets_per_post, row.post_id) == ("1", 14, 9000, "100")
    assert said(db, "1", "amplification") == row.finding
    assert "anyone can buy retweets for any account" in row.finding
    assert not amplified_page(db, minutes(20, 30)).accounts


def test_an_explanation_has_the_stories_that_the_account_spread(db):
    parts = {each.text: each.part for each in explain_account(db, "1", Filter(), 0).stories}
    assert parts == {
        "Buy this penny stock": "It wrote 1 post and drew 14 stored retweets in this story of 15 accounts."
    }
    [story] = explain_account(db, "100", minutes(20, 30), 0).stories
    assert (story.text, story.posts, story.retweets) == ("The dam holds", 0, 1)


def test_no_share_is_given_of_a_handful_of_retweeters(db):
    assert said(db, "5", "retweets").endswith("The stored retweets are by 1 account.")
    ranked = ranking_of(db, Filter(), Order(by="inauthentic_retweeters", limit=4))
    assert ([row.account_id for row in ranked.accounts], ranked.ranks) == (["1", "2", "3", "5"], [1, 1, 3, 4])


def test_a_publisher_that_follows_nobody_has_no_score_and_not_no_credibility(db):
    assert said(db, "2", "standing").startswith("No credibility score, because the formula divides")


def test_one_scheduled_post_is_too_little_to_call_an_account_automated(db):
    found = explain_account(db, "4", Filter(), 0)
    assert found.authenticity < 0.5 and found.openly_automated is False
    assert "unclear" in said(db, "4", "automation")


@pytest.mark.parametrize(
    ("authenticity", "posts", "verified", "words"),
    [
        (0.99, 8, False, "does not tell who runs it"),
        (0.43, 8, False, "unclear: the signs are mixed"),
        (0.6, 8, False, "unclear"),
        (0.01, 4, False, "too few posts"),
        (0.01, 8, True, "does not make an account fake"),
        (0.01, 8, False, "no proof"),
    ],
)
def test_a_low_score_has_its_caveat_and_evidence_in_one_sentence(authenticity, posts, verified, words):
    text = wording.automation(wording.Automation(authenticity, posts, True, verified, False, False))
    assert words in text and f"last {posts} stored posts" in text
    assert ". " not in text


def test_a_score_that_comes_from_having_no_retweets_says_so(tmp_store):
    popular = tweet(1, user(1, 100, 100), retweets=9000)
    Pipeline(tmp_store).feed(popular, tweet(2, user(2, 100, 100)), tweet(3, user(3, 1, 1), retweets=4400))
    with open_database(tmp_store) as database:
        assert "comes mostly from its lack of retweets" in said(database, "2", "standing")


def test_posts_without_retweet_counts_are_not_said_to_have_no_retweets(tmp_store):
    Pipeline(tmp_store).feed(tweet(1, user(1), retweets=None), tweet(2, user(2), retweets=0))
    with open_database(tmp_store) as database:
        assert said(database, "1", "retweets").startswith("How often it was retweeted is unknown")
        assert said(database, "2", "retweets").startswith("No retweet of its 1 stored post was seen")


def test_a_standing_does_not_claim_retweets_of_the_account(db):
    assert said(db, "4", "standing").startswith("On a measure of audience and retweets, which says nothing")


def test_a_member_that_barely_joined_is_not_given_the_evidence_of_its_group(tmp_store):
    core = campaigns.campaign("text", rounds=range(3, 25))
    with_guest = campaigns.campaign("text", [*campaigns.CREW, "guest"], range(3), gap=20_000)
    Pipeline(tmp_store).feed(*with_guest, *core).settle()
    with open_database(tmp_store) as database:
        assert said(database, "ann", "group").endswith("more than chance is strong.")
        assert said(database, "guest", "group").endswith("weak for this account, and strong for the group.")


def test_an_empty_list_of_bought_retweets_clears_nobody(db, capsys):
    print_amplified(amplified_page(db, minutes(20, 30)))
    assert "none found, which clears no account" in capsys.readouterr().out


def test_the_caution_about_low_text_trust_needs_five_posts(tmp_store, monkeypatch):
    monkeypatch.setattr(explanation, "LOW_TRUST", 1)  # Any wording is low, whatever the model.
    text = "They are hiding the truth about the dam from all of us"
    four = [tweet(10 + n, user(1, 90_000), text, retweets=900) for n in range(4)]
    five = [tweet(20 + n, user(2, 90_000), text, retweets=900) for n in range(5)]
    readers = [tweet(30 + n, user(30 + n)) for n in range(20)]
    Pipeline(tmp_store).feed(*four, *five, *readers).settle()
    with open_database(tmp_store) as database:
        for account, is_cautioned in ("1", False), ("2", True):
            found = explain_account(database, account, Filter(), 0)
            assert found.recent_text_trust < 1 and found.topics[0].credibility_class >= 3
            assert ("low on text trust" in " ".join(found.topics[0].cautions)) is is_cautioned
