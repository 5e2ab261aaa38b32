"""Reads dates in any spelling as milliseconds since 1970. A date without a zone is taken as UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from ...core.fields import FOREVER, HOUR, to_millis
from ...core.terms import fold, without_accents
from .values import BadRecord

WireTime = str | int | float | None
Order = Literal["dmy", "mdy", "ymd"]
ORDERS: tuple[Order, ...] = ("dmy", "mdy", "ymd")

_MINUTES = {f"{minute // 60:02}:{minute % 60:02}:": minute * 60_000 for minute in range(24 * 60)}
_SECONDS = {f"{second:02}": second * 1000 for second in range(60)}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_COMPACT = re.compile(r"20\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d\d){0,3}")
_CLOCK = re.compile(
    r"(?<![\d+:-])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?(?!\d)(?:\s?([ap])\.?\s?m\b\.?)?",
    re.ASCII | re.IGNORECASE,
)
_THREE_NUMBERS = re.compile(r"(?<![\d:])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])", re.ASCII)
# dateutil takes GMT+2 for two hours behind, as POSIX does and nobody who writes it means.
_AROUND_AN_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|(?<=\d) \([^()]*\)$|·")
_ZONES = {"PST": -8, "PDT": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
# How the months' names start in German, Spanish, French, Italian, Portuguese, Dutch, Indonesian, Turkish,
# Polish and Russian, after `without_accents`.
_MONTHS = {
    "Jan": "jan|ene|gen|oca|sty|янв", "Feb": "feb|fev|sub|lut|фев", "Mar": "mar|mrz|maa|mrt|мар",
    "Apr": "apr|abr|avr|nis|kwi|апр", "May": "ma[iyjg]|mei|ма[йя]", "Jun": "jun|juin|giu|haz|cze|июн",
    "Jul": "jul|juil|lug|tem|lip|июл", "Aug": "aug|ago|aou|agu|sie|авг", "Sep": "se[pt]|eyl|wrz|сен",
    "Oct": "o[ckut]t|eki|paz|окт", "Nov": "nov|kas|lis|ноя", "Dec": "de[czs]|dic|ara|gru|дек",
}  # fmt: skip
_DAY_OF_NAMED_MONTH = re.compile(
    r"\D*(\d\d?)(?:\.|er|º)?[ -]?(?:de )?([^\W\d]{3,})\.?[ -](?:del? )?(\d{4}|\d\d)\b(.*)"
)
"""It skips the day of the week, whose name may start like a month's."""
_AROUND_A_CLOCK = re.compile(
    r"(?<!\S)(?:um|uhr|a|as|las?|alle|ore|om|pukul|o|h|в|г\.?,?)(?!\S)", re.IGNORECASE
)
_EAST_ASIAN_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_FIRST_YEAR = 2006
_SNOWFLAKE_EPOCH = 1_288_834_974_657
_REMEDY = "write dates like 2020-11-18 10:38:13"
_UNREADABLE, _AMBIGUOUS = f"the date cannot be read: {_REMEDY}", f"the date is ambiguous: {_REMEDY}"


def read_time(value: WireTime) -> int:
    """Raises BadRecord if the date is missing, unreadable, or ambiguous like 01/02/2020."""
    if not isinstance(value, str):
        return _from_number(value)
    millis = standard_time(value)
    if millis is not None:
        return millis
    first, *others = set(times_by_order(value).values())
    if others:
        raise BadRecord(_AMBIGUOUS)
    return first


def optional_time(value: WireTime) -> int | None:
    """Like `read_time`, but returns None for a missing date or a placeholder such as the year 1."""
    millis = read_time(value) if value else -1
    return millis if 0 <= millis <= FOREVER else None


def time_if_readable(value: WireTime) -> int | None:
    """Like `optional_time`, but also returns None for an unreadable date, as clients may send."""
    try:
        return optional_time(value)
    except BadRecord:
        return None


def snowflake_time(snowflake: int) -> int:
    """The time at which X issued an id. Its ids have held that since November 2010."""
    return (snowflake >> 22) + _SNOWFLAKE_EPOCH


def standard_time(text: str) -> int | None:
    """Reads the spellings that programs use, quickly. Returns None for any other."""
    try:
        if text[3:4] == " ":  # Wed Oct 10 20:19:24 +0000 2018, by table: strptime costs as much as a post
            return _midnight(text[4:11] + text[19:]) + _MINUTES[text[11:17]] + _SECONDS[text[17:19]]
        if text[4:5] == "-":
            has_no_zone = len(text) == 19  # naming UTC here is quicker than setting it afterwards
            return to_millis(datetime.fromisoformat(text + "Z" if has_no_zone else text))
    except (KeyError, ValueError):
        return None
    return _from_number(float(text)) if _NUMBER.fullmatch(text) else None


