"""Each step of a batch fails in turn. The last tests plant bugs, to show that the checks notice them."""

import itertools
from contextlib import contextmanager, suppress

import pytest

from credstream.consumers.ingest import Ingest, OffsetTracker
from credstream.consumers.scoring.scorer import Scorer
from credstream.core.batch import Batch
from credstream.core.errors import Unavailable
from credstream.core.workspace import Workspace
from credstream.store import log
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from credstream.store.positions import stored_offsets
from credstream.store.schema import POSITIONS, POSTS, REJECTS, SEGMENTS
from tests.made_up.tweets import stream
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline, scored_ids, shipped_models

RECORDS = stream(seed=5, size=80)


def assert_exact(pipeline):
    oracle = Oracle(RECORDS)
    assert oracle.disagreements(pipeline.accounts()) == []
    assert pipeline.ledger.stored + pipeline.ledger.duplicate == pipeline.publisher.ledger.published
    pipeline.score()
    assert scored_ids(pipeline.store) == sorted(oracle.posts)
    assert (read_backlog(pipeline.store), pipeline.store.all(REJECTS)) == (0, [])


@contextmanager
def failing(store, when):
    """Every third transaction that writes posts or scores fails, `before` or `after` it has committed."""
    real_transaction, real_put = store._transaction, store.put
    turns, writes, fired = itertools.count(), [], []

    def fail(moment):
        if moment == when and writes and next(turns) % 3 == 0:
            fired.append(moment)
            raise Unavailable("planted outage")

    @contextmanager
    def transaction():
        writes.clear()
        with real_transaction():
            yield
            fail("before")
        fail("after")

    def put(table, records):
        if table in (POSTS, SEGMENTS):
            writes.append(table)
        real_put(table, records)

    store._transaction = transaction
    store.put = put
    yield
    del store._transaction, store.put
    assert fired


def ingest_through_outages(store, when):
    pipeline = Pipeline(store)
    pipeline.publish(*RECORDS)
    with failing(store, when):
        while not pipeline.publisher.flush(0):
            with suppress(Unavailable):
                pipeline.ingest.step(0, 8000)
    assert_exact(pipeline)


def wake_a_frozen_consumer(store, location):
    """A consumer is about to commit its batch when another takes over and stores everything."""
    pipeline = Pipeline(store)
    pipeline.publish(*RECORDS)
    with open_store(location) as own_store:
        frozen = Ingest(own_store, pipeline.bus)
        commit = frozen._commit
        frozen._commit = lambda slices: pipeline.feed() and commit(slices)
        stored = frozen.step(0, 8000)
    assert stored_offsets(store, pipeline.bus.identity()) == pipeline.bus.published()
    assert stored == 0
    assert_exact(pipeline)


def test_the_store_fails_before_the_commit(store):
    ingest_through_outages(store, "before")


def test_the_answer_to_the_commit_is_lost(store):
    ingest_through_outages(store, "after")


def test_a_consumer_that_lost_its_partition_cannot_write(store, store_location):
    wake_a_frozen_consumer(store, store_location)


def test_a_consumer_that_lost_its_partition_cannot_write_even_before_the_new_owner_has(store):
    pipeline = Pipeline(store)
    pipeline.publish(*RECORDS)
    stale = Ingest(store, pipeline.bus)
    stale.step(0, 1)
    OffsetTracker(store, pipeline.bus, pipeline.bus.subscribe("ingest"), accept_loss=False).admit([])
    assert stale.step(0, 8000) == 0
    assert_exact(pipeline.feed())


@pytest.mark.parametrize("when", ["before", "after"])
def test_the_store_fails_under_the_scorer(store, when, monkeypatch):
    monkeypatch.setattr(Scorer, "batch_size", 40)
    pipeline = Pipeline(store).feed(*RECORDS, batch_bytes=1000)
    scorer = pipeline.scorer()
    with failing(store, when):
        for _ in range(12):
            with suppress(Unavailable):
                scorer.step()
    assert_exact(pipeline)


class Interrupting:
    """The shipped models, with something happening while they work."""

    def __init__(self, event):
        self._event = event

    def __getattr__(self, name):
        if name == "score_accounts":
            self._event()
        return getattr(shipped_models(), name)


def test_two_scorers_take_the_same_changes(store):
    pipeline = Pipeline(store).feed(*RECORDS)
    pipeline.scorer(lambda: Interrupting(pipeline.score)).step()
    assert_exact(pipeline)


def test_posts_are_deleted_while_they_are_scored_and_another_scorer_is_quicker(store, monkeypatch):
    pipeline = Pipeline(store).feed(*(record for record in RECORDS if "delete" not in record))
    # The deletes come by another partition, whose scorer does not touch the slow one's cursor.
    monkeypatch.setattr(log, "partition_lane", lambda _: "1")

    def delete_and_score():
        pipeline.feed(*RECORDS)
        quick = pipeline.scorer()
        while quick.work(lambda lane: lane == "1"):
            pass

    pipeline.scorer(lambda: Interrupting(delete_and_score)).step()
    assert read_backlog(store) == 0
    assert_exact(pipeline)


def test_planted_bug_no_duplicate_check(store, monkeypatch):
    monkeypatch.setattr(Batch, "resolve", lambda *_: None)
    monkeypatch.setattr(Workspace, "post", lambda *_: None)
    monkeypatch.setattr(type(store), "insert", type(store).put)
    with pytest.raises(AssertionError, match=r"expected|should not be there"):
        ingest_through_outages(store, "before")


def test_planted_bug_no_offset_condition(store, store_location, monkeypatch):
    def advance(tracker, ends):
        tracker._store.put(POSITIONS, [tracker._position(*end) for end in ends.items()])

    monkeypatch.setattr(OffsetTracker, "advance", advance)
    with pytest.raises(AssertionError):
        wake_a_frozen_consumer(store, store_location)


def test_planted_bug_offset_committed_first(store, monkeypatch):
    commit = Ingest._commit

    def offset_first(ingest, slices):
        ends = {each.partition: each.end for each in slices}
        store.atomically(lambda: ingest._tracker.advance(ends))
        ingest._tracker.committed(ends)
        return commit(ingest, slices)

    monkeypatch.setattr(Ingest, "_commit", offset_first)
    with pytest.raises(AssertionError, match=r"expected|is missing"):
        ingest_through_outages(store, "before")
