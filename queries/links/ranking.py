"""The addresses and domains that posts link to, and who shares them."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Meta, Struct

from ...core.arrays import Ints, among, hashes, locate, numbered
from ...core.distributions import Column
from ...core.fields import to_datetime
from ...core.links import canonical
from ...store.analyses import post_table
from ...store.ratings import site_of
from ...store.reading import read_authors
from ..accounts.authors import ReadAuthors, preloaded_authors
from ..arrays import (
    FILTERED_BY,
    admitted,
    as_mask,
    distinct_pairs,
    is_in,
    items_of,
    shown_from,
    sorted_slice,
    spans,
)
from ..columns import Columns
from ..filters import LINK_NUMBERS, BadQuery, Filter
from ..resolving import encodable, require_account, require_topics
from . import ratings as link_ratings

TOP_ACCOUNTS = 3
_BATCH = 5000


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


class Links:
    """Counts the shares of every link as arrays, and makes rows only for the links that are shown."""

    def __init__(self, columns: Columns, wanted: Filter, order: LinkOrder) -> None:
        require_topics(columns.store, wanted.topics)
        self._columns, self._order = columns, order
        kind = "domains" if order.domains else "links"
        names = dict.fromkeys(("key", "author", "author_id", "retweet_of", "domains", kind, *FILTERED_BY))
        posts = post_table.read(columns.store, list(names))
        rows, items = _shares(columns, posts, kind, wanted)
        numbers, self._names = numbered(pc.list_flatten(posts[kind]))
        self._count = len(self._names)
        some_item = np.empty(self._count, np.int64)
        some_item[numbers] = np.arange(len(numbers))
        self._sites = pc.list_flatten(posts["domains"]).take(some_item)

        # A share is one link in one post, even if the post has the link twice. Shares are sorted by link.
        links, rows, _ = distinct_pairs(numbers[items], rows)
        self._links, self._times = links, posts["created_at"].to_numpy()[rows]
        authors = posts["author"].to_numpy()[rows]
        # An author is numbered by the row of one of its posts, which is also its place in `_author_ids`.
        self._authors = rows[locate(authors, authors)]
        self._author_ids = posts["author_id"].combine_chunks()
        # For each pair of a link and an author: the link, and how often that author shared it.
        self._pair_links, _, self._pair_shares = distinct_pairs(links, self._authors)
        self.posts = self._counted(links)
        self.retweets = self._counted(links[as_mask(posts["retweet_of"].is_valid())[rows]])
        self.accounts = self._counted(self._pair_links)
        self._passing = self._passing_links(wanted)

    @cached_property
    def link_rating(self) -> Column:
        return link_ratings.of_sites(self._sites, self._columns.ratings)

    @cached_property
    def top_account_share(self) -> Column:
        most = np.zeros(self._count, np.int64)
        np.maximum.at(most, self._pair_links, self._pair_shares)
        return most / np.maximum(self.posts, 1)

    def page(self, offset: int, limit: int) -> LinkPage:
        total, end = len(self._passing), offset + limit
        rows = self._rows(self._ordered(end)[offset:], partial(read_authors, self._columns.store))
        return LinkPage(self._order.by, total, offset, end if end < total else None, rows)

    def batches(self) -> Iterator[list[LinkRow]]:
        ordered = self._ordered(len(self._passing))
        read = preloaded_authors(self._columns.store, self._columns.accounts)
        return (self._rows(ordered[start : start + _BATCH], read) for start in range(0, len(ordered), _BATCH))

    def _counted(self, links: Ints) -> Ints:
        return np.bincount(links, minlength=self._count)

    def _passing_links(self, wanted: Filter) -> Ints:
        passes = (self.posts > 0) & as_mask(pc.not_equal(self._sites, ""))
        if self._order.domain:
            site = site_of(canonical(encodable(self._order.domain)))
            passes &= as_mask(pc.or_(pc.equal(self._sites, site), pc.ends_with(self._sites, f".{site}")))
        for condition in wanted.conditions:
            passes &= condition.holds(getattr(self, condition.field))
        return np.flatnonzero(passes)

    def _ordered(self, count: int) -> Ints:
        """The first `count` links. The name settles ties, so the order of arrival does not matter."""
        values = getattr(self, self._order.by)[self._passing] * (1.0 if self._order.ascending else -1.0)
        values[np.isnan(values)] = np.inf
        if not len(values):
            return self._passing
        near = values <= values[sorted_slice(values, 0, count)[-1]]
        links: Ints = self._passing[near]
        return links.take(_lowest(count, values[near], -self.posts[links], self._names.take(links)))

    def _rows(self, links: Ints, read: ReadAuthors) -> list[LinkRow]:
        names, sites = self._names.take(links).to_pylist(), self._sites.take(links).to_pylist()
        shares = map(slice, self._links.searchsorted(links), self._links.searchsorted(links, "right"))
        rows = list(map(self._row, links.tolist(), names, sites, shares))
        authors = read({key for row in rows for key in row.top_accounts})
        handles = {key: author.handle for key, author in authors.items()}
        for row in rows:
            row.top_accounts = tuple(handles.get(key) or key for key in row.top_accounts)
        return rows

    def _row(self, link: int, name: str, site: str, shares: slice) -> LinkRow:
        times = self._times[shares]
        return LinkRow(
            link=None if self._order.domains else name,
            domain=site,
            posts=int(self.posts[link]),
            retweets=int(self.retweets[link]),
            accounts=int(self.accounts[link]),
            first_at=to_datetime(int(times.min())),
            last_at=to_datetime(int(times.max())),
            link_rating=self._columns.ratings.of_site(site),
            top_accounts=self._top_accounts(self._authors[shares], times),
            top_account_share=float(self.top_account_share[link]),
        )

    def _top_accounts(self, authors: Ints, times: Ints) -> tuple[str, ...]:
        if len(authors) == 1:
            return (self._author_ids[authors[0]].as_py(),)
        distinct, groups, counts = np.unique(authors, return_inverse=True, return_counts=True)
        ids = self._author_ids.take(distinct)
        return tuple(
            ids.take(_lowest(TOP_ACCOUNTS, -counts, spans(groups, times, len(ids))[0], ids)).to_pylist()
        )


def _lowest(count: int, *keys: Ints | Column | pa.Array) -> Ints:
    """The places of the first `count` rows, when sorted by these columns."""
    table = pa.table({str(place): key for place, key in enumerate(keys)})
    first = pc.select_k_unstable(table, count, [(name, "ascending") for name in table.schema.names])
    return np.asarray(first, np.int64)


def _shares(columns: Columns, posts: pa.Table, kind: str, wanted: Filter) -> tuple[Ints, Ints]:
    """For each link that a wanted post shows: the post's row, and the link's place in the flat column."""
    passes = admitted(posts, wanted)
    if wanted.account:
        account = require_account(columns.store, wanted.account, public=wanted.public)
        passes &= is_in(posts["author"], hashes([account.id]))
    rows = np.flatnonzero(passes)
    sources = shown_from(posts, rows)
    if wanted.public and admitted(posts, Filter(network="bluesky")).any():
        is_hidden = among(posts["author"].to_numpy(), columns.accounts.signed_in_only.numbers("key"))
        is_shown = ~(is_hidden[rows] | is_hidden[sources])
        rows, sources = rows[is_shown], sources[is_shown]
    owners, items = items_of(posts[kind], sources)
    return rows[owners], items
