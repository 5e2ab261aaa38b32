"""How far an account's posts were retweeted, and by whom."""

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, Mask, locate, numbered
from ...core.distributions import Column
from ...store.standings import Standings
from ..arrays import admitted, as_mask, distinct_pairs, means
from ..filters import Filter
from ..score_meanings import LOW_AUTHENTICITY

COLUMNS = ("key", "author", "retweet_of", "retweets")
"""The columns of the table of posts that `reach` needs."""


def reach(
    posts: pa.Table, counted: Mask, accounts: Standings, window: Filter, credits: pa.Table | None = None
) -> pa.Table:
    """The retweets and retweeters of the `counted` posts, summed for each `author` that has any.

    A post's retweets are the count that its source reported, or its stored retweets in the `window` if those
    are more. The retweets in `credits` (see `read_credits`) may be among the reported ones, so they are not
    added to those: they raise an account's sum only to the number of all its stored retweets.
    """
    is_retweet = as_mask(posts["retweet_of"].is_valid())
    retweets = posts.select(["author", "retweet_of"]).filter(is_retweet & admitted(posts, window))
    own = posts.select(["key", "retweets", "author"]).filter(counted & ~is_retweet)
    originals = locate(retweets["retweet_of"].to_numpy(), own["key"].to_numpy())
    retweets, originals = retweets.filter(originals >= 0), originals[originals >= 0]
    received = np.maximum(own["retweets"].to_numpy(), np.bincount(originals, minlength=own.num_rows))

    # For each stored retweet, the keys of the retweeted account and of the retweeter.
    targets, sources = own["author"].to_numpy()[originals], retweets["author"].to_numpy()
    if credits is not None:
        targets, sources = np.append(targets, credits["key"]), np.append(sources, credits["author"])
    spread = received > 0
    numbers, authors = numbered(pa.array(np.append(targets, own["author"].to_numpy()[spread])))
    retweeted, posted = np.split(numbers, [len(targets)])
    by_posts = np.bincount(posted, received[spread], len(authors)).astype(np.int64)
    retweeters, retweeter_keys = numbered(pa.array(sources))
    reached, retweeters, _ = distinct_pairs(retweeted, retweeters)
    is_low = _is_inauthentic(retweeter_keys.to_numpy(), accounts)[retweeters]
    return pa.table(
        {
            "author": authors,
            "retweets_received": np.maximum(by_posts, np.bincount(retweeted, minlength=len(authors))),
            "retweeters": np.bincount(reached, minlength=len(authors)),
            "inauthentic_retweeters": pa.array(means(reached, is_low, len(authors)), from_pandas=True),
        }
    )


def _is_inauthentic(keys: Ints, accounts: Standings) -> Column:
    """For each account key: 1 if its authenticity is low, 0 if not, and NaN if it has none."""
    if not len(keys):  # This spares unpacking two columns.
        return np.empty(0)
    authenticity = np.append(accounts.numbers("authenticity"), np.nan)[locate(keys, accounts.numbers("key"))]
    return np.where(np.isnan(authenticity), np.nan, authenticity < LOW_AUTHENTICITY)
