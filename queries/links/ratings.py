"""The ratings of the sites that posts and accounts link to."""

import pyarrow as pa

from ...store.ratings import read_ratings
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
