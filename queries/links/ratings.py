"""The ratings of the sites that posts and accounts link to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.arrays import Mask, numbered
from ...core.distributions import Column
from ...store.ratings import Ratings, read_ratings
from ..arrays import means, shown_from, take
from ..database import Database


def site_ratings(db: Database, posts: str = "posts") -> str:
    """The name of a table `(site, rating)` of the rated sites among the `domains` of these posts."""
    ratings = read_ratings(db.store)
    sites = db.table(f"SELECT DISTINCT unnest(domains) FROM {posts}")[0].to_pylist() if ratings else []
    rated = {site: rating for site in sites if (rating := ratings.of_site(site)) is not None}
    columns = pa.array(rated.keys(), pa.string()), pa.array(rated.values(), pa.float64())
    return db.add_unnamed(pa.table(columns, ["site", "rating"]))


def post_ratings(db: Database, posts: str = "posts") -> str:
    """The name of a table `(key, link_rating)`: the lowest rating among each post's own links.

    A retweet's is under its original's key, if that is stored.
    """
    if not read_ratings(db.store):
        return db.keep("SELECT 0::BIGINT AS key, 0::DOUBLE AS link_rating LIMIT 0")
    return db.keep(f"""
        SELECT key, min(rating) AS link_rating
        FROM (SELECT key, unnest(domains) AS site FROM {posts}) JOIN {site_ratings(db, posts)} USING (site)
        GROUP BY key
    """)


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
