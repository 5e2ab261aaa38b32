"""A topic's accounts in the order of any score. Only the page that is shown is read in full."""

from typing import Annotated

import numpy as np
import pyarrow.compute as pc
from msgspec import Meta, Struct, structs

from ...core.fields import Network
from ...core.snapshot import TopicSnapshot
from ...store.analyses.post_segments import is_analysed
from ...store.reading import read_accounts
from ...store.standings import Standings
from ..arrays import sorted_slice
from ..columns import Columns
from ..filters import ACCOUNT_NUMBERS, BadQuery, Filter
from ..resolving import NotFound, encodable, require_topics
from .rows import AccountRow

ROUNDING = 1e-12
"""Scores this close are a tie: numpy's arithmetic may differ from Python's in the last digit."""


class Order(Struct, frozen=True, kw_only=True):
    """How to sort a topic's accounts, and which page of them to return."""

    by: str | None = None
    """The default is credibility, or the retweets received if no account has a credibility."""
    ascending: bool = False
    search: str = ""
    """Only accounts whose handle contains this text are listed."""
    offset: int = 0
    limit: int = 20

    def __post_init__(self) -> None:
        if self.by is not None and self.by not in ACCOUNT_NUMBERS:
            raise BadQuery(f"Cannot rank by {self.by!r}. The fields are {', '.join(ACCOUNT_NUMBERS)}.")


class Ranking(Struct):
    """One page of a topic's accounts. Unknown values come last, and ties in order of id."""

    network: Network
    topic: str
    by: str
    total: Annotated[int, Meta(description="Accounts that pass the filters, on all pages.")]
    offset: int
    next_offset: Annotated[int | None, Meta(description="Null on the last page.")]
    accounts: list[AccountRow]


def rankings(columns: Columns, wanted: Filter, order: Order) -> list[Ranking]:
    """A ranking for each topic on each network, since scores of different populations do not compare."""
    require_topics(columns.store, wanted.topics)
    return [
        _ranking(columns.within(wanted), topic.network, topic.topic, wanted, order)
        for topic in columns.snapshot.topics
        if wanted.admits_topic(topic.network, topic.topic)
    ]


def ranking_of(columns: Columns, wanted: Filter, order: Order) -> Ranking:
    """The one ranking of a filter that names a single topic."""
    found = rankings(columns, wanted, order)
    if not found:
        raise NotFound(f"The topic has no posts on {wanted.network or 'any network'} yet.")
    if len(found) > 1:
        raise BadQuery("The topic is on X and on Bluesky, whose scores do not compare. Name the network.")
    return found[0]


def _ranking(columns: Columns, network: Network, name: str, wanted: Filter, order: Order) -> Ranking:
    if not (topic := columns.snapshot.topic(network, name)):  # It has no post in the window.
        return Ranking(network, name, order.by or "credibility", 0, order.offset, None, [])
    by = order.by or (
        "credibility" if topic.scorable or not is_analysed(columns.store) else "retweets_received"
    )
    of_topic = columns.ranked_by(by, topic)
    passes = np.ones(len(of_topic.numbers("posts")), np.bool_)
    if wanted.public:
        passes &= of_topic.numbers("signed_in_only") == 0
    for condition in wanted.conditions:
        passes &= condition.holds(of_topic.numbers(condition.field))
    if search := encodable(order.search.strip().removeprefix("@")):
        handles = pc.utf8_lower(of_topic.accounts.texts("handle"))
        passes &= pc.match_substring(handles, search.lower()).fill_null(False).to_numpy()
    rows = np.flatnonzero(passes)
    end = order.offset + order.limit
    values = of_topic.numbers(by)[rows]
    page = rows[sorted_slice(values if order.ascending else -values, order.offset, end)]
    accounts = _rows(columns, topic, of_topic.accounts, page.tolist())
    following = end if end < len(rows) else None
    return Ranking(topic.network, topic.topic, by, len(rows), order.offset, following, accounts)


def _rows(columns: Columns, topic: TopicSnapshot, accounts: Standings, page: list[int]) -> list[AccountRow]:
    """The full rows of the accounts at the places in `page`, in that order."""
    ids = {at: accounts.texts("account_id")[at].as_py() for at in page}
    posts = accounts.numbers("posts")
    rows = columns.rows(read_accounts(columns.store, [ids[at] for at in page if posts[at]]), [topic.topic])
    only_retweeted = {ids[at]: accounts.texts("handle")[at].as_py() for at in page if not posts[at]}
    by_id = {row.account_id: row for row in (*rows, *columns.rows_without_posts(only_retweeted, topic))}
    return [by_id[key] for key in ids.values() if key in by_id]


class RankedAccounts(Ranking):
    ranks: Annotated[
        list[int | None],
        Meta(description="Each account's rank on the whole topic. Ties share a rank; null if unknown."),
    ]


def ranked_accounts(columns: Columns, wanted: Filter, order: Order) -> RankedAccounts:
    """A page of a ranking with each account's rank on the whole topic, whatever the page's filters."""
    page = ranking_of(columns, wanted, order)
    sign = 1 if order.ascending else -1
    known = [row for row in page.accounts if getattr(row, page.by) is not None]
    unknown = [row for row in page.accounts if getattr(row, page.by) is None]
    # During ingest the rows are newer than the columns that chose them.
    known.sort(key=lambda row: sign * getattr(row, page.by))
    page.accounts = known + unknown
    within = columns.within(wanted)
    ranks = []
    if known and (topic := within.snapshot.topic(page.network, page.topic)):
        everyone = np.sort(sign * within.ranked_by(page.by, topic).numbers(page.by))
        values = np.array([sign * getattr(row, page.by) for row in known], np.float64)
        better = values - ROUNDING * np.maximum(abs(values), 1)
        ranks = (np.maximum(everyone.searchsorted(better), values.searchsorted(better)) + 1).tolist()
    return RankedAccounts(**structs.asdict(page), ranks=ranks + [None] * len(unknown))
