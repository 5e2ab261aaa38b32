"""Ids, counts, times and text, as every format needs them."""

import re
from datetime import datetime
from functools import lru_cache

from ...core.fields import to_millis

_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+?\d+|\d{16,}[.,]0+")
_MINUTES = {
    f"{hour:02}:{minute:02}:": (hour * 60 + minute) * 60_000 for hour in range(24) for minute in range(60)
}
_SECONDS = {f"{second:02}": second * 1000 for second in range(60)}


class BadRecord(ValueError):
    """The record is in a known format, and cannot be used. The message is the reason."""


def x_id(value: str | None, what: str = "post") -> str:
    if value and value.isdigit() and value.isascii():
        return value
    if not value:
        raise BadRecord(f"the {what} id is missing")
    if _ROUNDED.fullmatch(value):
        raise BadRecord(
            f"the {what} id was rounded to a number such as 1.2E+18, as spreadsheets do, and its last digits "
            "are lost: use the original file, or import id columns as text"
        )
    raise BadRecord(f"the {what} id is not a number")


def count(value: int | None) -> int | None:
    """Real archives hold negative counts. They mean unknown."""
    return None if value is None or value < 0 else value


def language(tag: str | None) -> str | None:
    return None if not tag or tag == "und" else tag.partition("-")[0].lower()


def unescape(text: str) -> str:
    """X escapes these three and no other, so `&copy;` in a post is what its author typed."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def v1_time(text: str) -> int:
    """`Wed Oct 10 20:19:24 +0000 2018`, by table look-ups. Other spellings take the slow way."""
    try:
        return _midnight(text[4:11] + text[19:]) + _MINUTES[text[11:17]] + _SECONDS[text[17:19]]
    except (KeyError, ValueError):
        return any_time(text)


@lru_cache(maxsize=16_384)
def _midnight(day: str) -> int:
    return to_millis(datetime.strptime(day, "%b %d %z %Y"))


def any_time(text: str) -> int:
    try:
        return to_millis(datetime.fromisoformat(text))
    except ValueError:
        raise BadRecord("the date cannot be read") from None
