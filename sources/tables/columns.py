"""A parser for each kind of column: texts, handles, flags, counts and lists. Dates and ids have their own."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from ...core.errors import CredstreamError
from ...core.fields import HOUR, network_named
from ..formats.networks import KNOWN_NETWORKS
from ..formats.values import BadRecord, client_name, language, optional_id
from .rows import MISSING, parse_cell, parse_python

_PLACEHOLDER = re.compile(
    r"[\[<(]?(?:deleted|removed|unknown|unavailable|anonymous)(?:[ _](?:user|account|author))?[\]>)]?|[-?]",
    re.IGNORECASE,
)
_HASH = re.compile(r"[0-9a-fA-F-]{21,128}|[\w+/-]{20,128}==?", re.ASCII)
_R_ESCAPE = re.compile(r"<U\+((?:000[1-9A-F]|0010)[0-9A-F]{4}|(?!D[89A-F])[0-9A-F]{4})>")


class Ambiguous(BadRecord):
    """The cell has two meanings, such as 01/02/2020. The rest of its column may yet tell which is right."""


class Style(NamedTuple):
    """How a table writes its cells, as far as the user or the table's headings have told."""

    date_order: str | None = None
    thousands: str | None = None
    is_pipe_separated: bool = False
    """Whether a cell that has a `|` is a list, split there and nowhere else."""
    is_export: bool = False
    on_other_network: bool = False
    """Whether it has posts of other networks than X and Bluesky, whose ids and handles may be any text."""


class Column:
    """Parses one column of one table, and remembers what its cells have shown about their format.

    A subclass overrides `_parse`, which raises BadRecord for a cell that it cannot read.
    """

    min_fit: ClassVar[float] = 0.5
    """The least `fit` at which a column is accepted as being of this kind."""

    def __init__(self, sample: Sequence[str], style: Style) -> None:
        self.errors: dict[str, BadRecord] = {}
        """The cells that the last `read` could not parse, each with the reason."""
        self.is_fully_read = False
        """Set once the whole column has been read, so that ambiguous cells can be decided."""
        self._style = style
        self._learn_from(sample)

    def read(self, cells: Sequence[str]) -> list[Any]:
        """The value of each cell, or None where it is missing or cannot be parsed."""
        self.errors, values = {}, {}
        for cell in set(cells) - MISSING:
            stripped = cell.strip()
            if stripped in MISSING:
                continue
            try:
                values[cell] = self._parse(stripped)
            except BadRecord as error:
                self.errors[cell] = error.with_traceback(None)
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
        return not re.fullmatch(r"[\d.,]+(?:[eE]\+?\d+)?|t[1-5]_[a-z0-9]+", cell)  # Reddit's `name` is an id


_BYTES = ("b'", 'b"')


def unescaped(cell: str) -> str:
    """Undoes Python's b'...' around encoded text, and the <U+0001F51F> that R writes on Windows."""
    if cell[:2] in _BYTES and cell.endswith(cell[1]):
        with suppress(BadRecord):
            encoded = parse_python(cell)
            if isinstance(encoded, bytes):
                return encoded.decode(errors="replace")
    return _R_ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "<U+" in cell else cell


def is_hash(cell: str) -> bool:
    """Whether it is a digest in hex or Base64, or a UUID, as releases put in place of an id or a name."""
    return len(cell) > 20 and _HASH.fullmatch(cell) is not None


def is_placeholder(cell: str) -> bool:
    """Whether this is what tools write for any author that they do not know, such as `[deleted]`."""
    return _PLACEHOLDER.fullmatch(cell.strip()) is not None


class Handles(Column):
    min_fit = 0.9  # many display names look like handles
    _HANDLE = re.compile(
        r"(?:@|https?://(?:www\.)?(?:twitter|x)\.com/)?(\w{1,20}|(?:[\w-]+\.)+[a-z][a-z0-9-]+)", re.ASCII
    )

    _OTHER_HANDLE = re.compile(r"(?:@|/?u/)?([^\s/:\[{]{1,100})")

    def fit(self, sample: Sequence[str]) -> float:
        return super().fit([cell for cell in sample if not is_placeholder(cell)] or sample)

    def _parse(self, cell: str) -> str:
        found = self._HANDLE.fullmatch(unescaped(cell) if cell[:2] in _BYTES else cell)
        if not found and self._style.on_other_network:
            found = self._OTHER_HANDLE.fullmatch(unescaped(cell))
        if not found:
            raise BadRecord("the cell is not a handle")
        return found[1]

    def _fits(self, cell: str) -> bool:
        return not re.fullmatch(r"x\d{5,}|[\d.,+-]+|t[1-5]_[a-z0-9]+", cell) and super()._fits(cell)


