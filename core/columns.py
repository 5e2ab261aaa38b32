"""Converts records to Arrow columns. A field's annotation gives its column's type."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from msgspec import Struct, inspect

S = TypeVar("S", bound=Struct)

_SCALARS = {inspect.IntType: pa.int64(), inspect.FloatType: pa.float64(), inspect.BoolType: pa.bool_()}


def to_columns(records: Sequence[S], record: type[S], names: Sequence[str] = ()) -> dict[str, pa.Array]:
    """A column for each of the named fields, or for all."""
    fields = _fields(record)
    return {name: _array(list(map(attrgetter(name), records)), fields[name].type) for name in names or fields}


def schema_of(record: type[Struct]) -> pa.Schema:
    return pa.table(to_columns([], record)).schema


def offsets_of(lists: Sequence[Any]) -> pa.Array:
    """Where each list starts among all their items, and where the last one ends."""
    return pa.array(np.append(0, np.fromiter(map(len, lists), np.int32, len(lists)).cumsum()), pa.int32())


@cache
def _fields(record: type[Struct]) -> dict[str, inspect.Field]:
    info = inspect.type_info(record)
    assert isinstance(info, inspect.StructType)
    return {field.name: field for field in info.fields}


def _array(values: list[Any], kind: inspect.Type) -> pa.Array:
    """Builds lists and structs from flat arrays, because Arrow is slow to convert many small containers."""
    kind = _without_none(kind)
    if isinstance(kind, inspect.VarTupleType):
        items = _array(list(chain.from_iterable(values)), kind.item_type)
        return pa.ListArray.from_arrays(offsets_of(values), items)
    if isinstance(kind, inspect.StructType):
        is_known = np.array([value is not None for value in values], np.bool_)
        columns = to_columns([value for value in values if value is not None], kind.cls)
        known = pa.StructArray.from_arrays(columns.values(), list(columns))
        return known if is_known.all() else known.take(pa.array(is_known.cumsum() - 1, mask=~is_known))
    try:
        return pa.array(values, _SCALARS.get(type(kind), pa.string()))
    except UnicodeEncodeError:  # No stored text has half a character, but one that is only scored may.
        return pa.array([each and each.encode(errors="replace") for each in values], pa.string())


def _without_none(kind: inspect.Type) -> inspect.Type:
    while isinstance(kind, inspect.Metadata | inspect.UnionType):
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind.types[0]
    return kind
