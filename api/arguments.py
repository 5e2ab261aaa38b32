"""The types of the Python interface's arguments, and their conversion to the program's own types."""

from os import PathLike, fspath
from pathlib import Path

from .queries.filter_options import Moment as Moment
from .queries.filter_options import Texts as Texts
from .queries.filters import parse_moment

Location = str | PathLike[str]


def absolute_location(store: Location) -> str:
    """A name that still finds the store after the caller changes directory."""
    name = fspath(store)
    return name if "://" in name else str(Path(name).expanduser().absolute())


def listed(texts: Texts) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def millis(moment: Moment | None) -> int | None:
    return parse_moment(None if moment is None else str(moment))
