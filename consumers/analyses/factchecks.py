"""Matches each story's first post to the fact checks, and erases the matches of posts that are gone.

Encoding is slow, so the matcher does not follow the change log. It compares the stories with the stored
matches and computes the missing ones. Any number of matchers may run at once.
"""

import random
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Hashes, run_starts
from ...core.changes import Changes
from ...core.errors import Fenced
from ...core.stories.members import MIN_POSTS, RowColumns, story_id
from ...runtime.heartbeat import Heartbeat
from ...runtime.progress import progress_bar
from ...store.analyses import factchecks, stories
from ...store.analyses.factchecks import MATCHES, VECTORS, Catalogue, Match, StoryVector, digest_of
from ...store.analyses.post_segments import is_analysed
from ...store.base import Store
from ...store.reading import read_live, read_texts
from .base import Analysis, Update

if TYPE_CHECKING:
    from ...models.factchecks.index import Index, Weights

_BATCH = 128
_SAMPLE = 2048
"""How many stories are sampled to tell how rare each word is."""
_DROP_BATCH = 2000


class MatchErasure(Analysis):
    """Drops a story's match when the post that was matched is deleted, or its text changes."""

    tables = factchecks.DERIVED

    def apply(self, update: Update) -> None:
        """New matches are left to the `Matcher`."""

    def erase(self, changes: Changes) -> None:
        post_ids = [post.id for post in changes.deleted + changes.edited]
        if post_ids and factchecks.read_catalogue(self.store):
            found = factchecks.matches_of_posts(self.store, post_ids)
            gone = {post.id for post in changes.deleted}
            kept = {each.id for each in factchecks.unchanged(self.store, found) if each.post_id not in gone}
            factchecks.drop_matches(self.store, [each.id for each in found if each.id not in kept])


