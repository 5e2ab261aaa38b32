"""Lets DuckDB query the store's tables. It pulls only the columns and the segments that a query needs."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.dataset import Dataset

from ..core.errors import CredstreamError

T = TypeVar("T")
Scan = Callable[[Sequence[str], pc.Expression | None], Iterator[pa.RecordBatch]]
"""Takes column names and a condition, and yields those columns of the rows that meet it."""

# By default DuckDB downloads extensions, spills users' posts into ./.tmp, and lets SQL read any file.
# It cannot tell the size of our tables either, so joins run as written: the right side is held in memory.
_SETTINGS = """
    SET autoinstall_known_extensions = false;
    SET autoload_known_extensions = false;
    SET GLOBAL TimeZone = 'UTC';
    SET disabled_optimizers = 'build_side_probe_side,join_order';
    SET python_enable_replacements = false;
    SET enable_external_access = false;
    SET allowed_configs = ['memory_limit'];
    SET lock_configuration = true;
"""
_SPILLING = {"threads": "2"}
"""Each thread needs memory of its own that cannot be spilled."""
_MEMORY_LIMITS = ("400MB", "1600MB", "6400MB", "80%")
"""DuckDB cannot spill all of some queries. One that fails for that is retried with the next limit."""


class Connection:
    """Its tables and views are its own. A value gets into a query through `bind`, never as text."""

    def __init__(self, spill_folder: str | None = None) -> None:
        """With a `spill_folder`, memory is limited, and what does not fit is kept there meanwhile."""
        self._duckdb = _connect(spill_folder) if spill_folder else _engine().cursor()
        self._spill_folder = spill_folder
        self._limits = iter(_MEMORY_LIMITS if spill_folder else ())
        self._allow_more_memory()
        self._lock = threading.Lock()
        self._failure: Exception | None = None
        self._bound: dict[str, Any] = {}

    def bind(self, value: Any) -> str:
        """A placeholder that stands for the value in any later query, but not in a view."""
        name = f"bound_{len(self._bound)}"
        self._bound[name] = value
        return f"${name}"

    def add_source(self, name: str, schema: pa.Schema, scan: Scan) -> None:
        """Adds a table that is read anew each time that a query mentions it."""
        self._duckdb.register(name, _Source(schema, partial(self._pull, scan)))

    def add_table(self, name: str, rows: pa.Table) -> None:
        self._duckdb.register(name, rows)

    def add_view(self, name: str, query: str) -> None:
        self._duckdb.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS {query}")

    def table(self, query: str) -> pa.Table:
        return self._run(lambda: self._execute(query).to_arrow_table())

    def rows(self, query: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = self.table(query).to_pylist()
        return found

    def value(self, query: str) -> Any:
        """The first column of the first row, or None if there is no row."""
        rows = self._run(lambda: self._execute(query).limit(1).fetchall())
        return rows[0][0] if rows else None

    def batches(self, query: str, size: int) -> Iterator[pa.RecordBatch]:
        """The result a part at a time. Run no other query on this connection until it has ended."""

        def start() -> tuple[pa.RecordBatchReader, list[pa.RecordBatch]]:
            reader = self._execute(query).to_arrow_reader(size)
            return reader, list(islice(reader, 1))

        reader, first = self._run(start)
        with self._raising_the_cause(), reader:
            yield from chain(first, reader)

    def close(self) -> None:
        self._duckdb.close()

    def _run(self, work: Callable[[], T]) -> T:
        with self._raising_the_cause():
            while True:
                try:
                    return work()
                except (duckdb.Error, OSError) as error:  # Arrow passes on DuckDB's errors as OSError.
                    if self._failure or "Out of Memory" not in str(error) or not self._allow_more_memory():
                        raise

    def _allow_more_memory(self) -> bool:
        limit = next(self._limits, None)
        if limit:
            self._duckdb.execute(f"SET memory_limit = '{limit}'")
        return limit is not None

    def _execute(self, query: str) -> duckdb.DuckDBPyRelation:
        used = {
            name: self._bound[name] for name in re.findall(r"\$(bound_\d+)", query) if name in self._bound
        }
        return self._duckdb.sql(query, params=used)

    def _pull(
        self, scan: Scan, names: Sequence[str], where: pc.Expression | None
    ) -> Iterator[pa.RecordBatch]:
        """DuckDB calls this from its own threads, but a store serves one at a time."""
        batches = scan(names, where)
        while True:
            try:
                with self._lock:
                    batch = next(batches, None)
            except Exception as error:
                self._failure = error
                raise
            if batch is None:
                return
            yield batch

    @contextmanager
    def _raising_the_cause(self) -> Iterator[None]:
        """DuckDB turns a store's error into text. Callers need to know whether the store is only down."""
        try:
            yield
        except (duckdb.Error, OSError) as error:
            failure, self._failure = self._failure, None
            is_full = isinstance(error, duckdb.OutOfMemoryException | duckdb.IOException | OSError)
            if is_full and self._spill_folder and not failure:
                reason = str(error).partition("\n")[0].rstrip(".")
                failure = CredstreamError(f"There is no room to sort the rows: {reason}. TMPDIR says where.")
            raise (failure or error) from None


class _Source(Dataset):  # type: ignore[misc]
    """DuckDB passes a query's columns and conditions only to an Arrow dataset, so this poses as one."""

    def __init__(self, schema: pa.Schema, scan: Scan) -> None:
        self._schema, self._scan = schema, scan

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(
        self, columns: Sequence[str] | None = None, filter: pc.Expression | None = None
    ) -> "_Scanner":
        names = columns or self._schema.names
        return _Scanner(pa.schema(map(self._schema.field, names)), self._scan(names, filter))


class _Scanner:
    def __init__(self, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
        self._schema, self._batches = schema, batches

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches)


@cache
def _engine() -> duckdb.DuckDBPyConnection:
    """One for the process, because starting it takes longer than most queries. It holds no data."""
    return _connect(None)


def _connect(spill_folder: str | None) -> duckdb.DuckDBPyConnection:
    limits = _SPILLING if spill_folder else {}
    engine = duckdb.connect(config={"temp_directory": spill_folder or "", **limits})
    engine.execute(_SETTINGS)
    return engine
