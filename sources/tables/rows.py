"""A batch of a table's rows. They are held by column, because columns are judged and parsed as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from ...core.items import Entry
from ..formats.values import BadRecord
from .literals import parse_cell

BATCH_ROWS = 1000
BATCH_BYTES = 2 * 1024 * 1024

ColumnPath = tuple[str, ...]
"""A heading, and then the keys that lead into the dictionaries in its cells."""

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
        self._opened: dict[ColumnPath, list[dict[str, Any]]] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, path: ColumnPath) -> Sequence[str]:
        """A column's cells as text, so that every kind of file is read by the same rules."""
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
        opened = self._dictionaries(path)
        for key in list(dict.fromkeys(key for each in opened for key in each))[:_MAX_PATHS]:
            if isinstance(key, str):
                yield from self.paths((*path, key))

    def _values(self, path: ColumnPath) -> Sequence[Any]:
        if len(path) == 1:
            return self.columns.get(path[0]) or [""] * len(self)
        key = path[-1]
        return [each.get(key) for each in self._dictionaries(path[:-1])]

    def _dictionaries(self, path: ColumnPath) -> list[dict[str, Any]]:
        if path not in self._opened:
            self._opened[path] = list(map(_dictionary, self._values(path)))
        return self._opened[path]


def distinct(headings: Sequence[str]) -> list[str]:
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
