"""`credstream topics`, against the plain batch computation on the same made-up input."""

import pytest

from credstream.consumers.maintenance import relabelling
from credstream.core.topics import parse_topic
from credstream.daemon.jobs.analysing import analyse_once
from credstream.store.info import read_info
from tests.made_up.tweets import TOPIC_SPECS, TOPICS, retweet, stream, tweet, user
from tests.support.markers import sqlite_only
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline

RECORDS = stream(4, 200, deletes=False)


@pytest.fixture
def topics(command, store_location):
    return lambda *arguments, **options: command("topics", *arguments, "--store", store_location, **options)


def test_topics_are_added_to_a_store_that_kept_everything(store, topics):
    pipeline = Pipeline(store).feed(*RECORDS)
    topics("set", *TOPIC_SPECS)
    topics("drop", "all", "--yes")
    assert Oracle(RECORDS, TOPICS).disagreements(pipeline.accounts()) == []
    assert pipeline.posts().keys() == Oracle(RECORDS, TOPICS).posts.keys()


@pytest.mark.slow
@sqlite_only
@pytest.mark.parametrize("seed", range(5))
def test_a_narrower_topic_removes_posts_only_when_confirmed(store, topics, seed):
    records, narrower = stream(seed, 200, deletes=False), TOPICS | {"tea": ["earl grey"]}
    pipeline = Pipeline(store, TOPIC_SPECS).feed(*records)
    lost = len(pipeline.posts()) - len(Oracle(records, narrower).posts)
    assert (
        f"{lost} of the stored posts would be on no topic" in topics("set", "tea=earl grey", status=1).stderr
    )
    assert Oracle(records, TOPICS).disagreements(pipeline.accounts()) == []
    assert "tea=earl grey\n" in topics("set", "tea=earl grey", "--yes").stdout
    assert Oracle(records, narrower).disagreements(pipeline.accounts()) == []
    topics("set", TOPIC_SPECS[0])
    assert Oracle(records, TOPICS).disagreements(Pipeline(store, TOPIC_SPECS).feed(*records).accounts()) == []


def test_any_writer_finishes_a_change_that_was_killed(tmp_store, monkeypatch):
    monkeypatch.setattr(relabelling, "STEP", 30)
    Pipeline(tmp_store, TOPIC_SPECS).feed(*RECORDS)
    relabelling.change_topics(tmp_store, {"rain": None})
    for _ in range(3):
        Pipeline(tmp_store).maintenance.step()
    relabelling.change_topics(tmp_store, {"stocks": None})
    pipeline = Pipeline(tmp_store).settle()
    assert read_info(tmp_store).relabelling is None
    assert Oracle(RECORDS, {"tea": TOPICS["tea"]}).disagreements(pipeline.accounts()) == []


@pytest.mark.parametrize("reading", [("top", "--json"), ("export", "accounts"), ("topics", "--json")])
def test_a_reading_command_finishes_a_change_that_was_killed(tmp_store, rows, reading):
    Pipeline(tmp_store, TOPIC_SPECS).feed(*RECORDS).settle()
    relabelling.change_topics(tmp_store, {"news": parse_topic("news=news")})
    first = rows(*reading, "--store", tmp_store.name)
    assert read_info(tmp_store).relabelling is None
    assert any("news" in row.values() for row in first)
    Pipeline(tmp_store).settle()
    assert first == rows(*reading, "--store", tmp_store.name)


def test_a_reader_that_may_not_write_says_that_a_change_is_unfinished(tmp_store, caplog):
    Pipeline(tmp_store, TOPIC_SPECS).feed(*RECORDS)
    relabelling.change_topics(tmp_store, {"rain": None})
    tmp_store.is_read_only = True
    analyse_once(tmp_store)
    assert "A change of topics is unfinished" in caplog.text


def test_what_a_running_source_sends_gets_the_new_topics(tmp_store):
    pipeline = Pipeline(tmp_store, ["tea=tea", "rain=rain"])
    relabelling.change_topics(tmp_store, {"rain": None, "tea": parse_topic("tea=green tea")})
    green = tweet(1, text="green tea in the rain")
    pipeline.feed(retweet(2, user(2), green), tweet(3, text="black tea"), tweet(4, text="rain"))
    assert {key: row["topics"] for key, row in pipeline.posts().items()} == {"1": ["tea"], "2": ["tea"]}
    assert (pipeline.ledger.stored, pipeline.ledger.off_topic) == (1, 2)


def test_topics_are_listed_and_mistakes_are_named(command, rows):
    assert rows("topics", "--json")[1] == {"name": "tea", "terms": ["tea"], "rule": None, "posts": 45}
    assert "no topic 'snow'" in command("topics", "drop", "snow", status=1).stderr
    assert "Name a topic" in command("topics", "set", status=2).stderr


@sqlite_only
def test_a_post_that_matches_another_topic_of_the_store_outlives_its_own(store, topics):
    Pipeline(store).feed(tweet(1, text="tea"))
    topics("set", "tea=tea")
    pipeline = Pipeline(store).feed(tweet(2, text="more tea"), tweet(3, text="coffee"))
    assert "1 of the stored posts" in topics("drop", "all", status=1).stderr
    topics("drop", "all", "--yes")
    assert {key: row["topics"] for key, row in pipeline.posts().items()} == {"1": ["tea"], "2": ["tea"]}
