"""The store as one SQLite file. A row holds one encoded record in `doc`, beside the fields that are indexed.

Small tables hold JSON. Posts, accounts, scores and blobs are MessagePack, which takes much less room.

Rows are read and written many to a statement. Python releases its interpreter lock at each step of a
statement, and must then wait for any busy thread to give it back.
"""

import os
import sqlite3
from binascii import a2b_hex
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from ...core.errors import CredstreamError
from ..base import Conflict, Drafts, Page, Store
from ..schema import TABLES, Index, R, Table

_ROWS_PER_STATEMENT = (1024, 128)
_BUSY_SECONDS = 5
# In KiB. A transaction needs room for the pages that it changes; a reader loses its cache at every commit.
_READING_CACHE, _WRITING_CACHE = "cache_size=-8192", "cache_size=-32768"
_PRAGMAS = (
    "synchronous=FULL",
    "secure_delete=ON",
    "temp_store=MEMORY",  # keeps copies of changed pages, which a statement may need to undo, off the disk
    "wal_autocheckpoint=32768",  # in pages: several batches, so that a page they all change is copied once
    _READING_CACHE,
)
_ARRAY_HEADER = b"\xdd"  # MessagePack's, followed by the length in four bytes
_IN_LIST = "IN (SELECT value FROM json_each(CAST(? AS TEXT)))"
_encode, _encode_binary = msgspec.json.Encoder().encode, msgspec.msgpack.Encoder().encode


