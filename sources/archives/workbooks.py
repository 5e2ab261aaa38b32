"""Reads Excel and OpenDocument workbooks. Each sheet is a table, and a row's number stands for its line."""

import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...core.items import Damaged, Entry
from ..tables.mapping import known_fields
from ..tables.report import Report
from ..tables.rows import BATCH_ROWS, Rows, distinct
from ..tables.settings import TableSettings
from .limits import FREE_EXPANSION_BYTES, MAX_EXPANSION, MAX_TITLE_LINES, LimitExceeded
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
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height:
                    place = f"{origin}/{name}"
                    yield Sheet(
                        place, read_table(_batches(sheet.iter_rows(), settings), place, settings, report)
                    )
    except (CalamineError, OSError) as error:
        reason = f"the workbook is damaged or has a password ({str(error)[:200]})"
        yield Sheet(origin, iter([Entry(Damaged(reason), origin)]))


def _batches(sheet: Iterator[list[Any]], settings: TableSettings) -> Iterator[Rows]:
    filled = ((number, row) for number, row in enumerate(sheet, 1) if row.count("") < len(row))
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
