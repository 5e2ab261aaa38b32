"""The parsed values of a batch of rows, by field."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any, Self, TypeVar

from msgspec import Struct, structs

from ...core.fields import LIVE_NETWORKS
from ..formats.values import BadRecord
from .columns import Ambiguous, Column, names_nobody
from .dates import names_a_zone, time_in, with_times
from .fields import inner_field
from .ids import Ids, PostIds, is_near
from .mapping import ColumnMapping, heading_of, without_hashed_names
from .rows import Rows

S = TypeVar("S", bound=Struct)


class Values:
    """`values["text"]` is a list with an item for each row, or all None if the field has no column.

    A column is parsed when it is first asked for. `strip_guards` removes the apostrophe that credstream's CSV
    export puts before a cell that a spreadsheet would take for a formula.
    """

    def __init__(
        self, rows: Rows, mapping: ColumnMapping, columns: dict[str, Column], *, strip_guards: bool
    ) -> None:
        self.size = len(rows)
        self.mapping = mapping
        self._rows, self._columns, self._strip_guards = rows, columns, strip_guards
        self._role: str | None = None
        self._row_numbers: Sequence[int] | None = None
        self._cells: dict[str, Sequence[str]] = {}
        self._values: dict[str, list[Any]] = {}
        self._unclear: dict[str, dict[int, BadRecord]] = {}
        self._inner: list[Values] = []

    def inner(self, role: str, rows: Sequence[int]) -> Self:
        """The values of the retweeted or quoted posts that these rows hold."""
        inner = type(self)(self._rows, self.mapping, self._columns, strip_guards=self._strip_guards)
        inner.size, inner._role, inner._row_numbers = len(rows), role, rows
        self._inner.append(inner)
        return inner

    def __contains__(self, name: str) -> bool:
        return self._field(name) in self._columns

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._values:
            self._values[name] = self._read(name) if name in self else [None] * self.size
            if name == "id":
                self._complete_ids()
            elif name == "author_id" and self.has_text_ids:
                self._values[name] = [
                    None if each and names_nobody(each) else each for each in self._values[name]
                ]
            elif name == "created_at":
                self._complete_times()
        return self._values[name]

    def cells(self, name: str) -> Sequence[str]:
        """The field's cells before parsing."""
        if name not in self._cells:
            cells = self._raw(name)
            if name == "created_at" and "time_of_day" in self:
                cells = with_times(cells, self._raw("time_of_day"))
            if self._strip_guards:
                cells = _unguarded(cells)
            if name in ("handle", "name", "author_key"):
                cells = self._without_placeholders(cells)
            self._cells[name] = cells
        return self._cells[name]

    def own_cells(self) -> dict[str, Sequence[str]]:
        """The cells of the user's own columns, by name."""
        cells = {name: self._rows.cells(path) for name, path in sorted(self.mapping.kept.items())}
        return {name: _unguarded(each) for name, each in cells.items()} if self._strip_guards else cells

    @property
    def has_text_ids(self) -> bool:
        """Whether any id that was read so far has a form other than X's and Bluesky's."""
        return any(isinstance(each, Ids) and each.has_seen_text for each in self._columns.values())

    def is_filled(self, name: str) -> bool:
        return self.mapping.is_filled(self._field(name))

    def heading(self, name: str) -> str:
        return heading_of(self.mapping.paths[self._field(name)])

    def unclear(self, name: str, row: int) -> BadRecord | None:
        """Why the row's cell could not be parsed, if that happened."""
        return self._unclear.get(name, {}).get(row)

    def all_unclear(self) -> Iterator[tuple[str, int, BadRecord]]:
        """The heading, row and cause of each cell that could not be parsed."""
        for name, causes in self._unclear.items():
            for row, cause in causes.items():
                yield self.heading(name), self._row_numbers[row] if self._row_numbers else row, cause
        for inner in self._inner:
            yield from inner.all_unclear()

    @property
    def has_ambiguous_cells(self) -> bool:
        return any(isinstance(cause, Ambiguous) for *_, cause in self.all_unclear())

    def _field(self, name: str) -> str:
        return inner_field(self._role, name) if self._role else name

    def _raw(self, name: str) -> Sequence[str]:
        if name not in self:
            return [""] * self.size
        cells = self._rows.cells(self.mapping.paths[self._field(name)])
        return cells if self._row_numbers is None else [cells[row] for row in self._row_numbers]

    def _without_placeholders(self, names: Sequence[str]) -> Sequence[str]:
        """Or all unknown authors would be one account. An account with an id may really be called so."""
        ids = self["author_id"]
        if self.has_text_ids:
            names = without_hashed_names(names, self.cells("author_id"))
        if all(ids):
            return names
        placeholders = set(filter(names_nobody, set(names)))
        return ["" if name in placeholders and not ids[row] else name for row, name in enumerate(names)]

    def _read(self, name: str) -> list[Any]:
        column, cells = self._columns[self._field(name)], self.cells(name)
        values = column.read(cells)
        if unclear := column.unclear:
            self._unclear[name] = {row: unclear[cell] for row, cell in enumerate(cells) if cell in unclear}
        return values

    def _complete_ids(self) -> None:
        """Takes an id that is missing, rounded or only the collecting tool's from the post's address."""
        ids = self._values["id"]
        column = self._columns.get(self._field("id"))
        are_suspect = isinstance(column, PostIds) and column.fits_in_floats
        is_foreign = isinstance(column, PostIds) and column.is_text
        if "url" in self and (are_suspect or is_foreign or None in ids):
            for row, (cell, address) in enumerate(zip(self.cells("id"), self["url"], strict=True)):
                if not (address and address.post_id):
                    continue
                is_tools_own = is_foreign and address.network in LIVE_NETWORKS
                if is_tools_own or ((are_suspect or not ids[row]) and is_near(cell, address.post_id)):
                    ids[row] = address.post_id
            self._forget_repaired("id")

    def _complete_times(self) -> None:
        """Takes missing times from the ids, and converts local times to UTC."""
        times = self._values["created_at"]
        if "created_at" not in self:
            times[:] = map(time_in, self["id"])
        elif self.mapping.clock and not self._role:
            times[:] = self.mapping.clock.corrected(times, self.cells("created_at"), self["id"])
            self._forget_repaired("created_at")
        elif "utc_offset" in self or self.mapping.utc_offset:
            cells = self.cells("created_at")
            for row, own in enumerate(self["utc_offset"]):
                offset = self.mapping.utc_offset if own is None else own
                if offset and times[row] and not names_a_zone(cells[row]):
                    times[row] -= offset

    def _forget_repaired(self, name: str) -> None:
        values = self._values[name]
        self._unclear[name] = {
            row: why for row, why in self._unclear.get(name, {}).items() if not values[row]
        }


def _unguarded(cells: Sequence[str]) -> list[str]:
    return [cell if cell[1:2].isalnum() else cell.removeprefix("'") for cell in cells]


def build(kind: type[S], **columns: Iterable[Any]) -> list[S]:
    """Makes a struct for each row from columns named like its fields. The other fields get their defaults."""
    return list(map(kind, *[columns.get(name, repeat(default)) for name, default in _defaults(kind)]))


@cache
def _defaults(kind: type[Struct]) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in structs.fields(kind)]