class Matcher:
    def __init__(self, store: Store, heartbeat: Heartbeat | None = None) -> None:
        """A daemon's matcher stops with the `heartbeat`. Without a heartbeat, it shows a progress bar."""
        self._store, self._heartbeat = store, heartbeat
        self._loaded: tuple[Catalogue, Index] | None = None
        self.scan_seconds = 0.0
        """How long it last took to find the stories that wait. That grows with the store."""

    def catch_up(self) -> None:
        """Returns when every story is matched to the fact checks that the store has by then."""
        while (catalogue := factchecks.read_catalogue(self._store)) and is_analysed(self._store):
            started = time.monotonic()
            waiting, sample = self._survey(catalogue)
            self.scan_seconds = time.monotonic() - started
            with suppress(Fenced):
                if waiting:
                    self._match_all(catalogue, waiting, sample)
                return

    def _match_all(self, catalogue: Catalogue, waiting: list[Match], sample: list[str]) -> None:
        """Raises Fenced if the fact checks change."""
        from ...models.factchecks.index import word_weights

        weights = word_weights([post.content.text for post in read_texts(self._store, sample)])
        random.shuffle(waiting)  # so that two matchers share the work
        with self._progress(len(waiting)) as advance:
            for start in range(0, len(waiting), _BATCH):
                self._match(catalogue, waiting[start : start + _BATCH], weights)
                advance(_BATCH)

    def _progress(self, total: int) -> AbstractContextManager[Callable[[int], None]]:
        if heartbeat := self._heartbeat:
            return nullcontext(lambda _: heartbeat.sleep(0))
        return progress_bar("Matching", total)

    def _survey(self, catalogue: Catalogue) -> tuple[list[Match], list[str]]:
        """Returns a blank match for each story that needs one, and the first posts of a sample of stories.

        It also drops the stored matches whose post is no longer the first of its story.
        """
        store = self._store
        stored = {each.id: each for each in store.all(MATCHES)}
        labels, ranks, keys = _first_posts(store)
        current = dict(zip(map(story_id, labels.tolist()), ranks.tolist(), strict=True))
        outdated = [match for key, match in stored.items() if current.get(key) != match.rank]
        for start in range(0, len(outdated), _DROP_BATCH):
            store.atomically(partial(self._drop, outdated[start : start + _DROP_BATCH]))
        size = len(current)
        firsts = {
            key: match.post_id
            for key, match in stored.items()
            if current.get(key) == match.rank and match.is_fresh(catalogue.revision, size)
        }
        is_waiting = np.array([key not in firsts for key in current], bool)
        members = stories.read_members(store, keys[is_waiting])
        waiting = []
        for label, post_id in zip(members.rows["story"].tolist(), members.post_ids(), strict=True):
            if (key := story_id(label)) in current and key not in firsts:
                firsts[key] = post_id
                waiting.append(Match(key, post_id, current[key], catalogue.revision, size))
        return waiting, [firsts[key] for key in sorted(firsts)[:_SAMPLE]]  # Story ids are hashes.

    def _drop(self, matches: list[Match]) -> None:
        """Drops these matches, unless another matcher has replaced them meanwhile."""
        stored = self._store.get(MATCHES, [each.id for each in matches])
        factchecks.drop_matches(self._store, [each.id for each in matches if stored.get(each.id) == each])

    def _match(self, catalogue: Catalogue, waiting: list[Match], weights: "Weights") -> None:
        from ...models.factchecks.encoder import plain

        store, index = self._store, self._index(catalogue)
        matches = self._still_waiting(waiting)
        vectors = store.get(VECTORS, [each.id for each in matches])
        posts = read_texts(store, [each.post_id for each in matches])
        texts = [plain(post.content.text) for post in posts]
        for match, post, text in zip(matches, posts, texts, strict=True):
            match.text_digest = digest_of(post.content.text)
            source = f"{catalogue.fingerprint} {match.text_digest}"
            if match.id not in vectors or vectors[match.id].source != source:
                vectors[match.id] = StoryVector(match.id, source, index.encoder(text).tobytes())
        encoded = np.frombuffer(b"".join(vectors[each.id].data for each in matches), np.float16)
        for match, found in zip(matches, index.best(texts, encoded, weights), strict=True):
            match.check, match.similarity = found or (None, 0.0)

        def write() -> None:
            factchecks.require_current(store, catalogue)
            live = read_live(store, [each.post_id for each in matches]) if is_analysed(store) else {}
            missing = [each for each in self._still_waiting(matches) if each.post_id in live]
            valid = factchecks.unchanged(store, missing)
            store.put(MATCHES, valid)
            store.put(VECTORS, [vectors[each.id] for each in valid])

        store.atomically(write)

    def _still_waiting(self, matches: list[Match]) -> list[Match]:
        """Leaves out the stories that another matcher has matched meanwhile, by this or an earlier post."""
        stored = self._store.get(MATCHES, [each.id for each in matches])
        return [each for each in matches if not (each.id in stored and stored[each.id].is_as_good_as(each))]

    def _index(self, catalogue: Catalogue) -> "Index":
        from ...models.factchecks.index import Index

        if not self._loaded or self._loaded[0] != catalogue:
            self._loaded = None  # Two would take twice the memory.
            self._loaded = catalogue, Index(factchecks.read_collected(self._store, catalogue))
        return self._loaded[1]


def _first_posts(store: Store) -> tuple[Hashes, Hashes, Hashes]:
    """The label of each story that is large enough to be listed, and its first post's rank and key."""
    rows = stories.read_tallies(store)
    labels, ranks = rows["story"], _ranks(rows)
    order = np.argsort(labels, kind="stable")
    starts = run_starts(labels[order])
    sizes = np.diff(starts, append=len(order))
    is_lowest = ranks[order] == np.minimum.reduceat(ranks[order], starts).repeat(sizes)
    firsts = order[is_lowest & (sizes >= MIN_POSTS).repeat(sizes)]
    firsts = firsts[run_starts(labels[firsts])]
    return labels[firsts], ranks[firsts], rows["key"][firsts]


def _ranks(rows: RowColumns) -> Hashes:
    """A story's first post has the lowest rank. Originals precede replies, then retweets, each by time."""
    ranks: Hashes = rows["role"].astype(np.uint64) << np.uint64(48) | rows["at"].astype(np.uint64)
    return ranks
