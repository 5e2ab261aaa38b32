"""Parses columns of dates, and checks and completes them by the time that X's post ids hold."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

from ...core.fields import DAY, FOREVER, HOUR, now, to_datetime
from ..formats.times import ORDERS, snowflake_time, standard_time, times_by_order
from ..formats.values import BadRecord
from .columns import Ambiguous, Column
from .rows import MISSING

_EXCEL_DATE = re.compile(r"(?:38[7-9]\d\d|39\d{3}|[45]\d{4})(?:[.,]\d+)?", re.ASCII)
_DAYS_BEFORE_1970 = 25_569
_QUARTER, _FURTHEST_ZONE = HOUR // 4, 14 * HOUR
has_zone = re.compile(r":\d\d.*(?:Z|[+-]\d\d?|[A-Z][A-LN-Z][A-Z])|^\d{8}[\d.]*$").search
"""Whether a date has `Z`, an offset or a zone like CET after its time, or is a number of seconds."""


class Dates(Column):
    """Decides the order of day and month once for the column, from all of its cells."""

    def _learn_from(self, sample: Sequence[str]) -> None:
        self._orders = set(ORDERS)
        """The orders of day, month and year that every cell so far allows."""

    def read(self, cells: Sequence[str]) -> list[Any]:
        with suppress(BadRecord):
            if standard_time(cells[0]) is not None:
                times: list[Any] = list(map(standard_time, cells))
                if None not in times and min(times) >= 0 and max(times) <= FOREVER:
                    self.errors = {}
                    return times
        return super().read(cells)

    def _parse(self, cell: str) -> int:
        millis = _excel_date(cell) or standard_time(cell)
        if millis is None:
            millis = self._in_column_order(cell)
        if not 0 <= millis <= FOREVER:
            raise BadRecord("the date is before 1970")
        return millis

    def _in_column_order(self, cell: str) -> int:
        found = times_by_order(cell)
        wanted = self._style.date_order
        if wanted:
            for order, millis in found.items():
                if order == wanted:
                    return millis
            raise BadRecord(f"the date is not in the order {wanted}, which --date-order gave")
        self._orders.intersection_update(found)
        meanings = set(found.values())
        if len(meanings) > 1 and self.is_fully_read:
            meanings = {found[order] for order in self._orders}
        if len(meanings) != 1:
            why = "no date in the column settles it" if self._orders else "the column mixes them"
            raise Ambiguous(f"the order of day, month and year is ambiguous, and {why}: give --date-order")
        return meanings.pop()

    def _fits(self, cell: str) -> bool:
        return bool(_possible_times(cell))


def _excel_date(cell: str) -> int | None:
    """Reads the days since 1900 that a spreadsheet shows for an unformatted date, from 2006 to 2064."""
    if not _EXCEL_DATE.fullmatch(cell):
        return None
    days = float(cell.replace(",", ".")) - _DAYS_BEFORE_1970
    return round(days * DAY / 1000) * 1000


def with_times(days: Sequence[str], times: Sequence[str] | None) -> Sequence[str]:
    """Joins a column of days with a column of times of day. Excel adds midnight to a bare day."""
    if times is None:
        return days
    pairs = zip([_without_time(day) for day in days], times, strict=False)
    return [day if ":" in day or day.isdigit() or time in MISSING else f"{day} {time}" for day, time in pairs]


def _without_time(day: str) -> str:
    millis = _excel_date(day) if len(day) == 5 else None
    return str(to_datetime(millis).date()) if millis else day.removesuffix(" 00:00:00")


def is_date_only(cell: str) -> bool:
    """Whether a written date shows no time of day, or only the midnight that Excel adds."""
    return ":" not in cell.replace("00:00:00", "")


def time_in_id(post_id: str | None) -> int | None:
    """The time in an id of X, cut to whole seconds as dates are. Ids before November 2010 hold none."""
    if post_id and 15 <= len(post_id) <= 19 and post_id.isdigit():
        return snowflake_time(int(post_id)) // 1000 * 1000
    return None


def ids_hold_times(post_ids: Sequence[str | None]) -> bool:
    """Whether nearly all the ids hold a plausible time, so that they can replace a column of dates."""
    times = [time_in_id(each) for each in post_ids if each]
    return bool(times) and sum(each is not None and each < now() for each in times) > 0.9 * len(times)


def dates_contradict_ids(unreadable: Sequence[str], post_ids: Sequence[str | None]) -> bool:
    """Whether dates that cannot be parsed, as in another language, disagree with the times in the ids.

    Only the minutes are compared, and modulo 15, because zones differ by quarters of an hour.
    """
    compared = differing = 0
    for cell, post_id in zip(unreadable, post_ids, strict=False):
        minute, time = re.search(r"\d:(\d\d)", cell), time_in_id(post_id)
        if minute and time:
            compared += 1
            differing += (time // 60_000 - int(minute[1])) % 15 != 0
    return differing > 0.2 * compared


class DateCorrector:
    """Completes dates from their posts' ids: the order of day and month, the zone, the time of day."""

    def __init__(self, shifts: set[int]) -> None:
        """`shifts` are the offsets of the ids' times from the dates. Summer time may move each by an hour."""
        self.is_local = shifts != {0}
        self._shifts = {shift + summer for shift in shifts for summer in (-HOUR, 0, HOUR)}

    @classmethod
    def of(cls, cells: Sequence[str], post_ids: Sequence[str | None]) -> Self | None:
        """None unless the dates agree with the ids in one zone. Made-up ids hold no time."""
        timed = [(cell, time) for cell, time in zip(cells, map(time_in_id, post_ids), strict=False) if time]
        matches = [_match_id_time(cell, time) for cell, time in timed[:200]]
        shifts = Counter(match[1] for match in matches if match)
        usual = dict(shifts.most_common(2))
        if not usual or sum(usual.values()) < 0.8 * len(matches) or max(usual) - min(usual) > HOUR:
            return None
        return cls(set(usual))

    def corrected(
        self, times: Sequence[int | None], cells: Sequence[str], post_ids: Sequence[str | None]
    ) -> list[int | None]:
        corrected = list(times)
        for row, (time, id_time) in enumerate(zip(times, map(time_in_id, post_ids), strict=True)):
            if id_time and (time is None or not -60_000 < id_time - time < 60_000):
                match = _match_id_time(cells[row], id_time, time)
                if match and match[1] in self._shifts:
                    corrected[row] = match[0]
        return corrected


def _match_id_time(cell: str, id_time: int, known: int | None = None) -> tuple[int, int] | None:
    """If the cell can mean the id's time, returns the cell's time in UTC and the shift of its zone."""
    for reading in _possible_times(cell) if known is None else (known,):
        gap = id_time - reading
        shift = round(gap / _QUARTER) * _QUARTER
        if reading % DAY == 0 and is_date_only(cell) and -_FURTHEST_ZONE <= gap < DAY + _FURTHEST_ZONE:
            return id_time, 0
        slack = 2000 if reading % 60_000 else 60_000
        is_same_clock = abs(gap - shift) < slack and abs(shift) <= _FURTHEST_ZONE
        if is_same_clock and not (shift and has_zone(cell)):
            return reading + shift, shift
    return None


def _possible_times(cell: str) -> list[int]:
    try:
        millis = _excel_date(cell) or standard_time(cell)
        return list(times_by_order(cell.strip()).values()) if millis is None else [millis]
    except BadRecord:
        return []
