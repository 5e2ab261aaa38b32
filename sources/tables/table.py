"""Reads one table: takes batches of rows, and returns their posts and rejects as entries."""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from heapq import merge
from itertools import repeat
from operator import attrgetter
from tempfile import TemporaryFile
from typing import IO

from ...core.errors import CredstreamError
from ...core.fields import DAY
from ...core.items import Damaged, Entry, ParsedPost
from ...core.post import Post, derived_id
from .columns import Column, Counts
from .dates import Dates
from .fields import meanings
from .mapping import ColumnMapping, Samples, heading_of
from .posts import parse_rows
from .report import TableReport
from .rows import MISSING, ColumnPath, NumberedList, Rows, numbered_lists
from .settings import ANY, TableSettings, layout_of
from .values import Values

_MAX_COLUMNS = 5000


class Table:
    """Call `read` for each batch, and then `finish`.

    Batches are converted at once, until one has a cell like 01/02/2020 whose meaning depends on its whole
    column. From there on they wait in a temporary file, and `finish` converts them.
    """

    def __init__(self, origin: str, settings: TableSettings, report: TableReport) -> None:
        self._origin, self._settings, self._report = origin, settings, report
        self._layout = ANY
        self._samples: Samples = {}
        self._filled: set[str] = set()
        self._mapping: ColumnMapping | None = None
        self._columns: dict[str, Column] = {}
        self._spill_file: IO[bytes] | None = None
        self._files = ExitStack()
        self._duplicates = _DuplicateRows()
        self._lists: dict[str, NumberedList] = {}
        self._headings: set[str] = set()

    def check(self, rows: Rows) -> None:
        """Raises NoPosts unless these rows show a table of posts."""
        self._mapping_for(rows)

    def read(self, rows: Rows) -> list[Entry]:
        """The entries of these rows, or none if the rows must wait. Raises NoPosts."""
        if not rows:
            return list(rows.damaged)
        values = self._values(rows, self._mapping_for(rows))
        if self._spill_file:
            for name, column in self._columns.items():
                if isinstance(column, Dates | Counts):
                    column.read(values.cells(name))
        else:
            items = parse_rows(values, self._layout, self._settings.author, self._report.started_at)
            if not values.has_ambiguous_cells:
                return self._entries(rows, values, items)
        self._spill(rows)
        return []

    def finish(self) -> Iterator[Entry]:
        """The entries of the rows that had to wait."""
        if not (self._spill_file and self._mapping):
            return
        for column in self._columns.values():
            column.is_fully_read = True
        with self._files:
            end = self._spill_file.tell()
            self._spill_file.seek(0)
            while self._spill_file.tell() < end:
                rows = pickle.load(self._spill_file)
                values = self._values(rows, self._mapping)
                items = parse_rows(values, self._layout, self._settings.author, self._report.started_at)
                yield from self._entries(rows, values, items)

    def _mapping_for(self, rows: Rows) -> ColumnMapping:
        """Maps the first rows, and maps again when a relevant column first appears or fills."""
        has_new_field = self._sample_new_columns(rows)
        if self._mapping and not has_new_field:
            return self._mapping

        self._layout = layout_of([path[0] for path in self._samples])
        listed = {heading for members in self._lists.values() for heading, *_ in members}
        mapping = ColumnMapping(self._samples, self._layout, self._settings, listed)
        mapping.check_complete()
        if not rows.typed:  # JSON objects may lack a key until further on.
            mapping.check_kept()

        earlier_paths = self._mapping.paths if self._mapping else {}
        earlier_columns, self._columns = self._columns, {}
        for name, path in mapping.paths.items():
            column = earlier_columns.get(name)
            # These parsers have learnt how their column is written, which a new one would not know.
            if isinstance(column, Dates | Counts) and earlier_paths[name] == path:
                self._columns[name] = column
            else:
                self._columns[name] = mapping.column(name)
        self._report.kept.update(mapping.kept)
        if mapping.paths != earlier_paths:
            self._report.show_mapping(self._origin, mapping, self._layout)
        self._mapping = mapping
        return mapping

    def _sample_new_columns(self, rows: Rows) -> bool:
        """Samples the columns that first appear or fill in these rows. Returns whether one may be read."""
        if not self._headings.issuperset(rows.columns) and len(self._headings) < _MAX_COLUMNS:
            self._headings.update(rows.columns)
            self._lists = numbered_lists(dict.fromkeys([*rows.columns, *sorted(self._headings)]))
        rows.lists = self._lists
        has_new_field = False
        for heading in [each for each in (*rows.columns, *self._lists) if each not in self._filled]:
            is_filled = not MISSING.issuperset(rows.cells((heading,)))
            if (is_filled or (heading,) not in self._samples) and len(self._samples) < _MAX_COLUMNS:
                paths = list(rows.paths((heading,)))
                if paths != [(heading,)]:
                    self._samples.pop((heading,), None)
                self._samples |= {path: rows.cells(path) for path in paths}
                has_new_field |= any(map(self._may_be_read, paths))
                if is_filled:
                    self._filled.add(heading)
        return has_new_field

    def _may_be_read(self, path: ColumnPath) -> bool:
        """Whether a column that has just appeared or filled may hold a field, or be one of the user's own."""
        if not self._mapping or self._settings.keep:
            return True
        if meanings(heading_of(path), self._mapping.style.on_other_network):
            return True
        if "links" in self._mapping.paths:
            return False
        return any(cell.startswith(("http", "[")) and "://" in cell for cell in self._samples[path])

    def _values(self, rows: Rows, mapping: ColumnMapping) -> Values:
        is_exported_csv = self._layout.is_export and not rows.typed
        return Values(rows, mapping, self._columns, unquote_formulas=is_exported_csv)

    def _entries(self, rows: Rows, values: Values, items: list[ParsedPost | Damaged]) -> list[Entry]:
        errors = [(heading, row, str(error)) for heading, row, error in values.all_errors()]
        for heading, row, cause in dict.fromkeys(errors):
            if type(items[row]) is ParsedPost:
                self._report.left_out(heading, cause, self._origin, rows.lines[row])
        for item, given_id in zip(items, values["id"], strict=True):
            if not given_id and isinstance(item, ParsedPost):
                self._duplicates.make_id_unique(item.post)
        entries = list(map(Entry, items, repeat(self._origin), rows.lines, rows.raws))
        return list(merge(entries, rows.damaged, key=attrgetter("line"))) if rows.damaged else entries

    def _spill(self, rows: Rows) -> None:
        try:
            self._spill_file = self._spill_file or self._files.enter_context(TemporaryFile())  # noqa: SIM115
            pickle.dump(rows, self._spill_file)
            self._spill_file.flush()
        except OSError as error:
            raise CredstreamError(
                f"{self._origin} has ambiguous dates or counts, and cannot wait in a temporary file for its "
                f"end to settle them: {error.strerror}. Give --date-order and --thousands, or set TMPDIR."
            ) from None


_MINUTE = 60_000


class _DuplicateRows:
    """Numbers one table's equal rows in their order, so every replay gives them the same ids.

    Rows that agree to the second are one post that was collected twice. Those that only agree in the day or
    the minute are as many posts, as a spammer's are.
    """

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._has_seconds = False

    def make_id_unique(self, post: Post) -> None:
        """Takes a post whose id was derived from its author, time and text. The first keeps that id."""
        if post.created_at % _MINUTE:
            self._has_seconds = True
        if self._has_seconds and post.created_at % DAY:
            return
        earlier = self._seen.get(post.id, 0)
        self._seen[post.id] = earlier + 1
        if earlier:
            post.id = derived_id(post.id, earlier)
