"""Rows in their two forms: structs, for JSON and for Python's loops, and Arrow batches, for whole columns."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import msgspec
import pyarrow as pa
from msgspec import Struct, inspect, structs

from ..core.fields import to_datetime
from ..store.sql import Connection

Row = TypeVar("Row", bound=Struct)
RowType: TypeAlias = "type[Struct] | pa.Schema"

BATCH = 10_000
TIME = pa.timestamp("ms", "UTC")
_TYPES = {
    inspect.StrType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
    inspect.DateTimeType: TIME,
    inspect.VarTupleType: pa.list_(pa.string()),
}


class Rows(NamedTuple):
    """The batches of an export, with what a format needs to know about them. They can be read once."""

    type: RowType
    """It gives the columns even when there is no row."""
    batches: Iterable[Sequence[Struct] | pa.RecordBatch]
    nodes: "Rows | None" = None
    """The accounts of an export of edges. They are read only for GEXF, after the last edge."""
    provenance: dict[str, Any] | None = None
    """The formats that have metadata put this in it."""
    query: str | None = None
    """A query for the same rows in any order, if there is one. Its times are milliseconds."""

    @classmethod
    def of_query(cls, db: Connection, row_type: RowType, query: str, order: str) -> "Rows":
        """`query` has a column for each field, with times in milliseconds. `order` follows ORDER BY."""
        return cls(row_type, _batches(db, row_type, query, order), query=query)

    @property
    def schema(self) -> pa.Schema:
        return self.type if isinstance(self.type, pa.Schema) else schema_of(self.type)

    def as_arrow(self) -> Iterator[pa.RecordBatch]:
        schema = self.schema
        for batch in self.batches:
            if isinstance(batch, pa.RecordBatch):
                yield batch
            elif batch:
                columns = zip(*map(structs.astuple, batch), strict=True)
                yield pa.record_batch(list(map(pa.array, columns, schema.types)), schema=schema)

    def as_structs(self) -> Iterator[Sequence[Any]]:
        """Each struct has the fields of `type`, though it may be of another class."""
        names = self.schema.names
        fields = [name if _is_field_name(name) else f"_{place}" for place, name in enumerate(names)]
        row_type = msgspec.defstruct("Row", fields, rename=dict(zip(fields, names, strict=True)), gc=False)
        for batch in self.batches:
            if isinstance(batch, pa.RecordBatch):
                yield list(map(row_type, *map(_values, batch.columns)))
            else:
                yield batch


def fetch(db: Connection, row_type: type[Row], query: str) -> list[Row]:
    """The result of a query that has a column for each field, with times in milliseconds."""
    found = db.table(query).select(row_type.__struct_fields__).cast(schema_of(row_type))
    rows = [dict(zip(found.column_names, row, strict=True)) for row in zip(*map(_values, found), strict=True)]
    return msgspec.convert(rows, list[row_type])  # type: ignore[valid-type]


@cache
def schema_of(row_type: type[Struct]) -> pa.Schema:
    described = inspect.type_info(row_type)
    assert isinstance(described, inspect.StructType)
    return pa.schema([(field.name, _arrow_type(field.type)) for field in described.fields])


def quoted(name: str) -> str:
    """A column's name as SQL, whatever characters it has."""
    return '"' + name.replace('"', '""') + '"'


def _batches(db: Connection, row_type: RowType, query: str, order: str) -> Iterator[pa.RecordBatch]:
    schema = Rows(row_type, ()).schema
    columns = ", ".join(map(quoted, schema.names))
    for batch in db.batches(f"SELECT {columns} FROM ({query}) ORDER BY {order}", BATCH):
        yield batch.cast(schema)


def _arrow_type(described: inspect.Type) -> pa.DataType:
    if isinstance(described, inspect.Metadata):
        return _arrow_type(described.type)
    if isinstance(described, inspect.UnionType):  # with None, which every Arrow type allows
        return _arrow_type(described.types[0])
    return _TYPES[type(described)]


def _values(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if column.null_count == len(column):
        return [None] * len(column)
    if column.type == TIME:  # Arrow's own conversion is many times slower.
        return [None if each is None else to_datetime(each) for each in column.cast(pa.int64()).to_pylist()]
    values: list[Any] = column.to_pylist()
    return values


def _is_field_name(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_")
