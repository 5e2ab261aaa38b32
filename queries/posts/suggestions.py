"""The posts whose labels would teach `text_trust` most."""

import math

import numpy as np

from ..database import Database
from ..filters import Condition, Filter
from ..labels import label_table
from .lists import matching_posts
from .rows import PostRow, fetch_posts

_MOST_RETWEETED, _AT_RANDOM, _LABELLED = 200, 600, 1000
"""How many posts of each kind are compared with each other."""
_MIN_LENGTH = 20


def worth_labelling(db: Database, wanted: Filter, limit: int) -> list[PostRow]:
    """Posts that are typical of what spreads and unlike the labelled ones, at most one per story."""
    from ...models.suggestions import most_typical  # SciPy is slow to import

    originals = matching_posts(db, wanted.also(Condition("is_retweet", "=", 0)))
    # The hash of the key draws lots, so that the choice is repeatable.
    candidates = f"""
        (SELECT key FROM ({originals}) ORDER BY retweet_count DESC, hash(key) LIMIT {_MOST_RETWEETED})
        UNION (SELECT key FROM ({originals}) ORDER BY hash(key) LIMIT {_AT_RANDOM})
        ORDER BY key
    """
    rows = fetch_posts(db, candidates, public=wanted.public)
    labelled = fetch_posts(
        db, f"FROM {label_table(db, 'post')} ORDER BY labelled_at DESC, key LIMIT {_LABELLED}"
    )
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


def _weight(row: PostRow) -> float:
    is_claim = 0.5 if row.checkworthy is None else row.checkworthy
    return is_claim * math.log(math.e + (row.retweet_count or 0))


def _claim_of(row: PostRow) -> str:
    return row.story_id or row.text or ""
