"""What a caller may pass, and what the rest of the program needs of it."""

from collections.abc import Iterable
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path

from .queries.filters import NUMBERS, Filter, parse_moment

Location = str | PathLike[str]
Texts = str | Iterable[str]
"""One, or several."""
Moment = str | datetime
"""ISO 8601, or a datetime. Either is in UTC unless it says otherwise."""


def lasting(store: Location) -> str:
    """A name that still finds the store after a change of directory."""
    name = fspath(store)
    return name if "://" in name else str(Path(name).expanduser().absolute())


def listed(texts: Texts) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def filter_of(
    kind: str, topic: Texts, where: Texts, since: Moment | None, until: Moment | None, search: str = ""
) -> Filter:
    wanted = Filter(topics=listed(topic), search=search).where(listed(where), NUMBERS[kind])
    return wanted.during(parse_moment(since), parse_moment(until))
