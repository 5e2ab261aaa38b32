"""A cache of the columns that queries share: every account's numbers, and a few numbers of every post."""

import time
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
from msgspec import structs

from ..core.arrays import Ints, Mask, among, hashes, locate
from ..core.distributions import Column, ReadColumn, evaluate_all, in_blocks
from ..core.equations import EQUATIONS, credibility_class
from ..core.fields import Network
from ..core.records import Account
from ..core.snapshot import Snapshot, TopicSnapshot
from ..core.sums import Population
from ..store import standings
from ..store.analyses import post_table
from ..store.analyses.post_segments import is_analysed
from ..store.base import Store
from ..store.labels import read_labels
from ..store.ratings import Ratings, read_ratings
from ..store.reading import ScoredAccounts
from ..store.snapshots import current_snapshot, is_current
from ..store.standings import Standings
from .accounts import reach, windows
from .accounts.credits import read_credits, with_credited
from .accounts.rows import AccountRow, account_rows, row_without_posts
from .arrays import FILTERED_BY, admitted, is_in
from .filters import REACH, Filter
from .groups.rows import group_ids
from .labels import show_label
from .links import ratings as link_ratings

T = TypeVar("T")

REST_FACTOR = 20
"""A server keeps a large store's outdated columns this many times as long as they took to read."""
_SMALL_STORE_POSTS = 20_000
_DEFAULTS = {"retweets_received": 0, "retweeters": 0}
"""The values of an account that `measure` leaves out. Any other field is then unknown."""
_FEW = 1000
"""For up to this many accounts, measuring only their posts is quicker than measuring all."""


class TopicColumns:
    """The numbers of one topic's accounts, in order of account id."""

    def __init__(
        self, columns: "Columns", topic: TopicSnapshot, accounts: Standings, computed: dict[str, Column]
    ) -> None:
        self.accounts = accounts
        self._columns, self._topic, self._computed = columns, topic, computed

    def numbers(self, name: str) -> Column:
        """The column of any field that accounts can be ranked by. NaN stands for unknown."""
        if name in standings.NUMBERS:
            return self.accounts.numbers(name)
        if name not in self._computed:
            if name in (*REACH, "link_rating"):
                self._align(self._columns.measure(name, self._topic.network, self._topic.topic))
            else:
                blocks = in_blocks(self.accounts.numbers)
                self._computed[name] = np.concatenate([self._evaluate(name, block) for block in blocks])
        return self._computed[name]

    def _align(self, measured: pa.Table) -> None:
        """Keeps the columns of a table from `Columns.measure`, in the order of this topic's accounts."""
        rows = locate(self.accounts.numbers("key"), measured["author"].to_numpy())
        for name in measured.schema.names[1:]:
            self._computed[name] = np.append(measured[name].to_numpy(), _DEFAULTS.get(name, np.nan))[rows]

    def _evaluate(self, name: str, column: ReadColumn) -> Column:
        means, scale = self._topic.means, self._topic.scale
        if not (means and scale):
            return np.full(len(column("posts")), np.nan)
        found = evaluate_all(column, means, self._columns.snapshot.weights)
        if name in EQUATIONS:
            return np.asarray(getattr(found, name))
        credibility = scale.credibility(found.raw, column("verified") > 0)
        return np.asarray(credibility if name == "credibility" else credibility_class(credibility))


