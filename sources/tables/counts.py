"""Parses columns of counts, with or without thousands separators."""

import re
from collections.abc import Sequence
from typing import Any

from ..formats.values import BadRecord
from .cells import Ambiguous, Column

_MAX = 10**12
_WHOLE = re.compile(r"(-?\d{1,13})(?:([.,])0+|\+)?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \u00a0\u202f])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]0+)?", re.ASCII)
_ONE_OR_THOUSAND = re.compile(r"([1-9]\d{0,2})([.,])000", re.ASCII)
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?\d\d?", re.ASCII)  # R writes 1e+05
_SHORTENED = re.compile(r"(\d{1,4}(?:[.,]\d\d?)?) ?([kKM])", re.ASCII)


class Counts(Column):
    """Counts are whole, so 1.520 is 1520. But 1.000 may be 1 or 1000, which only the other cells can tell."""

    def _learn_from(self, sample: Sequence[str]) -> None:
        """Starts with no evidence. `_parse` collects the marks seen grouping digits, and before decimals."""
        self._grouping: set[str] = set()
        self._decimal: set[str] = set()

    def read(self, cells: Sequence[str]) -> list[Any]:
        try:
            numbers = list(map(int, cells))
        except ValueError:
            return super().read(cells)
        self.unclear = {}
        return numbers if min(numbers) >= 0 and max(numbers) <= _MAX else super().read(cells)

    def _parse(self, cell: str) -> int | None:
        if found := _ONE_OR_THOUSAND.fullmatch(cell):
            number = int(found[1]) * (1000 if self._is_thousands_mark(found[2]) else 1)
        elif found := _WHOLE.fullmatch(cell):
            self._decimal.update(found[2] or "")
            number = int(found[1])
        elif len(cell) < 24 and (found := _GROUPED.fullmatch(cell)):
            self._grouping.add(found[1])
            number = int(re.split(r"[.,]", cell.replace(found[1], ""))[0])
        elif found := _SHORTENED.fullmatch(cell):
            number = round(float(found[1].replace(",", ".")) * (10**6 if found[2] == "M" else 1000))
        elif _EXPONENT.fullmatch(cell) and float(cell).is_integer():
            number = int(float(cell))
        else:
            raise BadRecord("the cell is not a whole number")
        if number > _MAX:
            raise BadRecord("the number is too large for a count")
        return number if number >= 0 else None  # archives use -1 for unknown

    def _is_thousands_mark(self, mark: str) -> bool:
        if self._settings.thousands:
            return mark == self._settings.thousands
        groups = mark in self._grouping or bool(self._decimal - {mark})
        is_decimal = mark in self._decimal or bool(self._grouping - {mark})
        if not self.has_seen_all or groups == is_decimal:
            raise Ambiguous(
                f"1{mark}000 could be one or a thousand, and the column does not settle it: "
                "name the thousands separator with --thousands"
            )
        return groups
