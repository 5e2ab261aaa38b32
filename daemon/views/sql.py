"""What `sql` shows."""

from datetime import datetime
from typing import Any

import pyarrow as pa
from rich.table import Column

from ...core.plurals import counted
from ...queries.rows import Rows
from .formatting import UNKNOWN, new_table, open_console, shortened

SHOWN_ROWS, _CELL_LENGTH = 100, 300


def print_result(rows: Rows) -> None:
    shown: list[dict[str, Any]] = []
    for batch in rows.as_arrow():
        shown += batch[: SHOWN_ROWS + 1].to_pylist()
        if len(shown) > SHOWN_ROWS:
            break
    table = new_table(*map(_column, rows.schema))
    for row in shown[:SHOWN_ROWS]:
        table.add_row(*(shortened(_cell(value), _CELL_LENGTH) for value in row.values()))
    console = open_console()
    console.print(table)
    if len(shown) > SHOWN_ROWS:
        console.print(f"These are the first {SHOWN_ROWS} rows. -o FILE or --format writes all.", style="dim")
    else:
        console.print(counted(len(shown), "row"), style="dim")


def print_tables(tables: dict[str, dict[str, str]]) -> None:
    table = new_table("table", "column", "type")
    for name, columns in tables.items():
        for column, sql_type in columns.items():
            table.add_row(name, column, sql_type)
    open_console().print(table)


def _column(field: pa.Field) -> Column:
    is_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    return Column(
        shortened(field.name, _CELL_LENGTH), justify="right" if is_number else "left", overflow="fold"
    )


def _cell(value: object) -> str:
    if value is None:
        return UNKNOWN
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    return str(value)
