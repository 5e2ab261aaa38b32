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
_USUAL_HEADINGS = {"domain": ("site", "url"), "score": ("rating",)}
"""These only help to tell the header from a title. The columns are chosen by their values."""
_RATING_HEADINGS = ("quality|credib|trust|reliab|factual|pc1", "rating|score", "")
"""From the most telling to any heading."""
_OTHER_MEASURE = re.compile(
    r"bias|lean|slant|partisan|ideolog|politic|rank|popular|traffic|count|confidence|risk|fake|"
    r"(?:mis|dis)info|(?:un|non|dis|mis|low)[ _-]?(?:quality|credib|trust|reliab)",
    re.IGNORECASE,
)
"""A column that measures something else, or in which more is worse, is taken only if the user names it."""


class RatingList(NamedTuple):
    ratings: dict[str, float]
    column: str
    """The heading of the column that held the ratings."""
    skipped: Counter[str]
    """How many rows were skipped, by reason."""


def read_rating_list(path: Path, column: str | None = None) -> RatingList:
    """`column` names the ratings' column, if the user did. A domain listed twice gets its lower rating."""
    headings, rows = _read_table(path)
    domain_at = max(range(len(headings)), key=lambda place: sum(_is_domain(row[place]) for row in rows))
    score_at = _score_column(path, headings, rows, column)
    found = RatingList({}, headings[score_at], Counter())
    for row in rows:
        address = canonical(row[domain_at])
        site, rating = site_of(address), _number(row[score_at])
        if not _is_domain(row[domain_at]):
            found.skipped["name no domain"] += 1
        elif address != f"https://{site}":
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
    """The headings, and rows that are at least as wide. A table without a header gets numbered columns."""
    rows = [cells for _, cells in read_lines(path, _USUAL_HEADINGS) if "".join(cells).strip()] or [["-"]]
    width = len(rows[0])
    if any(_number(cell) is not None for cell in rows[0]):
        headings = [f"column {place}" for place in range(1, width + 1)]
    else:
        headings = [cell.strip() for cell in rows.pop(0)]
    return headings, [row + [""] * (width - len(row)) for row in rows]


def _score_column(path: Path, headings: list[str], rows: list[list[str]], named: str | None) -> int:
    """The named column, or the one whose heading says most clearly that it rates. A tie is not guessed."""
    if named in headings:
        return headings.index(named)
    numeric = [at for at in range(len(headings)) if any(_number(row[at]) is not None for row in rows)]
    possible = [at for at in numeric if not _OTHER_MEASURE.search(headings[at])]
    for words in _RATING_HEADINGS:
        likely = [at for at in possible if re.search(words, headings[at], re.IGNORECASE)]
        if named is None and len(likely) == 1:
            return likely[0]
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
