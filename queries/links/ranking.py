"""The addresses and domains that posts link to, and who shares them."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ...core.links import canonical
from ...store.ratings import site_of
from ..database import Database
from ..filters import LINK_NUMBERS, BadQuery, Filter, encodable
from ..rows import Rows, fetch
from .ratings import site_ratings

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
    shares = _shares(db, wanted, order)
    # Naming the top accounts is the costly part, so that is done again for the page's links alone.
    page = db.table(f"""
        SELECT name, count(*) OVER () AS total FROM ({_links(db, shares, order)}) WHERE {db.meeting(wanted)}
        ORDER BY {_sorting(order)} LIMIT {offset + limit:d}
    """)
    total = page["total"][0].as_py() if page.num_rows else 0
    shown = f"FROM ({shares}) WHERE name IN (SELECT name FROM {db.add_unnamed(page[offset:])})"
    rows = fetch(db, LinkRow, f"{_links(db, shown, order, named=True)} ORDER BY {_sorting(order)}")
    return LinkPage(order.by, total, offset, offset + limit if offset + limit < total else None, rows)


def all_links(db: Database, wanted: Filter, order: LinkOrder) -> Rows:
    links = _links(db, _shares(db, wanted, order), order, named=True)
    return Rows.of_query(db, LinkRow, f"FROM ({links}) WHERE {db.meeting(wanted)}", _sorting(order))


def _shares(db: Database, wanted: Filter, order: LinkOrder) -> str:
    """A query with a row for each link, or domain, that a wanted post shows. It counts once in a post."""
    posts = f"(FROM posts WHERE {db.admitting(wanted)})"
    names = "domains" if order.domains else "canonical_links"
    links = f"unnest(list_distinct(list_zip({names}, domains))) AS link"
    kept = "site != ''"
    if order.domain:
        site = db.bind(site_of(canonical(encodable(order.domain))))
        kept += f" AND (site = {site} OR ends_with(site, '.' || {site}))"
    return f"""
        SELECT link[1] AS name, link[2] AS site, author, created_at, is_retweet FROM (
            SELECT {links}, author, created_at, is_retweet FROM {posts}
            UNION ALL
            SELECT link, author, created_at, is_retweet FROM {posts} retweet
            JOIN (SELECT key, {links} FROM {db.originals_of(posts, wanted.public)}) original
                ON original.key = retweet.retweet_of_key
        ) WHERE {kept}
    """


def _links(db: Database, shares: str, order: LinkOrder, *, named: bool = False) -> str:
    """A query for the fields of `LinkRow`. Only if `named` does it have `top_accounts`."""
    top_accounts = (
        f"arg_min(coalesce(handle, id), (-shares, first_at, id), {TOP_ACCOUNTS})" if named else "NULL"
    )
    return f"""
        SELECT *, if({order.domains}, NULL, name) AS link, rating AS link_rating FROM (
            SELECT name, any_value(site) AS domain, sum(shares)::BIGINT AS posts,
                sum(retweets)::BIGINT AS retweets, count(*) AS accounts,
                min(first_at) AS first_at, max(last_at) AS last_at,
                {top_accounts} AS top_accounts, max(shares) / sum(shares) AS top_account_share
            FROM (
                SELECT name, any_value(site) AS site, author, count(*) AS shares,
                    countif(is_retweet) AS retweets, min(created_at) AS first_at, max(created_at) AS last_at
                FROM ({shares}) GROUP BY name, author
            ) {"LEFT JOIN (SELECT key, id, handle FROM profiles) ON key = author" if named else ""}
            GROUP BY name
        ) LEFT JOIN {site_ratings(db)} ON site = domain
    """


def _sorting(order: LinkOrder) -> str:
    return f"{order.by} {'ASC' if order.ascending else 'DESC'} NULLS LAST, posts DESC, name"
