"""The parsed values of a batch of rows, by field."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any, Self, TypeVar

from msgspec import Struct, structs

from ...core.fields import LIVE_NETWORKS
from ..formats.values import BadRecord
from .columns import Ambiguous, Column, is_placeholder
from .dates import has_zone, time_in_id, with_times
from .fields import embedded_field
from .ids import Ids, PostIds, is_rounded_from
from .mapping import ColumnMapping, heading_of, without_hashed_names
from .rows import Rows

S = TypeVar("S", bound=Struct)


class Values:
    """The parsed cells of a batch of rows. `values["text"]` has an item for each row.

    The items are all None if the field has no column. A column is parsed when it is first asked for.
    `unquote_formulas` removes the apostrophe that credstream's CSV export puts before a cell that a
    spreadsheet would take for a formula.
    """

    def __init__(
        self, rows: Rows, mapping: ColumnMapping, columns: dict[str, Column], *, unquote_formulas: bool
    ) -> None:
        self.size = len(rows)
        self.mapping = mapping
        self._rows, self._columns, self._unquote_formulas = rows, columns, unquote_formulas
        self._role: str | None = None
        self._row_numbers: Sequence[int] | None = None
        self._cells: dict[str, Sequence[str]] = {}
        self._values: dict[str, list[Any]] = {}
        self._errors: dict[str, dict[int, BadRecord]] = {}
        self._embedded: list[Values] = []

    def embedded(self, role: str, rows: Sequence[int]) -> Self:
        """The values of the retweeted or quoted posts that these rows hold."""
        embedded = type(self)(
            self._rows, self.mapping, self._columns, unquote_formulas=self._unquote_formulas
        )
        embedded.size, embedded._role, embedded._row_numbers = len(rows), role, rows
        self._embedded.append(embedded)
        return embedded

    def __contains__(self, name: str) -> bool:
        return self._field(name) in self._columns

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._values:
            self._values[name] = self._read(name) if name in self else [None] * self.size
            if name == "id":
                self._complete_ids()
            elif name == "author_id" and self.has_text_ids:
                ids = self._values[name]
                self._values[name] = [None if each and is_placeholder(each) else each for each in ids]
            elif name == "created_at":
                self._complete_times()
        return self._values[name]

    def cells(self, name: str) -> Sequence[str]:
        """The field's cells before parsing."""
        if name not in self._cells:
            cells = self._raw(name)
            if name == "created_at" and "time_of_day" in self:
                cells = with_times(cells, self._raw("time_of_day"))
            if self._unquote_formulas:
                cells = _without_apostrophes(cells)
            if name in ("handle", "name", "author_key"):
                cells = self._without_placeholders(cells)
            self._cells[name] = cells
        return self._cells[name]

    def own_cells(self) -> dict[str, Sequence[str]]:
        """The cells of the user's own columns, by name."""
        cells = {name: self._rows.cells(path) for name, path in sorted(self.mapping.kept.items())}
        if not self._unquote_formulas:
            return cells
        return {name: _without_apostrophes(each) for name, each in cells.items()}

    @property
    def has_text_ids(self) -> bool:
        """Whether any id that was read so far has a form other than X's and Bluesky's."""
        return any(isinstance(each, Ids) and each.has_seen_text for each in self._columns.values())

    def is_filled(self, name: str) -> bool:
        return self.mapping.is_filled(self._field(name))

    def heading(self, name: str) -> str:
        return heading_of(self.mapping.paths[self._field(name)])

    def error(self, name: str, row: int) -> BadRecord | None:
        """Why the row's cell could not be parsed, if that happened."""
        return self._errors.get(name, {}).get(row)

    def all_errors(self) -> Iterator[tuple[str, int, BadRecord]]:
        """The heading, row and cause of each cell that could not be parsed."""
        for name, causes in self._errors.items():
            for row, cause in causes.items():
                yield self.heading(name), self._row_numbers[row] if self._row_numbers else row, cause
        for embedded in self._embedded:
            yield from embedded.all_errors()

    @property
    def has_ambiguous_cells(self) -> bool:
        return any(isinstance(cause, Ambiguous) for *_, cause in self.all_errors())

    def _field(self, name: str) -> str:
        return embedded_field(self._role, name) if self._role else name

    def _raw(self, name: str) -> Sequence[str]:
        if name not in self:
            return [""] * self.size
        cells = self._rows.cells(self.mapping.paths[self._field(name)])
        return cells if self._row_numbers is None else [cells[row] for row in self._row_numbers]

    def _without_placeholders(self, names: Sequence[str]) -> Sequence[str]:
        """Blanks names like `[deleted]`, or all unknown authors would be one account.

        An account that has an id may really be called so, and keeps its name.
        """
        ids = self["author_id"]
        if self.has_text_ids:
            names = without_hashed_names(names, self.cells("author_id"))
        if all(ids):
            return names
        placeholders = set(filter(is_placeholder, set(names)))
        return ["" if name in placeholders and not ids[row] else name for row, name in enumerate(names)]

    def _read(self, name: str) -> list[Any]:
        column, cells = self._columns[self._field(name)], self.cells(name)
        values = column.read(cells)
        errors = column.errors
        if errors:
            self._errors[name] = {row: errors[cell] for row, cell in enumerate(cells) if cell in errors}
        return values

    def _complete_ids(self) -> None:
        """Takes an id that is missing, rounded or only the collecting tool's from the post's address."""
        ids = self._values["id"]
        column = self._columns.get(self._field("id"))
        may_be_rounded = isinstance(column, PostIds) and column.fits_in_floats
        are_text = isinstance(column, PostIds) and column.is_text
        if "url" in self and (may_be_rounded or are_text or None in ids):
            for row, (cell, address) in enumerate(zip(self.cells("id"), self["url"], strict=True)):
                if not (address and address.post_id):
                    continue
                is_tools_own = are_text and address.network in LIVE_NETWORKS
                if is_tools_own or (
                    (may_be_rounded or not ids[row]) and is_rounded_from(cell, address.post_id)
                ):
                    ids[row] = address.post_id
            self._drop_repaired_errors("id")

    def _complete_times(self) -> None:
        """Takes missing times from the ids, and converts local times to UTC."""
        times = self._values["created_at"]
        if "created_at" not in self:
            times[:] = map(time_in_id, self["id"])
        elif self.mapping.date_corrector and not self._role:
            times[:] = self.mapping.date_corrector.corrected(times, self.cells("created_at"), self["id"])
            self._drop_repaired_errors("created_at")
        elif "utc_offset" in self or self.mapping.utc_offset:
            cells = self.cells("created_at")
            for row, own in enumerate(self["utc_offset"]):
                offset = self.mapping.utc_offset if own is None else own
                if offset and times[row] and not has_zone(cells[row]):
                    times[row] -= offset

    def _drop_repaired_errors(self, name: str) -> None:
        values = self._values[name]
        self._errors[name] = {row: why for row, why in self._errors.get(name, {}).items() if not values[row]}


def _without_apostrophes(cells: Sequence[str]) -> list[str]:
    return [cell if cell[1:2].isalnum() else cell.removeprefix("'") for cell in cells]


def build(kind: type[S], **columns: Iterable[Any]) -> list[S]:
    """Makes a struct for each row from columns named like its fields. The other fields get their defaults."""
    return list(map(kind, *[columns.get(name, repeat(default)) for name, default in _defaults(kind)]))


@cache
def _defaults(kind: type[Struct]) -> list[tuple[str, Any]]:
    return [(field.name, field.default) for field in structs.fields(kind)]
