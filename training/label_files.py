"""The type of a labelled text, and the reader of the user's CSV file of them."""

import logging
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from html import unescape
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..core.errors import CredstreamError
from ..core.fields import to_millis
from ..core.labels import IN_FAVOUR, Kind, meanings_of
from ..core.post import Content, Profile
from ..core.records import StoredPost
from ..models.authenticity import COUNTS
from ..models.text_features import duplicate_key, text_tokens
from ..runtime.table_files import Row, read_table

_POST_COLUMNS = {
    "text": ["full_text", "post_text", "tweet_text", "tweet", "post"],
    "label": ["thread_label", "class", "trusted", "trustworthy"],
    "event": ["group", "topic"],
    "lang": ["language"],
}
_OTHER_LABELS = {
    **dict.fromkeys(("trustworthy", "nonrumour", "nonrumor", "yes", "1"), True),
    **dict.fromkeys(("untrustworthy", "rumour", "rumor", "no", "0"), False),
}
"""The words of published data sets, which are accepted besides those of `credstream label`."""


@dataclass(frozen=True)
class Example:
    text: str
    trusted: bool
    event: str = ""
    """The event or topic. A split keeps all of an event on one side. Empty if unknown."""
    lang: str | None = None
    weight: float = 1.0

    @property
    def post(self) -> StoredPost:
        return StoredPost("", content=Content(self.text), lang=self.lang)

    @cached_property
    def tokens(self) -> list[str]:
        return list(map(sys.intern, text_tokens(self.text)))

    @cached_property
    def key(self) -> str:
        """Near duplicates share it."""
        return duplicate_key(self.tokens)


def read_examples(path: Path) -> list[Example]:
    """Rows without a label or without words are left out."""
    examples = (
        Example(
            unescape(row.cells["text"]),
            _post_label(row),
            row.cells.get("event", "").casefold(),
            row.cells.get("lang") or None,
        )
        for row in read_table(path, _POST_COLUMNS, required=("text", "label"))
        if row.cells["label"]
    )
    return [each for each in examples if each.key]


def _post_label(row: Row) -> bool:
    label = row.cells["label"]
    word = re.sub(r"(?<=[a-z])[-_ ]|[.,]0+$", "", label.lower())
    try:
        return _OTHER_LABELS[word] if word in _OTHER_LABELS else is_favourable(word, "post")
    except ValueError:
        raise CredstreamError(
            f"{row.place}: the label is {label[:40]!r}. It must be trusted or untrusted, or else 1 or 0."
        ) from None


# Reads labelled profiles from the user's CSV file.


log = logging.getLogger(__name__)

T = TypeVar("T")

_PROFILE_COLUMNS = {
    "followers": ["followers_count"],
    "friends": ["friends_count", "following_count"],
    "statuses": ["statuses_count", "tweet_count"],
    "favourites": ["favourites_count", "favorites", "favorites_count", "like_count"],
    "listed": ["listed_count"],
    "verified": [],
    "description_length": ["bio_length"],
    "description": ["bio"],
    "default_image": ["default_profile_image"],
    "id": [],
    "created_at": ["account_created_at"],
    "as_of": ["crawled_at", "updated"],
    "family": [],
    "label": ["account_type", "class"],
    "genuine": ["is_genuine"],
    "bot": ["is_bot"],
}
_UNKNOWN = {"", "null", "none", "na", "n/a", "nan"}
_FLAGS = dict.fromkeys(["true", "yes", "1", "1.0"], True) | dict.fromkeys(["false", "no", "0", "0.0"], False)


class LabelledProfile(NamedTuple):
    profile: Profile
    genuine: bool
    family: str = ""
    """Names the operator or tool that made the bot. Empty if unknown."""
    account_id: str = ""


def read_profiles(path: Path, *, genuine: bool | None = None) -> list[LabelledProfile]:
    """Skips rows that lack one of COUNTS. `genuine` is the label of all rows, for a file without labels."""
    labelled = [
        LabelledProfile(
            _profile(row),
            _account_label(row) if genuine is None else genuine,
            _family(row) or "",
            row.cells.get("id", ""),
        )
        for row in read_table(path, _PROFILE_COLUMNS, COUNTS)
    ]
    kept = [each for each in labelled if all(getattr(each.profile, name) is not None for name in COUNTS)]
    if left_out := len(labelled) - len(kept):
        log.warning("Left out %d rows of %s that lack a follower, friend or post count.", left_out, path)
    return kept


def _profile(row: Row) -> Profile:
    def count(column: str) -> int | None:
        return _cell(row, column, _count, "a whole number")

    def time(column: str) -> int | None:
        return _cell(row, column, _time, "a date such as 2019-12-31")

    created_at, as_of = time("created_at"), time("as_of")
    description = _cell(row, "description", str, "text") or ""
    return Profile(
        as_of or 0,
        followers=count("followers"),
        friends=count("friends"),
        statuses=count("statuses"),
        favourites=count("favourites"),
        listed=count("listed"),
        verified=_flag(row, "verified"),
        created_at=None if as_of is None else created_at,
        bio_length=len(description) if "description" in row.cells else count("description_length"),
        default_image=_flag(row, "default_image"),
    )


def _account_label(row: Row) -> bool:
    if (genuine := _flag(row, "genuine")) is not None:
        return genuine
    if (bot := _flag(row, "bot")) is not None:
        return not bot
    if row.cells.get("label", "").lower() in _FLAGS:
        raise CredstreamError(
            f"{row.place}: the label {row.cells['label']!r} is ambiguous. Name the column genuine or bot."
        )
    if (genuine := _cell(row, "label", _is_genuine, "genuine or bot")) is None:
        raise CredstreamError(f"{row.place} has no label. It needs a column label that says genuine or bot.")
    return genuine


def _is_genuine(label: str) -> bool:
    return label.lower() != "bought" and is_favourable(label, "account")


def _family(row: Row) -> str | None:
    return _cell(row, "family", str.casefold, "a name")


def _flag(row: Row, column: str) -> bool | None:
    return _cell(row, column, lambda text: _FLAGS[text.lower()], "one of " + ", ".join(_FLAGS))


def _cell(row: Row, column: str, parse: Callable[[str], T], expected: str) -> T | None:
    text = row.cells.get(column, "")
    try:
        return None if text.lower() in _UNKNOWN else parse(text)
    except (KeyError, ValueError, OverflowError):
        raise CredstreamError(f"{row.place}: {column} is {text[:40]!r}, and must be {expected}.") from None


def _count(text: str) -> int | None:
    """Some sources write a negative number for an unknown count."""
    count = whole_number(text)
    return None if count < 0 else count


def _time(text: str) -> int:
    """Parses ISO 8601, the v1.1 API's format, or seconds or milliseconds since 1970."""
    if match := re.fullmatch(r"(\d{10})(\d{3})?L?", text):
        return int(match[1] + (match[2] or "000"))
    if text[0].isalpha():
        return to_millis(datetime.strptime(text, "%a %b %d %H:%M:%S %z %Y"))
    return to_millis(datetime.fromisoformat(text.upper().replace("/", "-").removesuffix(" UTC")))


# Parses the cells that several kinds of training file have in common.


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
