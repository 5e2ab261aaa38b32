"""The analysis that puts each post in a story."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...core.arrays import Hashes, among, firsts, keys_of, locate
from ...core.changes import Changes, PostRef
from ...core.post_columns import PostColumns
from ...core.stories.clustering import Clustering
from ...core.stories.members import NOBODY, Members, Role, Rows, differ, is_signed, join_rows, parents_of
from ...core.stories.threads import adopt, gains_of, tops_of
from ...core.stories.words import signatures, words_of, words_of_folded
from ...store.analyses import stories
from ...store.base import Store
from ...store.reading import read_live, read_texts
from ..following import Write
from .base import Analysis, Update, read_columns

REMEMBERED_POSTS = 40_000
"""After a restart, new posts can join the stories of this many of the latest posts."""
_MAX_DEPTH = 16
"""How many parents up a thread are read ahead of the log. The rest join when the log names them."""


class Stories(Analysis):
    tables = stories.TABLES
    segmented = (stories.MEMBERS,)

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._table = stories.Writer(store)

    def apply(self, update: Update) -> Write:
        posts, given, stored = self._with_relatives(update)
        found = locate(given.rows["key"], stored["key"])
        new, known = np.flatnonzero(found < 0), np.flatnonzero(found >= 0)
        before = stored.take(found[known])
        _carry_over(given.rows, known, before)
        is_relative = ~among(stored["key"], np.append(given.rows["key"], _keys(update.changes.deleted)))
        relatives = stored[is_relative]

        rows = join_rows([given.rows, relatives])
        self._place(rows, new, posts)
        _sign_edits(rows, known, posts, len(update.posts))
        adopt(rows)

        placed, moved = Members(rows[: len(found)], given.ids), rows[len(found) :]
        changed = known[differ(placed.rows.take(known), before)]
        _, scopes = posts.scopes

        def write() -> None:
            self._table.name_scopes(scopes)
            self._table.replace(placed.take(changed))
            self._table.move(moved[differ(moved, relatives)])
            self._table.add(placed.take(new))

        return write

    def erase(self, changes: Changes) -> None:
        live = read_live(self.store, {post.id for post in changes.deleted})
        self._table.hide(_keys([post for post in changes.deleted if post.id not in live]))

    @cached_property
    def _clustering(self) -> Clustering:
        """Starts with the stories of the posts that were stored last."""
        clustering, recent = Clustering(), self._table.newest(REMEMBERED_POSTS)
        claims = recent.where(is_signed(recent.rows))
        posts = read_texts(self.store, claims.post_ids())
        words = words_of([post.content.text for post in posts])
        clustering.restore(words, [post.lang for post in posts], claims.rows["at"], claims.rows["story"])
        own = recent.rows[recent.rows["role"] != Role.RETWEET]
        clustering.count(own["at"])
        clustering.grow(*np.unique(own["story"], return_counts=True))
        return clustering

    def _with_relatives(self, update: Update) -> tuple[PostColumns, Members, Rows]:
        """Adds to the update's posts their parents that are stored but have no story yet, and so on upwards.

        Returns all those posts, the same as members, and the rows that the table has for them, for their
        parents and for the posts that wait for them.
        """
        batches = level = [update.posts, update.recounted]
        given, stored = NOBODY, NOBODY.rows
        for depth in reversed(range(_MAX_DEPTH)):
            members = Members.joined(map(Members.of, level))
            keys, parents = members.rows["key"], members.rows["parent"]
            given = Members.joined([given, members])
            stored = join_rows([stored, self._table.find(np.append(keys, parents), awaited=keys)])
            known = np.append(given.rows["key"], stored["key"])
            lacks_parent = (parents != 0) & ~among(parents, known) & ~among(keys, stored["key"])
            if not (lacks_parent.any() and depth):
                break
            wanted = pa.concat_arrays(map(parents_of, level)).filter(lacks_parent).unique().to_pylist()
            level = [read_columns(update.records.posts, wanted)]
            batches = batches + level
        return PostColumns.joined(batches), given, stored[firsts(stored["key"].view(np.int64))]

    def _place(self, rows: Rows, new: NDArray[np.intp], posts: PostColumns) -> None:
        """Gives the new rows a story: by their words if they begin a thread, or else their thread's."""
        tops = tops_of(rows, new)
        roots = new[tops == new]
        roots = roots[np.lexsort((rows["key"][roots], rows["at"][roots]))]
        words, languages = words_of_folded(posts["folded_text"].take(roots)), posts["lang"].take(roots)
        parents = rows["parent"][roots]
        # Retweets of a missing post stay together even if they have no words.
        keys = np.where((rows["role"][roots] == Role.RETWEET) & (parents != 0), parents, rows["key"][roots])
        clustering, gains = self._clustering, gains_of(rows, new, tops)
        clustering.count(rows["at"][new][rows["role"][new] != Role.RETWEET])
        earlier = np.setdiff1d(np.flatnonzero(gains), roots, assume_unique=True)
        clustering.grow(rows["story"][earlier], gains[earlier])
        rows["story"][roots] = clustering.assign(words, languages, rows["at"][roots], keys, gains[roots])
        rows["awaits"][roots], rows["signature"][roots] = parents, signatures(words)
        rows["story"][new], rows["awaits"][new] = rows["story"][tops], rows["awaits"][tops]


def _sign_edits(rows: Rows, known: NDArray[np.intp], posts: PostColumns, edited: int) -> None:
    """Renews the signatures of edited posts, and of retweets, whose copy of a text may have been erased.

    The first `edited` of the `posts` are those that the log named as new or edited.
    """
    signed = known[is_signed(rows)[known]]
    stale = signed[(signed < edited) | (rows["role"][signed] == Role.RETWEET)]
    rows["signature"][stale] = signatures(words_of_folded(posts["folded_text"].take(stale)))


def _carry_over(given: Rows, known: NDArray[np.intp], before: Rows) -> None:
    """A post that is given again keeps its story. If it names a parent for the first time, it awaits that."""
    for name in "story", "awaits", "signature":
        given[name][known] = before[name]
    attached = known[(before["parent"] == 0) & (given["parent"][known] != 0)]
    given["awaits"][attached] = given["parent"][attached]


def _keys(posts: Sequence[PostRef]) -> Hashes:
    return keys_of([post.id for post in posts])
