"""Parses the ids of posts and accounts, which releases hash and spreadsheets round, and posts' addresses."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, ClassVar

from ...core.post import DERIVED, UNKNOWN_POST
from ..formats.networks import Address, address_of
from ..formats.values import BadRecord
from .columns import Column, is_hash
from .rows import MISSING

_DID = r"did:[a-z]+:[\w.:%-]+"
_WRAPPED_DIGITS = re.compile(
    r"(?:x|id[:_ ]?|tw(?:itter)?:|=?\"|b?'|tag:search\.twitter\.com,2005:)?(\d{1,20})[\"']?", re.I | re.A
)
"""An id, perhaps in the wrapping that keeps a spreadsheet from rounding it: x123, ="123", '123."""
_EXACT_IN_A_FLOAT = re.compile(r"([1-8]?\d{1,15})[.,]0+", re.ASCII)
_GROUPED = re.compile(r"\d{1,3}([,. \u00a0\u202f'])(?:\d{3}\1)+\d{3}", re.ASCII)
_FLOAT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d?|\d{16,20}[.,]0+", re.ASCII)
_DERIVED = re.compile(rf"{DERIVED}[0-9a-f]+")
_CODE = re.compile(r"([A-Za-z]{1,10}[_-]?)\d+")
_WORD = re.compile(r"[\w.:/=+-]+")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_NO_ID = (UNKNOWN_POST, "-1", "-1.0", "False", "false", "FALSE", "[]", "{}")
_MAX_LENGTH = 400


class Rounded(BadRecord):
    def __init__(self) -> None:
        super().__init__("the id was rounded, as spreadsheets do, and its last digits are lost")


class Ids(Column):
    """Gives ids as their source has them. X's and Bluesky's have a known form, and any other is any text."""

    on_bluesky: ClassVar[re.Pattern[str]]

    def _learn_from(self, sample: Sequence[str]) -> None:
        filled = [cell for cell in map(str.strip, sample) if cell not in MISSING and cell not in _NO_ID][:100]
        self.is_text = sum(map(self._has_known_form, filled)) < len(filled) / 2
        """Whether its ids have no known form. If they have one, any other cell but a hash is damage."""
        self.has_seen_text = False
        ungrouped = [_ungrouped(cell) for cell in sample if len(cell) > 16]
        long = {cell for cell in ungrouped if len(cell) > 16 and cell.isascii() and cell.isdigit()}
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
            self.errors = {}
            return list(cells)
        if self.is_text and joined.isalnum() and min(map(len, cells)) > 24:  # hashes
            self.errors, self.has_seen_text = {}, True
            return list(cells)
        return super().read(cells)

    def _parse(self, cell: str) -> str | None:
        if not cell.isascii() and cell.isdecimal():  # as an East Asian keyboard types digits
            cell = unicodedata.normalize("NFKC", cell)
        if self.is_text and len(cell) < 16 and cell.replace("_", "").isalnum() and cell not in _NO_ID:
            self.has_seen_text = True  # Among such ids, `x123` and `1e5` mean what they say.
            return cell
        cell = _ungrouped(cell)
        if found := _WRAPPED_DIGITS.fullmatch(cell) or _EXACT_IN_A_FLOAT.fullmatch(cell):
            if self.is_zero_padded and _has_zeroed_tail(found[1]):
                raise Rounded
            return None if found[1] == "0" else found[1]
        if self.on_bluesky.fullmatch(cell) or _DERIVED.fullmatch(cell):
            return cell
        if cell in _NO_ID:
            return None
        if _FLOAT.fullmatch(cell):
            raise Rounded
        if not self._may_be_text_id(cell):
            raise BadRecord("the cell is not an id")
        self.has_seen_text = True
        return cell

    def _may_be_text_id(self, cell: str) -> bool:
        if len(cell) > _MAX_LENGTH or _SPREADSHEET_ERROR.fullmatch(cell):
            return False
        if self.is_text or self._style.is_export or is_hash(cell):
            return True
        return self._style.on_other_network and _WORD.fullmatch(cell) is not None

    def _has_known_form(self, cell: str) -> bool:
        if cell.isdecimal() or cell.startswith("at://") or _WRAPPED_DIGITS.fullmatch(cell):
            return True
        forms = _EXACT_IN_A_FLOAT, _GROUPED, _FLOAT, self.on_bluesky, _DERIVED
        return any(form.fullmatch(cell) for form in forms)

    def _fits(self, cell: str) -> bool:
        """A sentence, a list or a web address may be an id, but only if the user says so."""
        is_a_word = re.fullmatch(r"(?!https?:|(?i:true)$)[^\s\[{]{1,200}", cell) is not None
        return is_a_word or self._has_known_form(cell)


class PostIds(Ids):
    on_bluesky = re.compile(rf"at://{_DID}/app\.bsky\.feed\.(?:re)?post/[\w.:~-]+", re.ASCII)


class AccountIds(Ids):
    on_bluesky = re.compile(_DID, re.ASCII)


def plain_id(cell: str) -> str:
    """An id without the formatting it got for a spreadsheet. A handle or link is kept. Raises Rounded."""
    cell = _ungrouped(cell)
    found = _EXACT_IN_A_FLOAT.fullmatch(cell)
    if not found and not cell[0].isalpha():
        found = _WRAPPED_DIGITS.fullmatch(cell)
    if found:
        return found[1]
    if _FLOAT.fullmatch(cell):
        raise Rounded
    return cell


def _ungrouped(cell: str) -> str:
    """Removes the thousands separators with which a spreadsheet may show an id."""
    found = None if cell.isalnum() else _GROUPED.fullmatch(cell)
    return cell.replace(found[1], "") if found else cell


def _has_zeroed_tail(digits: str) -> bool:
    """Whether the last digits could be lost. Excel keeps 15 digits, and JavaScript and R up to 17."""
    return len(digits) > 16 and not digits[min(17, len(digits) - 1) :].strip("0")


def is_rounded_from(rounded: str, exact: str) -> bool:
    """Whether a cell could be this id, rounded to the digits that the cell still shows."""
    if rounded.strip() in MISSING:
        return True
    try:
        shown = len(re.sub(r"\D|[eE].*", "", rounded.lower().partition("e")[0]).rstrip("0"))
        ratio = float(_ungrouped(rounded).replace(",", ".")) / int(exact)
        return abs(ratio - 1) < 10.0 ** (1 - min(shown, 15))
    except (ValueError, ArithmeticError):
        return False


def are_pseudonyms(cells: Sequence[str]) -> bool:
    """Whether the cells are pseudonyms, such as hashes or `user_17`, which nobody takes as a handle."""
    filled = set(cells) - MISSING
    if sum(map(is_hash, filled)) > len(filled) / 2:
        return True
    if all(re.fullmatch(r"[0-9a-f]{8,}", cell) for cell in filled):
        return bool(filled)
    numbered = [_CODE.fullmatch(cell) for cell in filled]
    prefixes = {found[1].lower() if found else "" for found in numbered}
    return all(re.fullmatch(r"u|a|p|id|acc|user|account|author|anon|.*[_-]", each) for each in prefixes)


class Addresses(Column):
    min_fit = 0.9  # `url` may hold the links in the posts

    def _parse(self, cell: str) -> Address:
        if address := address_of(cell):
            return address
        raise BadRecord("the cell is not the address of a post")


class PostAddresses(Addresses):
    """The addresses of other posts that a row refers to. A page of an unknown site is no sign of one."""

    def _fits(self, cell: str) -> bool:
        address = address_of(cell)
        return address is not None and address.is_post
