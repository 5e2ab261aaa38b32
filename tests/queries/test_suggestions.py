"""Which posts are offered for labelling."""

import json

import pytest

from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.queries.labels import set_label
from credstream.queries.posts.suggestions import worth_labelling
from tests.made_up.tweets import retweet, tweet, user, write
from tests.support.commands import replay, run
from tests.support.pipeline import Pipeline

CLAIM = "Officials say that the made-up bridge over the river has collapsed, killing 12"
SPREADING = tweet(11, user(1), CLAIM, retweets=900)
POSTS = (
    SPREADING,
    *(tweet(number, user(number), CLAIM) for number in (12, 13, 14)),
    retweet(15, user(5), SPREADING),
    tweet(16, user(6), "A made-up study finds that tea cures 9 in 10 colds, doctors report"),
    tweet(17, user(7), "lol"),
)


def offered(store):
    with open_database(store) as db:
        return [row.post_id for row in worth_labelling(db, Filter(), 10)]


def test_each_claim_is_offered_once_and_until_it_is_labelled(store):
    Pipeline(store).feed(*POSTS).settle()
    assert offered(store) == ["11", "16"]
    set_label(store, "13", "untrusted")
    assert offered(store) == ["16"]


@pytest.mark.slow
def test_label_without_arguments_lists_posts_worth_labelling(tmp_path):
    store = tmp_path / "credstream.db"
    replay(write(tmp_path / "posts.jsonl", POSTS), "--store", store)
    assert "made-up bridge" in run("label", "--store", store).stdout
    assert json.loads(run("label", "-n", 1, "--json", "--store", store).stdout)["post_id"] == "11"
    assert "Add a label" in run("label", 11, "--store", store, status=2).stderr
