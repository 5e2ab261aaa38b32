"""Who retweets, answers, quotes, mentions or acts with whom: one edge for each pair of accounts and kind."""

from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa
from msgspec import Struct, structs

from ...core.coordination import records
from ...core.post import DERIVED, handle_id
from ..database import Database
from ..filters import BadQuery, Filter
from ..resolving import require_account
from ..rows import Rows
from .coactions import coactions

_TARGETS = {
    # Where the original is not stored, the retweet's first mention names its author.
    "retweet": ("is_retweet", "retweet_of_key", "mentions[1]"),
    "reply": ("NOT is_retweet", "reply_to_post_key", "{handle: NULL::TEXT, account_id: reply_to}"),
    "quote": ("NOT is_retweet", "quote_of_key", "{handle: NULL::TEXT, account_id: NULL::TEXT}"),
    # A retweet's mentions are those of its original, so they do not count.
    "mention": ("NOT is_retweet", "NULL::BIGINT", "unnest(mentions)"),
}
"""For each kind: the posts that make it, the post whose author is its target, or else the target."""
CO_ACTIONS = {f"co-{kind}": kind for kind in records.KINDS}


class EdgeRow(Struct, gc=False):
    """The fields of `export edges`. `source` and `target` are account ids."""

    source: str
    target: str
    kind: str
    weight: int
    """The number of the source's posts that make this edge."""
    source_handle: str | None
    target_handle: str | None
    first_at: datetime | None = None
    last_at: datetime | None = None
    """Both times are None for a co-action."""
    network: str | None = None


class EdgeChoice(Struct, frozen=True):
    kinds: tuple[str, ...] = ()
    """If empty, every kind but the co-actions."""
    within: float = 60
    """The most seconds between two acts that count as one co-action."""
    min_weight: int = 2
    """Co-action edges with a lower weight are left out."""


def all_edges(db: Database, wanted: Filter, choice: EdgeChoice) -> Rows:
    """The edges, kind after kind. The filter's `account` may be at either end."""
    kinds = list(dict.fromkeys(choice.kinds or _TARGETS))
    if unknown := set(kinds) - _TARGETS.keys() - CO_ACTIONS.keys():
        known = ", ".join([*_TARGETS, *CO_ACTIONS])
        raise BadQuery(f"There are no edges of the kind {min(unknown)!r}. The kinds are {known}.")
    if not choice.within >= 0 or choice.min_weight < 1:
        raise BadQuery("`within` cannot be negative, and the least weight is 1 or more.")
    kept = db.where_fields(wanted)
    if wanted.account:
        account = require_account(db.store, wanted.account, public=wanted.public)
        kept += f" AND {db.bind(account.id)} IN (source, target)"
    wanted = structs.replace(wanted, account=None)
    posts = f"(FROM posts WHERE {db.where_posts(wanted)})"
    plain = [kind for kind in kinds if kind in _TARGETS]
    stand_ins = _stand_ins(db, posts) if plain else ("", "")
    queries = {
        kind: _named(db, _summed(posts, kind, *stand_ins), kind, kept, wanted.public) for kind in plain
    }

    def each_query() -> Iterator[str]:
        for kind in kinds:
            if kind in queries:
                yield queries[kind]
                continue
            for pairs in coactions(db, CO_ACTIONS[kind], wanted, choice.within, choice.min_weight):
                db.add_table("pairs", pairs)
                untimed = "SELECT *, NULL AS first_at, NULL AS last_at, NULL::TEXT AS named_as FROM pairs"
                yield _named(db, untimed, kind, kept, wanted.public)

    def batches() -> Iterator[pa.RecordBatch]:
        for query in each_query():
            yield from Rows.of_query(db, EdgeRow, query, "source, target").batches

    return Rows(EdgeRow, batches(), query=" UNION ALL ".join(queries.values()) if plain == kinds else None)


def _summed(posts: str, kind: str, handle_ids: str, real_ids: str) -> str:
    """A query for the edges of one kind. `named_as` is the target's handle as posts mention it."""
    makes_edge, referred, named = _TARGETS[kind]
    weight = "count(DISTINCT key)" if kind == "mention" else "count(*)"  # A post may mention one twice.
    return f"""
        SELECT source, coalesce(real_id, given_id) AS target, {weight} AS weight,
            min(created_at) AS first_at, max(created_at) AS last_at, min(named_as) AS named_as
        FROM (
            SELECT act.key, source, created_at, named.handle AS named_as,
                coalesce(other.author_id, named.account_id, by_handle.stand_in) AS given_id
            FROM (
                SELECT key, author_id AS source, created_at, network, {referred} AS referred, {named} AS named
                FROM {posts} WHERE {makes_edge}
            ) act
            LEFT JOIN (
                SELECT key, author_id FROM posts WHERE key IN (SELECT {referred} FROM {posts})
            ) other ON other.key = referred
            LEFT JOIN {handle_ids} by_handle
                ON by_handle.network = act.network AND by_handle.handle = named.handle
        ) LEFT JOIN {real_ids} ON stand_in = given_id
        WHERE given_id IS NOT NULL
        GROUP BY source, target
    """


def _named(db: Database, edges: str, kind: str, kept: str, public: bool) -> str:
    """Adds the handles, and leaves out the edges of accounts that the reader may not see."""
    accounts = f"""(
        SELECT id, handle, network, is_hidden OR ({public} AND signed_in_only) AS is_hidden FROM account_rows
    )"""
    return f"""
        SELECT source, target, '{kind}' AS kind, weight, one.handle AS source_handle,
            coalesce(other.handle, named_as) AS target_handle, first_at, last_at, one.network
        FROM ({edges})
        LEFT JOIN {accounts} one ON one.id = source
        LEFT JOIN {accounts} other ON other.id = target
        WHERE one.is_hidden IS NOT true AND other.is_hidden IS NOT true AND {kept}
    """


def _stand_ins(db: Database, posts: str) -> tuple[str, str]:
    """Two tables for the posts that name an account only by its handle.

    The first has the stand-in id for each such handle. The second has the real ids that the store knows.
    """
    mentioned = db.table(f"""
        SELECT DISTINCT network, mention.handle
        FROM (SELECT network, unnest(mentions) AS mention FROM {posts})
        WHERE mention.account_id IS NULL AND mention.handle IS NOT NULL
    """)
    is_derived = f"starts_with(reply_to, '{DERIVED}') OR starts_with(written_by, '{DERIVED}')"
    is_needed = mentioned.num_rows > 0 or bool(db.value(f"SELECT 1 FROM {posts} WHERE {is_derived}"))
    stored = db.table(f"""
        SELECT network, lower(handle) AS handle, arg_max(id, (as_of, id)) AS real_id FROM accounts
        WHERE {is_needed} AND handle IS NOT NULL GROUP BY ALL
    """)
    names = []
    for table in mentioned, stored:
        ids = map(handle_id, table["network"].to_pylist(), table["handle"].to_pylist())
        names.append(db.add_unnamed(table.append_column("stand_in", pa.array(ids, pa.string()))))
    return names[0], names[1]
