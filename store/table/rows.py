"""The columns of the two tables, and the conversion of records to rows and back.

Both tables have three columns of their own. `row` numbers the rows, and a document names its current one.
`version` orders the states of one post or account. `key` is its id as an integer.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise, repeat
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct, inspect
from xxhash import xxh3_64_intdigest

from ...core.links import canonical
from ...core.post import UNKNOWN_POST, Content, Profile
from ...core.records import Account, StoredPost, Totals
from ...core.scores import AccountScores, PostScores
from ..ratings import site_of

S = TypeVar("S", bound=Struct)

FIXED = (
    *("id", "author_id", "created_at", "network", "lang", "client", "retweet_of", "written_by", "audience"),
    *("address", "promoted", "own_columns"),
)
"""If one of these fields of a post changes, or its content, the post gets a new row and new scores."""
COUNTS = ("topics", "retweet_count", "like_count", "reply_count", "quote_count", "reposts", "spread_at")
"""These change often, and no model reads them, so a post's row is only patched."""
_OF_ACCOUNT = ("id", "network", "badge", "copies", "same_as")
_SCALARS = {inspect.IntType: pa.int64(), inspect.FloatType: pa.float64(), inspect.BoolType: pa.bool_()}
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
    columns = _columns(posts, StoredPost, ("row", *FIXED, *COUNTS))
    columns |= _columns([post.content for post in posts], Content)
    columns["version"] = pa.array(versions, pa.int64())
    columns["key"], columns["author"] = keys_of(columns["id"]), keys_of(columns["author_id"])
    for name in "retweet_of", "quote_of", "reply_to_post", "written_by":
        columns[f"{name}_key"] = keys_of(columns[name])
    links = [canonical(link) for post in posts for link in post.content.links]
    for name, values in ("canonical_links", links), ("domains", list(map(site_of, links))):
        columns[name] = pa.ListArray.from_arrays(columns["links"].offsets, pa.array(values, pa.string()))
    return pa.table(columns)


def patch_rows(posts: Sequence[StoredPost], versions: Sequence[int]) -> pa.Table:
    columns = _columns(posts, StoredPost, ("row", *COUNTS))
    return pa.table(columns | {"version": pa.array(versions, pa.int64())})


def account_rows(accounts: Sequence[Account]) -> pa.Table:
    """`as_of` is null if an account has no profile. `topics` lists each topic's name with its totals."""
    columns = _columns(accounts, Account, ("row", *_OF_ACCOUNT))
    columns["version"] = pa.array([account.revision for account in accounts], pa.int64())
    columns["key"] = keys_of(columns["id"])
    columns["is_hidden"] = pa.array([account.chore == "remove" for account in accounts], pa.bool_())
    columns |= _columns([account.profile or _NO_PROFILE for account in accounts], Profile)
    columns["as_of"] = pa.array(
        [each.profile.as_of if each.profile else None for each in accounts], pa.int64()
    )
    columns |= _columns([account.totals for account in accounts], Totals)
    topics = [account.topics for account in accounts]
    on_topic = {"topic": pa.array(list(chain.from_iterable(topics)), pa.string())}
    on_topic |= _columns([totals for each in topics for totals in each.values()], Totals)
    totals = pa.StructArray.from_arrays(on_topic.values(), list(on_topic))
    columns["topics"] = pa.ListArray.from_arrays(_offsets(topics), totals)
    return pa.table(columns)


def score_rows(rows: Sequence[int | None], scores: Sequence[S], kind: type[S]) -> pa.Table:
    return pa.table({"row": pa.array(rows, pa.int64())} | _columns(scores, kind))


def posts_in(rows: pa.Table) -> list[StoredPost]:
    """The posts of these rows. A field whose column is not among them keeps its default."""
    return _records(rows, StoredPost, {"content": _records(rows, Content, {})})


