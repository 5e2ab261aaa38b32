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
from ...core.items import Damaged, Delivery, Entry
from ...core.post import Post, derived_id
from .columns import Column, Counts
from .dates import Dates
from .fields import meanings
from .mapping import ColumnMapping, Samples, heading_of
from .posts import deliveries_of
from .report import Report
from .rows import MISSING, ColumnPath, NumberedList, Rows, numbered_lists
from .settings import ANY, TableSettings, layout_of
from .values import Values

_MAX_COLUMNS = 5000


class Table:
    """Call `read` for each batch, and then `finish`.

    Batches are converted at once, until one has a cell like 01/02/2020 whose meaning depends on its whole
    column. From there on they wait in a temporary file, and `finish` converts them.
    """

    def __init__(self, origin: str, settings: TableSettings, report: Report) -> None:
        self._origin, self._settings, self._report = origin, settings, report
        self._layout = ANY
        self._samples: Samples = {}
        self._filled: set[str] = set()
        self._mapping: ColumnMapping | None = None
        self._columns: dict[str, Column] = {}
        self._waiting: IO[bytes] | None = None
        self._files = ExitStack()
        self._repeats = Repeats()
        self._lists: dict[str, NumberedList] = {}
        self._headings: set[str] = set()

    def study(self, rows: Rows) -> None:
        """Raises NoPosts unless these rows show a table of posts."""
        self._mapping_for(rows)

    def read(self, rows: Rows) -> list[Entry]:
        """The entries of these rows, or none if the rows must wait. Raises NoPosts."""
        if not rows:
            return list(rows.damaged)
        values = self._values(rows, self._mapping_for(rows))
        if self._waiting:
            for name, column in self._columns.items():
                if isinstance(column, Dates | Counts):
                    column.read(values.cells(name))
        else:
            items = deliveries_of(values, self._layout, self._settings.author, self._report.started_at)
            if not values.has_ambiguous_cells:
                return self._entries(rows, values, items)
        self._put_aside(rows)
        return []

    def finish(self) -> Iterator[Entry]:
        """The entries of the rows that had to wait."""
        if not (self._waiting and self._mapping):
            return
        for column in self._columns.values():
            column.has_seen_all = True
        with self._files:
            end = self._waiting.tell()
            self._waiting.seek(0)
            while self._waiting.tell() < end:
                rows = pickle.load(self._waiting)
                values = self._values(rows, self._mapping)
                items = deliveries_of(values, self._layout, self._settings.author, self._report.started_at)
                yield from self._entries(rows, values, items)

    def _mapping_for(self, rows: Rows) -> ColumnMapping:
        """Maps the first rows, and maps again when a relevant column first appears or fills."""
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
        if self._mapping and not has_new_field:
            return self._mapping

        self._layout = layout_of([path[0] for path in self._samples])
        listed = {heading for members in self._lists.values() for heading, *_ in members}
        mapping = ColumnMapping(self._samples, self._layout, self._settings, listed)
        mapping.check_complete()
        if not rows.typed:  # JSON objects may lack a key until further on.
            mapping.check_kept()
        before = self._mapping.paths if self._mapping else {}
        kept = {
            name for name, path in mapping.paths.items() if self._has_learnt(name) and before[name] == path
        }
        self._columns = {
            name: self._columns[name] if name in kept else mapping.column(name) for name in mapping.paths
        }
        self._report.kept.update(mapping.kept)
        if mapping.paths != before:
            self._report.mapped(self._origin, mapping, self._layout, self._samples)
        self._mapping = mapping
        return mapping

    def _may_be_read(self, path: ColumnPath) -> bool:
        """Whether a column that has just appeared or filled may hold a field, or be one of the user's own."""
        if (
            not self._mapping
            or self._settings.keep
            or meanings(heading_of(path), self._mapping.style.is_elsewhere)
        ):
            return True
        lacks_links = "links" not in self._mapping.paths
        return lacks_links and any(
            cell.startswith(("http", "[")) and "://" in cell for cell in self._samples[path]
        )

    def _has_learnt(self, name: str) -> bool:
        """Whether the field's parser has gathered evidence about its column, which a new one would lack."""
        return isinstance(self._columns.get(name), Dates | Counts)

    def _values(self, rows: Rows, mapping: ColumnMapping) -> Values:
        return Values(rows, mapping, self._columns, strip_guards=self._layout.is_export and not rows.typed)

    def _entries(self, rows: Rows, values: Values, items: list[Delivery | Damaged]) -> list[Entry]:
        for heading, row, cause in dict.fromkeys((h, row, str(why)) for h, row, why in values.all_unclear()):
            if type(items[row]) is Delivery:
                self._report.left_out(heading, cause, self._origin, rows.lines[row])
        for item, given_id in zip(items, values["id"], strict=True):
            if not given_id and isinstance(item, Delivery):
                self._repeats.distinguish(item.post)
        entries = list(map(Entry, items, repeat(self._origin), rows.lines, rows.raws))
        return list(merge(entries, rows.damaged, key=attrgetter("line"))) if rows.damaged else entries

    def _put_aside(self, rows: Rows) -> None:
        try:
            self._waiting = self._waiting or self._files.enter_context(TemporaryFile())  # noqa: SIM115
            pickle.dump(rows, self._waiting)
            self._waiting.flush()
        except OSError as error:
            raise CredstreamError(
                f"{self._origin} has ambiguous dates or counts, and cannot wait in a temporary file for its "
                f"end to settle them: {error.strerror}. Give --date-order and --thousands, or set TMPDIR."
            ) from None


_MINUTE = 60_000


class Repeats:
    """Numbers one table's equal rows in their order, so every replay gives them the same ids.

    Rows that agree to the second are one post that was collected twice. Those that only agree in the day or
    the minute are as many posts, as a spammer's are.
    """

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._has_seconds = False

    def distinguish(self, post: Post) -> None:
        """Takes a post whose id was derived from its author, time and text. The first keeps that id."""
        if post.created_at % _MINUTE:
            self._has_seconds = True
        if self._has_seconds and post.created_at % DAY:
            return
        earlier = self._seen.get(post.id, 0)
        self._seen[post.id] = earlier + 1
        if earlier:
            post.id = derived_id(post.id, earlier)
