"""Reads tables of bare texts or of profiles, which the Python API scores without storing them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...core.errors import CredstreamError
from ...core.fields import Network
from ...core.post import Post, Profile
from ..formats.records import read_profile, some_keys
from ..formats.values import PARSE_ERRORS, unescape
from .columns import Counts
from .dates import Dates
from .fields import meanings, normalised
from .mapping import ColumnMapping, NoPosts, heading_of
from .posts import handles_of, networks_of, posts_with_references, profiles_of
from .report import TableReport
from .rows import BATCH_ROWS, Rows
from .settings import Layout, TableSettings, layout_of
from .values import Values

Record = dict[str, Any]

_SEEN_AT = ("asof", "crawledat", "collectedat", "retrievedat")
_WORD = re.compile(r"[^\W\d]{2}")
_OWNER = re.compile("user(?!name)|author|account")


class PartialTable:
    """A table in memory that holds less than whole posts. Each row gives exactly one result."""

    def __init__(self, origin: str, settings: TableSettings, report: TableReport) -> None:
        self._origin, self._settings, self._report = origin, settings, report

    def posts(self, records: Sequence[Record]) -> list[Post]:
        """A post for each record. Raises CredstreamError if no column holds texts.

        Row numbers stand in for post and author ids. A retweet gets its original's text, if given.
        """
        columns = _by_column(records)
        values, layout = self._values(columns, self._settings, range(len(records)))
        self._require(values, columns, "text")
        posts, _ = posts_with_references(values, layout, None)
        for row, (post, original) in enumerate(zip(posts, values["retweeted.text"], strict=True)):
            post.id = post.author_id = str(row)
            post.created_at, post.retweet_of = post.created_at or 0, None
            post.text = unescape(original) if original else post.text
        return posts

    def profiles(self, records: Sequence[Record], as_of: int) -> list[tuple[Network, Profile | None]]:
        """`as_of` is the time of the profiles that do not say when they were seen. An empty row has None."""
        found: dict[int, tuple[Network, Profile | None]] = {}
        for row, record in enumerate(records):
            if not record:
                found[row] = "x", None
            # The rules for tables, below, are more lenient and name the bad cell.
            with suppress(*PARSE_ERRORS):
                user = read_profile(record, as_of)
                if user:
                    found[row] = user
        rows = [row for row in range(len(records)) if row not in found]
        if rows:
            found |= zip(rows, self._from_table([records[row] for row in rows], rows, as_of), strict=True)
        return [found[row] for row in range(len(records))]

    def _from_table(
        self, records: Sequence[Record], rows: Sequence[int], as_of: int
    ) -> list[tuple[Network, Profile]]:
        columns, given = _by_column(records), dict(self._settings.columns)
        renamed = columns
        if not any(_holds_posts(heading, cells) for heading, cells in columns.items()):
            seen_at = next((each for each in columns if normalised(each) in _SEEN_AT), "")
            given.setdefault("created_at", seen_at)
            renamed = {each if each in given.values() else _of_user(each): columns[each] for each in columns}
        values, _ = self._values(renamed, replace(self._settings, columns=given), rows)
        self._require(values, columns, "followers")
        handles = handles_of(values, None)
        profiles = profiles_of(values, handles, [time or as_of for time in values["created_at"]])
        for heading, row, cause in values.all_errors():
            self._report.left_out(heading.removeprefix("user."), str(cause), self._origin, rows[row])
        return list(zip(networks_of(values, handles), profiles, strict=True))

    def _values(
        self, columns: dict[str, list[Any]], settings: TableSettings, lines: Sequence[int]
    ) -> tuple[Values, Layout]:
        rows, layout = Rows(columns, lines, (), typed=True), layout_of(columns)
        paths = [path for heading in columns for path in rows.paths((heading,))]
        wanted = [path for path in paths if settings.columns or meanings(heading_of(path))]
        wanted += [(each,) for each in settings.columns.values() if each in columns]  # even if it holds JSON
        samples = {path: rows.cells(path)[:BATCH_ROWS] for path in wanted}
        try:
            mapping = ColumnMapping(samples, layout, settings)
        except NoPosts as error:
            raise CredstreamError(f"{self._origin} appears to be {error}.") from None
        parsers = {name: mapping.column(name) for name in mapping.paths}
        values = Values(rows, mapping, parsers, unquote_formulas=False)
        for name, parser in parsers.items():
            if isinstance(parser, Dates | Counts):  # what 01/02/2020 means depends on the whole column
                parser.read(values.cells(name))
                parser.is_fully_read = True
        return values, layout

    def _require(self, values: Values, columns: dict[str, list[Any]], field: str) -> None:
        if field not in values:
            raise CredstreamError(
                f"{self._origin} has no column with the {field} (columns: {some_keys(columns)}). "
                f"Name it with columns={{{field!r}: NAME}}."
            )


def _by_column(records: Sequence[Record]) -> dict[str, list[Any]]:
    headings = dict.fromkeys(key for keys in dict.fromkeys(map(tuple, records)) for key in keys)
    return {heading: [each.get(heading) for each in records] for heading in headings}


def _holds_posts(heading: str, cells: list[Any]) -> bool:
    """A heading like `tweets` may be a count, and a user object's `status` is only its last post."""
    is_named_so = "text" in meanings(heading) and not heading.startswith("status.")
    return is_named_so and any(isinstance(each, str) and _WORD.search(each) for each in cells)


def _of_user(heading: str) -> str:
    """In a table of profiles, `created_at` or `likes` are the account's, and not a post's."""
    return heading if _OWNER.match(normalised(heading)) else f"user.{heading}"
