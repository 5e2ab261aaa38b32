"""The posts whose labels would teach `text_trust` most."""

import math
from heapq import nlargest
from itertools import chain
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import mix
from ...store.analyses import post_table
from ...store.base import Store
from ...store.labels import scan_labels
from ...store.reading import read_posts
from ..arrays import FILTERED_BY, admitted, as_mask
from ..filters import Filter
from ..resolving import require_topics
from .rows import PostRow, post_rows
from .search import post_selector

_MOST_RETWEETED, _AT_RANDOM, _LABELLED = 200, 600, 1000
"""How many posts of each kind are compared with each other."""
_MIN_LENGTH = 20


def worth_labelling(store: Store, wanted: Filter, limit: int) -> list[PostRow]:
    """Posts that are typical of what spreads and unlike the labelled ones, at most one per story."""
    from ...models.trust.suggestions import most_typical  # SciPy is slow to import

    require_topics(store, wanted.topics)
    rows = post_selector(store, wanted)(read_posts(store, _candidates(store, wanted)))
    labelled = post_rows(store, read_posts(store, _newest_labelled(store)))
    taken = {_claim_of(row) for row in (*rows, *labelled) if row.label}
    rows = [row for row in rows if len(row.text or "") >= _MIN_LENGTH and _claim_of(row) not in taken]
    texts = [row.text or "" for row in rows]
    known = [row.text or "" for row in labelled]
    chosen: dict[str, PostRow] = {}
    for place in most_typical(texts, np.array(list(map(_weight, rows))), known):
        if len(chosen) >= limit:
            break
        chosen.setdefault(_claim_of(rows[place]), rows[place])
    return list(chosen.values())


def _newest_labelled(store: Store) -> list[str]:
    labels = chain.from_iterable(scan_labels(store, "post"))
    return [label.id for label in nlargest(_LABELLED, labels, key=attrgetter("labelled_at"))]


def _candidates(store: Store, wanted: Filter) -> list[str]:
    def of_segment(rows: pa.Table) -> pa.Table:
        return _sampled(rows.filter(admitted(rows, wanted) & as_mask(pc.is_null(rows["retweet_of"]))))

    names = "id", "key", "retweet_of", "retweets", *FILTERED_BY
    posts = post_table.read(store, names, of_segment, span=wanted.span)
    return sorted(_sampled(posts)["id"].to_pylist())


def _sampled(posts: pa.Table) -> pa.Table:
    """The most retweeted posts, and others drawn by a hash of the id, so that the choice is repeatable."""
    if posts.num_rows <= _MOST_RETWEETED + _AT_RANDOM:
        return posts
    lots = mix(posts["key"].to_numpy().view(np.uint64))
    by_lot = np.argpartition(lots, _AT_RANDOM)[:_AT_RANDOM]
    retweets = posts["retweets"].to_numpy() + lots / 2.0**64  # The lots settle ties.
    return posts.take(np.union1d(by_lot, np.argpartition(-retweets, _MOST_RETWEETED)[:_MOST_RETWEETED]))


def _weight(row: PostRow) -> float:
    is_claim = 0.5 if row.checkworthy is None else row.checkworthy
    return is_claim * math.log(math.e + (row.retweet_count or 0))


def _claim_of(row: PostRow) -> str:
    return row.story_id or row.text or ""
