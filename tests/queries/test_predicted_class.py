"""`predicted_class` is cut by the scale of each row's topic. The accounts are made up."""

import random
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from credstream.core.predicted_class import FEWEST_FOR_A_SCALE
from credstream.models.account import ClassModel
from credstream.queries.accounts.explanation import explain_account
from credstream.queries.accounts.rows import all_accounts
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from tests.made_up.tweets import tweet, user
from tests.support.pipeline import Pipeline

TOPICS = ["tea=tea", "rain=rain"]


def crowd(accounts=150, *, with_counts=True):
    """Everybody posts on both topics."""
    chance, posts = random.Random(0), []
    for number in range(1, accounts + 1):
        followers = int(10 ** chance.uniform(1, 4.5))
        author = user(number, followers, chance.randrange(100, 900)) | {"listed_count": followers // 80}
        if not with_counts:
            del author["followers_count"], author["friends_count"]
        posts.append(tweet(1000 + number, author, "tea in the rain"))
    return posts


def celebrity():
    author = user(999, 400_000, 10, verified=True) | {"listed_count": 5000}
    return tweet(9000, author, "rain", retweets=2000)


def rows_of(store, **filters):
    with open_database(store) as db:
        return [
            row for rows in all_accounts(db, Filter.parse(filters, "accounts")).as_structs() for row in rows
        ]


def agreement(rows):
    return fmean(row.predicted_class == row.credibility_class for row in rows)


def stored_classes(store):
    with open_database(store) as db:
        return {row["id"]: row["predicted_class"] for row in db.rows("FROM accounts")}


def test_an_account_has_the_class_of_each_topic(tmp_store):
    Pipeline(tmp_store, TOPICS).feed(*crowd(), celebrity()).score()
    rows = rows_of(tmp_store)
    with open_database(tmp_store) as db:
        for topic in db.snapshot.topics:
            own = [row for row in rows if row.topic == topic.topic]
            assert agreement(own) > 0.7
            counts = Counter(row.predicted_class for row in own)
            assert topic.predicted_classes == [counts[number] for number in range(1, 6)]
        largest = max(rows, key=lambda row: (row.topic == "tea", row.credibility))
        found = explain_account(db, largest.account_id, Filter())
    classes = {each.topic: each.predicted_class for each in found.topics}
    assert classes["tea"] == 5 > classes["rain"]
    chosen = rows_of(tmp_store, where=["predicted_class>=4"])
    assert [(row.account_id, row.topic) for row in chosen] == [
        (row.account_id, row.topic) for row in rows if row.predicted_class >= 4
    ]


def test_a_window_cuts_by_its_own_scale(tmp_store):
    Pipeline(tmp_store).feed(*crowd(), celebrity()).score()
    before_the_celebrity = rows_of(tmp_store, until="2020-01-01T01:00Z")
    assert len(before_the_celebrity) == 150
    assert agreement(before_the_celebrity) > 0.7
    stored = stored_classes(tmp_store)
    assert fmean(stored[row.account_id] == row.credibility_class for row in before_the_celebrity) < 0.4


@pytest.mark.parametrize(("accounts", "with_counts"), [(FEWEST_FOR_A_SCALE - 2, True), (60, False)])
def test_a_topic_without_a_scale_keeps_the_stored_class(tmp_store, accounts, with_counts):
    Pipeline(tmp_store).feed(*crowd(accounts, with_counts=with_counts), celebrity()).score()
    rows = rows_of(tmp_store)
    assert {row.account_id: row.predicted_class for row in rows} == stored_classes(tmp_store)
    assert min(row.predicted_class for row in rows) == 1
    assert next(row.predicted_class for row in rows if row.account_id == "999") >= 4


def test_scores_of_an_earlier_model_keep_their_class(tmp_store, monkeypatch):
    def without_standing(_, features):
        return np.tile(np.float32([0, 0, 0, 1, 0, np.nan, np.nan, np.nan]), (len(features), 1))

    monkeypatch.setattr(ClassModel, "outputs", without_standing)
    Pipeline(tmp_store).feed(*crowd(40)).score()
    assert {row.predicted_class for row in rows_of(tmp_store)} == {4}
