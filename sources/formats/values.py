"""Cleans up ids, counts and text, in the ways that every format needs."""

import html
import re
from functools import lru_cache
from typing import Annotated, TypeVar

from msgspec import Meta, Raw, Struct

from ...core.items import Damaged

A = TypeVar("A")
B = TypeVar("B")
WireId = str | int | float | None
WireCount = int | float | str | None
Records = Annotated[tuple[Raw, ...], Meta(max_length=100_000)]
"""The list in a page, left undecoded so that one damaged object does not spoil the others."""

_EXACT_IN_A_FLOAT = re.compile(r"([0-9]{1,15})\.0")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+?\d+|\d{16,}[.,]0+")
_TAG = re.compile(r"</?a\b[^<>]*>")
_FIELD_PATH = re.compile(r"`\$\.?")


class Wire(Struct, gc=False):
    """Base of the types that mirror a format. They name only the fields we use; decoding skips the rest."""


class BadRecord(ValueError):
    """The record is in a known format, and cannot be used. The message is the reason."""


class Unrecognised(Damaged):
    """A record in no known format. Its reason is what it appears to be, such as "user profiles"."""


PARSE_ERRORS = (ValueError, RecursionError)
"""The errors that reading a record can raise. msgspec's errors and UnicodeError are ValueErrors."""


def damaged(error: Exception) -> Damaged:
    """Turns one of PARSE_ERRORS into a reject, with a reason in plain words."""
    if isinstance(error, RecursionError):
        return Damaged("the record is nested too deeply")
    if isinstance(error, UnicodeDecodeError) and error.object[error.start] == 0xED:
        return Damaged("the text holds a lone surrogate: half of a character")
    if isinstance(error, UnicodeError):
        return Damaged("the text is not valid UTF-8: save the file as UTF-8")
    return Damaged(_FIELD_PATH.sub("`", str(error)))


def x_id(value: WireId, what: str = "post") -> str:
    """Returns an id of X as digits. Raises BadRecord if it is missing, rounded or not a number."""
    text = str(value)
    if text.isdigit() and text.isascii():
        return text
    if value is None or not text:
        raise BadRecord(f"the {what} id is missing")
    if exact := _EXACT_IN_A_FLOAT.fullmatch(text):
        return exact[1]
    if _ROUNDED.fullmatch(text):
        raise BadRecord(
            f"the {what} id was rounded to a number such as 1.2E+18, as spreadsheets do, and its last digits "
            "are lost: use the original file, or import id columns as text"
        )
    raise BadRecord(f"the {what} id is not a number")


def optional_id(value: WireId) -> str | None:
    """Like `x_id`, but returns None for a bad id, since a rounded id could be that of another post."""
    try:
        return x_id(value) if value else None
    except BadRecord:
        return None


def exact_id(as_text: WireId, as_number: WireId) -> WireId:
    """Picks whichever of `id_str` and `id` kept its digits.

    JavaScript rounds `id`. pandas makes a number of `id_str`, and rounds that.
    """
    number = str(as_number)
    if not as_text or as_text == number:
        return as_text or as_number
    if not (number.isdecimal() and len(number) <= 20):
        return as_text
    if isinstance(as_text, str) and number.endswith("0"):  # JavaScript prints 17 digits at most, then zeros
        return as_text
    return as_number if isinstance(as_text, float) or str(as_text) == f"{float(number):.0f}" else as_text


def first_known(value: A | None, otherwise: B) -> A | B:
    """Like `value or otherwise`, but keeps 0, False and ""."""
    return otherwise if value is None else value


def count(value: int | None) -> int | None:
    """Returns None for a negative count, by which real archives mean unknown."""
    return None if value is None or value < 0 else value


def loose_count(value: WireCount) -> int | None:
    """Reads a count of any type. An unclear count becomes None, so that the post is not rejected for it."""
    if value is None or isinstance(value, int):
        return None if value is None or value < 0 else value
    digits = str(value).removesuffix(".0").removesuffix("+")  # until 2012 the API stopped at "100+"
    return int(digits) if digits.isdecimal() else None


@lru_cache(maxsize=4096)
def client_name(source: str | None) -> str | None:
    """The plain name of a posting client, which v1.1 wraps in a link."""
    return html.unescape(_TAG.sub("", source or "")).strip() or None


@lru_cache(maxsize=1024)
def language(tag: str | None) -> str | None:
    return None if not tag or tag == "und" else tag.partition("-")[0].lower()


def unescape(text: str) -> str:
    """Undoes the only three escapes that X makes. Any other, such as `&copy;`, is what the author typed."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text


def badge(verified: bool | None, kind: str | None, subscriber: bool | None = None) -> bool | None:
    """Whether an account is verified. Legacy, business and government badges count; bought badges do not."""
    kind = kind and kind.lower()
    if kind in ("business", "government"):
        return True
    if kind == "blue" or (subscriber and verified is None):
        return False
    return verified


def is_default_image(url: str | None) -> bool | None:
    return "/default_profile_images/" in url if url else None
