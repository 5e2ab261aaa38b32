"""Finds the wanted columns in a small table: CSV, a workbook, Parquet or JSON.

This is for labels, ratings, fact checks and training examples, which `sources/` and `training/` read. Such
a file is loaded whole, and an unclear row is an error. `table_reader` cuts it into rows.
"""

import codecs
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa

from ..core.errors import CredstreamError, LimitExceeded
from .table_reader import MAX_TITLE_LINES, CsvReader, as_header, in_utf8, sheets_of
from .terminal import printable

Columns = Mapping[str, Collection[str]]
"""The name of each wanted column, and its other accepted headings in order of preference."""
Lines = Iterator[tuple[int, list[str]]]
"""The cells of each row, with the number of the line on which the row begins."""

_MAX_MEGABYTES = 1024
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f][0-9a-f]{2}))", re.IGNORECASE)
"""A backslash, a surrogate pair, or a lone surrogate."""


class Row(NamedTuple):
    place: str
    """The file and line, for messages."""
    cells: dict[str, str]
    """The cell of each wanted column that the file has."""


def read_table(path: Path, columns: Columns, required: Collection[str]) -> Iterator[Row]:
    """The rows that are not blank. Raises CredstreamError if the header lacks a `required` column."""
    return _rows(str(path), read_lines(path, columns), columns, required)


def read_records(
    origin: str, records: Sequence[Mapping[str, Any]], columns: Columns, required: Collection[str]
) -> Iterator[Row]:
    """Like `read_table`, for rows that are in memory already."""
    return _rows(origin, _as_lines(records), columns, required)


def _rows(origin: str, lines: Lines, columns: Columns, required: Collection[str]) -> Iterator[Row]:
    _, headings = next(lines, (1, list[str]()))
    header = list(map(_normalised, headings))
    positions = _locate(header, columns)
    if missing := [name for name in required if name not in positions]:
        found = printable(", ".join(filter(str.strip, headings))[:300]) or "none"
        raise CredstreamError(
            f"{origin} has no column {', '.join(missing)}. Rename or add one. Its columns are: {found}."
        )
    for position in positions.values():
        if header.count(header[position]) > 1:
            raise CredstreamError(f"{origin} has more than one column {header[position]}. Keep one.")
    for number, cells in lines:
        place = f"{origin}, line {number}"
        if not "".join(cells).strip() or _repeats(header, cells):
            continue
        if "".join(cells[len(header) :]).strip():
            raise CredstreamError(
                f"{place} has more cells than the header. Quote any that holds a separator."
            )
        cells += [""] * (len(header) - len(cells))
        yield Row(place, {name: cells[position].strip() for name, position in positions.items()})


def _repeats(header: list[str], cells: list[str]) -> bool:
    """Files that were joined have the header again further down. Comparing one cell first saves time."""
    return _normalised(cells[0]) == header[0] and list(map(_normalised, cells)) == header


@contextmanager
def unpacked(path: Path) -> Iterator[bytes]:
    """Yields a file's bytes, decompressed if its suffix says so.

    A parsing error inside the `with` block becomes a CredstreamError that names the file.
    """
    try:
        with pa.input_stream(str(path)) as file:
            data = b"".join(islice(iter(partial(file.read, 2**20), b""), _MAX_MEGABYTES + 1))
        if len(data) > _MAX_MEGABYTES * 2**20:
            raise CredstreamError(f"{path} holds more than 1 GB. Keep only the columns that are needed.")
        yield data
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise CredstreamError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_lines(path: Path, columns: Columns) -> Lines:
    """The rows of a file, starting at its header."""
    with unpacked(path) as data:
        if path.suffix.lower() in _WORKBOOKS:
            return _sheet_lines(data, columns)
        if data.startswith(b"PAR1"):
            from pyarrow import parquet

            return _as_lines(parquet.read_table(pa.BufferReader(data)).to_pylist())
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = data.decode("utf-16").encode()
        data = b"".join(in_utf8([data.removeprefix(codecs.BOM_UTF8)], None, lambda _: None))
        if re.match(rb'\s*(\[\s*)?\{\s*"', data):
            records = []
            for value in json_values(data.decode()):
                records += value if isinstance(value, list) else [value]
            return _as_lines(msgspec.convert(records, list[dict[str, Any]]))
    return _csv_lines(path, data, columns)


def json_values(text: str) -> list[Any]:
    """Decodes consecutive JSON values. Half a character, left where a text was cut, becomes U+FFFD."""
    whole = _JSON_ESCAPE.sub(lambda found: "\ufffd" if found["lone"] else found[0], text)
    return msgspec.json.Decoder().decode_lines(whole)


def _header_index(top_rows: list[list[str]], columns: Columns) -> int:
    """The header is the first row that names the most wanted columns. A title has only one filled cell."""
    scores = [(len(_locate(cells, columns)), len(list(filter(str.strip, cells))) > 1) for cells in top_rows]
    return scores.index(max(scores)) if scores else 0


def _sheet_lines(workbook: bytes, columns: Columns) -> Lines:
    _, first_sheet = next(sheets_of(io.BytesIO(workbook)), ("", ()))
    rows = [(number, _as_text(row)) for number, row in first_sheet]
    return iter(rows[_header_index([cells for _, cells in rows[:MAX_TITLE_LINES]], columns) :])


def _csv_lines(path: Path, data: bytes, columns: Columns) -> Lines:
    lines = data.splitlines(keepends=True) or [b""]
    headers = list(map(as_header, lines[:MAX_TITLE_LINES]))
    above = _header_index([header.cells for header in headers], columns)
    reader = CsvReader(iter(lines[above:]), headers[above], above + 1, is_ragged=True)
    try:
        for cells, number, _ in reader:
            if isinstance(cells, str):
                raise CredstreamError(f"{path}, line {number}: {cells}. Check the row's quotes.")
            if reader.garbled:
                raise CredstreamError(
                    f"{path}, line {number} has a byte that is no character. Save it as UTF-8."
                )
            yield number, cells
    except LimitExceeded as error:
        raise CredstreamError(f"Cannot read {path}: {error}.") from None


def _as_lines(records: Sequence[Mapping[str, Any]]) -> Lines:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return enumerate(map(_as_text, chain([names], (map(each.get, names) for each in records))))


def _as_text(values: Iterable[Any]) -> list[str]:
    """A workbook holds whole numbers as floats. From 16 digits on they may be rounded, and keep that form."""
    whole = (int(v) if isinstance(v, float) and v.is_integer() and abs(v) < 1e15 else v for v in values)
    return ["" if value is None else str(value) for value in whole]


def _normalised(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip()).lower()


def _locate(headings: list[str], columns: Columns) -> dict[str, int]:
    """The position of each wanted column that the headings name. R writes `post_id` as `post.id`."""
    header = list(map(_normalised, headings))
    positions = {}
    for name, others in columns.items():
        spellings = [name, *others]
        spellings += [each.replace("_", ".") for each in spellings]
        if found := [each for each in spellings if each in header]:
            positions[name] = header.index(found[0])
    return positions