class SqliteStore(Store):
    rows_per_query = 8

    def __init__(self, path: Path) -> None:
        self.name = str(path)
        try:
            if not path.exists():  # SQLite would let every user read it. Its side files get the same mode.
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            self.is_read_only = not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
            # SQLite cannot make its log in a read-only folder, so it must treat the file as immutable.
            mode = "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
            self._db = sqlite3.connect(
                path.as_uri() + (mode if self.is_read_only else ""),
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=64,  # few, because one of a thousand rows takes a megabyte
            )
        except (OSError, sqlite3.Error) as error:
            reason = getattr(error, "strerror", error)
            raise CredstreamError(f"Cannot open {path}: {reason}. Check that its folder exists.") from error
        self._files = {str(path): path.stat().st_ino}
        for pragma in _PRAGMAS:
            self._run(f"PRAGMA {pragma}")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        self._run("BEGIN")
        try:
            yield
        finally:
            with suppress(CredstreamError):  # The store may be closed before an unfinished reader is.
                self._run("ROLLBACK")

    def dump(self, tables: Sequence[Table[Any]]) -> Iterator[Page]:
        with self.snapshot():
            yield from (Page(table, records) for table in tables for records in self.scan(table))

    def sweep(self, table: Table[R], after: str = "") -> Iterator[tuple[list[R], str]]:
        """In the order of the file. In order of id, each transaction would touch pages all over it."""
        start = int(after or 0)
        query = (
            f"SELECT max(rowid) FROM (SELECT rowid FROM {table.name} WHERE rowid > ? ORDER BY rowid LIMIT ?)"
        )
        while end := self._run(query, (start, table.page)).fetchall()[0][0]:
            yield self._select(table, "rowid > ? AND rowid <= ?", start, end), str(end)
            start = end

    def get(self, table: Table[R], ids: Collection[str]) -> dict[str, R]:
        if not ids:
            return {}
        return {record.id: record for record in self._select(table, f"id {_IN_LIST}", _encode(list(ids)))}

    def between(self, table: Table[R], start: str, end: str, limit: int) -> list[R]:
        records = self._select(table, "id >= ? AND id < ? ORDER BY id LIMIT ?", start, end, limit)
        return sorted(records, key=attrgetter("id"))

    def find(self, table: Table[R], index: Index, values: Collection[Any], limit: int = 0) -> list[R]:
        if not values:
            return []
        return self._select(table, f"{index[0]} {_IN_LIST} LIMIT ?", _encode(list(values)), limit or -1)

    def first(
        self, table: Table[R], index: Index, limit: int, start: Sequence[Any], end: Sequence[Any]
    ) -> list[R]:
        bounds = f"{_compared(index, '>=', len(start))} AND {_compared(index, '<', len(end))}"
        where = f"{index[0]} NOT NULL AND {bounds} ORDER BY {', '.join(index)} LIMIT ?"
        return sorted(self._select(table, where, *start, *end, limit), key=attrgetter(*index))

    def last(self, table: Table[R], index: Index, limit: int, upto: Sequence[Any] = ()) -> list[R]:
        return sorted(
            self._select(table, _last_clause(index, bool(upto)), *upto, limit), key=attrgetter(*index)
        )

    def insert(self, table: Table[R], records: Collection[R]) -> None:
        self._write(table, list(records), "")

    def put(self, table: Table[R], records: Collection[R]) -> None:
        # A column that is not inserted is null in `excluded`.
        columns = *_columns(table)[1:], *table.cleared, "doc"
        updates = ", ".join(f"{column} = excluded.{column}" for column in columns)
        self._write(table, list(records), f"ON CONFLICT (id) DO UPDATE SET {updates}")

    def delete(self, table: Table[R], ids: Collection[str]) -> int:
        if not ids:
            return 0
        return self._run(f"DELETE FROM {table.name} WHERE id {_IN_LIST}", [_encode(list(ids))]).rowcount

    def delete_between(self, table: Table[R], start: str, end: str) -> None:
        self._run(f"DELETE FROM {table.name} WHERE id >= ? AND id < ?", (start, end))

    def estimate(self, table: Table[R]) -> int:
        return int(self._run(f"SELECT count(*) FROM {table.name}").fetchall()[0][0])

    def create_tables(self, tables: Sequence[Table[Any]] = TABLES, *, with_indexes: bool = True) -> None:
        is_nested = self._db.in_transaction
        if not is_nested:
            self._run("PRAGMA journal_mode=WAL")
        with nullcontext() if is_nested else self._transaction():
            for table in tables:
                name = table.name
                self._run(f"CREATE TABLE IF NOT EXISTS {name} (id TEXT PRIMARY KEY)")
                present = {row[1] for row in self._run(f"PRAGMA table_info({name})").fetchall()}
                for column in (*_columns(table), "doc"):
                    if column not in present:
                        self._run(f"ALTER TABLE {name} ADD COLUMN {column}")
                for index in table.indexes if with_indexes else ():
                    self._run(
                        f"CREATE INDEX IF NOT EXISTS {name}_by_{index[0]} "
                        f"ON {name} ({', '.join(index)}) WHERE {index[0]} IS NOT NULL"
                    )

    def drop_indexes(self, table: Table[R]) -> None:
        for index in table.indexes:
            self._run(f"DROP INDEX IF EXISTS {table.name}_by_{index[0]}")

    def drop_table(self, table: Table[R]) -> None:
        self._run(f"DROP TABLE IF EXISTS {table.name}")

    @contextmanager
    def replacing(self, tables: Sequence[Table[Any]]) -> Iterator[Drafts]:
        """One transaction does it, so each table is its own draft."""
        with self._transaction():
            for table in tables:
                self.drop_table(table)
            yield {table.name: table for table in tables}

    def scrub(self) -> None:
        # If other connections block the checkpoint, a later call or the last writer to close does it.
        with suppress(CredstreamError):
            self._run("PRAGMA busy_timeout=500")
            self._run("PRAGMA wal_checkpoint(TRUNCATE)")
        self._run(f"PRAGMA busy_timeout={1000 * _BUSY_SECONDS}")

    def has_table(self, table: Table[R]) -> bool:
        return self._run("SELECT 1 FROM sqlite_schema WHERE name = ?", [table.name]).fetchall() != []

    def close(self) -> None:
        if self._db.total_changes:
            self.scrub()
        self._db.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            self._run(f"PRAGMA {_WRITING_CACHE}")
            yield
            self._require_files()
            self._run("COMMIT")
        finally:
            if self._db.in_transaction:
                self._run("ROLLBACK")
            self._run(f"PRAGMA {_READING_CACHE}")

    def _require_files(self) -> None:
        """Raises if the file was deleted or replaced.

        SQLite would keep writing to it, and lose everything.
        """
        for name in self.name, f"{self.name}-wal":
            inode = Path(name).stat().st_ino if Path(name).exists() else None
            if inode != self._files.get(name, inode):
                raise CredstreamError(
                    f"{name} was deleted or replaced while in use. Stop credstream before you move a store; "
                    "`credstream copy` takes a backup of a running one."
                )
            if inode:
                self._files[name] = inode

    def _write(self, table: Table[R], records: list[R], if_present: str) -> None:
        columns = _columns(table)
        is_json = not (table.is_binary or table.is_positional)
        doc, encode = ("CAST(? AS TEXT)", _encode) if is_json else ("?", _encode_binary)
        row = f"({'?, ' * len(columns)}{doc})"
        width = len(columns) + 1
        # With the default, ABORT, SQLite would copy every page that a statement changes, to undo it alone.
        insert = f"INSERT OR ROLLBACK INTO {table.name} ({', '.join(columns)}, doc)"
        for chunk in _in_few_sizes(records):
            values: list[Any] = [None] * (width * len(chunk))
            for place, column in enumerate(columns):
                values[place::width] = map(attrgetter(column), chunk)
            values[width - 1 :: width] = map(encode, chunk)
            self._run(f"{insert} VALUES {','.join([row] * len(chunk))} {if_present}", values)

    def _select(self, table: Table[R], where: str, *values: Any) -> list[R]:
        if table.is_binary:
            rows = self._run(f"SELECT doc FROM {table.name} WHERE {where}", values)
            with self._translating():
                return [msgspec.msgpack.decode(doc, type=table.record) for (doc,) in rows]
        documents = f"(SELECT doc FROM {table.name} WHERE {where})"
        if table.is_positional:
            # In hex, because older versions of group_concat stop at a zero byte.
            query = f"SELECT count(*), CAST(group_concat(hex(doc), '') AS BLOB) FROM {documents}"
            [(count, digits)] = self._run(query, values).fetchall()
            array = _ARRAY_HEADER + count.to_bytes(4) + a2b_hex(digits or b"")
            return msgspec.msgpack.decode(array, type=list[table.record])  # type: ignore[name-defined]
        query = f"SELECT CAST('[' || coalesce(group_concat(doc), '') || ']' AS BLOB) FROM {documents}"
        [(array,)] = self._run(query, values).fetchall()
        return msgspec.json.decode(array, type=list[table.record])  # type: ignore[name-defined]

    def _run(self, statement: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        with self._translating():
            return self._db.execute(statement, values)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise Conflict(f"{self.name} is locked by another writer.") from error
            if isinstance(error, sqlite3.IntegrityError):
                raise Conflict(f"Another writer has added the same record to {self.name}.") from error
            raise CredstreamError(f"Cannot use {self.name} as a store: {error}.") from error


def _in_few_sizes(records: list[R]) -> Iterator[list[R]]:
    """Splits the records into chunks whose sizes recur, so that their compiled statements are reused."""
    start = 0
    while left := len(records) - start:
        size = next((size for size in _ROWS_PER_STATEMENT if size <= left), left)
        yield records[start : start + size]
        start += size


def _columns(table: Table[R]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(("id", *(field for index in table.indexes for field in index))))


def _compared(fields: Sequence[str], comparison: str, count: int) -> str:
    return f"({', '.join(fields[:count])}) {comparison} ({', '.join('?' * count)})"


@cache
def _last_clause(index: Index, bounded: bool) -> str:
    first, *rest = index
    where = f"{first} = ? AND {_compared(rest, '<=', len(rest))}" if bounded else f"{first} NOT NULL"
    return f"{where} ORDER BY {' DESC, '.join(index)} DESC LIMIT ?"
