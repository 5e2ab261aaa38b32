"""Turns rows into Arrow tables, and writes CSV and Parquet. Column types follow from the row's type."""

from collections.abc import Iterator
from typing import IO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from msgspec import Struct, inspect, structs

from .rows import Rows

_ROW_GROUP = 50_000
# A spreadsheet runs a cell that starts with one of these signs, also in full width, and may first trim spaces
# and invisible characters. The apostrophe is among them so that the escape can be undone.
_FORMULA_START = r"^[=+\-@'\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}\pZ\pC]"
_TYPES = {
    inspect.StrType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
    inspect.DateTimeType: pa.timestamp("ms", "UTC"),
    inspect.VarTupleType: pa.list_(pa.string()),
}


def to_table(rows: Rows) -> pa.Table:
    return pa.Table.from_batches(_batches(rows), _described(rows))


def write_parquet(rows: Rows, file: IO[bytes]) -> None:
    schema = _described(rows)
    with pa.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        group = schema.empty_table()
        for batch in _batches(rows):
            group = pa.concat_tables([group, pa.table(batch)])
            if group.num_rows >= _ROW_GROUP:
                writer.write_table(group)
                group = schema.empty_table()
        writer.write_table(group)


def write_csv(rows: Rows, file: IO[bytes]) -> None:
    names = rows.type.__struct_fields__
    file.write(",".join(names).encode() + b"\n")
    for batch in _batches(rows):
        text = pa.BufferOutputStream()
        cells = pa.table([_cells(column) for column in batch.columns], names)
        pa.csv.write_csv(cells, text, pa.csv.WriteOptions(include_header=False))
        file.write(text.getvalue().to_pybytes())


def _cells(column: pa.Array) -> pa.Array:
    """A column as CSV shows it: ISO times, lists joined by |, and texts that no spreadsheet runs."""
    if pa.types.is_timestamp(column.type):
        # Without its zone it prints many times faster, and the zone is always UTC.
        printed = pc.replace_substring(column.cast(pa.timestamp("ms")).cast(pa.string()), " ", "T")
        return pc.binary_join_element_wise(printed, "Z", "")
    if pa.types.is_list(column.type):
        escaped = pc.replace_substring(column.values, "|", "%7C")  # which means the same in a link
        column = pc.binary_join(pa.ListArray.from_arrays(column.offsets, escaped), "|")
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\0", max_replacements=1)
    return column


def _batches(rows: Rows) -> Iterator[pa.RecordBatch]:
    schema = schema_of(rows.type)
    for batch in filter(None, rows.batches):
        columns = zip(*map(structs.astuple, batch), strict=True)
        yield pa.record_batch(list(map(pa.array, columns, schema.types)), schema=schema)


def _described(rows: Rows) -> pa.Schema:
    schema = schema_of(rows.type)
    return (
        schema.with_metadata({"credstream": msgspec.json.encode(rows.provenance)})
        if rows.provenance
        else schema
    )


def schema_of(row_type: type[Struct]) -> pa.Schema:
    described = inspect.type_info(row_type)
    assert isinstance(described, inspect.StructType)
    return pa.schema([(field.name, _arrow_type(field.type)) for field in described.fields])


def _arrow_type(described: inspect.Type) -> pa.DataType:
    if isinstance(described, inspect.Metadata):
        return _arrow_type(described.type)
    if isinstance(described, inspect.UnionType):  # with None, which every Arrow type allows
        return _arrow_type(described.types[0])
    return _TYPES[type(described)]
