"""The columns of the two tables, and the conversion of records to rows.

Both tables have three columns of their own. `row` numbers the rows, and a document names its current one.
`version` orders the states of one post or account. `key` is its id as an integer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from ...core.columns import offsets_of, schema_of, to_columns
from ...core.links import canonical
from ...core.post import UNKNOWN_POST, Content, Profile
from ...core.records import Account, StoredPost, Totals
from ...core.scores import PostScores, StoredAccountScores
from ..ratings import site_of

FIXED_FIELDS = (
    *("id", "author_id", "created_at", "network", "lang", "client", "retweet_of", "written_by", "audience"),
    *("address", "promoted", "own_columns"),
)
"""If one of these fields of a post changes, or its content, the post gets a new row and new scores."""
PATCHED_FIELDS = (
    "topics",
    "retweet_count",
    "like_count",
    "reply_count",
    "quote_count",
    "reposts",
    "spread_at",
    "top_level",
)
"""These change often, and no model reads them, so a change keeps the post's row and its scores."""
_OF_ACCOUNT = ("id", "network", "badge", "copies", "same_as")
_NO_PROFILE = Profile(0)


@dataclass(frozen=True, eq=False)
class ColumnTable:
    name: str
    facts: pa.Schema
    """The columns that ingest writes."""
    scores: pa.Schema
    """The columns that the scorer adds. Until then they are null."""

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([*self.facts, *self.scores])


def key_of(record_id: str) -> int:
    """An id as an integer, which joins many times faster than text.

    X's ids are numbers already. Any other id gets a negative hash, and an unknown original gets 0.
    """
    if record_id.isascii() and record_id.isdigit() and record_id[0] != "0" and int(record_id) < 2**63:
        return int(record_id)
    return 0 if record_id == UNKNOWN_POST else ~(xxh3_64_intdigest(record_id.encode()) >> 1)


def keys_of(ids: pa.Array) -> pa.Array:
    """`key_of` for a column. Arrow casts the ids that surely fit: up to 18 digits, or 19 not led by 9."""
    lengths = pc.binary_length(ids)
    fits = pc.or_(pc.less(lengths, 19), pc.and_(pc.equal(lengths, 19), pc.less(ids, "9")))
    is_number = pc.and_(pc.and_(pc.ascii_is_decimal(ids), pc.greater_equal(ids, "1")), fits)
    is_other = pc.invert(is_number)
    others = pa.array(list(map(key_of, ids.filter(is_other).to_pylist())), pa.int64())
    return pc.replace_with_mask(pc.if_else(is_number, ids, None).cast(pa.int64()), is_other, others)


def post_rows(posts: Sequence[StoredPost], versions: Sequence[int]) -> pa.Table:
    columns = to_columns(posts, StoredPost, ("row", *FIXED_FIELDS, *PATCHED_FIELDS))
    columns |= to_columns([post.content for post in posts], Content)
    columns["version"] = pa.array(versions, pa.int64())
    columns["key"], columns["author"] = keys_of(columns["id"]), keys_of(columns["author_id"])
    for name in "retweet_of", "quote_of", "reply_to_post", "written_by":
        columns[f"{name}_key"] = keys_of(columns[name])
    links = [canonical(link) for post in posts for link in post.content.links]
    for name, values in ("canonical_links", links), ("domains", list(map(site_of, links))):
        columns[name] = pa.ListArray.from_arrays(columns["links"].offsets, pa.array(values, pa.string()))
    return pa.table(columns)


def patch_rows(posts: Sequence[StoredPost], versions: Sequence[int]) -> pa.Table:
    columns = to_columns(posts, StoredPost, ("row", *PATCHED_FIELDS))
    return pa.table(columns | {"version": pa.array(versions, pa.int64())})


def account_rows(accounts: Sequence[Account]) -> pa.Table:
    """`as_of` is null if an account has no profile. `topics` lists each topic's name with its totals."""
    columns = to_columns(accounts, Account, ("row", *_OF_ACCOUNT))
    columns["version"] = pa.array([account.revision for account in accounts], pa.int64())
    columns["key"] = keys_of(columns["id"])
    columns["is_hidden"] = pa.array([account.chore == "remove" for account in accounts], pa.bool_())
    columns |= to_columns([account.profile or _NO_PROFILE for account in accounts], Profile)
    columns["as_of"] = pa.array(
        [each.profile.as_of if each.profile else None for each in accounts], pa.int64()
    )
    columns |= to_columns([account.totals for account in accounts], Totals)
    topics = [account.topics for account in accounts]
    on_topic = {"topic": pa.array(list(chain.from_iterable(topics)), pa.string())}
    on_topic |= to_columns([totals for each in topics for totals in each.values()], Totals)
    totals = pa.StructArray.from_arrays(on_topic.values(), list(on_topic))
    columns["topics"] = pa.ListArray.from_arrays(offsets_of(topics), totals)
    return pa.table(columns)


POST_TABLE: ColumnTable = ColumnTable("posts", post_rows([], []).schema, schema_of(PostScores))
ACCOUNT_TABLE: ColumnTable = ColumnTable("accounts", account_rows([]).schema, schema_of(StoredAccountScores))
TABLES = POST_TABLE, ACCOUNT_TABLE
