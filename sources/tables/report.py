"""Tells the user how their tables were read, and what was left out."""

from collections import Counter
from collections.abc import Callable, Iterable
from textwrap import wrap

from ...core.fields import HOUR, now
from ...runtime.terminal import printable
from .fields import FIELDS
from .mapping import ColumnMapping, heading_of, option_for
from .rows import ColumnPath
from .settings import Layout

_MAX_KEPT = 100


class Report:
    """Serves all the tables of a replay, so that a folder of similar files is described only once."""

    def __init__(self, show: Callable[[str], None] = lambda _: None) -> None:
        self._unclear_cells: Counter[str] = Counter()
        """By column and cause, how many cells were left out of posts that were kept."""
        self._first_places: dict[str, str] = {}
        self._garbled_rows, self._first_garbled = 0, ""
        self.started_at = now()
        self.kept: set[str] = set()
        """The names of the user's own columns that some input had."""
        self.unread: dict[str, str] = {}
        """For a field such as `followers`, a sentence that names an unused column which may hold it."""
        self._show = show
        self._shown: set[str] = set()

    def mapped(
        self, origin: str, mapping: ColumnMapping, layout: Layout, paths: Iterable[ColumnPath]
    ) -> None:
        """Shows which columns are read as which fields, and which are unused."""
        headings = {name: heading_of(mapping.paths[name]) for name in FIELDS if name in mapping.paths}
        used = [name if name == heading else f"{name}={heading}" for name, heading in headings.items()]
        tops = {path[0] for path in (*mapping.paths.values(), *mapping.kept.values())}.union(mapping.listed)
        unused = list(dict.fromkeys(path[0] for path in paths if path[0] not in tops))
        lines = [*_listed("read", used), *_listed("kept", list(mapping.kept)), *_listed("unused", unused)]
        lines += [f"  {remark}" for remark in _remarks(mapping)]
        for name, path in mapping.unread().items():
            heading = printable(heading_of(path))
            self.unread.setdefault(
                name, f"`{heading}` in {origin} is unused. To read it, add {option_for(name, path)}"
            )
        kind = f"a table in the layout of {layout.name}" if layout.name else "a table"
        self.tell(origin, "\n".join([f"{kind} (--column FIELD=NAME corrects this)", *lines]))

    def tell(self, origin: str, text: str) -> None:
        if text not in self._shown:
            if len(self._shown) < _MAX_KEPT:
                self._shown.add(text)
            self._show(f"{origin}: {text}")

    def left_out(self, heading: str, cause: str, origin: str, line: int) -> None:
        """Counts a cell that could not be read, in a row that was kept."""
        key = f"`{heading}`: {cause}"
        if key not in self._first_places:
            self._first_places[key] = f"{origin}:{line}"
        self._unclear_cells[key] += 1

    def garbled(self, origin: str, line: int) -> None:
        """Counts a row that was kept although some of its bytes are no characters."""
        self._garbled_rows += 1
        self._first_garbled = self._first_garbled or f"{origin}:{line}"

    def losses(self) -> list[str]:
        """A sentence for each cause that `left_out` was given, and one for garbled rows."""
        sentences = [
            f"{cause}. Cells left unknown: {cells:,}, the first at {self._first_places[cause]}."
            for cause, cells in self._unclear_cells.most_common()
        ]
        if self._garbled_rows:
            sentences.append(
                "Bytes that are no characters became \N{REPLACEMENT CHARACTER} (--encoding corrects a wrong "
                f"encoding). Such rows: {self._garbled_rows:,}, the first at {self._first_garbled}."
            )
        return sentences


def _listed(title: str, names: list[str]) -> list[str]:
    joined = ", ".join(name[:80].replace(" ", "\N{NO-BREAK SPACE}") for name in names)
    lines = wrap(joined, 110, initial_indent=f"  {title + ':':8}", subsequent_indent=" " * 10)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]


def _remarks(mapping: ColumnMapping) -> list[str]:
    paths, remarks = mapping.paths, list(mapping.remarks)
    if mapping.network not in (None, "x") and not mapping.is_network_given:
        remarks.append(
            f"Its posts are stored under the network `{mapping.network}` (--network corrects this)."
        )
    elif mapping.is_network_assumed():
        remarks.append("Nothing shows its network, so its posts are stored as X's (--network corrects this).")
    if "id" not in paths and "url" not in paths:
        remarks.append("Posts get ids derived from their author, time and text.")
    if "name" in paths and not paths.keys() & {"author_id", "author_key", "handle", "url"}:
        remarks.append("Accounts are known only by name, so they cannot be joined with those of other files.")
    if "created_at" not in paths:
        remarks.append("No column holds a readable date, so times are taken from the post ids.")
    elif mapping.clock and mapping.clock.is_local:
        remarks.append(
            f"`{heading_of(paths['created_at'])}` is local time. The post ids give its offset from UTC."
        )
    elif mapping.utc_offset and "utc_offset" not in paths:
        remarks.append(
            f"A date without a zone is taken as UTC+{mapping.utc_offset // HOUR}, as the network shows it "
            "(--column utc_offset= takes it as UTC)."
        )
    return remarks
