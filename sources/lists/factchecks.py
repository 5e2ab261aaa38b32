"""Reads fact checks: ClaimReview JSON in any wrapping, or a table."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import CredstreamError
from ...core.factchecks import MAX_CHECKS, MAX_TEXT, FactCheck
from ...core.links import canonical
from ...runtime.table_files import json_values, read_table, unpacked
from ...store.ratings import site_of

_COLUMNS = {
    "claim": ("vclaim", "claimreviewed", "claim_reviewed", "claim_text", "statement", "text"),
    "title": ("headline",),
    "verdict": ("rating", "textualrating", "textual_rating", "label"),
    "url": ("review_url", "link"),
    "publisher": ("fact_checker", "organization", "organisation"),
}
_REVIEWS = re.compile(r'\s*[\[{].*?"claimReview(?:ed)?"\s*:', re.DOTALL)
_SCRIPT = re.compile(r"<script[^<>]*ld\+json[^<>]*>(.*?)(?:</script\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_WEB_ADDRESS = re.compile(r'https?://\w[^\s<>"\\]*', re.IGNORECASE)


class FactCheckList(NamedTuple):
    checks: list[FactCheck]
    problems: Counter[str]
    """How many entries had each problem. The keys complete a sentence that starts with the count."""


def read_factcheck_list(path: Path) -> FactCheckList:
    reviews = _read_reviews(path)
    entries = (row.cells for row in read_table(path, _COLUMNS, ["claim"])) if reviews is None else reviews
    checks: dict[object, FactCheck] = {}
    problems = Counter[str]()
    for entry in entries:
        claim, title, verdict, url, publisher = (_tidy(entry.get(name, "")) for name in _COLUMNS)
        if not claim:
            problems["have no claim, and were skipped"] += 1
            continue
        if url and not (_WEB_ADDRESS.fullmatch(url) and len(url) < MAX_TEXT):
            problems["have an address that is not http or https, and were kept without it"] += 1
            url = None
        check = FactCheck(claim, title, verdict, url, publisher or site_of(canonical(url or "")) or None)
        if checks.setdefault(check.identity, check) is not check:
            problems["repeat an earlier one, and were skipped"] += 1
        if len(checks) > MAX_CHECKS:
            raise CredstreamError(f"{path} has more fact checks than the {MAX_CHECKS:,} that a store holds.")
    if not checks:
        raise CredstreamError(f"{path} has no fact check with a claim.")
    return FactCheckList(list(checks.values()), problems)


def _tidy(text: str) -> str | None:
    return _BLANKS.sub(" ", text[:MAX_TEXT]).strip() or None


def _read_reviews(path: Path) -> list[Mapping[str, str]] | None:
    """The entries of a ClaimReview JSON file, or None if the file is something else."""
    with unpacked(path) as data:
        text = data.decode(json.detect_encoding(data), "replace")
        if text.lstrip().startswith("<"):  # a saved page, or Data Commons' research file
            text = "\n".join(_SCRIPT.findall(text))
        return list(_reviews_in(json_values(text))) if _REVIEWS.match(text) else None


def _reviews_in(value: Any) -> Iterator[Mapping[str, str]]:
    """Finds reviews at any depth, which covers a web page's `@graph` and Data Commons' feed."""
    if isinstance(value, dict) and "claimReviewed" in value:
        yield _from_schema_org(value)
    elif isinstance(value, dict) and "text" in value and isinstance(value.get("claimReview"), list):
        yield from (_from_google(value, review) for review in value["claimReview"])
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _reviews_in(each)


def _from_schema_org(review: Any) -> dict[str, str]:
    score, best = (_text(review, "reviewRating", name) for name in ("ratingValue", "bestRating"))
    return {
        "claim": _text(review, "claimReviewed"),
        "title": _text(review, "headline") or _text(review, "name"),
        "verdict": _text(review, "reviewRating", "alternateName")
        or _text(review, "reviewRating", "name")
        or (f"{score} of {best}" if score and best else score),
        "url": _text(review, "url"),
        "publisher": _text(review, "publisher", "name") or _text(review, "author", "name"),
    }


def _from_google(claim: Any, review: Any) -> dict[str, str]:
    """Reads a result of `claims:search` in Google's Fact Check Tools API."""
    return {
        "claim": _text(claim, "text"),
        "title": _text(review, "title"),
        "verdict": _text(review, "textualRating"),
        "url": _text(review, "url"),
        "publisher": _text(review, "publisher", "name") or _text(review, "publisher", "site"),
    }


def _text(value: Any, *keys: str) -> str:
    """The text at a path of keys, or "". In JSON-LD, any value may come in a list or under `@value`."""
    if isinstance(value, list):
        return next(filter(None, (_text(each, *keys) for each in value)), "")
    if isinstance(value, dict):
        return _text(value.get(keys[0] if keys else "@value"), *keys[1:])
    if keys or value is None:
        return ""
    # Publishers leave HTML entities in. Those without a `;` stay, or an address would lose its `&copy=`.
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), str(value))
