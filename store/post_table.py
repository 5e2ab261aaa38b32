"""Every live post as a row of one Arrow table. A reader lays the changes that the log still holds over it."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from hashlib import blake2b
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import Ints, hashes
from ..core.links import canonical
from ..core.records import StoredPost
from ..core.terms import fold
from . import log, segments
from .base import Store
from .post_segments import POST_SEGMENTS, NotAnalysed, is_analysed
from .ratings import site_of
from .reading import being_removed
from .schema import POSTS

_handle = attrgetter("handle")
_STRINGS = pa.list_(pa.string())
_COLUMNS: dict[str, tuple[pa.DataType, Callable[[Sequence[StoredPost]], Any]]] = {
    "key": (pa.int64(), lambda posts: [key_of(p.id) for p in posts]),
    "id": (pa.string(), lambda posts: [p.id for p in posts]),
    "author": (pa.int64(), lambda posts: hashes([p.author_id for p in posts])),
    "author_id": (pa.string(), lambda posts: [p.author_id for p in posts]),
    "created_at": (pa.int64(), lambda posts: [p.created_at for p in posts]),
    "network": (pa.dictionary(pa.int8(), pa.string()), lambda posts: [p.network for p in posts]),
    "topics": (pa.dictionary(pa.int32(), pa.string()), lambda posts: ["/".join(p.topics) for p in posts]),
    "retweets": (pa.int64(), lambda posts: [p.retweets or 0 for p in posts]),
    "retweet_of": (pa.int64(), lambda posts: _keys([p.retweet_of for p in posts])),
    "quote_of": (pa.int64(), lambda posts: _keys([p.content.quote_of for p in posts])),
    "reply_to_post": (pa.int64(), lambda posts: _keys([p.content.reply_to_post for p in posts])),
    "reply_to": (pa.string(), lambda posts: [p.content.reply_to for p in posts]),
    "mentions": (_STRINGS, lambda posts: [p.content.mentions and _mentioned(p) for p in posts]),
    "handles": (_STRINGS, lambda posts: [[*map(_handle, p.content.mentions)] for p in posts]),
    "written_by": (pa.string(), lambda posts: [p.written_by for p in posts]),
    "text": (pa.string(), lambda posts: [fold(p.content.text) for p in posts]),
    "links": (
        _STRINGS,
        lambda posts: [p.content.links and [*map(canonical, p.content.links)] for p in posts],
    ),
}
"""`author` is the account's key in the standings. No topic's name has a slash. `handles` are those of the
`mentions`. One more column, `domains`, has the sites of the `links`."""
_RECOUNTED = ("retweets", "topics")

_MAX_OVERLAY = 50_000
"""A reader that would have to make more rows than this itself takes only the deletions from the log."""
_MANIFEST_ID = "posts"
_log = logging.getLogger(__name__)


def key_of(post_id: str) -> int:
    """Numbers join many times faster than text. X's ids are numbers; any other gets a negative hash."""
    if post_id.isdigit() and post_id[0] != "0" and (number := int(post_id)) < 2**63:
        return number
    return ~(int.from_bytes(blake2b(post_id.encode(), digest_size=8).digest()) >> 1)


def to_rows(posts: Sequence[StoredPost], names: Collection[str] = (*_COLUMNS, "domains")) -> pa.Table:
    needed = {*names, "links"} if "domains" in names else names
    values = {name: read(posts) for name, (_, read) in _COLUMNS.items() if name in needed}
    columns = {name: pa.array(each, _COLUMNS[name][0]) for name, each in values.items()}
    if "domains" in names:
        sites = pa.array([site_of(link) for links in values["links"] for link in links], pa.string())
        columns["domains"] = pa.ListArray.from_arrays(columns["links"].offsets, sites)
    return pa.table({name: columns[name] for name in names})


def to_counts(posts: Sequence[StoredPost]) -> pa.Table:
    return to_rows(posts, ("key", *_RECOUNTED))


class Writer:
    """Call its methods inside a transaction."""

    def __init__(self, store: Store) -> None:
        self._segments = segments.Writer(store, POST_SEGMENTS)

    def remove(self, post_ids: Collection[str]) -> None:
        self._segments.remove(_key_array(post_ids))

    def put(self, rows: pa.Table, counts: pa.Table) -> None:
        """Adds or replaces `rows`. Of the `counts`, those of posts that it does not have are ignored."""
        self._segments.remove(rows["key"].to_numpy())
        self._segments.update(counts)
        self._segments.append(_MANIFEST_ID, rows)


def read(
    store: Store,
    names: Sequence[str],
    reduce: segments.Reduce = lambda rows: rows,
    where: segments.Where | None = None,
) -> pa.Table:
    """These columns, in no order. Threads give `reduce` a segment at a time, so the whole need not fit."""
    if not is_analysed(store):
        raise NotAnalysed
    # The log first: what is trimmed from it meanwhile has reached the segments.
    outdated, current = _waiting_changes(store)
    removing = being_removed(store)
    keys, needed = _key_array(outdated), [*names]
    needed += ["key"] if outdated else []
    needed += ["author_id", "written_by", "created_at"] if removing else []
    needed = list(dict.fromkeys(needed))

    def shown(rows: pa.Table) -> pa.Table:
        return reduce((_outlasting(rows, removing) if removing else rows).select(names))

    pieces = segments.read(
        store, POST_SEGMENTS, needed, lambda rows: shown(segments.without(rows, keys)), where
    )
    waiting = to_rows(current, needed)
    return pa.concat_tables([*pieces, shown(waiting.filter(where.test(waiting)) if where else waiting)])


def _waiting_changes(store: Store) -> tuple[set[str], list[StoredPost]]:
    """The ids whose rows are out of date, and the posts to show in their place."""
    cursors = log.Cursors(store)
    lanes = cursors.behind(log.ANALYST, lambda lane: not log.holds_scores(lane))
    changes = log.changes_in(entry for lane in lanes for entry in cursors.pending(log.ANALYST, lane))
    ids = {post.id for post in (*changes.added, *changes.edited, *changes.recounted)}
    if len(ids) > _MAX_OVERLAY:
        _log.warning("%s posts wait for `consume analyse`, and may be left out.", f"{len(ids):,}")
        ids = set()
    ids |= {post.id for post in changes.deleted}
    return ids, [post for post in store.get(POSTS, ids).values() if post.is_live]


def _outlasting(rows: pa.Table, removing: dict[str, int]) -> pa.Table:
    """Without the posts that a removal has not reached yet, and without others' copies of their words."""
    ids, ends = pa.array(list(removing)), pa.array(list(removing.values()))

    def is_reached(name: str) -> pa.ChunkedArray:
        return pc.less_equal(rows["created_at"], ends.take(pc.index_in(rows[name], ids))).fill_null(False)

    for name in {"text", "links", "domains"}.intersection(rows.schema.names):
        blank = pa.scalar("" if name == "text" else [], rows[name].type)
        erased = pc.if_else(is_reached("written_by"), blank, rows[name])
        rows = rows.set_column(rows.schema.get_field_index(name), name, erased)
    return rows.filter(pc.invert(is_reached("author_id")))


def _key_array(post_ids: Iterable[str]) -> Ints:
    return np.fromiter(map(key_of, post_ids), np.int64)


def _keys(post_ids: Iterable[str | None]) -> list[int | None]:
    return [key_of(each) if each else None for each in post_ids]


def _mentioned(post: StoredPost) -> list[str | None]:
    assert post.network
    return [each.account_id or each.id_on(post.network) for each in post.content.mentions]
