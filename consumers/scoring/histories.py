"""Gives the models each new post with its author's earlier posts, and each account with its newest.

Those come from a cache if the scorer has seen every change to the account, and otherwise from the store.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, Mask, among, expand, firsts, locate, run_starts
from ...core.fields import FOREVER
from ...core.model_inputs import (
    MAX_HISTORY,
    POST_FIELDS,
    AccountInputs,
    PostInputs,
    first_mentioned,
    post_columns,
    with_badges,
)
from ...core.records import Badge, StoredPost
from ...store.base import Store
from ...store.schema import ACCOUNTS, BY_TIMELINE, POSTS
from ...store.table.rows import keys_of

COLUMNS = (*POST_FIELDS, "row", "key", "author")
CACHE_BYTES = 32 * 2**20
_WHOLE_UP_TO = 32
"""An account with no more posts than this is cached whole, so that its posts may come in any order."""

_IN_ORDER = [("author", "ascending"), ("created_at", "ascending"), ("id", "ascending")]
_NEWEST = FOREVER + 1, ""
_BADGES = ACCOUNTS.view("badge")
_TEXTS = POSTS.view("author_id", "deleted", "content.text")
_HISTORY = POSTS.view("author_id", "created_at", "content", "lang", "client", "retweet_of", "audience", "row")


class Authors(NamedTuple):
    """What is known of some accounts, in order of key."""

    keys: Ints
    posts: Ints
    """How many each has stored."""
    revisions: Ints
    former_revisions: Ints
    """Each one's revision before the batch, or -1 if it has also had changes that are not in the batch."""

    def select(self, keys: Ints) -> "Authors":
        """An account that is not among these counts as having changed, and as having many posts."""
        places = locate(keys, self.keys)
        return Authors(
            keys,
            np.append(self.posts, FOREVER)[places],
            np.append(self.revisions, -1)[places],
            np.append(self.former_revisions, -1)[places],
        )


class Histories:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cache = _Cache()

    def read(
        self, posts: pa.RecordBatch, accounts: pa.RecordBatch, authors: Authors, dead_rows: Ints
    ) -> tuple[PostInputs, AccountInputs]:
        """The inputs for these posts, in another order, and for these accounts.

        `dead_rows` are the older rows that the same changes have deleted or replaced.
        """
        authors = authors.select(np.union1d(posts["author"], accounts["key"]))
        earlier, is_whole = self._earlier_posts(posts, accounts, authors, dead_rows)
        rows = pa.concat_batches([posts, *earlier])
        order = pc.sort_indices(rows, _IN_ORDER).to_numpy()
        order = order[firsts(rows["key"].to_numpy())[order]]
        rows, wanted = rows.take(order), np.flatnonzero(order < len(posts))
        author = rows["author"].to_numpy()
        starts, ends = author.searchsorted(authors.keys), author.searchsorted(authors.keys, "right")

        is_whole &= ends - starts <= _WHOLE_UP_TO
        newest = np.maximum(starts, ends - MAX_HISTORY)
        owners, kept = expand(np.where(is_whole, starts, newest), ends)
        self._cache.add(rows.take(kept), authors.revisions[owners], is_whole[owners])

        earliest = np.maximum(starts[authors.keys.searchsorted(author[wanted])], wanted - MAX_HISTORY)
        of_posts = PostInputs(with_badges(rows, self._badges(rows)), earliest, wanted + 1)
        places = authors.keys.searchsorted(accounts["key"].to_numpy())
        starts, ends = newest[places], ends[places]
        joined = self._with_originals_texts(rows, expand(starts, ends)[1])
        return of_posts, AccountInputs(joined, starts, ends, accounts)

    def _earlier_posts(
        self, posts: pa.RecordBatch, accounts: pa.RecordBatch, authors: Authors, dead_rows: Ints
    ) -> tuple[list[pa.RecordBatch], Mask]:
        """Enough of the authors' other posts, and for each author whether that is all of them."""
        count, writers = len(authors.keys), authors.keys.searchsorted(posts["author"].to_numpy())
        new_posts = np.bincount(writers, minlength=count)
        oldest_new = np.full(count, FOREVER + 1)
        np.minimum.at(oldest_new, writers, posts["created_at"].to_numpy())
        is_whole = (new_posts == authors.posts) & (authors.former_revisions >= 0)

        cached = self._cache.get(authors.keys[~is_whole])
        owners = authors.keys.searchsorted(cached["author"].to_numpy())
        is_current = cached["revision"].to_numpy() == authors.former_revisions[owners]
        is_dead = among(cached["row"].to_numpy(), dead_rows)
        is_whole[owners[is_current & np.asarray(cached["is_whole"])]] = True
        # Only the end of a long timeline is cached. That serves as long as posts are only appended.
        is_enough = np.zeros(count, np.bool_)
        is_enough[owners[is_current]] = True
        is_enough[owners[is_dead | (cached["created_at"].to_numpy() >= oldest_new[owners])]] = False
        is_enough |= is_whole
        cached = cached.select(COLUMNS).filter(is_current & ~is_dead & is_enough[owners])

        is_short = ~is_enough & (authors.posts <= new_posts + MAX_HISTORY + self._store.rows_per_query)
        is_long = ~is_enough & ~is_short
        ids = pa.concat_arrays([posts["author_id"], accounts["id"]])
        ids = ids.take(locate(authors.keys, np.append(posts["author"], accounts["key"])))
        stored = self._store.find(_HISTORY, BY_TIMELINE, ids.filter(is_short).to_pylist())
        places: dict[str, list[tuple[int, str]]] = {each: [] for each in ids.filter(is_long).to_pylist()}
        for post in posts.select(["author_id", "created_at", "id"]).filter(is_long[writers]).to_pylist():
            places[post["author_id"]].append((post["created_at"], post["id"]))
        for account_id, wanted in places.items():
            stored += read_in_part(self._store, account_id, wanted)
        known = set(posts["id"].filter(~is_enough[writers]).to_pylist())
        return [cached, _as_rows([post for post in stored if post.id not in known])], is_whole | is_short

    def _badges(self, rows: pa.RecordBatch) -> dict[str, Badge]:
        mentioned = first_mentioned(rows).drop_null().unique().to_pylist()
        return {key: each.badge for key, each in self._store.get(_BADGES, mentioned).items() if each.badge}

    def _with_originals_texts(self, rows: pa.RecordBatch, wanted: Ints) -> pa.RecordBatch:
        """Gives each wanted retweet the text of its original, if that is stored or was deleted."""
        retweets = wanted[np.asarray(rows["retweet_of"].is_valid())[wanted]]
        originals = rows["retweet_of"].take(retweets)
        missing = originals.filter(pc.invert(pc.is_in(originals, rows["id"]))).unique().to_pylist()
        found = [post for post in self._store.get(_TEXTS, missing).values() if post.is_live or post.deleted]
        ids = pa.concat_arrays([rows["id"], pa.array([post.id for post in found], pa.string())])
        texts = pa.concat_arrays([rows["text"], pa.array([post.content.text for post in found], pa.string())])
        sources = np.arange(len(rows))
        sources[retweets] = pc.coalesce(pc.index_in(originals, ids), retweets)
        return rows.set_column(COLUMNS.index("text"), "text", texts.take(sources))


