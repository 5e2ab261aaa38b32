"""Answers the user's own SELECT statement, over tables that hold the exports' rows."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb
import pyarrow as pa

from ..accounts.rows import AccountRow
from ..database import Database
from ..filters import BadQuery, Filter, encodable
from ..groups.rows import GroupRow
from ..links import LinkRow
from ..posts.rows import PostRow
from ..rows import BATCH, TIME, Rows, quoted, schema_of
from ..stories.rows import StoryRow
from .edges import EdgeRow
from .given_ids import with_given_ids
from .rows import select_rows

TABLES = {
    "posts": PostRow,
    "accounts": AccountRow,
    "stories": StoryRow,
    "groups": GroupRow,
    "links": LinkRow,
    "edges": EdgeRow,
}
_TABLE_FUNCTIONS = ("unnest", "range", "generate_series")
"""DuckDB's others read files, change settings or show its own tables."""
_SQL_TYPES = {
    pa.string(): "VARCHAR",
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE",
    pa.bool_(): "BOOLEAN",
    TIME: "TIMESTAMPTZ",
    pa.list_(pa.string()): "VARCHAR[]",
}
_PLAIN_TYPES = {
    **dict.fromkeys(["HUGEINT", "UHUGEINT"], "BIGINT"),
    "DECIMAL": "DOUBLE",
    **dict.fromkeys(["INTERVAL", "UUID", "BLOB", "BIT", "TIME", "ENUM", "BIGNUM", "UNION"], "VARCHAR"),
}
"""What a result's column becomes, if not every format can hold its type. A sum of integers is a HUGEINT."""


def table_columns() -> dict[str, dict[str, str]]:
    """Each table's columns, with their types in SQL."""
    return {
        name: {field.name: _SQL_TYPES[field.type] for field in schema_of(row_type)}
        for name, row_type in TABLES.items()
    }


def run_sql(db: Database, statement: str, wanted: Filter) -> Rows:
    """The tables hold what `export` gives with this filter. Raises `BadQuery`, also while rows are read."""
    statement = encodable(statement)
    used = _tables_in(db, statement)
    # The database has views named `posts` and `accounts` too. Only what follows a table's own name sees it.
    tables = [f"exported_{name} AS NOT MATERIALIZED ({_table(db, name, wanted)})" for name in used]
    tables += [f'"{name}" AS NOT MATERIALIZED (FROM exported_{name})' for name in used]
    start = f"WITH {', '.join(tables)}" if tables else ""
    try:
        described = db.rows(f"DESCRIBE {start} FROM query({db.bind(statement)})")
        columns = ", ".join(_plain(each["column_name"], each["column_type"]) for each in described)
        query = f"{start} SELECT {columns} FROM query({db.bind(statement)})"
        found = db.table(f"{query} LIMIT 0").schema
    except duckdb.Error as error:
        raise _refusal(error) from None
    schema = pa.schema([each.with_type(TIME) if pa.types.is_timestamp(each.type) else each for each in found])
    return Rows(schema, _batches(db, query, schema))


def _batches(db: Database, query: str, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    try:
        for batch in db.batches(query, BATCH):
            yield batch.cast(schema, safe=False)  # It drops microseconds.
    except (duckdb.Error, OSError) as error:  # Arrow passes on DuckDB's later errors as OSError.
        raise _refusal(error) from None


def _tables_in(db: Database, statement: str) -> list[str]:
    """The tables that the statement reads. Refuses anything but one SELECT on them."""
    parsed = json.loads(db.value(f"SELECT json_serialize_sql({db.bind(statement)}::VARCHAR)"))
    if parsed.get("error_type") == "parser":
        place = f", at character {int(parsed['position']) + 1}" if "position" in parsed else ""
        raise BadQuery(f"The SQL cannot be read: {parsed['error_message']}{place}.")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise BadQuery("Give one SELECT statement. SQL can only read, and a PIVOT must list its values.")
    named, defined = set(), set()
    for node in _nodes(parsed):
        if node.get("type") == "BASE_TABLE":
            named.add(".".join(filter(None, (node["catalog_name"], node["schema_name"], node["table_name"]))))
        elif node.get("type") == "SHOW_REF" and not node["query"]:
            raise BadQuery(f"The tables are {', '.join(TABLES)}. `DESCRIBE posts` gives the columns of one.")
        elif node.get("type") == "TABLE_FUNCTION":
            function = node["function"].get("function_name")
            if function not in _TABLE_FUNCTIONS:
                raise BadQuery(f"{function}() is not allowed: SQL reads only the store's tables.")
        if "cte_map" in node:
            defined |= {each["key"].lower() for each in node["cte_map"]["map"]}
    for name in sorted(named):
        if name.lower() not in {*TABLES, *defined}:
            raise BadQuery(f"There is no table {name!r}. The tables are {', '.join(TABLES)}.")
    return [name for name in TABLES if name in map(str.lower, named)]


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node


def _table(db: Database, kind: str, wanted: Filter) -> str:
    """A query for an export's rows. If the export is a query itself, only what the user asks for is read."""
    rows = with_given_ids(select_rows(db, kind, wanted))
    if not rows.query:
        return f"FROM {db.add_unnamed(pa.Table.from_batches(rows.as_arrow(), rows.schema))}"
    columns = []
    for field in rows.schema:
        name = quoted(field.name)
        value = f"make_timestamp_ms({name})" if field.type == TIME else name
        columns.append(f"{value}::{_SQL_TYPES[field.type]} AS {name}")
    return f"SELECT {', '.join(columns)} FROM ({rows.query})"


def _plain(name: str, sql_type: str) -> str:
    plain = None if sql_type.endswith("]") else _PLAIN_TYPES.get(sql_type.partition("(")[0].split()[0])
    return f"{quoted(name)}::{plain} AS {quoted(name)}" if plain else quoted(name)


def _refusal(error: Exception) -> BadQuery:
    """DuckDB's message, without the lines in which it quotes the query around the user's."""
    return BadQuery(str(error).partition("\n\nLINE ")[0].strip())
