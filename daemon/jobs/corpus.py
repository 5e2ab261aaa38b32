"""Loads posts, accounts and their credibility into memory, for training and the studies."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from ...bus.base import MAX_UNACKED_BYTES
from ...bus.inprocess import InProcessBus
from ...consumers.ingest import Ingest
from ...core.corpus import Corpus
from ...core.topics import Topic
from ...queries.accounts.figures import Figures
from ...queries.database import open_database
from ...queries.filters import Filter
from ...sources.archives import Archives
from ...sources.publisher import Publisher
from ...store.base import Store
from ...store.opening import open_store
from ...store.reading import scan_accounts, scan_posts


def from_store(location: str) -> Corpus:
    with open_store(location) as store:
        return _load(store)


def from_archives(paths: Sequence[str | Path], topics: Sequence[Topic] = ()) -> Corpus:
    """Ingests the archives into a temporary store, so that training sees what a replay would store."""
    with tempfile.TemporaryDirectory() as folder, open_store(f"{folder}/corpus.db", create=True) as store:
        bus = InProcessBus()
        publisher, ingest = Publisher(bus, topics), Ingest(store, bus)
        for entry in Archives(paths):
            publisher.publish(entry)
            if bus.held_bytes > MAX_UNACKED_BYTES // 2:
                ingest.step(seconds=0)
        while not publisher.flush(seconds=0):
            ingest.step(seconds=0)
        return _load(store)


def _load(store: Store) -> Corpus:
    with open_database(store) as db:
        corpus = Corpus({}, {}, {}, db.snapshot)
        scored = Figures(db, Filter()).query(["credibility"])
        for row in db.rows(
            f"SELECT id, topic, credibility FROM ({scored}) WHERE raw IS NOT NULL ORDER BY id, topic"
        ):
            corpus.credibility.setdefault(row["topic"], {})[row["id"]] = row["credibility"]
    corpus.accounts.update({account.id: account for account in scan_accounts(store)})
    corpus.posts.update({post.id: post for post in scan_posts(store)})
    return corpus
