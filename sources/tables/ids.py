"""Parses the ids of posts and accounts, which spreadsheets round, and the addresses that still hold them."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from ...core.fields import Network
from ...core.post import DERIVED, UNKNOWN_POST
from ..formats.values import BadRecord
from .cells import MISSING, Column

_DID = r"did:[a-z]+:[\w.:%-]+"
_WRAPPED_DIGITS = re.compile(
    r"(?:x|id[:_ ]?|=?\"|b?'|tag:search\.twitter\.com,2005:)?(\d{1,20})[\"']?", re.I | re.A
)
"""An id, perhaps in the wrapping that keeps a spreadsheet from rounding it: x123, ="123", '123."""
_EXACT_IN_A_FLOAT = re.compile(r"(\d{1,15})[.,]0+", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([,. \u00a0\u202f'])(?:\d{3}\1)+\d{3}", re.ASCII)
_FLOAT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d?|\d{16,20}[.,]0+", re.ASCII)
_X_ADDRESS = re.compile(
    r"(?:(?:https?://)?(?:\w+\.)?(?:twitter\.com|x\.com|nitter\.\w+))?/(?:#!/)?(i/web|\w+)/status(?:es)?/(\d{1,20})\b",
    re.ASCII,
)
_BLUESKY_ADDRESS = re.compile(r"https?://bsky\.app/profile/([\w.:%-]+)/post/([\w.:~-]+)", re.ASCII)
_PLACEHOLDER_HANDLES = ("i", "i/web", "twitter", "user", "anyuser", "undefined", "None", "x", "_")
"""What scripts put in an address in place of a handle, since X accepts anything there."""


class Rounded(BadRecord):
    def __init__(self) -> None:
        super().__init__("the id was rounded, as spreadsheets do, and its last digits are lost")


class _Ids(Column):
    on_bluesky: ClassVar[re.Pattern[str]]

    def _learn_from(self, sample: Sequence[str]) -> None:
        long = {
            cell for cell in map(_ungrouped, sample) if len(cell) > 16 and cell.isascii() and cell.isdigit()
        }
        self.is_zero_padded = (
            all(map(_has_zeroed_tail, long)) and sum(len(n) - len(n.rstrip("0")) for n in long) >= 4
        )
        """Whether all long ids end in zeros. One such id may be real, but a column of them was rounded."""
        self.fits_in_floats = bool(long) and all(len(n) < 21 and float(n) == int(n) for n in long)
        """Whether a float holds each long id exactly, as it does all rounded ids and half the real ones."""

    def read(self, cells: Sequence[str]) -> list[Any]:
        joined = "".join(cells)
        is_plain = joined.isascii() and joined.isdigit() and "0" not in cells and all(cells)
        if is_plain and not self.is_zero_padded and max(map(len, cells)) <= 20:
            self.unclear = {}
            return list(cells)
        return super().read(cells)

    def _parse(self, cell: str) -> str | None:
        cell = _ungrouped(cell)
        if found := _WRAPPED_DIGITS.fullmatch(cell) or _EXACT_IN_A_FLOAT.fullmatch(cell):
            if self.is_zero_padded and _has_zeroed_tail(found[1]):
                raise Rounded
            return None if found[1] == "0" else found[1]
        if self.on_bluesky.fullmatch(cell) or re.fullmatch(rf"{DERIVED}[0-9a-f]+", cell):
            return cell
        if cell in (UNKNOWN_POST, "-1", "-1.0"):
            return None
        raise Rounded if _FLOAT.fullmatch(cell) else BadRecord("the cell is not an id")

    def _fits(self, cell: str) -> bool:
        is_a_number = cell.isdigit() or any(
            each.fullmatch(cell) for each in (_WRAPPED_DIGITS, _GROUPED, _FLOAT)
        )
        return is_a_number or super()._fits(cell)


class PostIds(_Ids):
    on_bluesky = re.compile(rf"at://{_DID}/app\.bsky\.feed\.(?:re)?post/[\w.:~-]+", re.ASCII)


class AccountIds(_Ids):
    on_bluesky = re.compile(_DID, re.ASCII)


def plain_id(cell: str) -> str:
    """An id without the formatting or wrapping that it got for a spreadsheet. A handle or link is kept."""
    cell = _ungrouped(cell)
    if found := _EXACT_IN_A_FLOAT.fullmatch(cell) or (
        not cell[0].isalpha() and _WRAPPED_DIGITS.fullmatch(cell)
    ):
        return found[1]
    if _FLOAT.fullmatch(cell):
        raise Rounded
    return cell


def _ungrouped(cell: str) -> str:
    """Removes the thousands separators with which a spreadsheet may show an id."""
    return cell.replace(found[1], "") if (found := _GROUPED.fullmatch(cell)) else cell


def _has_zeroed_tail(digits: str) -> bool:
    """Whether the last digits could be lost. Excel keeps 15 digits, and JavaScript and R up to 17."""
    return len(digits) > 16 and not digits[min(17, len(digits) - 1) :].strip("0")


def is_near(rounded: str, exact: str) -> bool:
    """Whether a cell could be this id, rounded to the digits that the cell still shows."""
    if rounded.strip() in MISSING:
        return True
    try:
        shown = len(re.sub(r"\D|[eE].*", "", rounded.lower().partition("e")[0]).rstrip("0"))
        ratio = float(_ungrouped(rounded).replace(",", ".")) / int(exact)
        return abs(ratio - 1) < 10.0 ** (1 - min(shown, 15))
    except (ValueError, ArithmeticError):
        return False


class Address(NamedTuple):
    """What the web address of a post tells about the post."""

    network: Network
    post_id: str | None
    author_id: str | None
    handle: str | None


class Addresses(Column):
    min_fit = 0.9  # `url` may hold the links in the posts

    def _parse(self, cell: str) -> Address:
        if found := _X_ADDRESS.match(cell):
            who, post_id = found.groups()
            if who.isdigit():
                return Address("x", post_id, who, None)
            return Address("x", post_id, None, None if who in _PLACEHOLDER_HANDLES else who)
        if found := _BLUESKY_ADDRESS.match(cell):
            who, key = found.groups()
            if who.startswith("did:"):
                return Address("bluesky", f"at://{who}/app.bsky.feed.post/{key}", who, None)
            return Address("bluesky", None, None, who)
        raise BadRecord("the cell is not the address of a post")
