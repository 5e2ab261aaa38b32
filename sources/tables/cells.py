"""`Column`, the base of all column parsers, and the simple parsers: texts, handles, flags and the like."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from ...core.fields import HOUR, Network
from ..formats.values import BadRecord, client_name, language
from .literals import parse_python

if TYPE_CHECKING:
    from .layouts import Layout
    from .settings import TableSettings

MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "null", "NULL", "\\N")
)
"""The ways in which tools write an empty cell."""

_NOBODY = re.compile(
    r"[\[<(]?(?:deleted|removed|unknown|unavailable|anonymous)(?:[ _](?:user|account|author))?[\]>)]?|[-?]",
    re.IGNORECASE,
)
_R_ESCAPE = re.compile(r"<U\+((?:000[1-9A-F]|0010)[0-9A-F]{4}|(?!D[89A-F])[0-9A-F]{4})>")


class Ambiguous(BadRecord):
    """The cell has two meanings, such as 01/02/2020. The rest of its column may yet tell which is right."""


class Column:
    """Parses one column of one table, and remembers what its cells have shown about their format.

    A subclass overrides `_parse`, which raises BadRecord for a cell that it cannot read.
    """

    min_fit: ClassVar[float] = 0.5
    """The least `fit` at which a column is accepted as being of this kind."""

    def __init__(self, sample: Sequence[str], layout: "Layout", settings: "TableSettings") -> None:
        self.unclear: dict[str, BadRecord] = {}
        """The cells that the last `read` could not parse, each with the reason."""
        self.has_seen_all = False
        """Set once the whole column has been read, so that ambiguous cells can be decided."""
        self._layout, self._settings = layout, settings
        self._learn_from(sample)

    def read(self, cells: Sequence[str]) -> list[Any]:
        """The value of each cell, or None where it is missing or unclear."""
        self.unclear, values = {}, {}
        for cell in set(cells) - MISSING:
            try:
                if (stripped := cell.strip()) not in MISSING:
                    values[cell] = self._parse(stripped)
            except BadRecord as error:
                self.unclear[cell] = error.with_traceback(None)
        return list(map(values.get, cells))

    def fit(self, sample: Sequence[str]) -> float:
        """The share of the filled cells that look like this kind. An ambiguous date still looks like one."""
        filled = [cell for cell in map(str.strip, sample) if cell not in MISSING][:200]
        return sum(map(self._fits, filled)) / len(filled) if filled else 0.0

    def _learn_from(self, sample: Sequence[str]) -> None:
        """Learns how the column is written, from its first cells."""

    def _parse(self, cell: str) -> Any:
        return cell

    def _fits(self, cell: str) -> bool:
        try:
            self._parse(cell)
        except BadRecord as error:
            return isinstance(error, Ambiguous)
        return True


class Texts(Column):
    """The texts of posts. No cell counts as missing, since an author may really have written "NA"."""

    def read(self, cells: Sequence[str]) -> list[Any]:
        joined = "\0" + "\0".join(cells)
        has_escapes = "<U+" in joined or "\0b'" in joined or '\0b"' in joined
        return list(map(unescaped, cells) if has_escapes else cells)

    def fit(self, sample: Sequence[str]) -> float:
        return super().fit(sample) or float(set(sample) <= MISSING and any(sample))

    def _fits(self, cell: str) -> bool:
        return not re.fullmatch(r"[\d.,+-]+|(?i:true|false)", cell)


class ShortTexts(Texts):
    """Names, locations and the like, where "NA" does mean missing."""

    def read(self, cells: Sequence[str]) -> list[Any]:
        return [None if cell in MISSING else cell for cell in super().read(cells)]

    def _fits(self, cell: str) -> bool:
        return not re.fullmatch(r"[\d.,]+(?:[eE]\+?\d+)?", cell)


_BYTES = ("b'", 'b"')


def unescaped(cell: str) -> str:
    """Undoes Python's b'...' around encoded text, and the <U+0001F51F> that R writes on Windows."""
    if cell[:2] in _BYTES and cell.endswith(cell[1]):
        with suppress(BadRecord):
            if isinstance(encoded := parse_python(cell), bytes):
                return encoded.decode(errors="replace")
    return _R_ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "<U+" in cell else cell


