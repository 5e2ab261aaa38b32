"""Who did the same as whom within a fixed time: the co-action networks of `export edges`."""

from collections.abc import Iterator

import pyarrow as pa

from ...core.arrays import numbered
from ...core.coordination.edges import Deeds, count_edges
from ...core.coordination.records import Kind
from ...core.coordination.wording import Wordings
from ...core.fields import FOREVER
from ..database import Database
from ..filters import Filter

_THINGS = {
    "retweet": "retweet_of_key",
    "reply": "reply_to_post_key",
    "link": "unnest(canonical_links)",
    "hashtag": "unnest(hashtags)",
}
_TEXTS_AT_A_TIME = 16_000


def coactions(
    db: Database, kind: Kind, wanted: Filter, seconds: float, min_weight: int
) -> Iterator[pa.Table]:
    """Tables of `source`, `target` and `weight`. The first two are account ids.

    A weight counts the source's posts that did what one of the target's did, at most that long apart.
    The database is read at once, and not needed for the tables.
    """
    posts = f"posts WHERE is_retweet = {kind == 'retweet'} AND {db.where_posts(wanted)}"
    if kind == "text":
        done = _with_hashed_texts(db, posts)
    else:
        done = f"(SELECT key, author_id, created_at, network, {_THINGS[kind]} AS thing FROM {posts})"
    # The same link or text on two networks is two things, as it is for groups. 0 is an unknown thing.
    acts = db.table(f"""
        SELECT key, author_id, created_at, (hash(network, thing) >> 1)::BIGINT AS thing
        FROM {done} WHERE thing::TEXT != '0' ORDER BY key
    """)
    accounts, ids = numbered(acts["author_id"])
    deeds = Deeds(numbered(acts["key"])[0], accounts, acts["thing"].to_numpy(), acts["created_at"].to_numpy())
    return (
        pa.table({"source": ids.take(sources), "target": ids.take(targets), "weight": weights})
        for sources, targets, weights in count_edges(deeds, round(min(1000 * seconds, FOREVER)), min_weight)
    )


def _with_hashed_texts(db: Database, posts: str) -> str:
    """The name of a table in which `thing` is equal for texts of the same words."""
    columns = "key, author_id, created_at, network"
    parts = [db.table(f"SELECT {columns}, 0::BIGINT AS thing FROM {posts} LIMIT 0")]
    for batch in db.batches(f"SELECT {columns}, text FROM {posts}", _TEXTS_AT_A_TIME):
        things = Wordings(batch["text"]).exact_if_long()
        parts.append(pa.table(batch).drop_columns("text").append_column("thing", [things]))
    return db.add_unnamed(pa.concat_tables(parts))
