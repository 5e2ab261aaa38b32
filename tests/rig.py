"""The pipeline on one thread, so that a test decides when each step runs."""

from functools import cache

import msgspec
import numpy as np
from numpy.testing import assert_array_equal

from credstream.bus.inprocess import InProcessBus
from credstream.consumers.analyses.analyst import Analyst
from credstream.consumers.following import Loop
from credstream.consumers.ingest import Ingest
from credstream.consumers.maintenance.steps import Maintenance
from credstream.consumers.scoring.scorer import Scorer
from credstream.core.arrays import keys_of
from credstream.core.items import Entry
from credstream.core.topics import parse_topic
from credstream.daemon.connecting import prepare_to_write
from credstream.models.serving import load_bundle
from credstream.queries.exports.rows import select_rows
from credstream.queries.filters import Filter
from credstream.runtime.settings import Settings
from credstream.sources.archives import read_bytes
from credstream.sources.publisher import Publisher
from credstream.store import score_columns
from credstream.store.counters import read_ledger
from credstream.store.schema import POST_SCORES
from tests.made_up import as_lines

shipped_models = cache(load_bundle)


class Rig:
    def __init__(self, store, topics=(), bus=None, retention_days=None, selection=None):
        self.store = store
        self.bus = bus or InProcessBus()
        topics = tuple(map(parse_topic, topics))
        info = prepare_to_write(store, Settings(topics=topics))
        self.publisher = Publisher(self.bus, topics, selection, info.topics_revision)
        self.ingest = Ingest(store, self.bus, retention_days=retention_days)
        self.maintenance = Maintenance(store, retention_days)

    def publish(self, *records):
        """Takes v1.1 dictionaries, or items. Each goes in a message of its own."""
        for record in records:
            is_raw = isinstance(record, dict)
            for entry in read_bytes(as_lines([record]), "made-up") if is_raw else [Entry(record, "made-up")]:
                self.publisher.publish(entry)
            self.publisher.flush(0)

    def store_only(self, *records, batch_bytes=2**20):
        """Without what a deletion leaves to maintenance."""
        self.publish(*records)
        while not self.publisher.flush(0):
            self.ingest.step(0, batch_bytes)
        return self

    def feed(self, *records, batch_bytes=2**20):
        self.store_only(*records, batch_bytes=batch_bytes).maintenance.clean_up()
        return self

    def scorer(self, models=shipped_models):
        return Loop(Scorer(self.store, models))

    def score(self, models=shipped_models):
        self.scorer(models).catch_up()
        return self

    def analyse(self):
        Loop(Analyst(self.store)).catch_up()
        return self

    def settle(self):
        """As at the end of a command."""
        self.maintenance.clean_up()
        self.score().analyse().maintenance.finish()
        return self

    @property
    def ledger(self):
        return read_ledger(self.store, self.publisher.run)

    def accounts(self):
        return exported_accounts(self.store)

    def posts(self):
        return exported_posts(self.store)


def exported_accounts(store):
    return _exported(store, "accounts")


def exported_posts(store):
    return {row["post_id"]: row for row in _exported(store, "posts")}


def assert_score_columns_are_whole(store):
    scores = [each for each in store.all(POST_SCORES) if each.stance or each.checkworthy is not None]
    columns, keys = score_columns.read(store), keys_of([each.id for each in scores])
    assert len(columns.keys) == len(scores)
    assert_array_equal(
        columns.checkworthy_of(keys), np.array([each.checkworthy for each in scores], np.float32)
    )
    assert columns.have(keys, "deny").tolist() == [each.stance == "deny" for each in scores]


def _exported(store, kind):
    return [row for rows in select_rows(store, kind, Filter()).batches for row in msgspec.to_builtins(rows)]
