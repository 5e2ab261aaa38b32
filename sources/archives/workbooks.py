"""Reads Excel and OpenDocument workbooks. Each sheet is a table, and a row's number stands for its line."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...core.errors import LimitExceeded
from ...core.items import Damaged, Entry
from ...runtime.table_reader import MAX_TITLE_LINES, SheetRow, sheets_of
from ..tables.mapping import known_fields
from ..tables.report import Report
from ..tables.rows import BATCH_ROWS, Rows, distinct
from ..tables.settings import TableSettings
from .limits import FREE_EXPANSION_BYTES, MAX_EXPANSION
from .tables import read_table

_XLS = b"\xd0\xcf\x11\xe0"
_MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Sheet(NamedTuple):
    origin: str
    entries: Iterator[Entry]


def is_workbook(path: Path) -> bool:
    """Tells a workbook by its content. Raises LimitExceeded for a workbook that would not fit in memory."""
    try:
        with path.open("rb") as file:
            if (start := file.read(4)) != b"PK\3\4":
                return start == _XLS
            members = zipfile.ZipFile(file).infolist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    if _MAIN_PARTS.isdisjoint(member.filename for member in members):
        return False
    if sum(each.file_size for each in members) > FREE_EXPANSION_BYTES + MAX_EXPANSION * path.stat().st_size:
        raise LimitExceeded(
            f"the workbook unpacks to more than {MAX_EXPANSION} times its size: save it as CSV"
        )
    return True


def sheets(path: Path, origin: str, settings: TableSettings, report: Report) -> Iterator[Sheet]:
    """Yields the sheets that are not empty."""
    try:
        with path.open("rb") as file:
            for name, rows in sheets_of(file):
                place = f"{origin}/{name}"
                yield Sheet(place, read_table(_batches(rows, settings), place, settings, report))
    except (ValueError, OSError) as error:
        yield Sheet(origin, iter([Entry(Damaged(str(error)), origin)]))


def _batches(filled: Iterator[SheetRow], settings: TableSettings) -> Iterator[Rows]:
    top = list(islice(filled, MAX_TITLE_LINES))
    if not top:
        return
    at = max(range(len(top)), key=lambda at: len(known_fields(list(map(str, top[at][1])), settings)))
    header = top[at][1]
    headings = distinct(list(map(str, header)))
    body = (each for each in chain(top[at + 1 :], filled) if each[1] != header)
    encode = msgspec.json.Encoder(enc_hook=str).encode
    while batch := list(islice(body, BATCH_ROWS)):
        numbers, rows = zip(*batch, strict=True)
        raws = [encode(dict(zip(headings, row, strict=True))) for row in rows]
        columns = dict(zip(headings, zip(*rows, strict=True), strict=True))
        yield Rows(columns, numbers, raws, typed=True)
