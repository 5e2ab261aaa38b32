"""Narrowing rows down. A condition holds for one value or for a whole column alike."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct

from ...core.errors import CredstreamError
from ...core.fields import FOREVER, Network

ACCOUNT_NUMBERS = (
    "credibility",
    "credibility_class",
    "predicted_class",
    "authenticity",
    "posts",
    "followers",
    "friends",
    "verified",
    "retweet_rate",
    "cred_rt",
    "utility_rt",
    "cred_social",
    "balance_social",
    "cred_social_topic",
    "focus",
)
POST_NUMBERS = ("text_trust", "next_mention_verified", "retweet_count", "is_retweet")

_COMPARISONS: dict[str, Callable[[Any, float], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}
_CONDITION = re.compile(r"(\w+)\s*([<>]=?|=)=?\s*(\S+)")
_BOOLEANS = {"true": "1", "false": "0"}


class Condition(Struct, frozen=True):
    field: str
    comparison: str
    value: float

    @classmethod
    def parse(cls, text: str, fields: Sequence[str]) -> "Condition":
        malformed = CredstreamError(
            f"Write a condition as FIELD, one of < <= = >= >, and a number, such as '{fields[0]}>=0.5'; "
            f"got {text!r}."
        )
        if not (parts := _CONDITION.fullmatch(text.strip().lower())):
            raise malformed
        field, comparison, number = parts.groups()
        if field not in fields:
            raise CredstreamError(f"Cannot filter by {field!r}. The fields are {', '.join(fields)}.")
        try:
            value = float(_BOOLEANS.get(number, number))
        except ValueError:
            raise malformed from None
        if math.isnan(value):
            raise malformed
        return cls(field, comparison, value)

    def holds(self, values: Any) -> Any:
        """Never for an unknown value, be that None or NaN."""
        return values is not None and _COMPARISONS[self.comparison](values, self.value)


class Filter(Struct, frozen=True, kw_only=True):
    """What is left empty lets everything through."""

    topics: tuple[str, ...] = ()
    network: Network | None = None
    conditions: tuple[Condition, ...] = ()
    account: str | None = None
    """An id or a handle."""
    since: int = 0
    until: int = FOREVER + 1
    languages: frozenset[str] = frozenset()
    """These last three are about posts."""


def topic_names(specs: Iterable[str]) -> tuple[str, ...]:
    """Takes NAME=TERMS too, because the variable or file that names the topics also feeds `replay`."""
    return tuple(spec.partition("=")[0].strip() for spec in specs)
