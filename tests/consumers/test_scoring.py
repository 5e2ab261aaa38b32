"""The scorer, and the histories that it reads for the models."""

import random

import pytest

from credstream.consumers.scoring import histories
from credstream.consumers.scoring.histories import read_in_part
from credstream.consumers.scoring.scorer import Scorer, rescore_all
from credstream.core.events import Deletion
from credstream.core.fields import FOREVER
from credstream.core.items import ParsedPost
from credstream.core.model_inputs import MAX_HISTORY, AccountInputs, PostInputs
from credstream.core.post import Post
from credstream.daemon.jobs.corpus import from_store
from credstream.store.log import read_backlog
from credstream.store.schema import BY_TIMELINE, POSTS
from credstream.store.table.rows import ACCOUNT_TABLE, POST_TABLE
from tests.made_up.tweets import retweet, stream, tweet, user
from tests.support.pipeline import Pipeline, scored_ids, shipped_models, table_rows


def assert_stored(store, table, inputs, scores):
    expected = scores.add_column(0, "id", inputs.subjects["id"]).sort_by("id").to_pylist()
    stored = table_rows(store, table, ["id", *table.scores.names]).to_pylist()
    assert [row for row in stored if row["model"]] == expected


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
    posts = PostInputs.of(corpus.timelines(), corpus.badges())
    accounts = AccountInputs.of(list(corpus.account_views(MAX_HISTORY)))
    assert_stored(store, POST_TABLE, posts, models.score_posts(posts))
    assert_stored(store, ACCOUNT_TABLE, accounts, models.score_accounts(accounts))
    assert read_backlog(store) == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_long_history_is_read_only_in_part_but_enough(store, seed):
    Pipeline(store).feed(*(tweet(n, second=n // 4) for n in range(1000, 1500)))
    everything = store.all(POSTS)
    places = {
        *random.Random(seed).sample(range(500), 8),
        *range(seed),
        *range(100, 110),
        *range(500 - seed, 500),
    }

    found = read_in_part(store, "1", [(everything[at].created_at, everything[at].id) for at in places])

    needed = {post.id for at in (*places, 500) for post in everything[max(at - MAX_HISTORY, 0) : at]}
    assert needed <= {post.id for post in found}
    assert len(found) < 250


class Checking:
    """The shipped models, which first compare their inputs with the stored timelines."""

    def __init__(self, store):
        self._store, self.version = store, shipped_models().version

    def score_posts(self, inputs):
        for post, got in zip(inputs.subjects.to_pylist(), self._runs(inputs), strict=True):
            timeline = self._timeline(post["author_id"])
            end = [each.id for each in timeline].index(post["id"]) + 1
            assert got == [(each.id, each.content.text) for each in timeline[:end][-1 - MAX_HISTORY :]]
        return shipped_models().score_posts(inputs)

    def score_accounts(self, inputs):
        posts = {post.id: post for post in self._store.all(POSTS)}
        for account_id, got in zip(inputs.subjects["id"].to_pylist(), self._runs(inputs), strict=True):
            newest = self._timeline(account_id)[-MAX_HISTORY:]
            assert got == [(each.id, each.joined(posts).content.text) for each in newest]
        return shipped_models().score_accounts(inputs)

    def _timeline(self, account_id):
        return self._store.last(POSTS, BY_TIMELINE, 1000, (account_id, FOREVER, ""))

    def _runs(self, inputs):
        posts = list(zip(inputs.posts["id"].to_pylist(), inputs.posts["text"].to_pylist(), strict=True))
        return [posts[start:end] for start, end in zip(inputs.starts, inputs.ends, strict=True)]


@pytest.mark.parametrize("cache_bytes", [histories.CACHE_BYTES, 20_000])
def test_cached_histories_equal_the_stored_ones(tmp_store, monkeypatch, cache_bytes):
    """Posts come late, are edited and deleted, and another scorer takes some of the batches."""
    monkeypatch.setattr(histories, "CACHE_BYTES", cache_bytes)
    rng, pipeline, posts = random.Random(cache_bytes), Pipeline(tmp_store), []
    scorers = [pipeline.scorer(lambda: Checking(tmp_store)) for _ in range(2)]
    for number in range(1, 400):
        author = user(rng.choice([1, 1, 1, 2, 2, 3, rng.randrange(4, 30)]))
        second = number if rng.random() < 0.9 else rng.randrange(number)
        if posts and rng.random() < 0.2:
            pipeline.publish(retweet(number, author, rng.choice(posts), second=second))
        else:
            posts.append(tweet(number, author, f"Made-up post {number}", second=second))
            pipeline.publish(posts[-1])
        changed = rng.choice(posts[-20:])
        if rng.random() < 0.05:
            pipeline.publish(Deletion(changed["id_str"]))
        elif rng.random() < 0.05 and (known := tmp_store.one(POSTS, changed["id_str"])) and known.is_live:
            pipeline.publish(
                ParsedPost(Post(known.id, known.author_id, known.created_at, "Edited", edit=number))
            )
        if rng.random() < 0.1:
            pipeline.feed()
            scorers[rng.random() < 0.1].catch_up()


def test_the_histories_of_posts_that_come_in_order_are_not_read_from_the_store(tmp_store, monkeypatch):
    pipeline = Pipeline(tmp_store)
    scorer = pipeline.scorer()
    monkeypatch.setattr(histories, "_HISTORY", None)
    for start in range(1, 100, 10):
        pipeline.feed(*(tweet(n, second=n) for n in range(start, start + 10)))
        scorer.catch_up()
    assert len(scored_ids(tmp_store)) == 100
