"""The rows of a list as users save it: CSV with any common separator, a workbook, Parquet or JSON.

It may have a title above the header, and empty rows. Such lists are small, so each is read whole.
"""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import chardet
import msgspec
import pyarrow as pa

from ..core.errors import CredstreamError
from ..core.separators import separator_of

Columns = Mapping[str, Collection[str]]
"""Each wanted column, with its other names, in order of preference."""
Lines = Iterator[tuple[int, list[str]]]
"""Cells, with the number of the line on which they begin."""

_MAX_MEGABYTES = 1024
_HEADER_WITHIN = 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1250", "cp1251", "cp1252")
"""What programs and spreadsheets write."""


class Row(NamedTuple):
    place: str
    cells: dict[str, str]
    """By wanted column, for those that the file has."""


def read_table(path: Path, columns: Columns, required: Collection[str]) -> Iterator[Row]:
    return _rows(str(path), read_lines(path, lambda cells: len(_locate(cells, columns))), columns, required)


def read_records(
    origin: str, records: Sequence[Mapping[str, Any]], columns: Columns, required: Collection[str]
) -> Iterator[Row]:
    return _rows(origin, _as_lines(records), columns, required)


def _rows(origin: str, lines: Lines, columns: Columns, required: Collection[str]) -> Iterator[Row]:
    header = list(map(_plain, next(lines, (1, []))[1]))
    positions = _locate(header, columns)
    if missing := [name for name in required if name not in positions]:
        raise CredstreamError(f"{origin} has no column {', '.join(missing)} in a header near its top.")
    for position in positions.values():
        if header.count(header[position]) > 1:
            raise CredstreamError(f"{origin} has more than one column {header[position]}. Keep one.")
    for number, cells in lines:
        place = f"{origin}, line {number}"
        if not "".join(cells).strip() or (_plain(cells[0]) == header[0] and [*map(_plain, cells)] == header):
            continue
        if "".join(cells[len(header) :]).strip():
            raise CredstreamError(
                f"{place} has more cells than the header. Quote any that holds a separator."
            )
        cells += [""] * (len(header) - len(cells))
        yield Row(place, {name: cells[position].strip() for name, position in positions.items()})


@contextmanager
def unpacked(path: Path) -> Iterator[bytes]:
    """All that a file holds, decompressed by its name's ending. Failing to parse that is blamed on it."""
    try:
        with pa.input_stream(str(path)) as file:
            data = b"".join(islice(iter(partial(file.read, 2**20), b""), _MAX_MEGABYTES + 1))
        if len(data) > _MAX_MEGABYTES * 2**20:
            raise CredstreamError(f"{path} holds more than 1 GB. Keep only the columns that are needed.")
        yield data
    except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise CredstreamError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def read_lines(path: Path, likeness: Callable[[list[str]], int]) -> Lines:
    """From the first line near the top whose cells have the highest `likeness` to a header."""
    with unpacked(path) as data:
        if path.suffix.lower() in _WORKBOOKS:
            return _from_header(_first_sheet(data), likeness)
        if data.startswith(b"PAR1"):
            from pyarrow import parquet

            return _as_lines(parquet.read_table(pa.BufferReader(data)).to_pylist())
        encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
        text = data.decode(encoding or "utf-8")
        if start := re.match(r'\s*(\[\s*)?\{\s*"', text):
            values = msgspec.json.decode(text) if start[1] else msgspec.json.Decoder().decode_lines(text)
            return _as_lines(msgspec.convert(values, list[dict[str, Any]]))
    return _csv_lines(path, text, likeness)


def _from_header(lines: Lines, likeness: Callable[[list[str]], int]) -> Lines:
    head = list(islice(lines, _HEADER_WITHIN))
    above = max(range(len(head)), key=lambda at: likeness(head[at][1]), default=0)
    return chain(head[above:], lines)


def _csv_lines(path: Path, text: str, likeness: Callable[[list[str]], int]) -> Lines:
    lines = io.StringIO(text, newline="")
    head = list(islice(lines, _HEADER_WITHIN)) or [""]
    above = max(range(len(head)), key=lambda at: likeness(head[at].split(separator_of(head[at]))))
    # Strict, or a quote that is never closed would silently swallow the rows after it.
    reader = csv.reader(
        chain(head[above:], lines), delimiter=separator_of(head[above]), skipinitialspace=True, strict=True
    )
    number = above + 1
    try:
        for cells in reader:
            yield number, cells
            number = above + 1 + reader.line_num
    except csv.Error as error:
        raise CredstreamError(f"{path}, line {number}: {error}. Check the row's quotes.") from error


def _first_sheet(workbook: bytes) -> Lines:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        sheet = CalamineWorkbook.from_filelike(io.BytesIO(workbook)).get_sheet_by_index(
            0, load_merged_cells=False
        )
    except CalamineError as error:
        raise ValueError(f"the workbook is damaged or has a password ({error})") from None
    return enumerate(map(_as_text, sheet.to_python(skip_empty_area=False)), 1)


def _as_lines(records: Sequence[Mapping[str, Any]]) -> Lines:
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return enumerate(map(_as_text, chain([names], (map(each.get, names) for each in records))))


def _as_text(values: Iterable[Any]) -> list[str]:
    """A workbook has only floats. One of 16 digits or more may have been rounded, and stays a float."""
    whole = (int(v) if isinstance(v, float) and v.is_integer() and abs(v) < 1e15 else v for v in values)
    return ["" if value is None else str(value) for value in whole]


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip()).lower()


def _locate(headings: list[str], columns: Columns) -> dict[str, int]:
    header = list(map(_plain, headings))
    found = {name: [each for each in (name, *others) if each in header] for name, others in columns.items()}
    return {name: header.index(spellings[0]) for name, spellings in found.items() if spellings}
