"""Matches each story's main posts to the fact checks, and erases the matches of posts that are gone.

Encoding is slow, so the matcher is no part of the analyst. It compares the stories with the stored matches
and computes those that are missing or outdated. Any number of matchers may run at once.
"""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from functools import partial
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ...core.errors import Fenced
from ...core.factchecks import Vectors
from ...runtime.heartbeat import Heartbeat
from ...runtime.progress import progress_bar
from ...store.analyses import factchecks
from ...store.analyses.factchecks import DERIVED, MATCHES, VECTORS, Catalogue, Match, PostVector
from ...store.base import Store
from ...store.reading import read_live
from ...store.slices import ResultReader, is_analysed
from ...store.table.reader import TableReader
from ...store.table.rows import POST_TABLE

if TYPE_CHECKING:
    from ...models.factchecks.index import Index, Stream

_BATCH = 128
_SAMPLE = 1024
"""How many stories are sampled to tell what is common in the stream."""
_DROP_BATCH = 2000
_MAIN_POSTS, _MAIN_SHARE = 3, 0.25
"""A story's main posts are its weightiest in different words, down to this share of the first's weight."""


class _Post(NamedTuple):
    id: str
    key: int
    row: int


class _Sample(NamedTuple):
    posts: list[_Post]
    hash: str


_Encoded = dict[_Post, tuple[str, PostVector]]
"""Each post's plain text and vector."""


class FactCheckMatcher:
    def __init__(self, store: Store, heartbeat: Heartbeat | None = None) -> None:
        """A daemon's matcher stops with the `heartbeat`. Without a heartbeat, it shows a progress bar."""
        self._store, self._heartbeat = store, heartbeat
        self._loaded: tuple[Catalogue, Index] | None = None
        self.upkeep_seconds = 0.0
        """How long it last took to find the posts that wait and to match old ones again.

        That grows with the store.
        """

    def catch_up(self) -> None:
        """Returns when every story is matched to the fact checks that the store has by then."""
        store = self._store
        while (catalogue := factchecks.read_catalogue(store)) and is_analysed(store):
            if not all(map(store.has_table, DERIVED)):
                store.retry_on_conflict(partial(store.create_tables, DERIVED))
            started = time.monotonic()
            with store.snapshot():
                stored = {each.id: each for each in store.all(MATCHES)}
                posts, sample = _main_posts(store)
            outdated = list(stored.keys() - {str(post.row) for post in posts})
            for start in range(0, len(outdated), _DROP_BATCH):
                store.atomically(
                    partial(factchecks.drop_matches, store, outdated[start : start + _DROP_BATCH])
                )
            new, again = [], []
            for post in posts:
                match = stored.get(str(post.row))
                if not match or match.revision != catalogue.revision:
                    new.append(post)
                elif not match.is_fresh(catalogue.revision, sample.hash):
                    again.append(post)
            self.upkeep_seconds = time.monotonic() - started
            with suppress(Fenced):
                if new or again:
                    self._match_all(catalogue, new, again, sample)
                return

    def _match_all(self, catalogue: Catalogue, new: list[_Post], again: list[_Post], sample: _Sample) -> None:
        """Raises Fenced if the fact checks change."""
        from ...models.factchecks.index import Stream

        sampled = self._encoded(catalogue, sample.posts)
        stream = Stream([text for text, _ in sampled.values()], _stacked(sampled))

        def match(waiting: list[_Post], advance: Callable[[int], None]) -> None:
            random.shuffle(waiting)  # so that two matchers share the work
            for start in range(0, len(waiting), _BATCH):
                some = waiting[start : start + _BATCH]
                done = self._store.get(MATCHES, [str(post.row) for post in some]).values()
                fresh = {each.id for each in done if each.is_fresh(catalogue.revision, sample.hash)}
                some = [post for post in some if str(post.row) not in fresh]
                encoded = self._encoded(catalogue, [post for post in some if post not in sampled])
                encoded |= {post: sampled[post] for post in some if post in sampled}
                if encoded:
                    self._match(catalogue, encoded, stream, sample)
                advance(_BATCH)

        with self._progress(len(new) + len(again)) as advance:
            match(new, advance)
            started = time.monotonic()
            match(again, advance)
            self.upkeep_seconds += time.monotonic() - started

    def _progress(self, total: int) -> AbstractContextManager[Callable[[int], None]]:
        if heartbeat := self._heartbeat:
            return nullcontext(lambda _: heartbeat.sleep(0))
        return progress_bar("Matching", total)

    def _encoded(self, catalogue: Catalogue, posts: list[_Post]) -> _Encoded:
        from ...models.factchecks.encoder import plain

        encoder, found = self._index(catalogue).encoder, {}
        known = self._store.get(VECTORS, [str(post.row) for post in posts])
        for post, written in self._texts(posts).items():
            text, vector = plain(written), known.get(str(post.row))
            if not vector or vector.fingerprint != catalogue.fingerprint:
                vector = PostVector(str(post.row), catalogue.fingerprint, encoder(text).tobytes())
            found[post] = text, vector
        return found

    def _match(self, catalogue: Catalogue, encoded: _Encoded, stream: "Stream", sample: _Sample) -> None:
        store, posts = self._store, list(encoded)
        texts, vectors = zip(*encoded.values(), strict=True)
        best = self._index(catalogue).best(texts, _stacked(encoded), stream)
        matches = []
        for post, found in zip(posts, best, strict=True):
            match = Match(
                str(post.row), post.key, catalogue.revision, None if found.is_final else sample.hash
            )
            if found.check:
                match.check, match.similarity, match.is_found = found.check, found.similarity, True
            matches.append(match)

        def write() -> None:
            factchecks.require_current(store, catalogue)
            unchanged = {str(post.row) for post in self._texts(posts)}
            store.put(MATCHES, [each for each in matches if each.id in unchanged])
            store.put(VECTORS, [each for each in vectors if each.id in unchanged])

        store.atomically(write)

    def _texts(self, posts: Sequence[_Post]) -> dict[_Post, str]:
        """Leaves out the posts that were deleted or edited meanwhile."""
        live = read_live(self._store, [post.id for post in posts])
        current = [post for post in posts if post.id in live and live[post.id].row == post.row]
        return {post: live[post.id].content.text for post in current}

    def _index(self, catalogue: Catalogue) -> "Index":
        from ...models.factchecks.index import Index

        if not self._loaded or self._loaded[0] != catalogue:
            self._loaded = None  # Two would take twice the memory.
            self._loaded = catalogue, Index(factchecks.read_collected(self._store, catalogue))
        return self._loaded[1]