class Flags(Column):
    min_fit = 0.9  # `retweet` may be a count
    _WORDS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True)
    _WORDS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False)

    def _parse(self, cell: str) -> bool:
        if cell.lower() not in self._WORDS:
            raise BadRecord("the cell is not true or false")
        return self._WORDS[cell.lower()]


class Networks(Column):
    """The name of each post's network."""

    min_fit = 0.01  # `platform` may also name a phone, so some cell must name a known network

    def _parse(self, cell: str) -> str:
        try:
            return network_named(cell)
        except CredstreamError:
            raise BadRecord("the cell is not the name of a network") from None

    def _fits(self, cell: str) -> bool:
        return super()._fits(cell) and self._parse(cell) in KNOWN_NETWORKS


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
        found = re.fullmatch(r"([+-]?)([01]?\d):?(00|30|45)", "000" if cell == "0" else cell)
        if not found:
            raise BadRecord("the cell is not an offset such as +0530")
        return (int(found[2]) * HOUR + int(found[3]) * 60_000) * (-1 if found[1] == "-" else 1)


_MAX = 10**12
_WHOLE = re.compile(r"(-?\d{1,13})(?:([.,])0+|\+)?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \u00a0\u202f])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]0+)?", re.ASCII)
_ONE_OR_THOUSAND = re.compile(r"([1-9]\d{0,2})([.,])000", re.ASCII)
_EXPONENT = re.compile(r"\d(?:\.\d+)?[eE]\+?\d\d?", re.ASCII)  # R writes 1e+05
_SHORTENED = re.compile(r"(\d{1,4}(?:[.,]\d\d?)?) ?([kKM])", re.ASCII)


class Counts(Column):
    """Counts are whole, so 1.520 is 1520. But 1.000 may be 1 or 1000, which only the other cells can tell."""

    def _learn_from(self, sample: Sequence[str]) -> None:
        """Starts with no evidence. `_parse` collects the marks seen grouping digits, and before decimals."""
        self._grouping: set[str] = set()
        self._decimal: set[str] = set()

    def read(self, cells: Sequence[str]) -> list[Any]:
        try:
            numbers = list(map(int, cells))
        except ValueError:
            return super().read(cells)
        self.errors = {}
        return numbers if min(numbers) >= 0 and max(numbers) <= _MAX else super().read(cells)

    def _parse(self, cell: str) -> int | None:
        if found := _ONE_OR_THOUSAND.fullmatch(cell):
            number = int(found[1]) * (1000 if self._is_thousands_mark(found[2]) else 1)
        elif found := _WHOLE.fullmatch(cell):
            self._decimal.update(found[2] or "")
            number = int(found[1])
        elif len(cell) < 24 and (found := _GROUPED.fullmatch(cell)):
            self._grouping.add(found[1])
            number = int(re.split(r"[.,]", cell.replace(found[1], ""))[0])
        elif found := _SHORTENED.fullmatch(cell):
            number = round(float(found[1].replace(",", ".")) * (10**6 if found[2] == "M" else 1000))
        elif _EXPONENT.fullmatch(cell) and float(cell).is_integer():
            number = int(float(cell))
        else:
            raise BadRecord("the cell is not a whole number")
        if number > _MAX:
            raise BadRecord("the number is too large for a count")
        return number if number >= 0 else None  # archives use -1 for unknown

    def _is_thousands_mark(self, mark: str) -> bool:
        """Raises Ambiguous unless the user or the whole column has shown what the mark means."""
        if self._style.thousands:
            return mark == self._style.thousands
        groups = mark in self._grouping or bool(self._decimal - {mark})
        is_decimal = mark in self._decimal or bool(self._grouping - {mark})
        if not self.is_fully_read or groups == is_decimal:
            raise Ambiguous(
                f"1{mark}000 could be one or a thousand, and the column does not settle it: "
                "name the thousands separator with --thousands"
            )
        return groups


