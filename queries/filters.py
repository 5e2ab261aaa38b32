"""The filter that every query takes: topics, a window of time, and conditions such as `followers>=100`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, get_args

from msgspec import Struct, structs

from ..core.equations import EQUATIONS
from ..core.errors import CredstreamError
from ..core.fields import DAY, FOREVER, HOUR, Network, network_named, now, to_millis
from ..core.labels import Verdict
from ..core.scores import ACCOUNT_COLUMNS, POST_COLUMNS, Stance
from .filter_options import FILTER_OPTIONS

REACH = ("retweets_received", "retweeters", "inauthentic_retweeters")
"""The fields that `accounts/figures.py` computes."""
ACCOUNT_NUMBERS = (
    *("credibility", "credibility_class", "posts", "followers", "friends", "verified", "retweet_rate"),
    *("statuses", "favourites", "listed", *REACH, "link_rating", *ACCOUNT_COLUMNS, *EQUATIONS),
)
POST_FIELDS = (
    *POST_COLUMNS,
    *("retweet_count", "like_count", "reply_count", "quote_count", "is_retweet", "has_media", "link_rating"),
    "label",
)
POST_ORDERS = (
    "created_at",
    *(name for name in POST_FIELDS if name not in ("stance", "is_retweet", "has_media", "label")),
)
LINK_NUMBERS = ("accounts", "posts", "retweets", "link_rating", "top_account_share")
STORY_COUNTS = ("posts", "accounts", "retweets", "recent_posts", "rise", "denials", "questions")
CONDITION_FIELDS = {
    "accounts": (*ACCOUNT_NUMBERS, "label"),
    "posts": POST_FIELDS,
    "stories": (*STORY_COUNTS, "spread", "reported_retweets", "checkworthy", "factcheck_similarity"),
    "groups": ("accounts", "shared_acts", "posts", "strength", "followers", "retweets"),
    "links": LINK_NUMBERS,
    "edges": ("weight",),
}
"""The fields that a condition may name, for each kind of row."""

_WORDS = {"stance": get_args(Stance), "label": get_args(Verdict)}
"""The fields that hold one of a few words, and not a number."""
_CONDITION = re.compile(r"(\w+)\s*([<>]=?|=)=?\s*(\S+)")
_BOOLEANS = {"true": "1", "false": "0"}
_UNITS = {"s": 1000, "m": HOUR // 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_TIME_AGO = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?) ?([smhdw])")


class BadQuery(CredstreamError):
    """The query is malformed. The API answers it with status 400."""


def parse_moment(moment: str | datetime | None) -> int | None:
    """Turns an ISO 8601 time, or a time ago such as `90m`, into milliseconds since 1970.

    A time without a zone is in UTC.
    """
    if isinstance(moment, str):
        if ago := _TIME_AGO.fullmatch(moment.strip()):
            return max(now() - round(float(ago[1]) * _UNITS[ago[2]]), 0)
        try:
            moment = datetime.fromisoformat(moment)
        except ValueError:
            raise BadQuery(
                f"Write {moment!r} as 2016-03-31 or 2016-03-31T14:00+02:00, or as a time ago: 90m, 6h or 2d."
            ) from None
    return None if moment is None else max(to_millis(moment), 0)


def parse_duration(typed: str) -> int:
    """Turns a length of time such as `90m` into milliseconds."""
    parts = _TIME_AGO.fullmatch(typed.strip())
    millis = round(float(parts[1]) * _UNITS[parts[2]]) if parts else 0
    if not 1000 <= millis <= FOREVER:
        raise BadQuery(f"Write a period as 30s, 90m, 6h, 2d or 1w, of at least a second; got {typed!r}.")
    return millis


class Condition(Struct, frozen=True):
    field: str
    comparison: str
    value: float | str

    @classmethod
    def parse(cls, text: str, fields: Sequence[str]) -> "Condition":
        malformed = BadQuery(
            f"Write a condition as FIELD, one of < <= = >= >, and a number, such as '{fields[0]}>=0.5'; "
            f"got {text!r}."
        )
        if not (parts := _CONDITION.fullmatch(text.strip().lower())):
            raise malformed
        field, comparison, number = parts.groups()
        if field not in fields:
            raise BadQuery(f"Cannot filter by {field!r}. The fields are {', '.join(fields)}.")
        if words := _WORDS.get(field):
            if comparison != "=" or number not in words:
                raise BadQuery(f"Write {field}= and one of {', '.join(words)}; got {text!r}.")
            return cls(field, comparison, number)
        try:
            value = float(_BOOLEANS.get(number, number))
        except ValueError:
            raise malformed from None
        if math.isnan(value):
            raise malformed
        return cls(field, comparison, value)


class Filter(Struct, frozen=True, kw_only=True):
    """Which rows a reader wants. A field that is left at its default lets every row through."""

    topics: tuple[str, ...] = ()
    network: Network | None = None
    conditions: tuple[Condition, ...] = ()
    account: str | None = None
    """An id or a handle."""
    since: int = 0
    until: int = FOREVER + 1
    """The window, in milliseconds. Scores are computed as if the store held only the window's posts."""
    languages: frozenset[str] = frozenset()
    search: str = ""
    """Words that a post's text must have."""
    story: str | None = None
    group: str | None = None
    link: str | None = None
    public: bool = False
    """Leave out the accounts that ask for a signed-in reader."""

    @classmethod
    def parse(cls, given: Mapping[str, Any], kind: str | None = None, *, public: bool = False) -> "Filter":
        """The filter that a user's `Filters` ask for. `kind` names the rows that `where` is about."""
        if unknown := sorted(given.keys() - FILTER_OPTIONS.keys()):
            raise TypeError(f"{unknown[0]!r} is not a filter. The filters are {', '.join(FILTER_OPTIONS)}.")
        values = {name: _checked(name, given.get(name)) for name in FILTER_OPTIONS}
        codes = ",".join(values.pop("lang")).lower().replace(",", " ").split()
        topics, conditions = values.pop("topic"), values.pop("where")
        since, until = parse_moment(values.pop("since")), parse_moment(values.pop("until"))
        texts = {name: value for name, value in values.items() if value}
        if "network" in texts:
            try:
                texts["network"] = network_named(texts["network"])
            except CredstreamError as error:
                raise BadQuery(str(error)) from None
        wanted = cls(topics=topics, languages=frozenset(codes), public=public, **texts)
        if conditions and not kind:
            raise BadQuery("Only a list takes `where`.")
        return wanted.where(conditions, CONDITION_FIELDS[kind] if kind else ()).during(since, until)

    @property
    def narrows_posts(self) -> bool:
        """Whether it leaves out posts by anything but their topic and network, which running sums know."""
        return self != Filter(
            topics=self.topics, network=self.network, conditions=self.conditions, public=self.public
        )

    @property
    def has_window(self) -> bool:
        return self.since > 0 or self.until <= FOREVER

    @property
    def span(self) -> tuple[int, int]:
        return self.since, self.until

    def admits_topic(self, network: Network, topic: str) -> bool:
        return (not self.topics or topic in self.topics) and self.network in (None, network)

    def during(self, since: int | None, until: int | None) -> "Filter":
        if since is not None and until is not None and since >= until:
            raise BadQuery("The window is empty: `since` must be earlier than `until`.")
        return structs.replace(self, since=since or 0, until=FOREVER + 1 if until is None else until)

    def where(self, conditions: Iterable[str], fields: Sequence[str]) -> "Filter":
        """The filter with these conditions, which may name only the given `fields`."""
        return structs.replace(self, conditions=tuple(Condition.parse(text, fields) for text in conditions))

    def also(self, condition: Condition) -> "Filter":
        return structs.replace(self, conditions=(*self.conditions, condition))


def encodable(typed: str) -> str:
    """Replaces lone surrogates, which a command line can hold but neither a store nor Arrow accepts."""
    return typed.encode(errors="replace").decode()


def _checked(name: str, value: Any) -> Any:
    """A filter's value as a text or None, or as a tuple of texts if it can be repeated."""
    option = FILTER_OPTIONS[name]
    is_several = isinstance(value, Iterable) and not isinstance(value, str)
    if is_several and not option.repeats:
        raise BadQuery(f"`{name}` takes one value, not several.")
    texts = []
    for each in value if is_several else [value]:
        text = "" if each is None else encodable(str(each)).strip()
        if len(text) > option.max_length:
            raise BadQuery(f"`{name}` can have up to {option.max_length:,} characters, not {len(text):,}.")
        if text:
            texts.append(text)
    if option.repeats:
        return tuple(texts)
    return texts[0] if texts else None
