"""The ratings of the sites that posts and accounts link to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Mask, numbered
from ...core.distributions import Column
from ...store.ratings import Ratings
from ..arrays import means, shown_from, take


def of_sites(sites: pa.ChunkedArray, ratings: Ratings) -> Column:
    """The rating of each site, or NaN if it has none."""
    if not ratings:
        return np.full(len(sites), np.nan)
    numbers, distinct = numbered(sites)
    return np.array([*map(ratings.of_site, distinct.to_pylist())], np.float64)[numbers]


def of_authors(posts: pa.Table, counted: Mask, ratings: Ratings) -> pa.Table:
    """Each author's mean rating over its `counted` posts. A post has the rating of its lowest-rated link."""
    if not ratings:
        return pa.table({"author": np.empty(0, np.int64), "link_rating": np.empty(0)})
    rows = np.flatnonzero(counted)
    sites = take(posts["domains"], shown_from(posts, rows))
    lowest = np.full(len(rows), np.nan)
    np.fmin.at(lowest, pc.list_parent_indices(sites).to_numpy(), of_sites(pc.list_flatten(sites), ratings))
    is_rated = ~np.isnan(lowest)
    authors, keys = numbered(take(posts["author"], rows[is_rated]))
    return pa.table({"author": keys, "link_rating": means(authors, lowest[is_rated], len(keys))})
