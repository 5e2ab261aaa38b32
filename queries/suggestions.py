"""The posts whose labels would teach `text_trust` most."""

import math

import numpy as np
import pyarrow.compute as pc

from ..core.stories.hashing import mix
from ..store import post_table
from ..store.base import Store
from ..store.reading import read_posts
from .arrays import FILTERED_BY, admitted, as_mask
from .filters import Filter
from .lookup import require_topics
from .post_rows import PostRow
from .search import post_selector

_MOST_RETWEETED, _AT_RANDOM = 500, 1500
"""The posts that are looked at."""
_MIN_LENGTH = 20


def worth_labelling(store: Store, wanted: Filter, limit: int) -> list[PostRow]:
    """Unlabelled claims on which the model is unsure, and which spread. No two are of one story."""
    require_topics(store, wanted.topics)
    rows = post_selector(store, wanted)(read_posts(store, _candidates(store, wanted)))
    taken = {_family(row) for row in rows if row.label}
    chosen: list[PostRow] = []
    for row in sorted(rows, key=_worth, reverse=True):
        if len(chosen) < limit and len(row.text or "") >= _MIN_LENGTH and _family(row) not in taken:
            taken.add(_family(row))
            chosen.append(row)
    return chosen


def _candidates(store: Store, wanted: Filter) -> list[str]:
    posts = post_table.read(store, ["id", "key", "retweet_of", "retweets", *FILTERED_BY])
    places = np.flatnonzero(admitted(posts, wanted) & as_mask(pc.is_null(posts["retweet_of"])))
    if len(places) > _MOST_RETWEETED + _AT_RANDOM:
        # By a hash of the id, so that the same store gives the same offer.
        lots = mix(posts["key"].to_numpy()[places].view(np.uint64))
        drawn = np.argpartition(lots, _AT_RANDOM)[:_AT_RANDOM]
        retweeted = np.argpartition(-posts["retweets"].to_numpy()[places], _MOST_RETWEETED)[:_MOST_RETWEETED]
        places = places[np.union1d(drawn, retweeted)]
    return sorted(posts["id"].take(places).to_pylist())


def _worth(row: PostRow) -> float:
    trust, is_claim = (0.5 if each is None else each for each in (row.text_trust, row.checkworthy))
    return trust * (1 - trust) * is_claim * math.log(math.e + (row.retweet_count or 0))


def _family(row: PostRow) -> str:
    return row.story_id or row.text or ""
