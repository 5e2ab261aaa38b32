"""The standings that the network learns, and the classes that its estimates give.

Both come from the SQL that readers run, so the card's figures are those of `export accounts`.
"""

from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from msgspec import structs
from numpy.typing import NDArray

from ...core.equations import with_equations
from ...core.predicted_class import BALANCE_SHIFT, RETWEET_RATE_SHIFT, with_predicted_class
from .examples import Classes, Examples

_VARIANTS, _UNCHANGED = 6, 2
_SPREAD = (1.0, 2.0)
"""The standard deviations by which a variant's balance and retweet rate differ, as logarithms."""


class Standings(NamedTuple):
    """Each account's standing on several variants of its topic, and the two shifts of each variant."""

    values: NDArray[np.float32]
    shifts: NDArray[np.float32]


def true_standings(examples: Examples, random: np.random.Generator) -> Standings:
    """The variants have other means, so that the network learns how a standing depends on two of them.

    The remaining means are taken as 0. They fall as a store grows, so nothing learnt of them would last.
    """
    factors = np.exp(random.normal(0, _SPREAD, (len(examples), _VARIANTS, 2)))
    factors[:, :_UNCHANGED] = 1
    of_balance, of_rate = factors.reshape(-1, 2).T
    variant = np.arange(len(of_rate))
    # Each account has a topic of its own here, with a row for each variant.
    totals = """
        SELECT '' AS network, place AS topic, COLUMNS('followers|friends|posts|originals|retweets')
        FROM accounts
    """
    populations = f"""(
        SELECT '' AS network, place AS topic, variant, alpha, beta, gamma,
            mean_balance * of_balance AS mean_balance, mean_retweet_rate * of_rate AS mean_retweet_rate,
            0 AS mean_utility, 0 AS mean_social, 0 AS mean_social_topic
        FROM accounts JOIN variants ON place = variant // {_VARIANTS}
    )"""
    found = _query(
        f"""SELECT ln(raw), {BALANCE_SHIFT}, {RETWEET_RATE_SHIFT}
        FROM ({with_equations(totals, populations)}) ORDER BY variant""",
        accounts=_accounts(examples),
        variants=pa.table({"variant": variant, "of_balance": of_balance, "of_rate": of_rate}),
    )
    numbers = np.column_stack(found.columns).astype(np.float32).reshape(-1, _VARIANTS, 3)
    return Standings(numbers[:, :, 0], numbers[:, :, 1:])


def classes_on_topic(examples: Examples, scores: pa.Table) -> Classes:
    """The classes that a reader gets from the model's scores of these accounts."""
    rows = with_predicted_class("FROM accounts POSITIONAL JOIN scores")
    query = f"SELECT predicted_class FROM ({rows}) ORDER BY place"
    return np.asarray(_query(query, accounts=_accounts(examples), scores=scores)[0], np.intp)


def _accounts(examples: Examples) -> pa.Table:
    """A row for each example, with what the equations need of the account and of its topic."""
    rows = []
    for place, (view, topic) in enumerate(zip(examples.views, examples.topics, strict=True)):
        account, profile = view.account, view.account.profile
        assert profile
        row = {"place": place, "followers": profile.followers, "friends": profile.friends}
        row |= {"verified": bool(profile.verified), **structs.asdict(account.topics[topic.topic])}
        row |= {f"all_{name}": count for name, count in structs.asdict(account.totals).items()}
        rows.append(row | topic.numbers(examples.weights))
    return pa.Table.from_pylist(rows)


def _query(query: str, **tables: pa.Table) -> pa.Table:
    with duckdb.connect() as db:
        for name, table in tables.items():
            db.register(name, table)
        return db.sql(query).to_arrow_table()
