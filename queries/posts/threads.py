"""The conversation around a post: the posts that it answers, and the replies and quotes below it."""

from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Struct

from ...store.analyses import post_table
from ..arrays import admitted, as_mask, is_in, take
from ..columns import Columns
from ..filters import Filter
from .explanation import require_post, rows_by_id
from .rows import PostRow

MAX_ANCESTORS = 20


class Reply(Struct):
    depth: Annotated[int, Meta(description="1 if it answers or quotes the post itself.")]
    post: PostRow


class Thread(Struct):
    """The conversation around a post. A retweet has the thread of its original."""

    ancestors: Annotated[list[PostRow], Meta(description=f"Up to {MAX_ANCESTORS}, the oldest first.")]
    total: Annotated[int, Meta(description="Replies and quotes at any depth, on all pages.")]
    offset: int
    replies: Annotated[list[Reply], Meta(description="Each is followed by its own replies, oldest first.")]


def read_thread(columns: Columns, id_or_link: str, wanted: Filter, offset: int, limit: int) -> Thread:
    post = require_post(columns.store, id_or_link, wanted)
    post = rows_by_id(columns.store, [post.retweet_of], wanted).get(post.retweet_of, post)
    below = _descendants(_responses(columns, wanted), post_table.key_of(post.post_id))
    depths = dict(below[offset : offset + limit])
    rows = rows_by_id(columns.store, list(depths), wanted).values()
    return Thread(
        _ancestors(columns, post, wanted),
        len(below),
        offset,
        [Reply(depths[row.post_id], row) for row in rows],
    )


def _ancestors(columns: Columns, post: PostRow, wanted: Filter) -> list[PostRow]:
    found: list[PostRow] = []
    seen = {post.post_id}
    while len(found) < MAX_ANCESTORS and (parent := post.reply_to_post or post.quote_of) not in seen:
        if not (rows := rows_by_id(columns.store, [parent], wanted)):
            break
        [post] = rows.values()
        found.insert(0, post)
        seen.add(post.post_id)
    return found


def _responses(columns: Columns, wanted: Filter) -> pa.Table:
    """Every reply and quote in the window, with the key of the post that it answers as `parent`."""

    def responding(rows: pa.Table) -> pa.Table:
        rows = rows.append_column("parent", pc.coalesce(rows["reply_to_post"], rows["quote_of"]))
        return rows.filter(as_mask(rows["parent"].is_valid()) & as_mask(rows["retweet_of"].is_null()))

    names = "key", "id", "author", "created_at", "retweet_of", "reply_to_post", "quote_of"
    posts = post_table.read(columns.store, names, responding, span=wanted.span)
    passes = admitted(posts, Filter(since=wanted.since, until=wanted.until))
    if wanted.public:
        passes &= ~is_in(posts["author"], columns.accounts.signed_in_only.numbers("key"))
    return posts.select(["key", "id", "created_at", "parent"]).filter(passes)


def _descendants(responses: pa.Table, root: int) -> list[tuple[str, int]]:
    """The id and depth of every post below `root`: depth first, and the oldest sibling first."""
    keys, parents, times = (responses[name].to_numpy() for name in ("key", "parent", "created_at"))
    by_parent = np.argsort(parents)
    parents = parents[by_parent]

    def newest_first(parent: int, depth: int) -> list[tuple[int, int]]:
        rows = by_parent[parents.searchsorted(parent) : parents.searchsorted(parent, "right")].tolist()
        rows.sort(key=lambda row: (times[row], keys[row]), reverse=True)
        return [(row, depth) for row in rows if keys[row] != root]  # Posts may claim to answer each other.

    depths, waiting = {}, newest_first(root, 1)
    while waiting:
        row, depth = waiting.pop()
        depths[row] = depth
        waiting += newest_first(keys[row], depth + 1)
    ids = take(responses["id"], np.fromiter(depths, np.int64)).to_pylist()
    return list(zip(ids, depths.values(), strict=True))
