"""The analysis that puts each post in a story."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..core.arrays import among, locate
from ..core.changes import Changes, PostRef
from ..core.fields import DAY, FOREVER
from ..core.post_columns import PostColumns
from ..core.records import StoredPost
from ..core.stories.clustering import Clustering
from ..core.stories.hashing import Hashes, keys_of
from ..core.stories.members import NOBODY, Members, Role, Rows, is_signed, parents_of, positions, positions_of
from ..core.stories.threads import Waiting, adopt, gains_of, tops_of
from ..core.stories.words import Words, signatures, words_of, words_of_folded
from ..core.terms import fold
from ..store import stories
from ..store.base import Store
from ..store.stories import Pages
from .analysis import Analysis, Update
from .following import Write

REMEMBERED_PAGES = 48
"""After a restart, new posts can join the stories of these pages' posts."""
_MAX_DEPTH = 16
"""How far up a thread it reads ahead of the log. The rest joins when the log gives it."""


class _Texts(NamedTuple):
    """By row. The new and edited posts come first, and their texts are folded already."""

    changed: PostColumns
    posts: Sequence[StoredPost]

    def words(self, rows: NDArray[np.intp]) -> Words:
        folded, posts = self.changed.folded_texts, self.posts
        texts = [folded[row] if row < len(folded) else fold(posts[row].content.text) for row in rows.tolist()]
        return words_of_folded(texts)

    def languages(self, rows: NDArray[np.intp]) -> list[str | None]:
        return [self.posts[row].lang for row in rows.tolist()]


class Stories(Analysis):
    tables = stories.TABLES

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._applied: Changes | None = None

    def apply(self, update: Update) -> Write:
        pages, changes = Pages(self.store), update.changes
        texts, given = self._with_parents(pages, update)
        pages.load(_positions(changes.deleted))
        self._load_redated(pages, changes)
        pages.load(self._memory.waiting.take(given.rows["key"]))
        deleted = _keys(changes.deleted)
        stored = pages.take(np.concatenate([given.rows["key"], given.rows["parent"], deleted]))

        found = locate(given.rows["key"], stored.rows["key"])
        _carry_over(given.rows, stored.rows, found)
        is_kept = ~among(stored.rows["key"], deleted)
        is_kept[found[found >= 0]] = False
        members = Members.joined([given, stored.where(is_kept)])

        self._place(members.rows, np.flatnonzero(found < 0), texts)
        _sign_edits(members.rows, np.flatnonzero(found >= 0), texts)
        awaited = members.rows["awaits"].copy()
        adopt(members.rows)
        is_news = members.rows["awaits"] != awaited
        is_news[np.flatnonzero(found < 0)] = True
        self._memory.waiting.add(members.rows[is_news])
        self._applied = changes
        return partial(pages.replacing(members, REMEMBERED_PAGES).write, self.store)

    def erase(self, changes: Changes) -> None:
        """`apply` has done this for its own changes, as they concern the same pages."""
        if changes is self._applied or not changes.deleted:
            return
        live = stories.read_live(self.store, _ids(changes.deleted))
        gone, pages = [each for each in changes.deleted if each.id not in live], Pages(self.store)
        pages.load(_positions(gone))
        members = pages.take(_keys(gone))
        kept = members.where(~among(members.rows["key"], _keys(gone)))
        pages.replacing(kept, REMEMBERED_PAGES).write(self.store)

    @cached_property
    def _memory(self) -> "_Memory":
        return _Memory(self.store)

    def _with_parents(self, pages: Pages, update: Update) -> tuple[_Texts, Members]:
        """Loads the pages of the posts, and adds to them their parents, up to those that have a story."""
        batches = [update.posts, update.recounted]
        given, done = NOBODY, 0
        for depth in reversed(range(_MAX_DEPTH)):
            level, done = batches[done:], len(batches)
            members = Members.joined(map(Members.of, level))
            given = Members.joined([given, members])
            pages.learn(scope for batch in level for scope in batch.scopes[1])
            pages.load(positions_of(members.rows))
            keys, above = members.rows["key"], members.rows["parent"]
            lacks = (above != 0) & ~among(above, given.rows["key"]) & (locate(keys, pages.keys()) < 0)
            if not (lacks.any() and depth):
                break
            wanted = pa.concat_arrays(map(parents_of, level)).filter(lacks).unique().to_pylist()
            batches.append(
                PostColumns([post for post in update.records.posts(wanted).values() if post.is_live])
            )
        return _Texts(update.posts, [post for batch in batches for post in batch.posts]), given

    def _load_redated(self, pages: Pages, changes: Changes) -> None:
        """A post is dated by its earliest version, so an edit can leave its row up to a day later."""
        # A rebuild names no accounts, and its posts have not moved.
        if not (changes.edited and changes.accounts):
            return
        added = _ids(changes.added)
        edited = [each for each in changes.edited if each.id not in added]
        pages.load(_positions(edited))
        missing = np.flatnonzero(locate(_keys(edited), pages.keys()) < 0)
        keys, reached = _keys(edited)[missing], 0
        for time in sorted(edited[row].created_at for row in missing):
            first, reached = max(time << 16, reached), min(time + DAY, FOREVER) << 16
            moved = stories.scan_members(self.store, first, reached, lambda rows: among(rows["key"], keys))
            pages.load(positions_of(moved.rows))

    def _place(self, rows: Rows, new: NDArray[np.intp], texts: _Texts) -> None:
        tops = tops_of(rows, new)
        roots = new[tops == new]
        roots = roots[np.lexsort((rows["key"][roots], rows["at"][roots]))]
        words, languages, parents = texts.words(roots), texts.languages(roots), rows["parent"][roots]
        # Retweets of a missing post stay together even if they have no words.
        keys = np.where((rows["role"][roots] == Role.RETWEET) & (parents != 0), parents, rows["key"][roots])
        clustering, gains = self._memory.clustering, gains_of(rows, new, tops)
        clustering.count(rows["at"][new][rows["role"][new] != Role.RETWEET])
        earlier = np.setdiff1d(np.flatnonzero(gains), roots, assume_unique=True)
        clustering.grow(rows["story"][earlier], gains[earlier])
        rows["story"][roots] = clustering.assign(words, languages, rows["at"][roots], keys, gains[roots])
        rows["awaits"][roots], rows["signature"][roots] = parents, signatures(words)
        rows["story"][new], rows["awaits"][new] = rows["story"][tops], rows["awaits"][tops]


