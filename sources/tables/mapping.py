"""Finds the column of each field: by what the user said, by headings, and by values."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise, zip_longest
from typing import Any

from ..formats import foreign
from .cells import MISSING, Column
from .dates import IdClock, contradict, hold_times, with_times
from .fields import FIELDS, meanings, squashed
from .ids import AccountIds, PostIds, is_near
from .layouts import Layout, other_site
from .rows import Path
from .settings import TableSettings

Samples = dict[Path, Sequence[str]]
"""The first cells of each column, in the order of the table."""

AUTHOR_FIELDS = ("author_id", "handle", "author_key", "name")


class NoPosts(Exception):
    """The message says what the table appears to be instead."""


def known_fields(headings: Collection[str], settings: TableSettings) -> set[str]:
    """What headings alone suggest: one field for each."""
    given = {squashed(heading): name for name, heading in settings.columns.items() if heading}
    return {given.get(squashed(each)) or next(iter(meanings(each)), "") for each in headings} - {""}


def heading_of(path: Path) -> str:
    return ".".join(path)


class Mapping:
    def __init__(self, samples: Samples, layout: Layout, settings: TableSettings) -> None:
        self.paths: dict[str, Path] = {}
        self.clock: IdClock | None = None
        self.doubts: list[str] = []
        self._samples, self._layout, self._settings = samples, layout, settings
        self._given = {**layout.columns, **settings.columns}
        if site := other_site([path[0] for path in samples]):
            raise NoPosts(f"posts of {site}, and credstream reads only X and Bluesky")
        self._take_given()
        self._take_by_headings()
        self._check_ids()
        self._take_address()
        self._take_time()
        self._take_by_values()
        self._name_rounded_ids()

    def column(self, name: str, path: Path | None = None) -> Column:
        column = FIELDS[name].kind(self._samples[path or self.paths[name]], self._layout, self._settings)
        if name in self._settings.columns and isinstance(column, PostIds | AccountIds):
            column.ends_in_zeros = False  # the user vouches for them
        return column

    def is_filled(self, name: str) -> bool:
        return name in self.paths and self._has_values(self.paths[name])

    def _take_given(self) -> None:
        for name, heading in self._given.items():
            if heading and (path := self._find(heading)):
                self.paths[name] = path
            elif heading and name in self._settings.columns:
                raise NoPosts(f"a table without the column `{heading}` (columns: {self._some_headings()})")

    def _find(self, heading: str) -> Path | None:
        tops = list(dict.fromkeys(path[:1] for path in self._samples))
        found = [path for path in self._samples if heading_of(path) == heading]
        found += [path for number, path in enumerate(tops, 1) if str(number) == heading]
        found += [path for path in self._samples if squashed(heading_of(path)) == squashed(heading) != ""]
        return next((path for path in found if path in self._samples), None)

    def _take_by_headings(self) -> None:
        """A column without values so far fits any field, so those are given out last."""
        for name in FIELDS:
            if self._is_wanted(name) and (path := next(self._fitting(name), None)):
                self._refuse_twin(name, path)
                self.paths[name] = path
        for name in FIELDS:
            empty = [path for path in self._named(name) if not self._has_values(path)]
            if self._is_wanted(name) and empty and name not in ("id", "url", "network", "time_of_day"):
                self.paths[name] = empty[0]
        if self._is_wanted("account_created_at") and (unreadable := self._named("account_created_at")):
            self.paths["account_created_at"] = unreadable[0]  # its cells still tell namesakes apart

    def _named(self, name: str) -> list[Path]:
        """The free columns with a heading of this field, the best first: `username` before `user_name`."""
        return [path for path in self._by_field.get(name, ()) if path not in self.paths.values()]

    @cached_property
    def _by_field(self) -> dict[str, list[Path]]:
        ranked = [
            (rank, len(heading_of(path)), name, path)
            for path in self._samples
            for name, rank in meanings(heading_of(path)).items()
        ]
        found: dict[str, list[Path]] = {}
        for *_, name, path in sorted(ranked):
            found.setdefault(name, []).append(path)
        return found

    def _fitting(self, name: str, paths: Sequence[Path] | None = None) -> Iterator[Path]:
        doubtful = []
        for path in self._named(name) if paths is None else paths:
            column, cells = self.column(name, path), self._samples[path]
            if name == "statuses" and _counts_rows(cells):
                continue
            if (fit := column.fit(cells)) >= column.needed_fit:
                yield path
            elif paths is None and fit >= 0.5 and re.search("screenname|handle", squashed(path[-1])):
                doubtful.append(path)  # under so plain a heading, some odd values are only damage
        yield from doubtful

    def _refuse_twin(self, name: str, path: Path) -> None:
        twin = re.compile(rf"{re.escape(path[0])} \(\d+\)")
        for other, cells in self._samples.items():
            is_twin = twin.fullmatch(other[0]) and other[1:] == path[1:]
            if is_twin and list(cells) != list(self._samples[path]):
                raise NoPosts(
                    f"a table that has the column `{path[0]}` twice: choose one with --column {name}=NUMBER"
                )

    def _check_ids(self) -> None:
        for name, path in list(self.paths.items()):
            if FIELDS[name].kind in (PostIds, AccountIds) and name not in self._given:
                same = [other for other in self._fitting(name) if self._holds_same_ids(path, other)]
                self.paths[name] = min((path, *same), key=partial(self._rounding, name))
        if "id" in self.paths and "id" not in self._given and (doubt := self._doubt_about_ids()):
            self.doubts.append(f"`{heading_of(self.paths.pop('id'))}` is not taken for post ids: {doubt}")

    def _holds_same_ids(self, rounded: Path, exact: Path) -> bool:
        return all(map(is_near, self._samples[rounded], self._samples[exact]))

    def _rounding(self, name: str, path: Path) -> tuple[int, bool]:
        column = self.column(name, path)
        column.read(self._samples[path])
        return len(column.unclear), isinstance(column, PostIds | AccountIds) and column.fits_in_floats

    def _doubt_about_ids(self) -> str | None:
        """Under a bare `id`, either would merge posts that differ."""
        ids = self._samples[self.paths["id"]]
        if squashed(heading_of(self.paths["id"])) != "id" or len(ids) < 3:
            return None
        are_small = all(re.fullmatch(r"[0-9]{1,7}", each) for each in ids)
        if are_small and min(map(int, ids)) <= 1 and not self.is_filled("retweet_of"):
            return "it numbers the rows"
        texts = self._samples.get(self.paths.get("text", ()), ())
        posts = {(post_id, text) for post_id, text in zip(self._read("id"), texts, strict=False) if post_id}
        return "different texts share one" if len(posts) > 1.25 * len(dict(posts)) else None

    def _take_address(self) -> None:
        """Under any heading, if it is the address of the row's own post."""
        if "url" in self._given:
            return
        named = self.paths.pop("url", None)
        ids = self._samples.get(self.paths.get("id", ()), ())
        for path in self._fitting("url", [*filter(None, [named]), *self._free()]):
            cells = self._samples[path]
            addresses = self.column("url", path).read(cells)
            pairs = [
                (cell, at.post_id) for cell, at in zip(ids, addresses, strict=False) if at and at.post_id
            ]
            is_own = sum(own in cell or is_near(cell, own) for cell, own in pairs) >= 0.5 * len(pairs)
            if is_own and sum(map(bool, addresses)) >= 0.9 * len(cells):
                self.paths["url"] = path
                return

    def _take_time(self) -> None:
        """Of several dates, one with a time of day that the ids bear out: another may be the account's."""
        chosen = self.paths.pop("created_at", None)
        if "created_at" in self._given:
            options = [chosen] if chosen else []
        else:
            named = [*filter(None, [chosen]), *self._fitting("created_at")]
            options = named or [
                path for path in self._fitting("created_at", self._free()) if self._spells(path)
            ]
        options.sort(key=lambda path: not any(":" in cell or cell.isdigit() for cell in self._dates(path)))
        ids = self._post_ids()
        for path in options:
            if clock := IdClock.of(self._dates(path), ids):
                self.paths["created_at"], self.clock = path, clock
                return
        if len(options) == 1 or (chosen and options):
            self.paths["created_at"] = options[0]
        elif unreadable := next(iter(self._named("created_at")), None):
            ids_will_do = hold_times(ids) and not contradict(self._samples[unreadable], ids)
            if not ids_will_do:
                self.paths["created_at"] = unreadable  # so that each row is rejected with its cause

    def _take_by_values(self) -> None:
        """For headings in other languages, or none. Only an id that agrees with a date shows a post."""
        if self._is_wanted("id") and "url" not in self.paths and "created_at" in self.paths:
            for path in self._fitting("id", self._free(but="conversation|thread|parent|reply")):
                cells = self._samples[path]
                ids = self.column("id", path).read(cells)
                if all(ids) and (clock := IdClock.of(self._dates(self.paths["created_at"]), ids)):
                    self.paths["id"], self.clock = path, clock
                    break
        if not (self.clock or "url" in self.paths):
            return
        if self._is_wanted("text"):
            words = {path: "".join(self._samples[path]).count(" ") for path in self._free()}
            wordy = [
                path for path in self._fitting("text", list(words)) if words[path] >= len(self._samples[path])
            ]
            if wordy:
                self.paths["text"] = max(wordy, key=words.__getitem__)
        if not self._has_author() and self._is_wanted("handle"):
            free = self._free(but="reply|mention|query|search")
            handles = [path for path in self._fitting("handle", free) if self._names_authors(path)]
            if len(handles) == 1:
                self.paths["handle"] = handles[0]

    def _names_authors(self, path: Path) -> bool:
        """Labels such as `positive` look like handles too, but they are few, and have a heading."""
        cells = self._samples[path]
        is_varied = len(set(cells)) >= max(10, len(cells) / 4)
        return all(cell.startswith("@") for cell in cells) or (path[0].isdigit() and is_varied)

    def _name_rounded_ids(self) -> None:
        """pandas writes all the digits of a rounded id. Nothing is proven, so the ids are kept."""
        for name in ("author_id",) if "url" in self.paths else ("id", "author_id"):
            column = self.column(name) if name in self.paths else None
            long = {each for each in self._read(name) if each and len(each) > 17}
            if isinstance(column, PostIds | AccountIds) and column.fits_in_floats and len(long) >= 30:
                self.doubts.append(
                    f"The ids in `{heading_of(self.paths[name])}` seem rounded: each fits in a float. "
                    "They may not match those of other files."
                )

    def check_complete(self) -> None:
        """Raises NoPosts unless it found a text, a time and an author."""
        lacking = {
            "text": "text" not in self.paths,
            "created_at": "created_at" not in self.paths and not hold_times(self._post_ids()),
            "handle": not (self._has_author() or self._settings.author),
        }
        missing = [name for name, lacks in lacking.items() if lacks]
        if not missing:
            return
        columns = f"(columns: {self._some_headings()})"
        if "text" in missing and (
            what := foreign.by_keys([re.sub(r"\W+", "_", p[0].lower()) for p in self._samples])
        ):
            raise NoPosts(
                f"{what}: if it holds posts, add --column text=NAME" if missing == ["text"] else what
            )
        if len(missing) == len(lacking):
            raise NoPosts(f"a table of another kind {columns}")
        what = " or ".join(
            {"text": "text", "created_at": "date", "handle": "author"}[name] for name in missing
        )
        remedy = " ".join(f"--column {name}=NAME" for name in missing)
        if "handle" in missing:
            remedy += ", or give --author HANDLE if one account wrote them all"
        raise NoPosts(f"a table with no {what} of a post {columns}: if it holds posts, add {remedy}")

    def _has_author(self) -> bool:
        if any(name in self.paths for name in AUTHOR_FIELDS):
            return True
        has_bluesky_ids = any(each and each.startswith("at://") for each in self._post_ids())
        is_addressed = any(each and (each.handle or each.author_id) for each in self._read("url"))
        return has_bluesky_ids or is_addressed

    def _post_ids(self) -> list[str | None]:
        pairs = zip_longest(self._read("id"), self._read("url"))
        return [own or (address and address.post_id) for own, address in pairs]

    def _dates(self, path: Path) -> Sequence[str]:
        return with_times(self._samples[path], self._samples.get(self.paths.get("time_of_day", ())))

    def _read(self, name: str) -> list[Any]:
        return self.column(name).read(self._samples[self.paths[name]]) if name in self.paths else []

    def _spells(self, path: Path) -> bool:
        """Any large number could be seconds since 1970."""
        return any(re.search(r"\d[/:-]\d|\d\.\d+\.\d", cell) for cell in self._samples[path][:20])

    def _free(self, but: str = "$^") -> list[Path]:
        return [
            path
            for path in self._samples
            if len(path) == 1 and path not in self.paths.values() and not re.search(but, path[0].lower())
        ]

    def _is_wanted(self, name: str) -> bool:
        return name not in self.paths and self._given.get(name) != ""

    def _has_values(self, path: Path) -> bool:
        return not MISSING.issuperset(self._samples[path])

    def _some_headings(self) -> str:
        return foreign.some(list(dict.fromkeys(path[0] for path in self._samples)))


def _counts_rows(cells: Sequence[str]) -> bool:
    """As `tweet_count` does in a much copied script."""
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,7}", cell)]
    steps = [after - before for before, after in pairwise(numbers)]
    return bool(steps) and steps.count(1) > 0.8 * len(steps) and len(set(cells)) > 2
