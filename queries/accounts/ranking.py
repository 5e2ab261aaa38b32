"""A topic's accounts in the order of any score. Only the page that is shown is read in full."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, structs

from ...core.fields import FOREVER, Network, to_datetime
from ..database import Database
from ..filters import ACCOUNT_NUMBERS, REACH, BadQuery, Filter, encodable
from ..resolving import NotFound, require_network
from ..rows import Rows, fetch
from ..score_meanings import FEW_RETWEETERS
from .figures import MEASURED, OF_POPULATION, Figures, Keys
from .rows import AccountRow, account_fields
from .wording import retweets_counted

_ORDER = "too_few, value NULLS LAST, account_id"
_OF_WINDOW = ("posts", "retweet_rate", *MEASURED, *OF_POPULATION)
_COUNTS = ("posts", "retweets_received", "retweeters")
"""An account that is absent from a window has 0 of these there. Its other figures are unknown."""


class Order(Struct, frozen=True, kw_only=True):
    """How to sort a topic's accounts, and which page of them to return."""

    by: str | None = None
    """The default is credibility, or the retweets received if no account has a credibility."""
    ascending: bool = False
    handle: str = ""
    """Only accounts whose handle or display name contains this text are listed."""
    offset: int = 0
    limit: int = 20

    def __post_init__(self) -> None:
        if self.by is not None and self.by not in ACCOUNT_NUMBERS:
            raise BadQuery(f"Cannot rank by {self.by!r}. The fields are {', '.join(ACCOUNT_NUMBERS)}.")


class Comparison(Struct):
    """The ranking's field in the window of the same length that ends where the ranking's window starts."""

    since: datetime
    until: datetime
    previous: Annotated[list[float | None], Meta(description="Each account's value then.")]
    changes: Annotated[list[float | None], Meta(description="Its value now, less that one.")]


