"""The ratings of the sites that posts and accounts link to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.arrays import numbered
from ..core.ranking import Column
from ..store.ratings import Ratings
from .arrays import Mask, items_of, means, shown_from


def of_sites(sites: pa.ChunkedArray, ratings: Ratings) -> Column:
    if not ratings:
        return np.full(len(sites), np.nan)
    numbers, distinct = numbered(sites)
    return np.array([*map(ratings.of_site, distinct.to_pylist())], np.float64)[numbers]


def of_authors(posts: pa.Table, counted: Mask, ratings: Ratings) -> pa.Table:
    """The mean of `Ratings.of_links` over each author's `counted` posts, for those that have any."""
    if not ratings:
        return pa.table({"author_id": pa.array([], pa.string()), "link_rating": np.empty(0)})
    rows = np.flatnonzero(counted)
    owners, items = items_of(posts["domains"], shown_from(posts, rows))
    lowest = np.full(len(rows), np.nan)
    np.fmin.at(lowest, owners, of_sites(pc.list_flatten(posts["domains"]).take(items), ratings))
    is_rated = ~np.isnan(lowest)
    authors, ids = numbered(posts["author_id"].take(rows[is_rated]))
    return pa.table({"author_id": ids, "link_rating": means(authors, lowest[is_rated], len(ids))})