def names_nobody(cell: str) -> bool:
    """Whether this is what tools write for any author that they do not know, such as `[deleted]`."""
    return _NOBODY.fullmatch(cell.strip()) is not None


class Handles(Column):
    min_fit = 0.9  # many display names look like handles
    _HANDLE = re.compile(
        r"(?:@|https?://(?:www\.)?(?:twitter|x)\.com/)?(\w{1,20}|(?:[\w-]+\.)+[a-z][a-z0-9-]+)", re.ASCII
    )

    def fit(self, sample: Sequence[str]) -> float:
        return super().fit([cell for cell in sample if not names_nobody(cell)] or sample)

    def _parse(self, cell: str) -> str:
        if not (found := self._HANDLE.fullmatch(unescaped(cell) if cell[:2] in _BYTES else cell)):
            raise BadRecord("the cell is not a handle")
        return found[1]

    def _fits(self, cell: str) -> bool:
        return not re.fullmatch(r"x\d{5,}|\d+", cell) and super()._fits(cell)


class _Words(Column):
    """A column with a small vocabulary."""

    words: ClassVar[dict[str, Any]]
    expected: ClassVar[str]

    def _parse(self, cell: str) -> Any:
        if (word := cell.lower()) not in self.words:
            raise BadRecord(f"the cell is not {self.expected}")
        return self.words[word]


class Flags(_Words):
    min_fit = 0.9  # `retweet` may be a count
    words = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
    words |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)
    expected = "true or false"


class Networks(_Words):
    min_fit = 0.01
    words: ClassVar[dict[str, Network]] = {"x": "x", "twitter": "x", "bluesky": "bluesky", "bsky": "bluesky"}
    expected = "X or Bluesky"

    def _fits(self, cell: str) -> bool:
        others = ("facebook", "instagram", "reddit", "youtube", "tiktok", "mastodon", "telegram", "linkedin")
        return cell.lower() in (*self.words, *others)


class Types(Column):
    """Whether a post retweets, quotes or answers each post that it refers to."""

    _STEMS: ClassVar = {"retweet": "retweeted", "repost": "retweeted", "quot": "quoted", "repl": "replied_to"}

    def _parse(self, cell: str) -> tuple[str, ...]:
        return tuple(self._STEMS[stem] for stem in re.findall("|".join(self._STEMS), cell.lower()))

    def fit(self, sample: Sequence[str]) -> float:
        return float(any(self.read(sample)))


class Languages(Column):
    _CODES: ClassVar = {
        "arabic": "ar", "chinese": "zh", "dutch": "nl", "english": "en", "french": "fr", "german": "de",
        "hindi": "hi", "indonesian": "id", "italian": "it", "japanese": "ja", "korean": "ko", "polish": "pl",
        "portuguese": "pt", "russian": "ru", "spanish": "es", "turkish": "tr", "ukrainian": "uk",
    }  # fmt: skip

    def _parse(self, cell: str) -> str | None:
        first = re.search("[a-z]+", cell.lower())  # Bluesky gives a list
        code = self._CODES.get(first[0], first[0]) if first else ""
        if cell != "[]" and not 2 <= len(code) <= 3:
            raise BadRecord("the cell is not the code of a language")
        return language(code)


class Clients(Column):
    def _parse(self, cell: str) -> str | None:
        return client_name(unescaped(cell))

    def _fits(self, cell: str) -> bool:
        return not cell.startswith("http") and not cell.isdigit()


class TimesOfDay(Column):
    def _fits(self, cell: str) -> bool:
        return bool(re.fullmatch(r"\d\d?:\d\d[\d:.]*(?: ?[apAP][mM])?(?: ?[A-Z]{1,4}| ?[+-][\d:]+)?", cell))


class Offsets(Column):
    """Offsets from UTC, in milliseconds. A spreadsheet turns +0530 into 530."""

    def _parse(self, cell: str) -> int:
        if not (found := re.fullmatch(r"([+-]?)([01]?\d):?(00|30|45)", "000" if cell == "0" else cell)):
            raise BadRecord("the cell is not an offset such as +0530")
        return (int(found[2]) * HOUR + int(found[3]) * 60_000) * (-1 if found[1] == "-" else 1)
