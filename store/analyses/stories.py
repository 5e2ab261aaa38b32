"""The table of story members: a row for each post, stored as segments in order of arrival.

Nothing is stored for a story as such. Readers count its members, so every figure follows a deletion.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...core.arrays import Hashes, Mask, among
from ...core.fields import FOREVER
from ...core.post_columns import Scope
from ...core.stories.members import NOBODY, ROW, Members, RowColumns, Rows, scope_key, source_of, time_order
from ...core.values import Value
from .. import segments
from ..base import Store
from ..schema import Blob, Manifest, SegmentTables, Table

Span = tuple[int, int]
"""The first and last time, inclusive, of the rows that a reader needs. It may get others too."""
ALWAYS: Span = 0, FOREVER


class _NamedScope(Value):
    """What a key in the `scope` column stands for."""

    id: str
    scope: Scope


MEMBERS = SegmentTables(
    Table("story_manifest", Manifest), Table("story_columns", Blob, page=16, is_binary=True), span_of="at"
)
_SCOPES = Table("story_scopes", _NamedScope)
TABLES: tuple[Table[Any], ...] = (MEMBERS.manifests, MEMBERS.blobs, _SCOPES)

_MANIFEST_ID = "members"
_FIELDS = ROW.names or ()
_WITH_IDS = (*_FIELDS, "ids")
_TALLIED = ("key", "story", "at", "author", "scope", "role")


class Writer:
    """The analysis's access to the table. Call the methods that write inside a transaction."""

    def __init__(self, store: Store) -> None:
        self._store, self._segments = store, segments.Writer(store, MEMBERS)

    def find(self, keys: Hashes, awaited: Hashes) -> Rows:
        """The rows of the posts with these keys, and of the posts that wait for one of the `awaited`."""
        return _rows(self._segments.find(_FIELDS, key=keys, awaits=awaited))

    def newest(self, count: int) -> Members:
        """The members that were added last."""
        return _members(self._segments.tail(_WITH_IDS, count))

    def add(self, members: Members) -> None:
        self._segments.append(_MANIFEST_ID, _to_table(members.take(time_order(members.rows))))

    def replace(self, members: Members) -> None:
        self._segments.update(_to_table(members))

    def move(self, rows: Rows) -> None:
        """Stores the new story of threads that have found their first post."""
        names = "key", "story", "awaits", "signature"
        self._segments.update(pa.table({name: _to_arrow(rows[name]) for name in names}))

    def name_scopes(self, scopes: Iterable[Scope]) -> None:
        named = {f"{scope_key(scope):016x}": scope for scope in scopes}
        new = named.keys() - self._store.get(_SCOPES, named).keys()
        self._store.put(_SCOPES, [_NamedScope(key, named[key]) for key in new])

    def hide(self, keys: Hashes) -> None:
        self._segments.hide(keys)


def read_tallies(store: Store, span: Span = ALWAYS) -> RowColumns:
    """The columns that rankings count, in order of time. `source` is the key of the post whose text shows."""

    def tallied(rows: pa.Table) -> pa.Table:
        return rows.select(_TALLIED).append_column("source", pa.array(source_of(_columns([rows]))))

    pieces = _read(store, (*_TALLIED, "parent", "awaits"), span, reduce=tallied)
    columns = _columns(pieces or [tallied(_to_table(NOBODY))])
    order = time_order(columns)
    return {name: column.take(order) for name, column in columns.items()}


def read_scopes(store: Store) -> dict[int, Scope]:
    """By their keys in the `scope` column. Read them after the rows, so that none is missing."""
    return {int(each.id, 16): each.scope for each in store.all(_SCOPES)} if _has_tables(store) else {}


def read_members(store: Store, keys: Hashes, span: Span = ALWAYS) -> Members:
    """The members with these keys, in order of time."""
    return (
        search_members(store, ["key"], lambda rows: among(rows["key"], keys), span) if len(keys) else NOBODY
    )


def search_members(
    store: Store, names: Sequence[str], test: Callable[[RowColumns], Mask], span: Span = ALWAYS
) -> Members:
    """The members that pass a test of the named columns, in order of time."""
    where = segments.Where(names, lambda rows: test(_columns([rows])))
    members = _members(_read(store, _WITH_IDS, span, where=where))
    return members.take(time_order(members.rows))


def read_labels(store: Store, keys: Hashes | None = None, span: Span = ALWAYS) -> tuple[Hashes, Hashes]:
    """The key and the story of each member, or only of the members with these keys."""
    where = (
        None if keys is None else segments.Where(["key"], lambda rows: among(rows["key"].to_numpy(), keys))
    )
    columns = _columns(_read(store, ("key", "story"), span, where=where) or [_to_table(NOBODY)])
    return columns["key"], columns["story"]


def time_of_newest(store: Store, count: int) -> int | None:
    """The time of the `count`th newest member, found from the newest segments. None if there are fewer."""
    stored = segments.list_segments(store, MEMBERS) if _has_tables(store) else []
    seen = 0
    for segment in sorted(stored, key=lambda each: -each.span[1]):
        seen += segment.rows - len(segment.hidden)
        if seen >= count:
            pieces = _read(store, ["at"], (segment.span[1], FOREVER))
            return int(np.sort(_columns(pieces)["at"])[-count:][0]) if pieces else None
    return None


def span_of(times: NDArray[np.int64]) -> Span:
    return int(times.min(initial=FOREVER)), int(times.max(initial=0))


def _has_tables(store: Store) -> bool:
    """The tables are made when an analyst first enrols."""
    return store.has_table(MEMBERS.manifests)


def _read(
    store: Store,
    names: Sequence[str],
    span: Span,
    reduce: segments.Reduce = lambda rows: rows,
    where: segments.Where | None = None,
) -> list[pa.Table]:
    return segments.read(store, MEMBERS, names, reduce, where, span) if _has_tables(store) else []


def _to_table(members: Members) -> pa.Table:
    return pa.table({name: _to_arrow(members.rows[name]) for name in _FIELDS} | {"ids": members.ids})


def _to_arrow(column: NDArray[Any]) -> pa.Array:
    values = pa.array(column.ravel())
    return values if column.ndim == 1 else pa.FixedSizeListArray.from_arrays(values, column.shape[1])


def _to_numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    values: NDArray[Any]
    if pa.types.is_fixed_size_list(column.type):
        values = column.combine_chunks().flatten().to_numpy().reshape(-1, column.type.list_size)
    else:
        values = column.to_numpy()
    return values


def _columns(pieces: list[pa.Table]) -> RowColumns:
    table = pa.concat_tables(pieces)
    return {name: _to_numpy(table[name]) for name in table.schema.names if name != "ids"}


def _rows(pieces: list[pa.Table]) -> Rows:
    rows = np.empty(sum(map(len, pieces)), ROW)
    if len(rows):
        for name, column in _columns(pieces).items():
            rows[name] = column
    return rows


def _members(pieces: list[pa.Table]) -> Members:
    return Members(_rows(pieces), pa.concat_tables(pieces)["ids"].combine_chunks()) if pieces else NOBODY