class Ranking(Struct):
    """One page of a topic's accounts. Unknown values come last, and ties in order of id."""

    network: Network
    topic: str
    by: str
    total: Annotated[int, Meta(description="Accounts that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    accounts: list[AccountRow]
    ranks: Annotated[
        list[int | None],
        Meta(description="Each account's rank before `where` and `handle`. Ties share a rank."),
    ]
    retweets_counted: Annotated[str, Meta(description="What `retweets_received` counts here.")]
    before: Annotated[Comparison | None, Meta(description="Null without `since`, or a post then.")]


def rankings(db: Database, wanted: Filter, order: Order) -> list[Ranking]:
    """A ranking for each topic on each network, since scores of different populations do not compare."""
    require_network(db.store, wanted.network)
    figures = Figures(db, wanted)
    return [_Ranker(figures.on(each.network, each.topic), order).page() for each in figures.topics]


def ranking_of(db: Database, wanted: Filter, order: Order) -> Ranking:
    """The one ranking of a filter that names a single topic."""
    return _Ranker(_of_one_topic(db, wanted), order).page()


def whole_ranking(db: Database, wanted: Filter, order: Order) -> Rows:
    """The rows of all pages of `ranking_of`."""
    return Rows.of_query(db, AccountRow, _Ranker(_of_one_topic(db, wanted), order).fields(None), _ORDER)


def _of_one_topic(db: Database, wanted: Filter) -> Figures:
    figures = Figures(db, wanted)
    if not figures.topics:
        raise NotFound(f"The topic has no posts on {wanted.network or 'any network'} yet.")
    if len(figures.topics) > 1:
        raise BadQuery("The topic is on several networks, whose scores do not compare. Name the network.")
    return figures.on(figures.topics[0].network, figures.topics[0].topic)


class _Ranker:
    """Keeps the one number of every account that the order needs."""

    def __init__(self, figures: Figures, order: Order) -> None:
        db, wanted = figures.db, figures.wanted
        [self._topic] = figures.topics
        self._figures, self._order = figures, order
        self._by = by = order.by or ("credibility" if self._topic.scorable else "retweets_received")
        passes = db.where_fields(wanted)
        if part := encodable(order.handle.strip().removeprefix("@")):
            passes += f" AND contains(lower(coalesce(handle, name)), {db.bind(part.lower())})"
        fields = [by, *(each.field for each in wanted.conditions)]
        # A share of a handful would fill the first pages with accounts that one bot once retweeted.
        too_few = f"scored_retweeters < {FEW_RETWEETERS}" if by == "inauthentic_retweeters" else "false"
        self._ranked = db.keep(f"""
            SELECT key, {passes} AS passes, {too_few} AS too_few,
                {"" if order.ascending else "-"}{by}::DOUBLE AS value
            FROM ({figures.query(fields, with_retweeted=by in REACH)})
        """)

    def fields(self, keys: Keys) -> str:
        """A query for the full rows of these accounts, with the columns of `_ORDER`."""
        rows = account_fields(self._figures, keys, with_retweeted=self._by in REACH)
        chosen = "passes" if keys is None else self._is_among(keys)
        return f"""
            FROM ({rows}) JOIN (SELECT key, too_few, value FROM {self._ranked} WHERE {chosen}) USING (key)
        """

    def page(self) -> Ranking:
        figures, order, topic = self._figures, self._order, self._topic
        keys = self._keys_on_page()
        accounts = fetch(figures.db, AccountRow, f"{self.fields(keys)} ORDER BY {_ORDER}") if keys else []
        total = figures.db.value(f"SELECT count(*) FROM {self._ranked} WHERE passes")
        end = order.offset + order.limit
        return Ranking(
            network=topic.network,
            topic=topic.topic,
            by=self._by,
            total=total,
            offset=order.offset,
            next_offset=end if end < total else None,
            accounts=accounts,
            ranks=self._ranks(keys),
            retweets_counted=retweets_counted(figures.retweet_source(topic.network, topic.topic)),
            before=self._compare(keys, [getattr(row, self._by) for row in accounts]),
        )

    def _keys_on_page(self) -> list[int]:
        db, order = self._figures.db, self._order
        contenders = db.first_with_ties(
            f"(FROM {self._ranked} WHERE passes)",
            "too_few, value IS NULL, coalesce(value, 0)",
            order.offset + order.limit,
        )
        profiles = db.profiles_with(db.table(f"SELECT key FROM {contenders}")["key"])
        keys: list[int] = db.table(f"""
            SELECT key FROM (SELECT key, id AS account_id FROM {profiles}) JOIN {contenders} USING (key)
            ORDER BY {_ORDER} LIMIT {order.limit:d} OFFSET {order.offset:d}
        """)["key"].to_pylist()
        return keys

    def _is_among(self, keys: Collection[int]) -> str:
        return f"key IN (SELECT unnest({self._figures.db.bind(list(keys))}::BIGINT[]))"

    def _ranks(self, keys: list[int]) -> list[int | None]:
        db, is_on_page = self._figures.db, self._is_among(keys)
        found = db.rows(f"""
            WITH last AS (
                SELECT max(value) AS value, max(too_few) AS too_few FROM {self._ranked} WHERE {is_on_page}
            )
            SELECT key, rank() OVER (ORDER BY ranked.too_few, ranked.value) AS rank
            FROM {self._ranked} ranked, last
            WHERE ranked.value <= last.value OR (last.too_few AND ranked.value IS NOT NULL)
            QUALIFY {is_on_page}
        """)
        ranks = {row["key"]: row["rank"] for row in found}
        return [ranks.get(key) for key in keys]

    def _compare(self, keys: list[int], values: list[float | None]) -> Comparison | None:
        db, wanted, by = self._figures.db, self._figures.wanted, self._by
        if not (keys and wanted.since and by in _OF_WINDOW):
            return None
        until = wanted.until
        if until > FOREVER:
            until = db.value(f"SELECT max(created_at) + 1 FROM posts WHERE created_at >= {wanted.since:d}")
        earlier = structs.replace(wanted, since=max(2 * wanted.since - until, 0), until=wanted.since)
        on_topic = Filter(topics=wanted.topics, network=wanted.network).during(*earlier.span)
        if not db.value(f"SELECT true FROM posts WHERE {db.where_posts(on_topic)} LIMIT 1"):
            return None  # The store starts here, so every account would seem to have risen from nothing.
        rows = Figures(db, earlier).query([by], keys)
        found = {row["key"]: row[by] for row in db.rows(f"SELECT key, {by} FROM ({rows})")}
        previous = [found.get(key, 0 if by in _COUNTS else None) for key in keys]
        changes = [
            None if now is None or then is None else now - then
            for now, then in zip(values, previous, strict=True)
        ]
        return Comparison(to_datetime(earlier.since), to_datetime(earlier.until), previous, changes)