def accounts_in(rows: pa.Table) -> list[Account]:
    profiles = [None if each.as_of is None else each for each in _records(rows, Profile, {})]
    listed = rows["topics"].combine_chunks()
    on_topic = pa.Table.from_struct_array(listed.flatten())
    pairs = list(zip(on_topic["topic"].to_pylist(), _records(on_topic, Totals, {}), strict=True))
    given: dict[str, Sequence[Any]] = {
        "revision": rows["version"].to_pylist(),
        "profile": profiles,
        "totals": _records(rows, Totals, {}),
        "topics": [dict(pairs[start:end]) for start, end in _bounds(listed)],
    }
    return _records(rows, Account, given)


@cache
def _fields(record: type[Struct]) -> dict[str, inspect.Field]:
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    return {field.name: field for field in info.fields}


def _columns(records: Sequence[S], record: type[S], names: Iterable[str] = ()) -> dict[str, pa.Array]:
    """A column for each of the named fields, or for all."""
    fields = _fields(record)
    return {name: _array(list(map(attrgetter(name), records)), fields[name].type) for name in names or fields}


def _array(values: list[Any], kind: inspect.Type) -> pa.Array:
    """Builds lists and structs from flat arrays, because Arrow is slow to convert many small containers."""
    kind = _without_none(kind)
    if isinstance(kind, inspect.VarTupleType):
        items = _array(list(chain.from_iterable(values)), kind.item_type)
        return pa.ListArray.from_arrays(_offsets(values), items)
    if isinstance(kind, inspect.StructType):
        is_known = np.array([value is not None for value in values], np.bool_)
        columns = _columns([value for value in values if value is not None], kind.cls)
        known = pa.StructArray.from_arrays(columns.values(), list(columns))
        return known if is_known.all() else known.take(pa.array(is_known.cumsum() - 1, mask=~is_known))
    return pa.array(values, _SCALARS.get(type(kind), pa.string()))


def _records(rows: pa.Table, record: type[S], given: Mapping[str, Sequence[Any]]) -> list[S]:
    """The reverse of `_columns`. `given` has the values of the fields that are no single column."""
    columns: list[Iterable[Any]] = []
    for name, field in _fields(record).items():
        if name in given:
            columns.append(given[name])
        elif name in rows.schema.names:
            columns.append(_values(rows[name].combine_chunks(), field.type))
        else:
            columns.append(repeat(field.default, rows.num_rows))
    return list(map(record, *columns))


def _values(array: pa.Array, kind: inspect.Type) -> list[Any]:
    kind = _without_none(kind)
    if isinstance(kind, inspect.VarTupleType):
        items = tuple(_values(array.flatten(), kind.item_type))
        return [items[start:end] for start, end in _bounds(array)]
    if array.null_count == len(array):
        return [None] * len(array)
    if isinstance(kind, inspect.StructType):
        known = iter(_records(pa.Table.from_struct_array(array.drop_null()), kind.cls, {}))
        return [next(known) if is_known else None for is_known in array.is_valid().to_pylist()]
    values: list[Any] = array.to_pylist()
    return values


def _without_none(kind: inspect.Type) -> inspect.Type:
    while isinstance(kind, inspect.Metadata | inspect.UnionType):
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind.types[0]
    return kind


def _offsets(lists: Sequence[Any]) -> pa.Array:
    return pa.array(np.append(0, np.fromiter(map(len, lists), np.int32, len(lists)).cumsum()), pa.int32())


def _bounds(lists: pa.ListArray) -> Iterable[tuple[int, int]]:
    """Where each list starts and ends among the flattened values."""
    offsets = lists.offsets.to_numpy()
    return pairwise((offsets - offsets[0]).tolist())


POST_TABLE: ColumnTable = ColumnTable(
    "posts", post_rows([], []).schema, score_rows([], [], PostScores).schema.remove(0)
)
ACCOUNT_TABLE: ColumnTable = ColumnTable(
    "accounts", account_rows([]).schema, score_rows([], [], AccountScores).schema.remove(0)
)
TABLES = POST_TABLE, ACCOUNT_TABLE
