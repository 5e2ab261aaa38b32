"""Parses the cells that several kinds of training file have in common."""

import re

from ..core.errors import CredstreamError
from ..core.labels import IN_FAVOUR, Kind, meanings_of

_WHOLE_NUMBER = re.compile(r"(-?(?:\d{1,12}|[1-9]\d{0,2}(?:[,.'\s]\d{3}){1,3}))(?:[.,]00?)?")


def is_favourable(label: str, kind: Kind) -> bool:
    """Whether a word that `credstream label` accepts means trusted or genuine. Any other is a ValueError."""
    try:
        return meanings_of(label)[kind] in IN_FAVOUR
    except (CredstreamError, KeyError):
        raise ValueError(label) from None


def whole_number(text: str) -> int:
    """Parses a number that has no fraction, so that 1,234 and 1.234 mean the same. Raises ValueError."""
    if re.fullmatch(r"\d(\.\d+)?[eE]\+?\d\d?", text):  # R writes 100000 as 1e+05.
        text = f"{float(text):.2f}"
    if not (match := _WHOLE_NUMBER.fullmatch(text)):
        raise ValueError(text)
    return int(re.sub(r"[^-\d]", "", match[1]))