class Columns:
    """A store's columns, with the snapshot that turns them into scores. Each is read when first needed.

    Nothing that it caches may refer back to it. The garbage collector runs rarely, so a reference cycle would
    keep a server's outdated columns in memory.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.window = Filter()
        """The period to which these columns are narrowed. Only `within` gives columns that have one."""
        self._cost, self._read_at = 0.0, time.monotonic()
        self._topics: dict[Population, tuple[Standings, dict[str, Column]]] = {}
        self._measured: dict[tuple[bool, Network, str], pa.Table] = {}
        self._last_window: Columns | None = None
        self.snapshot = self._timed(self._read_snapshot)

    @cached_property
    def accounts(self) -> Standings:
        return self._timed(lambda: standings.read(self.store))

    @cached_property
    def ratings(self) -> Ratings:
        return read_ratings(self.store)

    @cached_property
    def posts(self) -> pa.Table:
        """All posts, whatever the window. Texts and links are left out, so a deletion leaves none here."""
        names = *reach.COLUMNS, *FILTERED_BY, *(["domains"] if self.ratings else [])
        return self._timed(lambda: post_table.read(self.store, names))

    @cached_property
    def credits(self) -> pa.Table | None:
        """The retweets without a stored original, whatever the window."""
        return self._timed(lambda: read_credits(self.store))

    def _credits_on(self, network: Network, topic: str) -> pa.Table | None:
        wanted = structs.replace(self.window, topics=(topic,), network=network)
        return None if self.credits is None else self.credits.filter(admitted(self.credits, wanted))

    def ranked_by(self, name: str, topic: TopicSnapshot) -> TopicColumns:
        """Like `of`, but a ranking by retweets also has the accounts that are known only from retweets."""
        if name in REACH and (credits := self._credits_on(topic.network, topic.topic)) is not None:
            return TopicColumns(self, topic, with_credited(self.of(topic).accounts, credits), {})
        return self.of(topic)

    def of(self, topic: TopicSnapshot) -> TopicColumns:
        if (population := Population(topic.network, topic.topic)) not in self._topics:
            self._topics[population] = self.accounts.on(*population), {}
        return TopicColumns(self, topic, *self._topics[population])

    def within(self, wanted: Filter) -> "Columns":
        """The columns as they would be if the store held only the posts of the filter's window."""
        if not wanted.has_window:
            return self
        window = Filter(since=wanted.since, until=wanted.until)
        if self._last_window and self._last_window.window == window:
            return self._last_window
        if (is_inside := admitted(self.posts, window)).all():
            return self
        self._last_window = _Window(self, window, is_inside)
        return self._last_window

    def narrowed(self, page: ScoredAccounts) -> ScoredAccounts:
        """The page's accounts that have a post in these columns' window, with their totals in it."""
        return page

    def rows(
        self, page: ScoredAccounts, topics: Collection[str] = (), *, public: bool = False
    ) -> list[AccountRow]:
        """A complete row for each account and each topic that it has a post on, or each of `topics`."""
        rows = account_rows(self.narrowed(page), self.snapshot, public=public)
        rows = [row for row in rows if not topics or row.topic in topics]
        if is_analysed(self.store):
            for population in {(row.network, row.topic) for row in rows}:
                self._add_measures([row for row in rows if (row.network, row.topic) == population])
        groups = group_ids(self.store, {row.account_id for row in rows}, public=public)
        for row in rows if groups else ():
            row.group_id = groups.get(row.account_id)
        return rows

    def rows_without_posts(self, handles: dict[str, str | None], topic: TopicSnapshot) -> list[AccountRow]:
        """The rows of the accounts that `ranked_by` adds, given their handles by id."""
        rows = [row_without_posts(*each, topic.network, topic.topic) for each in handles.items()]
        if rows:
            self._add_measures(rows)
        labels = read_labels(self.store, "account", handles)
        for row in rows:
            show_label(row, labels.get(row.account_id))
        return rows

    def rows_from_retweets(self, account: Account, wanted: Filter) -> list[AccountRow]:
        """The rows of an account without posts: one for each topic on which retweets name it."""
        handles = {account.id: account.profile.handle if account.profile else None}
        rows = []
        for topic in self.snapshot.topics:
            if topic.network == account.network and wanted.admits_topic(topic.network, topic.topic):
                rows += self.rows_without_posts(handles, topic)
        return [row for row in rows if row.retweets_received]

    def _add_measures(self, rows: list[AccountRow]) -> None:
        """Fills in the reach and the link rating of rows that share their network and topic."""
        keys = hashes(row.account_id for row in rows)
        by_key = dict(zip(keys.tolist(), rows, strict=True))
        for row in rows:
            row.retweets_received = row.retweeters = 0
        for name in ("retweeters", "link_rating") if self.ratings else ("retweeters",):
            for values in self.measure(name, rows[0].network, rows[0].topic, keys).to_pylist():
                row = by_key[values.pop("author")]
                for field, value in values.items():
                    setattr(row, field, value)

    def measure(self, name: str, network: Network, topic: str, authors: Ints | None = None) -> pa.Table:
        """Computes reach or link rating, whichever `name` belongs to, from a topic's posts.

        The table has an `author` column, and leaves out the accounts that have no value.
        """
        key = name in REACH, network, topic
        is_few = authors is not None and len(authors) <= _FEW
        if (found := self._measured.get(key)) is None:
            posts = self.posts
            counted = admitted(posts, structs.replace(self.window, topics=(topic,), network=network))
            if authors is not None and is_few:
                counted &= among(posts["author"].to_numpy(), authors)
            if name in REACH:
                found = reach.reach(
                    posts, counted, self.accounts, self.window, self._credits_on(network, topic)
                )
            else:
                found = link_ratings.of_authors(posts, counted, self.ratings)
            if not is_few:
                self._measured[key] = found
        return found if authors is None else found.filter(is_in(found["author"], authors))

    def renewed(self) -> "Columns":
        """Returns these columns, or fresh ones if the store has changed. A server asks for each query."""
        is_large = sum(topic.posts for topic in self.snapshot.topics) > _SMALL_STORE_POSTS
        is_resting = is_large and time.monotonic() < self._read_at + REST_FACTOR * self._cost
        is_valid = is_resting or is_current(self.store, self.snapshot)
        return self if is_valid and self.ratings == read_ratings(self.store) else Columns(self.store)

    def _read_snapshot(self) -> Snapshot:
        return current_snapshot(self.store, lambda: self.accounts)

    def _timed(self, read: Callable[[], T]) -> T:
        started = time.monotonic()
        result = read()
        self._cost += time.monotonic() - started
        return result


class _Window(Columns):
    """The columns of one period. See `Columns.within`."""

    def __init__(self, whole: Columns, window: Filter, is_inside: Mask) -> None:
        self._whole_snapshot = whole.snapshot
        self.ratings, self.posts, self.credits = whole.ratings, whole.posts, whole.credits
        self.accounts = windows.standings_within(whole.accounts, whole.posts, is_inside)
        super().__init__(whole.store)
        self.window = window

    def narrowed(self, page: ScoredAccounts) -> ScoredAccounts:
        return windows.accounts_within(page, self.accounts)

    def _read_snapshot(self) -> Snapshot:
        return windows.snapshot_within(self.accounts, self._whole_snapshot)
