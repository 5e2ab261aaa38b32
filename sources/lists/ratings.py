"""Reads a table of domains and their ratings, as published lists have it."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ...core.errors import CredstreamError
from ...core.links import canonical
from ...runtime.table_files import read_lines
from ...store.ratings import site_of

_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)*\.[^\W\d_][\w-]+")
_SCORE_HEADING = re.compile(r"rating|score|quality|credib|trust|pc1", re.IGNORECASE)


class RatingList(NamedTuple):
    ratings: dict[str, float]
    column: str
    """Where they were taken from."""
    skipped: Counter[str]
    """Rows, by the reason."""


def read_rating_list(path: Path, column: str | None = None) -> RatingList:
    """A domain that is listed twice gets the lower rating."""
    headings, rows = _read_table(path)
    domains = max(range(len(headings)), key=lambda place: sum(_is_domain(row[place]) for row in rows))
    scores = _score_column(path, headings, rows, column)
    found = RatingList({}, headings[scores], Counter())
    for row in rows:
        address, rating = canonical(row[domains]), _number(row[scores])
        if not _is_domain(row[domains]):
            found.skipped["name no domain"] += 1
        elif address != f"https://{(site := site_of(address))}":
            found.skipped["rate only a part of a site"] += 1
        elif rating is None:
            found.skipped["have no rating"] += 1
        elif not 0 <= rating <= 1:
            raise CredstreamError(f"{path} rates {site} {rating:g}. Scale the ratings to lie from 0 to 1.")
        else:
            found.ratings[site] = min(rating, found.ratings.get(site, 1))
    if not found.ratings:
        raise CredstreamError(f"{path} has no row with a domain and a rating from 0 to 1.")
    return found


def _read_table(path: Path) -> tuple[list[str], list[list[str]]]:
    """Columns without headings are numbered."""
    first, *rows = [cells for _, cells in read_lines(path, _likeness) if "".join(cells).strip()] or [["-"]]
    if any(_number(cell) is not None for cell in first):
        first, rows = [f"column {place}" for place in range(1, len(first) + 1)], [first, *rows]
    return [cell.strip() for cell in first], [row + [""] * (len(first) - len(row)) for row in rows if row]


def _likeness(cells: list[str]) -> int:
    """A title above the header has one cell."""
    return sum(bool(cell.strip()) for cell in cells) > 1


def _score_column(path: Path, headings: list[str], rows: list[list[str]], named: str | None) -> int:
    """The first column of numbers whose heading says so, or the only one."""
    if named in headings:
        return headings.index(named)
    numeric = [at for at in range(len(headings)) if any(_number(row[at]) is not None for row in rows)]
    likely = [at for at in numeric if _SCORE_HEADING.search(headings[at])]
    if named is None and (likely or len(numeric) == 1):
        return (likely or numeric)[0]
    choice = f"Name one of {', '.join(headings[at] for at in numeric)} with --column."
    raise CredstreamError(f"Cannot find the ratings in {path}. {choice if numeric else 'It has no numbers.'}")


def _is_domain(cell: str) -> bool:
    return _DOMAIN.fullmatch(site_of(canonical(cell))) is not None


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return None if math.isnan(number) else number
