"""Where an export goes, and in which format. A file appears whole or not at all."""

import gzip
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from ...core.errors import CredstreamError
from ...runtime.terminal import printable
from ..rows import Rows

_SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".pq": "parquet", ".gexf": "gexf"}
_SUFFIXES |= dict.fromkeys(["", ".jsonl", ".ndjson", ".json"], "jsonl")
_SQLITE_HEADER = b"SQLite format 3\0"
# JSON lets these controls stand unescaped, and some terminals obey them.
_C1_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")


def format_of(path: Path | None) -> str:
    name = path.name.lower().removesuffix(".gz") if path else ""
    suffix = Path(name).suffix
    if suffix not in _SUFFIXES:
        raise CredstreamError(
            f"Cannot write {path}: there is no format for {suffix} files. "
            "End the name in .jsonl, .csv, .parquet or .gexf, optionally with .gz, or give --format."
        )
    return _SUFFIXES[suffix]


def refuse_store_as_output(path: Path, store: str) -> None:
    database = Path(store).expanduser().resolve()
    if path.resolve() in (Path(f"{database}{part}") for part in ("", "-wal", "-shm")):
        raise CredstreamError(f"{path} is the store itself. Export to another file.")
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise CredstreamError(f"{path} is a database, such as a store. Export to another file.")


def write_rows(rows: Rows, form: str, path: Path | None, provenance_path: Path | None = None) -> int:
    """Writes the rows to `path`, or to stdout if that is None. Returns the number of rows."""
    written = 0

    def counting() -> Iterator[Any]:
        nonlocal written
        for batch in rows.batches:
            written += len(batch)
            yield batch

    with ExitStack() as stack:
        if provenance_path:  # begun first and finished last, so that neither file appears without the other
            described = msgspec.json.format(msgspec.json.encode(rows.provenance)) + b"\n"
            stack.enter_context(open_output(provenance_path, "json")).write(described)
        _write(rows._replace(batches=counting()), form, stack.enter_context(open_output(path, form)))
    return written


@contextmanager
def open_output(path: Path | None, form: str) -> Iterator[IO[bytes]]:
    try:
        with _whole_file(path) if path else _standard_output(form) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CredstreamError(f"Cannot write {path or 'the output'}: {error.strerror or error}.") from error


def _write(rows: Rows, form: str, file: IO[bytes]) -> None:
    if form == "jsonl":
        encode = msgspec.json.Encoder(decimal_format="number").encode_lines
        for batch in rows.as_structs():
            file.write(_C1_CONTROL.sub(lambda found: b"\\u%04x" % ord(found[1]), encode(batch)))
    elif form == "gexf":
        from .gexf import write_gexf

        write_gexf(rows, file)
    else:
        from . import arrow

        (arrow.write_csv if form == "csv" else arrow.write_parquet)(rows, file)


class _Terminal(BytesIO):
    """Writes to the terminal with control characters made harmless."""

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        return sys.stdout.write(printable(data.decode(), keep_newlines=True))


@contextmanager
def _standard_output(form: str) -> Iterator[IO[bytes]]:
    if sys.stdout.isatty() and form == "parquet":
        raise CredstreamError("Parquet is not for a terminal. Name a file with -o.")
    yield _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
    sys.stdout.flush()


@contextmanager
def _whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Writes to a temporary file beside `path`, and renames it only if all went well."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".credstream-{uuid.uuid4().hex[:8]}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            with ExitStack() as stack:
                if path.suffix.lower() == ".gz":
                    yield cast(IO[bytes], stack.enter_context(gzip.GzipFile(path.name, "wb", 3, file)))
                else:
                    yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
