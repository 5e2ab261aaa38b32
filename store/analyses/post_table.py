"""The post table: an Arrow table with a row for every live post, for queries that scan many posts.

The analyst writes it. A reader also applies the changes that still wait in the log, so it is up to date.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from hashlib import blake2b
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints
from ...core.post_columns import PostColumns, Scope
from ...core.records import StoredPost
from .. import log, segments
from ..base import Store
from ..ratings import site_of
from ..reading import being_removed, read_live
from .post_segments import POST_SEGMENTS, NotAnalysed, is_analysed

_COLUMNS: dict[str, Callable[[PostColumns], pa.Array]] = {
    "key": lambda batch: _keys(batch["id"]),
    "id": itemgetter("id"),
    "author": itemgetter("author"),  # The account's key in the standings.
    "author_id": itemgetter("author_id"),
    "created_at": itemgetter("created_at"),
    "network": lambda batch: _by_scope(batch, pa.int8(), lambda scope: scope[0]),
    "topics": lambda batch: _by_scope(batch, pa.int32(), lambda scope: "/".join(scope[1])),
    "retweets": itemgetter("retweets"),
    "retweet_of": lambda batch: _keys(batch["retweet_of"]),
    "quote_of": lambda batch: _keys(batch["quote_of"]),
    "reply_to_post": lambda batch: _keys(batch["reply_to_post"]),
    "reply_to": itemgetter("reply_to"),
    "mentions": itemgetter("mentions"),  # Account ids.
    "handles": itemgetter("handles"),  # One for each of the `mentions`.
    "written_by": itemgetter("written_by"),
    "text": itemgetter("folded_text"),
    "links": itemgetter("canonical_links"),
    "domains": lambda batch: _sites(batch["canonical_links"]),  # One for each of the `links`.
}
_RECOUNTED = ("retweets", "topics")

_MAX_OVERLAY = 50_000
"""If more changed posts than this wait in the log, a reader applies only the deletions."""
_MANIFEST_ID = "posts"
_log = logging.getLogger(__name__)


def key_of(post_id: str) -> int:
    """The id as a number, which joins many times faster than text. A non-numeric id gets a negative hash."""
    if post_id.isdigit() and post_id[0] != "0" and (number := int(post_id)) < 2**63:
        return number
    return ~(int.from_bytes(blake2b(post_id.encode(), digest_size=8).digest()) >> 1)


def to_rows(posts: PostColumns, names: Iterable[str] = _COLUMNS) -> pa.Table:
    return pa.table({name: _COLUMNS[name](posts) for name in names})


def to_counts(posts: PostColumns) -> pa.Table:
    return to_rows(posts, ("key", *_RECOUNTED))


class Writer:
    """Call its methods inside a transaction."""

    def __init__(self, store: Store) -> None:
        self._segments = segments.Writer(store, POST_SEGMENTS)

    def hide(self, post_ids: Collection[str]) -> None:
        self._segments.hide(_key_array(post_ids))

    def put(self, rows: pa.Table, counts: pa.Table) -> None:
        """Adds or replaces `rows`, and sets the `counts` of the posts that the table already has."""
        self._segments.hide(rows["key"].to_numpy())
        self._segments.update(counts)
        self._segments.append(_MANIFEST_ID, rows)


def read(
    store: Store,
    names: Sequence[str],
    reduce: segments.Reduce = lambda rows: rows,
    where: segments.Where | None = None,
    span: tuple[int, int] | None = None,
) -> pa.Table:
    """Reads these columns, in no order. `segments.read` explains the options; `span` is of `created_at`."""
    if not is_analysed(store):
        raise NotAnalysed
    # The log is read first: an entry that is trimmed meanwhile has already reached the segments.
    outdated, current = _waiting_changes(store)
    removing = being_removed(store)
    keys, needed = _key_array(outdated), [*names]
    needed += ["key"] if outdated else []
    needed += ["author_id", "written_by", "created_at"] if removing else []
    needed = list(dict.fromkeys(needed))

    def shown(rows: pa.Table) -> pa.Table:
        return reduce((_without_removed(rows, removing) if removing else rows).select(names))

    pieces = segments.read(
        store, POST_SEGMENTS, needed, lambda rows: shown(segments.without(rows, keys)), where, span
    )
    waiting = to_rows(PostColumns.of(current), needed)
    return pa.concat_tables([*pieces, shown(waiting.filter(where.test(waiting)) if where else waiting)])


def _waiting_changes(store: Store) -> tuple[set[str], list[StoredPost]]:
    """The ids whose rows are out of date, and the posts to show in their place."""
    changes = log.changes_in(log.Cursors(store).waiting(log.ANALYST))
    ids = {post.id for post in (*changes.added, *changes.edited, *changes.recounted)}
    if len(ids) > _MAX_OVERLAY:
        _log.warning("%s posts wait for `consume analyse`, and may be left out.", f"{len(ids):,}")
        ids = set()
    ids |= {post.id for post in changes.deleted}
    return ids, list(read_live(store, ids).values())


def _without_removed(rows: pa.Table, removing: dict[str, int]) -> pa.Table:
    """Leaves out the posts of accounts that are being removed, and blanks retweets' copies of their text."""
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


def _keys(post_ids: pa.Array) -> pa.Array:
    """`key_of` for a column. Arrow casts the ids that surely fit: up to 18 digits, or 19 not led by 9."""
    lengths = pc.binary_length(post_ids)
    fits = pc.or_(pc.less(lengths, 19), pc.and_(pc.equal(lengths, 19), pc.less(post_ids, "9")))
    is_number = pc.and_(pc.and_(pc.ascii_is_decimal(post_ids), pc.greater_equal(post_ids, "1")), fits)
    is_other = pc.invert(is_number)
    others = _key_array(post_ids.filter(is_other).to_pylist())
    return pc.replace_with_mask(pc.if_else(is_number, post_ids, None).cast(pa.int64()), is_other, others)


def _by_scope(batch: PostColumns, index: pa.DataType, value: Callable[[Scope], str]) -> pa.Array:
    numbers, scopes = batch.scopes
    return pa.array([*map(value, scopes)], pa.dictionary(index, pa.string())).take(numbers)


def _sites(links: pa.ListArray) -> pa.ListArray:
    sites = pa.array([*map(site_of, links.values.to_pylist())], pa.string())
    return pa.ListArray.from_arrays(links.offsets, sites)
