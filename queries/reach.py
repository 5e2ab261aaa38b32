"""How far an account's posts were retweeted, and by whom."""

import numpy as np
import pyarrow as pa

from ..core.arrays import numbered
from ..core.ranking import Column
from .arrays import Mask, as_mask, distinct_pairs, means, places
from .meanings import LOW_AUTHENTICITY

COLUMNS = ("key", "author_id", "retweet_of", "retweets")
"""Those of the post table that it needs."""


def reach(posts: pa.Table, counted: Mask, accounts: pa.Table, by: str = "author_id") -> pa.Table:
    """Of the `counted` posts, summed for each value of `by` that has any. `accounts` are the standings.

    A post's retweets are the count that its source reported, or the stored ones if those are more.
    """
    is_retweet = as_mask(posts["retweet_of"].is_valid())
    retweets = posts.select(["author_id", "retweet_of"]).filter(is_retweet)
    own = posts.select(list({"key", "retweets", by})).filter(counted & ~is_retweet)
    originals = places(retweets["retweet_of"], own["key"])
    retweets, originals = retweets.filter(originals >= 0), originals[originals >= 0]
    received = np.maximum(own["retweets"].to_numpy(), np.bincount(originals, minlength=own.num_rows))

    spread = received > 0
    groups = np.zeros(own.num_rows, np.int64)
    groups[spread], names = numbered(own[by].filter(spread))
    retweeters, retweeter_ids = numbered(retweets["author_id"])
    reached, retweeters, _ = distinct_pairs(groups[originals], retweeters)
    is_low = _is_inauthentic(retweeter_ids, accounts)[retweeters]
    return pa.table(
        {
            by: names,
            "retweets_received": np.bincount(groups, received, len(names))[: len(names)].astype(np.int64),
            "retweeters": np.bincount(reached, minlength=len(names)),
            "inauthentic_retweeters": pa.array(means(reached, is_low, len(names)), from_pandas=True),
        }
    )


def _is_inauthentic(account_ids: pa.Array, accounts: pa.Table) -> Column:
    """1, 0, or NaN for one that has no score."""
    rows = places(account_ids, accounts["account_id"])
    authenticity = np.append(accounts["authenticity"].to_numpy(), np.nan)[rows]
    return np.where(np.isnan(authenticity), np.nan, authenticity < LOW_AUTHENTICITY)