class _Memory:
    """What it takes to place the next posts, made from those that were stored last."""

    def __init__(self, store: Store) -> None:
        self.clustering, self.waiting = Clustering(), Waiting()
        recent = Pages(store).recent()
        self.waiting.add(recent.rows)
        claims, own = recent.where(is_signed(recent.rows)), recent.rows[recent.rows["role"] != Role.RETWEET]
        posts = stories.read_texts(store, claims.post_ids())
        words = words_of([post.content.text for post in posts])
        self.clustering.restore(words, [post.lang for post in posts], claims.rows["at"], claims.rows["story"])
        self.clustering.count(own["at"])
        self.clustering.grow(*np.unique(own["story"], return_counts=True))


def _sign_edits(rows: Rows, known: NDArray[np.intp], texts: _Texts) -> None:
    """An edited post keeps its story. Its former words must go, as must those of an erased copy."""
    signed = known[is_signed(rows)[known]]
    stale = signed[(signed < len(texts.changed)) | (rows["role"][signed] == Role.RETWEET)]
    rows["signature"][stale] = signatures(texts.words(stale))


def _carry_over(given: Rows, stored: Rows, found: NDArray[np.intp]) -> None:
    """A post that is given again keeps its place. If it has only now named its parent, it waits for that."""
    known = np.flatnonzero(found >= 0)
    before = stored.take(found[known])
    for name in "story", "awaits", "signature":
        given[name][known] = before[name]
    attached = known[(before["parent"] == 0) & (given["parent"][known] != 0)]
    given["awaits"][attached] = given["parent"][attached]


def _ids(posts: Iterable[PostRef]) -> set[str]:
    return {post.id for post in posts}


def _keys(posts: Sequence[PostRef]) -> Hashes:
    return keys_of([post.id for post in posts])


def _positions(posts: Sequence[PostRef]) -> Hashes:
    return positions(np.array([post.created_at for post in posts], np.int64), _keys(posts))
