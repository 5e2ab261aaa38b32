"""Snapshots: every topic's means, extremes and distributions. Writers save one; readers never need to."""

from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from ..core.equations import Scale, Terms, Weights, step_of, with_credibility, with_equations
from ..core.fields import Network, now
from ..core.predicted_class import with_predicted_class
from ..core.snapshot import HISTOGRAM_BINS, Snapshot, TopicSnapshot
from ..core.sums import WHOLE_NETWORK, RunningSums
from .base import Store
from .counters import read_sums
from .info import read_info
from .log import Cursors
from .schema import SNAPSHOTS

if TYPE_CHECKING:
    from .sql import Connection

_ID = "latest"
_NAMES = "network", "topic"
_TERMS = Terms.__struct_fields__


def read_snapshot(store: Store) -> Snapshot | None:
    """The last saved snapshot, which may be out of date."""
    return store.one(SNAPSHOTS, _ID)


def is_current(store: Store, snapshot: Snapshot | None) -> bool:
    changes = Cursors(store).revision
    if snapshot is None:
        return not changes
    return (snapshot.changes, snapshot.weights) == (changes, read_info(store).weights)


def current_snapshot(store: Store, db: "Connection") -> Snapshot:
    """A snapshot of the store as `db` has it in `account_rows`, without writing."""
    saved = read_snapshot(store)
    if saved and is_current(store, saved):
        return saved
    weights, sums = read_info(store).weights, read_sums(store)
    populations = [key for key in sums if key[1] != WHOLE_NETWORK and sums[key].accounts]
    totals = stored_totals(db, "(FROM account_rows WHERE NOT is_hidden)", populations)
    return Snapshot(_ID, now(), Cursors(store).revision, weights, summarise(db, totals, sums, weights))


def save_snapshot(store: Store) -> None:
    if is_current(store, read_snapshot(store)):
        return
    # Imported here, so that commands which find the saved snapshot current start without Arrow and DuckDB.
    from .sql import Connection
    from .table.reader import TableReader
    from .table.rows import ACCOUNT_TABLE

    with store.snapshot(), closing(Connection()) as db:
        db.add_source("account_rows", ACCOUNT_TABLE.schema, partial(TableReader(store).scan, ACCOUNT_TABLE))
        snapshot = current_snapshot(store, db)
    store.atomically(lambda: store.put(SNAPSHOTS, [snapshot]))


def stored_totals(db: "Connection", accounts: str, populations: list[tuple[Network, str]]) -> str:
    """A row for each account and each topic that it has a post on, as `with_equations` takes them.

    Most stores have one topic on one network. Then it is twice as quick not to read those two columns.
    """
    in_all = "posts AS stored_posts, posts AS all_posts, originals AS all_originals, retweets AS all_retweets"
    if len(populations) == 1:
        only = _add_table(db, [dict(zip(_NAMES, populations[0], strict=True))], ())
        return f"""
            SELECT account.* EXCLUDE (topics, network), population.*, {in_all}
            FROM {accounts} account, {only} population WHERE posts > 0
        """
    return f"""
        SELECT * EXCLUDE (topics, posts, originals, retweets), {in_all}, unnest(topics, recursive := true)
        FROM {accounts}
    """


def summarise(db: "Connection", totals: str, sums: RunningSums, weights: Weights) -> list[TopicSnapshot]:
    """Reads the rows of `totals` twice: for the topics' extremes, and for the classes that those give."""
    topics = {}
    for (network, name), own in sorted(sums.items()):
        if name != WHOLE_NETWORK and own.accounts:
            means = Terms.of_population(sums[network, WHOLE_NETWORK], own)
            topics[network, name] = TopicSnapshot(
                network, name, own.accounts, own.posts, own.scorable, means, None, [], [], [], []
            )
    listed = list(topics.values())

    medians = ", ".join(f"median(own_{name}::FLOAT)" for name in _TERMS)
    for row in db.rows(f"""
        SELECT network, topic, [{medians}] AS typical, min(raw) AS lowest, max(raw) AS highest,
            coalesce(max(raw) FILTER (verified), min(raw)) AS highest_verified
        FROM ({with_equations(totals, add_populations(db, listed, weights))})
        WHERE raw IS NOT NULL GROUP BY network, topic
    """):
        topic = topics[row["network"], row["topic"]]
        topic.scale = Scale(row["lowest"], row["highest"], row["highest_verified"])
        topic.typical = Terms(*row["typical"])

    for row in db.rows(f"""
        SELECT network, topic,
            histogram(credibility_class - 1) AS classes,
            histogram(predicted_class - 1) AS predicted_classes,
            histogram({step_of("credibility", HISTOGRAM_BINS)}) AS credibility,
            histogram({step_of("authenticity", HISTOGRAM_BINS)}) AS authenticity
        FROM ({with_predicted_class(with_credibility(totals, add_populations(db, listed, weights)))})
        GROUP BY network, topic
    """):
        topic = topics[row["network"], row["topic"]]
        topic.classes = _counts(row["classes"], 5)
        topic.predicted_classes = _counts(row["predicted_classes"], 5)
        topic.credibility_histogram = _counts(row["credibility"], HISTOGRAM_BINS)
        topic.authenticity_histogram = _counts(row["authenticity"], HISTOGRAM_BINS)
    return listed


def add_populations(db: "Connection", topics: list[TopicSnapshot], weights: Weights) -> str:
    """Adds the table of means, scales and weights that `with_equations` takes, and returns its name."""
    means = [f"mean_{name}" for name in _TERMS]
    numbers = "scorable_accounts", *means, *Scale.__struct_fields__, *Weights.__struct_fields__
    rows = [{"network": each.network, "topic": each.topic, **each.numbers(weights)} for each in topics]
    return _add_table(db, rows, numbers)


def _add_table(db: "Connection", rows: list[dict[str, Any]], numbers: tuple[str, ...]) -> str:
    import pyarrow as pa

    schema = pa.schema(dict.fromkeys(_NAMES, pa.string()) | dict.fromkeys(numbers, pa.float64()))
    name = f"populations_{uuid4().hex}"
    db.add_table(name, pa.Table.from_pylist(rows, schema))
    return name


def _counts(histogram: list[tuple[int, int]] | None, length: int) -> list[int]:
    counts = dict(histogram or ())
    return [counts.get(step, 0) for step in range(length)]
