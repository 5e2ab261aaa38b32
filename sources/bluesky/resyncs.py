"""Handles `#sync` events, which void an account's records. The records that survive are then sent again.

Only the collected posts that do not come again are deleted. Deleting all would lose the survivors' reposts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec import structs

from ...core.events import Deletion
from ...core.items import Delivery, Item
from ...core.post import Post
from ...core.records import StoredPost
from ...core.source_state import SourceState
from ...store.base import Store
from ...store.live_sources import posts_by
from ..live.source import read_scope


@dataclass
class _Resync:
    before: SourceState
    """The cursor just before the event."""
    at: int
    seconds_left: float
    """How much longer the stream must be read before a post that has not come again counts as deleted."""
    survivors: dict[str, Post] = field(default_factory=dict)
    stored: list[StoredPost] | None = None


class Resyncs:
    """The unfinished resyncs. `read_store` runs on a background thread, and the rest on the stream's."""

    def __init__(self, wait: float, with_archives: bool) -> None:
        self._with_archives = with_archives
        self._wait = wait
        self._open: dict[str, _Resync] = {}

    def __contains__(self, did: str) -> bool:
        return did in self._open

    @property
    def held_cursor(self) -> SourceState | None:
        """Where a restart must resume, to see every open `#sync` and its survivors again."""
        return next((each.before for each in self._open.values()), None)

    def begin(self, did: str, at: int, before: SourceState) -> None:
        before = self._open[did].before if did in self._open else before
        self._open[did] = _Resync(before, at, self._wait)

    def saw(self, post: Post) -> None:
        if resync := self._open.get(post.author_id):
            resync.survivors[post.id] = post

    def count_reading(self, seconds: float) -> None:
        """Counts only time spent reading, because no survivor can arrive while the stream or bus is down."""
        for resync in self._open.values():
            resync.seconds_left -= seconds

    def read_store(self, store: Store) -> None:
        for did, resync in self._open.copy().items():
            if resync.stored is None and resync.seconds_left <= 0:
                scope = read_scope(store, self._with_archives)
                resync.stored = list(filter(scope.covers, posts_by(store, did)))

    def settle(self) -> Iterator[Item]:
        """Ends the resyncs whose wait is over. Yields deletions, and edits for posts that have changed."""
        for did, resync in self._open.copy().items():
            if resync.stored is None:
                continue
            for stored in resync.stored:
                survivor = resync.survivors.get(stored.id)
                if survivor is None and stored.created_at <= resync.at:
                    # The post may only be late, so it may return. As on the stream, a repost's deletion has
                    # no author.
                    author_id = None if stored.retweet_of else did
                    yield Deletion(stored.id, author_id, only_if_stored=True, may_return=True)
                elif survivor and not survivor.retweet_of and survivor.content != stored.content:
                    yield Delivery(structs.replace(survivor, edit=max(resync.at, survivor.edit)))
            del self._open[did]
