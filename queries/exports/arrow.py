"""Turns rows into Arrow tables, and writes CSV and Parquet. Column types follow from the row's type."""

import csv
from io import StringIO
from typing import IO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ..rows import Rows

_ROW_GROUP = 50_000
# A spreadsheet runs a cell that starts with one of these signs, also in full width, and may first trim spaces
# and invisible characters. The apostrophe is among them so that the escape can be undone.
_FORMULA_START = r"^[=+\-@'\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}\pZ\pC]"


def to_table(rows: Rows) -> pa.Table:
    return pa.Table.from_batches(rows.as_arrow(), _described(rows))


def write_parquet(rows: Rows, file: IO[bytes]) -> None:
    schema = _described(rows)
    with pa.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        group = schema.empty_table()
        for batch in rows.as_arrow():
            group = pa.concat_tables([group, pa.table(batch)])
            if group.num_rows >= _ROW_GROUP:
                writer.write_table(group)
                group = schema.empty_table()
        writer.write_table(group)


def write_csv(rows: Rows, file: IO[bytes]) -> None:
    names = rows.schema.names
    heading = StringIO()
    csv.writer(heading, lineterminator="\n").writerow(_cells(pa.array(names, pa.string())).to_pylist())
    file.write(heading.getvalue().encode())
    for batch in rows.as_arrow():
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
    if pa.types.is_list(column.type) and not pa.types.is_nested(column.type.value_type):
        items = column.values.cast(pa.string()).fill_null("")
        escaped = pc.replace_substring(items, "|", "%7C")  # which means the same in a link
        column = pc.if_else(
            column.is_valid(), pc.binary_join(pa.ListArray.from_arrays(column.offsets, escaped), "|"), None
        )
    elif pa.types.is_nested(column.type):  # Only `credstream sql` can make these.
        as_json = [None if each is None else msgspec.json.encode(each) for each in column.to_pylist()]
        column = pa.array(as_json, pa.string())
    if pa.types.is_string(column.type):
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\0", max_replacements=1)
    return column


def _described(rows: Rows) -> pa.Schema:
    schema = rows.schema
    return (
        schema.with_metadata({"credstream": msgspec.json.encode(rows.provenance)})
        if rows.provenance
        else schema
    )
