"""A batch of a table's rows. They are held by column, because columns are judged and parsed as a whole."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...core.items import Entry
from ..formats.values import BadRecord

BATCH_ROWS = 1000
BATCH_BYTES = 2 * 1024 * 1024

ColumnPath = tuple[str, ...]
"""A heading, and then the keys that lead into the dictionaries in its cells."""

NumberedList = list[tuple[str, int, str]]
"""For each column of one list: its heading, its item's number, and its key in that item, if it has one."""

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "null", "NULL", "\\N")
)
"""The ways in which tools write an empty cell."""

_INDEXED = re.compile(r"(.*?[^\W\d])(?:[/.\[]|[_ ](?=\d+[_ ]))(\d{1,3})\]?(?:[/._ ](.+))?")
_NUMBERED = re.compile(r"(.*(?:url|link|tag|mention)s?)[ _-]?(\d{1,3})()", re.IGNORECASE)
_MAX_DEPTH = 4
_MAX_PATHS = 2000
_encode = msgspec.json.Encoder(enc_hook=str).encode


class Rows:
    def __init__(
        self,
        columns: Mapping[str, Sequence[Any]],
        lines: Sequence[int],
        raws: Sequence[bytes],
        damaged: Sequence[Entry] = (),
        *,
        typed: bool = False,
    ) -> None:
        """`lines` and `raws` are each row's number and bytes, for rejects.

        `damaged` has the rows in between that could not be split into cells. `typed` means that cells may be
        numbers, lists and so on, and not only text as in CSV.
        """
        self.columns, self.lines, self.raws, self.damaged, self.typed = columns, lines, raws, damaged, typed
        self.lists: Mapping[str, NumberedList] = {}
        """Numbered columns that `cells` gives as one column of lists, under the heading that is the key."""
        self._parsed: dict[ColumnPath, list[dict[str, Any]]] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, path: ColumnPath) -> Sequence[str]:
        """A column's cells as text, so that every kind of file is read by the same rules."""
        if path[0] in self.lists:
            return self._as_lists(self.lists[path[0]])
        values = self._values(path)
        if len(path) == 1 and not self.typed:
            return values
        kinds = set(map(type, values))
        if kinds == {str}:
            return values
        as_text = _as_text if list in kinds or dict in kinds else str
        return ["" if value is None else as_text(value) for value in values]

    def paths(self, path: ColumnPath) -> Iterator[ColumnPath]:
        """The path itself, or if its cells are dictionaries, the paths to all that they hold."""
        filled = [each for each in self._values(path) if each and (type(each) is not str or len(each) > 4)]
        first = filled[:9]
        if len(path) == _MAX_DEPTH or sum(map(bool, map(_dictionary, first))) * 2 <= len(first):
            yield path
            return
        dictionaries = self._dictionaries(path)
        for key in list(dict.fromkeys(key for each in dictionaries for key in each))[:_MAX_PATHS]:
            if isinstance(key, str):
                yield from self.paths((*path, key))

    def _as_lists(self, members: NumberedList) -> list[str]:
        """Each row's items as a JSON list. An item with several columns is a dictionary."""
        items: dict[int, dict[int, dict[str, str]]] = {}
        for heading, number, key in members:
            for row, cell in enumerate(self.cells((heading,))):
                if cell not in MISSING:
                    items.setdefault(row, {}).setdefault(number, {})[key] = cell
        cells = [""] * len(self)
        for row, by_number in items.items():
            cells[row] = _as_text([item.get("", item) for item in by_number.values()])
        return cells

    def _values(self, path: ColumnPath) -> Sequence[Any]:
        if len(path) == 1:
            return self.columns.get(path[0]) or [""] * len(self)
        key = path[-1]
        return [each.get(key) for each in self._dictionaries(path[:-1])]

    def _dictionaries(self, path: ColumnPath) -> list[dict[str, Any]]:
        if path not in self._parsed:
            self._parsed[path] = list(map(_dictionary, self._values(path)))
        return self._parsed[path]


def numbered_lists(headings: Collection[str]) -> dict[str, NumberedList]:
    """Finds the lists that were spread over columns such as `urls/0/url`, `urls[1].url` or `hashtag_2`."""
    lists: dict[str, NumberedList] = {}
    for heading in headings:
        found = _INDEXED.fullmatch(heading) or _NUMBERED.fullmatch(heading)
        if found and found[1] not in headings:
            key = re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", found[3] or "").lower()
            lists.setdefault(found[1], []).append((heading, int(found[2]), key))
    return lists


def unique_headings(headings: Sequence[str]) -> list[str]:
    """Makes headings unique, by adding the column's number to one that is empty or repeated."""
    named: dict[str, None] = {}
    for number, heading in enumerate(map(str.strip, headings), 1):
        while not heading or heading in named:
            heading = f"{heading} ({number})".lstrip()
        named[heading] = None
    return list(named)


def _dictionary(value: object) -> dict[str, Any]:
    if type(value) is str and value.startswith("{"):
        with suppress(BadRecord):
            value = parse_cell(value)
    return value if type(value) is dict else {}


def _as_text(value: object) -> str:
    try:
        return value if type(value) is str else _encode(value).decode()
    except (ValueError, TypeError, RecursionError):
        return ""


_DATETIME = re.compile(r"datetime\.datetime\(((?:\d+, ){4,6}\d+), tzinfo=[\w.]*utc\)")
_MAX_LENGTH = 200_000


def parse_cell(cell: str) -> object:
    """Parses a list or dictionary that is written as JSON or as Python prints it. Raises BadRecord."""
    try:
        return msgspec.json.decode(_as_json(cell))
    except (ValueError, RecursionError):
        return parse_python(_DATETIME.sub(_as_iso, cell))


def parse_python(cell: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of an unknown escape
            return ast.literal_eval(cell[:_MAX_LENGTH])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        raise BadRecord("the cell is not a whole list or dictionary") from None


def _as_json(cell: str) -> str:
    """Rewrites a Python literal as JSON where that is safe, since Python's parser is ten times slower.

    It is safe if the cell has no `"` and no escaped quote: then every `'` starts or ends a string.
    """
    if '"' in cell or "\0" in cell or "\\'" in cell:
        return cell
    parts = cell.split("'")
    between = "\0".join(parts[::2]).replace("None", "null").replace("True", "true").replace("False", "false")
    parts[::2] = between.split("\0")
    return '"'.join(parts)


def _as_iso(found: re.Match[str]) -> str:
    return "'{}-{:0>2}-{:0>2} {:0>2}:{:0>2}:{:0>2}'".format(*found[1].split(", "), 0)
