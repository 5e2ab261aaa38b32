"""Recomputes the accounts' totals and the topics' snapshot from only the posts of one period."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from ...core.arrays import Ints, Mask, among, hashes, is_run_start, locate
from ...core.distributions import Column, Summary
from ...core.records import Account, Totals
from ...core.snapshot import Snapshot
from ...core.sums import RATE_SCALE, WHOLE_NETWORK, Population, RunningSums, Sums
from ...store.reading import ScoredAccounts
from ...store.standings import Standings
from ..arrays import admitted, as_mask
from ..filters import Filter

_TOTALS = Totals.__struct_fields__
_ALL = "all_"


def standings_within(accounts: Standings, posts: pa.Table, is_inside: Mask) -> Standings:
    """The accounts' rows that have a post marked `is_inside`, with totals of only those posts.

    Profiles and the models' scores do not depend on the window.
    """
    keys = accounts.numbers("key")
    # Posts are counted in their author's first row. An author without a row is counted past the end.
    authors = locate(posts["author"].to_numpy()[is_inside], keys)
    authors[authors < 0] = len(keys)
    is_original = as_mask(posts["retweet_of"].is_null())[is_inside]
    weights = None, is_original, posts["retweets"].to_numpy()[is_inside] * is_original
    first_rows = np.maximum.accumulate(np.arange(len(keys)) * _is_first(accounts))

    def totals(authors: Ints) -> list[Column]:
        return [
            np.bincount(authors, each, len(keys) + 1)[first_rows].astype(np.float64, copy=False)
            for each in weights
        ]

    in_all = on_topic = totals(authors)
    for topic in pc.unique(accounts.texts("topic")).to_pylist():
        if not (counted := admitted(posts, Filter(topics=(topic,)))[is_inside]).all():
            rows = accounts.has("topic", topic)
            own = totals(np.where(counted, authors, len(keys)))
            on_topic = [np.where(rows, new, old) for new, old in zip(own, on_topic, strict=True)]
    columns: dict[str, Column] = {}
    for prefix, each in (("", on_topic), (_ALL, in_all)):
        columns |= {prefix + name: total for name, total in zip(_TOTALS, each, strict=True)}
        columns[prefix + "retweet_rate"] = each[2] / np.maximum(each[1], 1)
    return accounts.with_numbers(columns).where(on_topic[0] > 0)


def snapshot_within(accounts: Standings, whole: Snapshot) -> Snapshot:
    """The topics' means and distributions, for accounts from `standings_within`."""
    sums, topics = RunningSums(), []
    once_each = _is_first(accounts)
    for network in {topic.network for topic in whole.topics}:
        sums[network, WHOLE_NETWORK] = _sums(accounts, once_each & accounts.has("network", network), _ALL)
    for topic in whole.topics:
        population = Population(topic.network, topic.topic)
        rows = accounts.on(*population)
        if count := len(rows.numbers("posts")):
            sums[population] = _sums(rows, np.ones(count, np.bool_), "")
            summary = Summary(population, sums, whole.weights)
            summary.add(rows.numbers)
            topics.append(summary.finish())
    return structs.replace(whole, topics=topics)


def accounts_within(page: ScoredAccounts, accounts: Standings) -> ScoredAccounts:
    """The page's accounts that have a row in `accounts`, with the totals of those rows."""
    stored = dict(zip(hashes(account.id for account in page.accounts).tolist(), page.accounts, strict=True))
    rows = accounts.where(among(accounts.numbers("key"), np.array(list(stored), np.int64)))
    in_all, on_topic = (
        map(Totals, *(rows.numbers(prefix + name).astype(np.int64).tolist() for name in _TOTALS))
        for prefix in (_ALL, "")
    )
    found: dict[int, Account] = {}
    for key, topic in zip(rows.numbers("key").tolist(), rows.texts("topic").to_pylist(), strict=True):
        blank = structs.replace(stored[key], totals=next(in_all), topics={})
        found.setdefault(key, blank).topics[topic] = next(on_topic)
    return page._replace(accounts=[found[key] for key in stored if key in found])


def _is_first(accounts: Standings) -> Mask:
    """Marks each account's first row. An account has a row for each topic, and its rows are adjacent."""
    return is_run_start(accounts.numbers("key"))


def _sums(accounts: Standings, counted: Mask, prefix: str) -> Sums:
    column = accounts.numbers
    scorable = counted & (column("followers") > 0) & (column("friends") > 0)
    return Sums(
        accounts=int(counted.sum()),
        posts=int(column(prefix + "posts")[counted].sum()),
        scorable=int(scorable.sum()),
        scorable_posts=int(column(prefix + "posts")[scorable].sum()),
        followers=int(column("followers")[scorable].sum()),
        friends=int(column("friends")[scorable].sum()),
        scaled_retweet_rate=int(column(prefix + "retweet_rate")[scorable].sum() * RATE_SCALE),
    )
