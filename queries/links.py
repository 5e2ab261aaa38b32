"""The addresses and domains that posts link to, who shares them, and their sites' ratings."""

from datetime import datetime
from typing import Annotated

import pyarrow as pa
from msgspec import Meta, Struct

from ..core.links import canonical
from ..store.ratings import read_ratings, site_of
from .database import Database
from .filters import LINK_NUMBERS, BadQuery, Filter, encodable
from .rows import Rows, fetch

TOP_ACCOUNTS = 3


class LinkRow(Struct, gc=False):
    """The fields of `export links`."""

    link: Annotated[str | None, Meta(description="Without tracking parameters. Null for a whole domain.")]
    domain: str
    posts: Annotated[int, Meta(description="The posts that show it, retweets included.")]
    retweets: int
    accounts: int
    first_at: datetime
    last_at: datetime
    link_rating: float | None
    top_accounts: Annotated[
        tuple[str, ...], Meta(description="The handles or ids of the accounts that posted it most.")
    ]
    top_account_share: Annotated[float, Meta(description="The part of `posts` that is by the first of them.")]


class LinkOrder(Struct, frozen=True, kw_only=True):
    domains: bool = False
    """If true, there is a row for each domain instead of each address."""
    domain: str | None = None
    """Only links to this domain and its subdomains are listed."""
    by: str = "accounts"
    ascending: bool = False

    def __post_init__(self) -> None:
        if self.by not in LINK_NUMBERS:
            raise BadQuery(f"Cannot rank links by {self.by!r}. The fields are {', '.join(LINK_NUMBERS)}.")


class LinkPage(Struct):
    """One page of links. Unknown values come last, and of two that tie, the one with more posts first."""

    by: str
    total: Annotated[int, Meta(description="Rows that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    links: list[LinkRow]


def link_page(db: Database, wanted: Filter, order: LinkOrder, offset: int, limit: int) -> LinkPage:
    # Most links are long and are posted once. So they are counted by hash, and only the page's are named.
    shares = db.keep(f"SELECT * REPLACE (hash(name) AS name) FROM ({_shares(db, wanted, order)})")
    ratings = site_ratings(db)
    ranked = db.keep(f"""
        SELECT name AS hashed, posts, {"" if order.ascending else "-"}{order.by}::DOUBLE AS value
        FROM ({_links(_by_author(f"FROM {shares}"), order, ratings)}) WHERE {db.where_fields(wanted)}
    """)
    total = db.value(f"SELECT count(*) FROM {ranked}")
    page = _named_page(db, shares, ranked, order, offset, limit)
    named = f"""
        SELECT share.* REPLACE (page.name AS name) FROM {shares} share JOIN {page} page ON share.name = hashed
    """
    shown = db.keep(_by_author(named))
    profiles = db.profiles_with(db.table(f"SELECT DISTINCT author FROM {shown}")[0])
    links = _links(f"FROM {shown}", order, ratings, profiles)
    rows = fetch(db, LinkRow, f"{links} ORDER BY {_sorting(order)}")
    return LinkPage(order.by, total, offset, offset + limit if offset + limit < total else None, rows)


def _named_page(db: Database, shares: str, ranked: str, order: LinkOrder, offset: int, limit: int) -> str:
    """The name of a table `(hashed, name)` of the page's links."""
    sorting = "value IS NULL, coalesce(value, 0), -posts"
    contenders = db.first_with_ties(ranked, sorting, offset + limit)
    holders = db.table(f"SELECT min(holder) FROM {shares} JOIN {contenders} ON name = hashed GROUP BY name")
    names = f"SELECT DISTINCT unnest({_column(order)}) AS name FROM {db.posts_with('key', holders[0])}"
    return db.keep(f"""
        SELECT hashed, name FROM ({names}) JOIN {contenders} ON hash(name) = hashed
        ORDER BY {sorting}, name LIMIT {limit:d} OFFSET {offset:d}
    """)


def _column(order: LinkOrder) -> str:
    return "domains" if order.domains else "canonical_links"


def all_links(db: Database, wanted: Filter, order: LinkOrder) -> Rows:
    links = _links(_by_author(_shares(db, wanted, order)), order, site_ratings(db), "profiles")
    return Rows.of_query(db, LinkRow, f"FROM ({links}) WHERE {db.where_fields(wanted)}", _sorting(order))


def _shares(db: Database, wanted: Filter, order: LinkOrder) -> str:
    """A query with a row for each link, or domain, that a wanted post shows. It counts once in a post.

    `holder` is the key of the post that has the link, which for a retweet is its original.
    """
    posts = f"(FROM posts WHERE {db.where_posts(wanted)})"
    names = _column(order)
    pairs = f"list_zip({names}, domains)"
    links = f"unnest(if(len({names}) = 1, {pairs}, list_distinct({pairs}))) AS link"
    has_link, kept = f"len({names}) > 0", "site != ''"
    originals = f"{db.originals_of(posts, wanted.public)} WHERE {has_link}"
    if order.domain:
        site = db.bind(site_of(canonical(encodable(order.domain))))
        kept += f" AND (site = {site} OR ends_with(site, '.' || {site}))"
    return f"""
        SELECT link[1] AS name, link[2] AS site, holder, author, created_at, is_retweet FROM (
            SELECT {links}, key AS holder, author, created_at, is_retweet FROM {posts} WHERE {has_link}
            UNION ALL
            SELECT link, original.key, author, created_at, is_retweet FROM {posts} retweet
            JOIN (SELECT key, {links} FROM {originals}) original ON original.key = retweet.retweet_of_key
        ) WHERE {kept}
    """


def _by_author(shares: str) -> str:
    return f"""
        SELECT name, any_value(site) AS site, author, count(*) AS shares,
            countif(is_retweet) AS retweets, min(created_at) AS first_at, max(created_at) AS last_at
        FROM ({shares}) GROUP BY name, author
    """


def _links(by_author: str, order: LinkOrder, ratings: str, profiles: str | None = None) -> str:
    """A query for the fields of `LinkRow`. For `top_accounts` it needs the `profiles` of those."""
    top_accounts = (
        f"arg_min(coalesce(handle, id), (-shares, first_at, id), {TOP_ACCOUNTS})" if profiles else "NULL"
    )
    return f"""
        SELECT *, if({order.domains}, NULL, name) AS link, rating AS link_rating FROM (
            SELECT name, any_value(site) AS domain, sum(shares)::BIGINT AS posts,
                sum(retweets)::BIGINT AS retweets, count(*) AS accounts,
                min(first_at) AS first_at, max(last_at) AS last_at,
                {top_accounts} AS top_accounts, max(shares) / sum(shares) AS top_account_share
            FROM ({by_author})
            {f"LEFT JOIN (SELECT key, id, handle FROM {profiles}) ON key = author" if profiles else ""}
            GROUP BY name
        ) LEFT JOIN {ratings} ON site = domain
    """


def _sorting(order: LinkOrder) -> str:
    return f"{order.by} {'ASC' if order.ascending else 'DESC'} NULLS LAST, posts DESC, name"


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
