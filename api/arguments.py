"""The types of the Python interface's arguments, and their conversion to the program's own types."""

from os import PathLike, fspath
from pathlib import Path

from .queries.filter_options import Filters as Filters
from .queries.filter_options import Moment as Moment
from .queries.filter_options import Texts as Texts
from .queries.filters import CONDITION_FIELDS, Filter, parse_moment

Location = str | PathLike[str]


def absolute_location(store: Location) -> str:
    """A name that still finds the store after the caller changes directory."""
    name = fspath(store)
    return name if "://" in name else str(Path(name).expanduser().absolute())


def listed(texts: Texts) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def millis(moment: Moment | None) -> int | None:
    return parse_moment(None if moment is None else str(moment))


def filter_of(
    kind: str, topic: Texts, where: Texts, since: Moment | None, until: Moment | None, search: str = ""
) -> Filter:
    wanted = Filter(topics=listed(topic), search=search).where(listed(where), CONDITION_FIELDS[kind])
    return wanted.during(millis(since), millis(until))
