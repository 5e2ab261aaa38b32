"""Who did the same as whom within a fixed time: the co-action networks of `export edges`."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Ints, hashes, numbered
from ...core.coordination.edges import Deeds, count_edges
from ...core.coordination.records import Kind
from ...core.coordination.wording import Wordings
from ...core.fields import FOREVER
from ...core.post import UNKNOWN_POST
from ...store.analyses import post_table
from ...store.base import Store
from ...store.reading import being_removed
from ..arrays import FILTERED_BY, admitted, as_mask, is_in
from ..filters import Filter

_COLUMNS = {"retweet": "retweet_of", "reply": "reply_to_post", "link": "links", "text": "text"}


def coactions(
    store: Store, kind: Kind, wanted: Filter, seconds: float, min_weight: int
) -> Iterator[pa.Table]:
    """Tables of `source`, `target` and `weight`.

    A weight counts the source's posts that did what one of the target's did, at most that long apart.
    """
    deeds, ids = _read_deeds(store, kind, wanted)
    for sources, targets, weights in count_edges(deeds, round(min(1000 * seconds, FOREVER)), min_weight):
        yield pa.table({"source": ids.take(sources), "target": ids.take(targets), "weight": weights})


def _read_deeds(store: Store, kind: Kind, wanted: Filter) -> tuple[Deeds, pa.Array]:
    """The acts of this kind, and the account ids that their account numbers stand for."""
    removing = list(being_removed(store))

    def acting(posts: pa.Table) -> pa.Table:
        is_retweet = as_mask(posts["retweet_of"].is_valid())
        counted = admitted(posts, wanted) & (is_retweet == (kind == "retweet"))
        posts = posts.filter(counted & ~is_in(posts["author_id"], removing))
        rows, things = _things(kind, posts[_COLUMNS[kind]].combine_chunks())
        # The same link or text on two networks is two things, as it is for groups.
        things = things << 1 | is_in(posts["network"].cast(pa.string()), ["bluesky"])[rows]
        return posts.select(["key", "author_id", "created_at"]).take(rows).append_column("thing", [things])

    names = dict.fromkeys(["key", "author_id", "retweet_of", _COLUMNS[kind], *FILTERED_BY])
    acts = post_table.read(store, list(names), acting, span=wanted.span)
    accounts, ids = numbered(acts["author_id"])
    posts, _ = numbered(acts["key"])
    return Deeds(posts, accounts, acts["thing"].to_numpy(), acts["created_at"].to_numpy()), ids


def _things(kind: Kind, column: pa.Array) -> tuple[Ints, Ints]:
    """The rows that have an act of this kind, and a key for the post, link or text that each acts on."""
    if kind == "link":
        return np.asarray(pc.list_parent_indices(column), np.int64), hashes(column.flatten().to_pylist())
    things = Wordings(column).exact() if kind == "text" else column.fill_null(0).to_numpy()
    rows = np.flatnonzero((things != 0) & (things != post_table.key_of(UNKNOWN_POST)))
    return rows, things[rows]
