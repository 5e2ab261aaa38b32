"""The conversation around a post: the posts that it answers, and the replies and quotes below it."""

from typing import Annotated

import pyarrow as pa
from msgspec import Meta, Struct

from ...store.table.rows import key_of
from ..database import Database
from ..filters import Filter
from .explanation import require_post, subject_key
from .rows import PostRow, posts_by_key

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


def read_thread(db: Database, id_or_link: str, wanted: Filter, offset: int, limit: int) -> Thread:
    """Lists the replies that pass the filter, even below one that does not."""
    root = subject_key(db, require_post(db, id_or_link, wanted), wanted)
    responses = db.table(f"""
        SELECT key, coalesce(reply_to_post_key, quote_of_key) AS parent,
            ({db.where_posts(wanted)}) IS true AS passes
        FROM posts WHERE parent IS NOT NULL AND NOT is_retweet AND {db.shown_to(wanted.public)}
        ORDER BY parent, created_at, key
    """)
    above, below = _ancestors(responses, root), _descendants(responses, root)
    depths = dict(below[offset : offset + limit])
    rows = {key_of(row.post_id): row for row in posts_by_key(db, [*above, *depths], public=wanted.public)}
    return Thread(
        [rows[key] for key in reversed(above) if key in rows],
        len(below),
        offset,
        [Reply(depth, rows[key]) for key, depth in depths.items()],
    )


def _ancestors(responses: pa.Table, root: int) -> list[int]:
    """The keys of the posts above `root`, the nearest first. The last may be of no stored post."""
    keys, parents = responses["key"].to_numpy(), responses["parent"].to_numpy()
    chain = [root]
    while len(chain) <= MAX_ANCESTORS:
        found = parents[keys == chain[-1]].tolist()
        if not found or found[0] in chain:  # Posts may claim to answer each other.
            break
        chain += found
    return chain[1:]


def _descendants(responses: pa.Table, root: int) -> list[tuple[int, int]]:
    """The key and depth of each post below `root` that passes: depth first, and the oldest sibling first."""
    keys, parents, passes = (responses[name].to_numpy() for name in ("key", "parent", "passes"))

    def newest_first(parent: int, depth: int) -> list[tuple[int, int]]:
        rows = range(parents.searchsorted(parent), parents.searchsorted(parent, "right"))
        return [(row, depth) for row in reversed(rows) if keys[row] != root]

    found, waiting = [], newest_first(root, 1)
    while waiting:
        row, depth = waiting.pop()
        if passes[row]:
            found.append((int(keys[row]), depth))
        waiting += newest_first(keys[row], depth + 1)
    return found
