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
    shares = _by_author(_shares(db, wanted, order))
    # Naming the top accounts is the costly part, so that is done again for the page's links alone.
    page = db.table(f"""
        SELECT name, count(*) OVER () AS total FROM ({_links(db, shares, order)})
        WHERE {db.meeting(wanted)} ORDER BY {_sorting(order)} LIMIT {offset + limit:d}
    """)
    total = page["total"][0].as_py() if page.num_rows else 0
    shown = db.keep(_by_author(_shares(db, wanted, order, db.add_unnamed(page[offset:]))))
    profiles = db.profiles_with(db.table(f"SELECT DISTINCT author FROM {shown}")[0])
    rows = fetch(db, LinkRow, f"{_links(db, f'FROM {shown}', order, profiles)} ORDER BY {_sorting(order)}")
    return LinkPage(order.by, total, offset, offset + limit if offset + limit < total else None, rows)


def all_links(db: Database, wanted: Filter, order: LinkOrder) -> Rows:
    links = _links(db, _by_author(_shares(db, wanted, order)), order, "profiles")
    return Rows.of_query(db, LinkRow, f"FROM ({links}) WHERE {db.meeting(wanted)}", _sorting(order))


def _shares(db: Database, wanted: Filter, order: LinkOrder, only: str | None = None) -> str:
    """A query with a row for each link, or domain, that a wanted post shows. It counts once in a post.

    `only` names a table of the links to keep.
    """
    posts = f"(FROM posts WHERE {db.admitting(wanted)})"
    names = "domains" if order.domains else "canonical_links"
    pairs = f"list_zip({names}, domains)"
    links = f"unnest(if(len({names}) = 1, {pairs}, list_distinct({pairs}))) AS link"
    has_link, kept = f"len({names}) > 0", "site != ''"
    if only is not None:
        has_link = f"(len({names}) > 1 OR {names}[1] IN (SELECT name FROM {only}))"
        kept += f" AND name IN (SELECT name FROM {only})"
    originals = f"{db.originals_of(posts, wanted.public)} WHERE {has_link}"
    if order.domain:
        site = db.bind(site_of(canonical(encodable(order.domain))))
        kept += f" AND (site = {site} OR ends_with(site, '.' || {site}))"
    return f"""
        SELECT link[1] AS name, link[2] AS site, author, created_at, is_retweet FROM (
            SELECT {links}, author, created_at, is_retweet FROM {posts} WHERE {has_link}
            UNION ALL
            SELECT link, author, created_at, is_retweet FROM {posts} retweet
            JOIN (SELECT key, {links} FROM {originals}) original ON original.key = retweet.retweet_of_key
        ) WHERE {kept}
    """


def _by_author(shares: str) -> str:
    return f"""
        SELECT name, any_value(site) AS site, author, count(*) AS shares,
            countif(is_retweet) AS retweets, min(created_at) AS first_at, max(created_at) AS last_at
        FROM ({shares}) GROUP BY name, author
    """


def _links(db: Database, by_author: str, order: LinkOrder, profiles: str | None = None) -> str:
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
        ) LEFT JOIN {site_ratings(db)} ON site = domain
    """


def _sorting(order: LinkOrder) -> str:
    return f"{order.by} {'ASC' if order.ascending else 'DESC'} NULLS LAST, posts DESC, name"
