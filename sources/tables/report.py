"""Tells the user how their tables were read, and what was left out."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from textwrap import wrap

from ...core.fields import DAY, HOUR, now
from ...runtime.terminal import printable
from .dates import is_date_only
from .fields import FIELDS, normalised
from .ids import Ids
from .mapping import ColumnMapping, heading_of
from .rows import ColumnPath
from .settings import Layout

_MAX_REMEMBERED = 100
_ORIGINAL_FIELDS = ("retweet_of", "retweeted.url", "references", "referenced_id", "parent", "parent_url")
_SIGN_OF_X_OR_BLUESKY = re.compile(r"^RT @|//t\.co/|^at://|^did:|\.bsky\.social$")
_LIKELY_WORDS = {
    "followers": r"follower|fans|subscri|audience|abonn|seguid",
    "friends": r"following|follows|friend",
    "retweet_count": r"retweet|(?<![a-z])rts?(?![a-z])|repost|share|forward|boost|reblog|retruth|转发",
    "links": r"url|link",
}
"""What the heading of an unused column may hold, for the user to be told of that column."""


class TableReport:
    """Serves all the tables of a replay, so that a folder of similar files is described only once."""

    def __init__(self, show: Callable[[str], None] = lambda _: None) -> None:
        self._unread_cells: Counter[str] = Counter()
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

    def show_mapping(self, origin: str, mapping: ColumnMapping, layout: Layout) -> None:
        """Shows which columns are read as which fields, which are unused, and what follows from that."""
        headings = {name: heading_of(mapping.paths[name]) for name in FIELDS if name in mapping.paths}
        used = [name if name == heading else f"{name}={heading}" for name, heading in headings.items()]
        tops = {path[0] for path in (*mapping.paths.values(), *mapping.kept.values())}.union(mapping.listed)
        unused = list(dict.fromkeys(path[0] for path in mapping.samples if path[0] not in tops))
        lines = [*_wrapped("read", used), *_wrapped("kept", list(mapping.kept)), *_wrapped("unused", unused)]
        likely = _likely_columns(mapping)
        for remark in (*mapping.remarks, *_warnings(mapping, likely), *_assumptions(mapping)):
            lines.append(f"  {remark}")
        for name, path in likely.items():
            heading, option = printable(heading_of(path)), _option_for(name, path)
            self.unread.setdefault(name, f"`{heading}` in {origin} is unused. To read it, add {option}")
        kind = f"a table in the layout of {layout.name}" if layout.name else "a table"
        self.show_once(origin, "\n".join([f"{kind} (--column FIELD=NAME corrects this)", *lines]))

    def show_once(self, origin: str, text: str) -> None:
        if text not in self._shown:
            if len(self._shown) < _MAX_REMEMBERED:
                self._shown.add(text)
            self._show(f"{origin}: {text}")

    def left_out(self, heading: str, cause: str, origin: str, line: int) -> None:
        """Counts a cell that could not be read, in a row that was kept."""
        key = f"`{heading}`: {cause}"
        if key not in self._first_places:
            self._first_places[key] = f"{origin}:{line}"
        self._unread_cells[key] += 1

    def garbled(self, origin: str, line: int) -> None:
        """Counts a row that was kept although some of its bytes are no characters."""
        self._garbled_rows += 1
        self._first_garbled = self._first_garbled or f"{origin}:{line}"

    def losses(self) -> list[str]:
        """A sentence for each cause that `left_out` was given, and one for garbled rows."""
        sentences = [
            f"{cause}. Cells left unknown: {cells:,}, the first at {self._first_places[cause]}."
            for cause, cells in self._unread_cells.most_common()
        ]
        if self._garbled_rows:
            sentences.append(
                "Bytes that are no characters became \N{REPLACEMENT CHARACTER} (--encoding corrects a wrong "
                f"encoding). Such rows: {self._garbled_rows:,}, the first at {self._first_garbled}."
            )
        return sentences


def _wrapped(title: str, names: list[str]) -> list[str]:
    joined = ", ".join(name[:80].replace(" ", "\N{NO-BREAK SPACE}") for name in names)
    lines = wrap(joined, 110, initial_indent=f"  {title + ':':8}", subsequent_indent=" " * 10)
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]


def _option_for(name: str, path: ColumnPath | None) -> str:
    """The option that reads the field from this column, as it is typed in a shell."""
    if not path:
        return f"--column {name}=NAME"
    return "--column " + shlex.quote(f"{name}={printable(heading_of(path))}")


def _likely_columns(mapping: ColumnMapping) -> dict[str, ColumnPath]:
    """For each field that scores depend on and that has no column, an unused one that may hold it."""
    found = {}
    unused = mapping.unused(nested=True)
    for name, words in _LIKELY_WORDS.items():
        is_read = not mapping.has_only_short_links() if name == "links" else mapping.is_filled(name)
        if is_read or mapping.given.get(name) == "":
            continue
        likely = [path for path in unused if re.search(words, heading_of(path).lower())]
        if name == "links":
            likely = list(filter(mapping.holds_links, dict.fromkeys([*likely, *unused])))
        path = next(mapping.fitting(name, likely), None)
        if path:
            found[name] = path
    return found


def _warnings(mapping: ColumnMapping, likely: dict[str, ColumnPath]) -> Iterator[str]:
    """Says beforehand why joins, rankings or groups will come out empty."""
    paths = mapping.paths
    for name in ("author_id",) if "url" in paths else ("id", "author_id"):
        # pandas writes a rounded id with all its digits, so it can only be suspected. The ids are kept.
        column = mapping.column(name) if name in paths else None
        long = {each for each in mapping.parsed(name) if each and len(each) > 17}
        if isinstance(column, Ids) and column.fits_in_floats and len(long) >= 30:
            yield (
                f"The ids in `{heading_of(paths[name])}` seem rounded: each fits in a float. "
                "They may not match those of other files."
            )
    has_retweets = any(mapping.parsed("is_retweet"))
    has_retweets |= any(text.startswith("RT @") for text in mapping.sample("text"))
    if has_retweets and not mapping.style.on_other_network and paths.keys().isdisjoint(_ORIGINAL_FIELDS):
        yield (
            "No column says which post a retweet repeats, so retweets are matched by the name and text "
            "in `RT @name: text`. Those that name nobody credit nobody (--column retweet_of=NAME)."
        )
    if "followers" in paths and "friends" not in paths:
        yield (
            "No column says how many accounts the author follows, which `credibility` needs "
            f"({_option_for('friends', likely.get('friends'))})."
        )
    if "created_at" in paths and not mapping.date_corrector:
        dates, times = mapping.dates(paths["created_at"]), filter(None, mapping.parsed("created_at"))
        if all(map(is_date_only, dates)) and all(time % DAY == 0 for time in times):
            yield "The dates have no time of day, so `groups` cannot tell who acts at once."


def _assumptions(mapping: ColumnMapping) -> Iterator[str]:
    """Says what stands in for the network, ids and times, where the table does not give them."""
    paths = mapping.paths
    if mapping.network not in (None, "x") and not mapping.is_network_given:
        yield f"Its posts are stored under the network `{mapping.network}` (--network corrects this)."
    elif _is_network_assumed(mapping):
        yield "Nothing shows its network, so its posts are stored as X's (--network corrects this)."
    if "id" not in paths and "url" not in paths:
        yield "Posts get ids derived from their author, time and text."
    if "name" in paths and not paths.keys() & {"author_id", "author_key", "handle", "url"}:
        yield "Accounts are known only by name, so they cannot be joined with those of other files."
    if "created_at" not in paths:
        yield "No column holds a readable date, so times are taken from the post ids."
    elif mapping.date_corrector and mapping.date_corrector.is_local:
        yield f"`{heading_of(paths['created_at'])}` is local time. The post ids give its offset from UTC."
    elif mapping.utc_offset and "utc_offset" not in paths:
        yield (
            f"A date without a zone is taken as UTC+{mapping.utc_offset // HOUR}, as the network shows it "
            "(--column utc_offset= takes it as UTC)."
        )


def _is_network_assumed(mapping: ColumnMapping) -> bool:
    """Whether its posts count as X's although no heading, id, address or text suggests that."""
    if mapping.network or mapping.date_corrector or "url" in mapping.paths or "network" in mapping.paths:
        return False
    if any(re.search("tweet|twitter|screenname", normalised(heading_of(path))) for path in mapping.samples):
        return False
    if "created_at" not in mapping.paths:  # The times come from X's ids.
        return False
    for name in ("id", "author_id", "handle", "text"):
        if any(map(_SIGN_OF_X_OR_BLUESKY.search, mapping.sample(name))):
            return False
    return True