_ITEM = re.compile(r"[^\s,;|\[\]{}()'\"]+")
_LINK = re.compile(r"https?://(?:[^\s|\",;]++|[,;](?![,;]?\s?https?://))+")
_NAME = re.compile(r"@?([\w.:~@+/=-]{1,300})")
_LINK_KEYS = ("expanded_url", "expandedUrl", "expandedURL", "expanded", "url", "href", "link", "uri")


class Items(Column):
    """Lists, written as JSON, as Python or R prints them, or with separators."""

    def _parse(self, cell: str) -> Any:
        return self._items(cell)

    def _items(self, cell: str) -> list[Any]:
        if cell[0] in "[{" and "' '" not in cell:  # NumPy prints no commas
            with suppress(BadRecord):
                value = parse_cell(cell)
                if isinstance(value, list | set):
                    return [each for each in value if each is not None]
        if self._style.is_export or (self._style.is_pipe_separated and "|" in cell):
            return cell.split("|")
        if "{" in cell[:2] and ":" in cell:
            raise BadRecord("the cell is not a whole list")
        return self._split(unescaped(cell[1:] if cell.startswith("c(") else cell))

    def _split(self, cell: str) -> list[str]:
        return _ITEM.findall(cell)


class _Names(Items):
    def _fits(self, cell: str) -> bool:
        """Under a heading like `hashtags`, some tables have only a count or a flag."""
        return not re.fullmatch(r"\d{1,3}(?:\.0)?|(?i:true|false)", cell) and super()._fits(cell)


def _member(item: object, *keys: str) -> str | None:
    """The text of a list's item, which is a plain value or a dictionary with one of these keys."""
    if type(item) is str:
        return item
    if isinstance(item, dict):
        item = next(filter(None, map(item.get, keys)), None)
    return str(item) if isinstance(item, str | int) else None


class Hashtags(_Names):
    def _parse(self, cell: str) -> tuple[str, ...]:
        if cell.replace(" ", "").isalnum():  # the usual case, and quick
            return tuple(cell.lower().split())
        tags = [_member(item, "text", "tag", "name") for item in self._items(cell)]
        return tuple([tag.lstrip("#").lower() for tag in tags if tag])


class Links(Items):
    def _parse(self, cell: str) -> tuple[str, ...]:
        if cell.startswith("http") and not self._style.is_export:
            return tuple(self._split(cell))
        links = [_member(item, *_LINK_KEYS) for item in self._items(cell)]
        return tuple(filter(None, links))

    def _split(self, cell: str) -> list[str]:
        links = _LINK.findall(cell)
        if not links:
            raise BadRecord("the cell holds no address")
        return [link.rstrip("]',") for link in links] if cell[0] == "[" else links


class Mentions(_Names):
    """Gives pairs of a handle and an account id, either of which may be unknown."""

    def _parse(self, cell: str) -> tuple[tuple[str | None, str | None], ...]:
        return tuple(map(_mention, self._items(cell)))


def _mention(item: object) -> tuple[str | None, str | None]:
    handle = _member(item, "screen_name", "acct", "username", "userName", "user_name", "handle")
    if isinstance(item, dict):
        return handle, optional_id(_member(item, "id_str", "id"))
    found = _NAME.fullmatch(handle or "")
    if not found:
        raise BadRecord("the cell is not a list of handles")
    name = found[1]
    is_id = found[0].isdigit() or name.startswith(("did:", "~")) or is_hash(name)
    return (None, name) if is_id else (name, None)


class References(Items):
    """The `referenced_tweets` of X's API v2, as JSON or as Tweepy prints them."""

    def _parse(self, cell: str) -> list[Any]:
        printed = re.findall(r"<ReferencedTweet id=(\d+) type='?(\w+)", cell)
        return [{"id": post_id, "type": kind} for post_id, kind in printed] or self._items(cell)


class Media(Column):
    """Whether a post has media. The cell is a flag, or lists the media."""

    def _parse(self, cell: str) -> bool:
        return cell.lower() not in ("false", "0", "0.0", "no", "[]", "{}", "-")
