"""The scorer, and the histories that it reads for the models."""

import random

import pytest
from msgspec import structs

from credstream.consumers.scoring.histories import read_histories
from credstream.consumers.scoring.scorer import Scorer, rescore_all
from credstream.daemon.jobs.corpus import from_store
from credstream.store.log import read_backlog
from credstream.store.schema import ACCOUNTS, POSTS
from credstream.store.table.rows import ACCOUNT_TABLE, POST_TABLE
from tests.made_up.tweets import retweet, stream, tweet, user
from tests.support.pipeline import Pipeline, shipped_models, table_rows


def assert_stored(store, table, scores):
    expected = sorted(map(structs.asdict, scores), key=lambda each: each["id"])
    assert [
        row for row in table_rows(store, table, ["id", *table.scores.names]).to_pylist() if row["model"]
    ] == expected


def test_every_post_and_account_gets_its_scores(store):
    pipeline = Pipeline(store).feed(*stream(1), batch_bytes=5000).score()
    assert all(0 <= row["next_mention_verified"] <= 1 for row in pipeline.posts().values())
    assert all(row["predicted_class"] in range(1, 6) for row in pipeline.accounts())
    assert {row["model"] for row in [*pipeline.accounts(), *pipeline.posts().values()]} == {
        shipped_models().version
    }


def test_a_retweet_shows_the_text_and_trust_of_its_original(store):
    original = tweet(1, user(1), "Police confirm that the road is open again")
    posts = Pipeline(store).feed(retweet(2, user(2), original)).score().posts()
    assert store.one(POSTS, "2").content.text == ""
    assert (posts["2"]["text"], posts["2"]["text_trust"]) == (original["text"], posts["1"]["text_trust"])
    assert posts["1"]["text_trust"] is not None


def test_after_rescore_the_scores_are_those_of_the_training_features(store, store_location, monkeypatch):
    pipeline, models = Pipeline(store), shipped_models()
    records = stream(2, 400, accounts=6)
    for start in range(0, len(records), 50):
        pipeline.feed(*records[start : start + 50]).score()
    monkeypatch.setattr(Scorer, "batch_size", 25)
    rescore_all(store, models, (done := []).append)
    assert sum(done) == len(pipeline.posts())
    corpus = from_store(store_location)
    posts = models.score_posts(corpus.timelines(), corpus.badges())
    accounts = models.score_accounts(list(corpus.account_views(models.history_depth)))
    assert_stored(store, POST_TABLE, posts)
    assert_stored(store, ACCOUNT_TABLE, accounts)
    assert read_backlog(store) == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_long_history_is_read_only_in_part_but_enough(store, seed):
    depth, rng = 3, random.Random(seed)
    Pipeline(store).feed(*(tweet(n, second=n // 4) for n in range(1000, 1500)))
    everything = store.all(POSTS)
    chosen = [*rng.sample(everything, 8), *everything[:seed], *everything[100:110], *everything[500 - seed :]]
    gone = structs.replace(everything[50], id="0")

    timelines, recent = read_histories(store, store.all(ACCOUNTS), {"1": [*chosen, gone]}, depth)

    windows = [list(each.posts[max(at - depth, 0) : at + 1]) for each in timelines for at in each.wanted]
    places = sorted({everything.index(post) for post in chosen})
    assert sorted(windows, key=lambda posts: posts[-1].id) == [
        everything[max(at - depth, 0) : at + 1] for at in places
    ]
    assert recent == {"1": everything[-depth:]}
    assert sum(len(each.posts) for each in timelines) < 200