def times_by_order(text: str) -> dict[Order, int]:
    """What the text means under each order of day, month and year that it allows. There is at least one."""
    if len(text) > 80:
        raise BadRecord(_UNREADABLE)
    clock = _CLOCK.search(text)
    if not clock:
        return _midnights(text)
    hours, minutes, seconds, half = clock.groups()
    hour = int(hours)
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "pP" else 0)
    millis = hour * HOUR + int(minutes) * 60_000
    if seconds:
        millis += round(float(seconds.replace(",", ".")) * 1000)
    day = f"{text[: clock.start()]}00:00:00{text[clock.end() :]}"
    return {order: midnight + millis for order, midnight in _midnights(day).items()}


@lru_cache(maxsize=16_384)
def _midnight(day: str) -> int:
    return to_millis(datetime.strptime(day, "%b %d %z %Y"))


@lru_cache(maxsize=8192)
def _midnights(text: str) -> dict[Order, int]:
    """Reads a date at midnight. dateutil is slow, and a file has few distinct days, so these are cached."""
    text = _AROUND_AN_OFFSET.sub(" ", text)
    numbers = _THREE_NUMBERS.search(text)
    if not numbers:
        return dict.fromkeys(ORDERS, _parse_with_dateutil(_in_english(text)))
    first, _, second, third = numbers.groups()
    found = {}
    for order in ORDERS:
        part = dict(zip(order, (first, second, third), strict=True))
        year = int(part["y"]) + (2000 if len(part["y"]) == 2 else 0)
        if len(part["y"]) == 4 or _FIRST_YEAR <= year <= datetime.now(UTC).year:
            with suppress(ValueError):
                day = datetime(year, int(part["m"]), int(part["d"]), tzinfo=UTC).date()
                found[order] = _parse_with_dateutil(f"{text[: numbers.start()]}{day}{text[numbers.end() :]}")
    if not found:
        raise BadRecord(_UNREADABLE)
    return found


def _in_english(text: str) -> str:
    """Translates a date such as `mar., 14 de noviembre de 2023 a las 00:00:00`. Any other stays."""
    text = _EAST_ASIAN_DAY.sub(r"\1-\2-\3 ", text)
    if found := _DAY_OF_NAMED_MONTH.fullmatch(text):
        day, name, year, rest = found.groups()
        for month, starts in _MONTHS.items():
            if re.match(starts, without_accents(fold(name))):
                return f"{day} {month} {year} {_AROUND_A_CLOCK.sub('', without_accents(rest))}"
    return text


def _from_number(number: float | None) -> int:
    """Reads a number as seconds, milliseconds or digits like 202009131226. Their ranges hardly overlap."""
    if number is None:
        raise BadRecord("the date is missing")
    if 1e9 <= number < 2e9 or 1e12 <= number < 1e13:
        return round(number * 1000 if number < 1e12 else number)
    digits = str(number).removesuffix(".0")
    if _COMPACT.fullmatch(digits):
        if len(digits) == 10:  # a day and an hour, or seconds since 1970
            raise BadRecord(_AMBIGUOUS)
        with suppress(ValueError):
            return to_millis(datetime.strptime(digits.ljust(14, "0") + "Z", "%Y%m%d%H%M%S%z"))
    if 2e9 <= number < 1e10:
        return round(number * 1000)
    raise BadRecord(f"the date is a number, but not seconds or milliseconds since 1970: {_REMEDY}")


def _parse_with_dateutil(text: str) -> int:
    """Parses the text twice, with opposite defaults. If the results differ, the date is ambiguous."""
    from dateutil.parser import parse

    has_year_first = re.search(r"\d{4}[/.-]\d|^\s*\d{4}", text) is not None
    try:
        one, other = datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-03")
        first = to_millis(parse(text, default=one, dayfirst=False, tzinfos=_known_offset))
        second = to_millis(parse(text, default=other, dayfirst=not has_year_first, tzinfos=_known_offset))
    except (ValueError, ArithmeticError):
        raise BadRecord(_UNREADABLE) from None
    if first != second:
        raise BadRecord(_AMBIGUOUS)
    return first


def _known_offset(zone: str | None, offset: int | None) -> int | None:
    if zone and offset is None:
        if zone not in _ZONES:
            raise ValueError(zone)  # CST, IST and their like name several zones
        return _ZONES[zone] * 3600
    return offset