def _stacked(encoded: _Encoded) -> Vectors:
    return np.array([np.frombuffer(vector.data, np.float16) for _, vector in encoded.values()], np.float16)


def _main_posts(store: Store) -> tuple[list[_Post], _Sample]:
    """The listed stories' main posts, and one each of a sample of those stories."""
    from ...store.analyses.stories import MOVES, SIZES, STORY_POSTS, members_query
    from ...store.sql import Connection

    results = ResultReader(store)
    with closing(Connection()) as db:
        for table in STORY_POSTS, MOVES, SIZES:
            db.add_source(table.name, table.schema, partial(results.scan_where, table))
        main = db.table(f"""
            SELECT key, row_number() OVER (PARTITION BY story ORDER BY weight DESC, key) AS place FROM (
                SELECT story, first(key ORDER BY weight DESC, key) AS key, max(weight) AS weight
                FROM ({members_query()}) SEMI JOIN story_sizes USING (story)
                WHERE weight > 0 GROUP BY story, sketch_low, sketch_high
            )
            QUALIFY place <= {_MAIN_POSTS} AND weight >= {_MAIN_SHARE} * max(weight) OVER (PARTITION BY story)
            ORDER BY hash(key)
        """)
    is_main = pc.field("key").isin(main["key"].combine_chunks())
    rows = TableReader(store).read(POST_TABLE, _Post._fields, is_main)
    posts = {row["key"]: _Post(**row) for row in rows.to_pylist()}
    firsts = main.filter(pc.field("place") == 1)["key"].to_pylist()
    sample = [posts[key] for key in firsts[:_SAMPLE] if key in posts]
    return list(posts.values()), _Sample(sample, blake2b(repr(sample).encode(), digest_size=8).hexdigest())
