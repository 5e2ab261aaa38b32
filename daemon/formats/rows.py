"""Recognises a table by its header, and reads its rows."""

import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import msgspec

from ...core.items import Delivery
from . import export, rtweet, twarc_csv, twitwi
from .values import BadRecord, Wire

_FORMATS: dict[type[Wire], Callable[[Any], Delivery]] = {
    rtweet.Row: rtweet.delivery,
    twarc_csv.Row: twarc_csv.delivery,
    export.Row: export.csv_delivery,
    twitwi.XRow: twitwi.x_delivery,
    twitwi.BlueskyRow: twitwi.bluesky_delivery,
}
_NULLS: dict[str, str | None] = {"": None, "NA": None}
_THOUSANDS = re.compile(r"[.,]\d{3}\b")


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


class RowReader:
    def __init__(self, row_type: type[Wire], columns: Sequence[str]) -> None:
        fields = [field for field in msgspec.structs.fields(row_type) if field.encode_name in columns]
        self._row_type, self._delivery = row_type, _FORMATS[row_type]
        self._names = [field.encode_name for field in fields]
        self._pick = itemgetter(*map(columns.index, self._names))
        self._counts = [columns.index(field.encode_name) for field in fields if field.type == int | None]
        self._text = columns.index("text") if "text" in self._names else None
        self._repeated = [name for name in self._names if columns.count(name) > 1]

    def read(self, cells: list[str]) -> Delivery:
        if self._repeated:
            raise BadRecord(f"the header has the column `{self._repeated[0]}` twice")
        if _THOUSANDS.search(" ".join([cells[column] for column in self._counts])):
            raise BadRecord("a count has a thousands separator or decimals: write counts as plain digits")
        picked = self._pick(cells)
        row = dict(zip(self._names, map(_NULLS.get, picked, picked), strict=False))
        if self._text is not None:
            row["text"] = cells[self._text]  # where NA is what the author wrote
        return self._delivery(msgspec.convert(row, self._row_type, strict=False))


def reader_for(columns: Sequence[str]) -> RowReader | None:
    return next((RowReader(kind, columns) for kind in _FORMATS if not _missing(kind, columns)), None)


def nearly_posts(columns: Sequence[str]) -> str | None:
    """The one column that keeps this table from being read, if it is only one."""
    missing = min((_missing(kind, columns) for kind in _FORMATS), key=len)
    return missing[0] if len(missing) == 1 else None


def _missing(row_type: type[Wire], columns: Sequence[str]) -> list[str]:
    fields = msgspec.structs.fields(row_type)
    return [field.encode_name for field in fields if field.required and field.encode_name not in columns]
