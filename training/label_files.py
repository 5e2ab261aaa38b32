"""Reads the CSV files of labelled posts and of labelled profiles that `train` and `evaluate` take."""

import logging
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from html import unescape
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..core.errors import CredstreamError
from ..core.fields import to_millis
from ..core.labels import is_favourable
from ..core.post import Content, Profile
from ..core.records import StoredPost
from ..models.authenticity import COUNTS
from ..models.text_features import duplicate_key, text_tokens
from ..runtime.table_files import Row, read_table

log = logging.getLogger(__name__)

T = TypeVar("T")

_POST_COLUMNS = {
    "text": ["full_text", "post_text", "tweet_text", "tweet", "post"],
    "label": ["thread_label", "class", "trusted", "trustworthy"],
    "event": ["group", "topic"],
    "lang": ["language"],
}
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
_WHOLE_NUMBER = re.compile(r"(-?(?:\d{1,12}|[1-9]\d{0,2}(?:[,.'\s]\d{3}){1,3}))(?:[.,]00?)?")


@dataclass(frozen=True)
class Example:
    """A labelled text."""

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
    examples = []
    for place, cells in read_table(path, _POST_COLUMNS, required=("text", "label")):
        label = cells["label"]
        if not label:
            continue
        try:
            trusted = is_favourable(label, "post")
        except ValueError:
            raise CredstreamError(
                f"{place}: the label is {label[:40]!r}. It must be trusted or untrusted, or else 1 or 0."
            ) from None
        event = cells.get("event", "").casefold()
        examples.append(Example(unescape(cells["text"]), trusted, event, cells.get("lang") or None))
    return [each for each in examples if each.key]


class LabelledProfile(NamedTuple):
    profile: Profile
    genuine: bool
    family: str = ""
    """Names the operator or tool that made the bot. Empty if unknown."""
    account_id: str = ""


def read_profiles(path: Path, *, genuine: bool | None = None) -> list[LabelledProfile]:
    """Skips rows that lack one of COUNTS. `genuine` is the label of all rows, for a file without labels."""
    labelled, left_out = [], 0
    for row in read_table(path, _PROFILE_COLUMNS, COUNTS):
        profile = _profile(row)
        label = _account_label(row) if genuine is None else genuine
        family = _cell(row, "family", str.casefold, "a name") or ""
        if None in (profile.followers, profile.friends, profile.statuses):
            left_out += 1
        else:
            labelled.append(LabelledProfile(profile, label, family, row.cells.get("id", "")))
    if left_out:
        log.warning("Left out %d rows of %s that lack a follower, friend or post count.", left_out, path)
    return labelled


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
    genuine = _flag(row, "genuine")
    if genuine is not None:
        return genuine
    bot = _flag(row, "bot")
    if bot is not None:
        return not bot
    if row.cells.get("label", "").lower() in _FLAGS:
        raise CredstreamError(
            f"{row.place}: the label {row.cells['label']!r} is ambiguous. Name the column genuine or bot."
        )
    genuine = _cell(row, "label", partial(is_favourable, kind="account"), "genuine or bot")
    if genuine is None:
        raise CredstreamError(f"{row.place} has no label. It needs a column label that says genuine or bot.")
    return genuine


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


def whole_number(text: str) -> int:
    """Parses a number that has no fraction, so that 1,234 and 1.234 mean the same. Raises ValueError."""
    if re.fullmatch(r"\d(\.\d+)?[eE]\+?\d\d?", text):  # R writes 100000 as 1e+05.
        text = f"{float(text):.2f}"
    match = _WHOLE_NUMBER.fullmatch(text)
    if not match:
        raise ValueError(text)
    return int(re.sub(r"[^-\d]", "", match[1]))