def read_in_part(store: Store, account_id: str, wanted: Collection[tuple[int, str]]) -> list[StoredPost]:
    """An account's newest posts, and those before each wanted time and id. Some may come twice.

    The wanted posts are usually the newest, or lie together further back. Any others are read one by one.
    """
    found: list[StoredPost] = []
    left = sorted(wanted)
    upto, attempts = _NEWEST, 0
    while left or not attempts:
        together = max(len(left), 1) if attempts < 2 else 1
        count = MAX_HISTORY + together
        posts = store.last(_HISTORY, BY_TIMELINE, count, (account_id, *upto))
        found += posts
        if len(posts) < count:
            break
        # From this post on, each has its whole history among those that were read.
        covered = posts[MAX_HISTORY]
        del left[bisect_left(left, (covered.created_at, covered.id)) :]
        if left:
            upto = left[-1]
        attempts += 1
    return found


def _as_rows(posts: Sequence[StoredPost]) -> pa.RecordBatch:
    columns = post_columns(posts)
    columns = columns.append_column("row", pa.array([post.row for post in posts], pa.int64()))
    columns = columns.append_column("key", keys_of(columns["id"]))
    return columns.append_column("author", keys_of(columns["author_id"]))


class _Cache:
    """The posts of the accounts that were scored last, as a few parts that are each sorted by author."""

    def __init__(self) -> None:
        self._parts: list[pa.RecordBatch] = []
        self._empty = _with_cache_columns(_as_rows([]), np.zeros(0, np.int64), np.zeros(0, np.bool_))

    def get(self, authors: Ints) -> pa.RecordBatch:
        """Each author's rows from the newest part that has any."""
        found = [self._empty]
        for part in reversed(self._parts):
            column = part["author"].to_numpy()
            starts, ends = column.searchsorted(authors), column.searchsorted(authors, "right")
            if (starts < ends).any():
                found.append(part.take(expand(starts, ends)[1]))
                authors = authors[starts == ends]
        return pa.concat_batches(found)

    def add(self, rows: pa.RecordBatch, revisions: Ints, is_whole: Mask) -> None:
        part, parts = _with_cache_columns(rows, revisions, is_whole), self._parts
        # Small parts are merged, as a look-up has a fixed cost for each.
        while parts and len(parts[-1]) <= 2 * len(part) and parts[-1].nbytes < CACHE_BYTES / 32:
            older, newer = parts.pop(), part["author"].to_numpy()
            older = older.filter(~among(older["author"].to_numpy(), newer[run_starts(newer)]))
            part = pa.concat_batches([older, part]).sort_by("author")
        parts.append(part)
        while sum(each.nbytes for each in parts) > CACHE_BYTES:
            del parts[0]


def _with_cache_columns(rows: pa.RecordBatch, revisions: Ints, is_whole: Mask) -> pa.RecordBatch:
    return rows.append_column("revision", pa.array(revisions)).append_column("is_whole", pa.array(is_whole))
