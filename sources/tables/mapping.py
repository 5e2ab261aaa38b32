"""Decides which column holds each field: by the user's `--column`, then by headings, then by values."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise, zip_longest
from typing import Any

from ...core.fields import DAY
from ...runtime.terminal import printable
from ..formats import foreign
from .cells import MISSING, Column
from .dates import IdClock, contradict_ids, ids_hold_times, is_bare_day, with_times
from .fields import FIELDS, meanings, normalised
from .ids import AccountIds, PostIds, is_near
from .layouts import Layout, other_site
from .rows import ColumnPath
from .settings import TableSettings

Samples = dict[ColumnPath, Sequence[str]]
"""The first cells of each column, in the order of the table."""

AUTHOR_FIELDS = ("author_id", "handle", "author_key", "name")
_NEEDED = {"text": "text", "created_at": "date", "handle": "author"}
"""The fields without which there is no post, and what messages call them."""
_ORIGINAL_FIELDS = ("retweet_of", "retweeted.url", "references", "referenced_id")
_SHOWN_HEADINGS = 30


class NoPosts(Exception):
    """The table holds no posts. The message completes the sentence "It appears to be ..."."""


def known_fields(headings: Collection[str], settings: TableSettings) -> set[str]:
    """The fields that the headings alone suggest, one for each. Readers use this to find the header row."""
    given = {normalised(heading): name for name, heading in settings.columns.items() if heading}
    return {given.get(normalised(each)) or next(iter(meanings(each)), "") for each in headings} - {""}


def heading_of(path: ColumnPath) -> str:
    return ".".join(path)


class ColumnMapping:
    """The column of each field, chosen from a sample of the table. Raises NoPosts."""

    def __init__(self, samples: Samples, layout: Layout, settings: TableSettings) -> None:
        self.paths: dict[str, ColumnPath] = {}
        """The chosen column, by the field's name."""
        self.clock: IdClock | None = None
        """Set if the post ids hold times that agree with the dates."""
        self.remarks: list[str] = []
        """Sentences for the user about columns that were distrusted, or that the table lacks."""
        self._samples, self._layout, self._settings = samples, layout, settings
        self._given = {**layout.columns, **settings.columns}
        if site := other_site([path[0] for path in samples]):
            raise NoPosts(f"posts of {site}, and credstream reads only X and Bluesky")
        self._map_given()
        self._map_by_headings()
        self._check_ids()
        self._map_address()
        self._map_time()
        self._map_by_values()
        self._warn_of_rounded_ids()
        self._warn_of_thin_results()

    def column(self, name: str, path: ColumnPath | None = None) -> Column:
        """A new parser for the field, set up from the sample of its chosen column, or of `path`."""
        column = FIELDS[name].kind(self._samples[path or self.paths[name]], self._layout, self._settings)
        if name in self._settings.columns and isinstance(column, PostIds | AccountIds):
            column.is_zero_padded = False  # the user vouches for them
        return column

    def is_filled(self, name: str) -> bool:
        return name in self.paths and self._has_values(self.paths[name])

    def _map_given(self) -> None:
        for name, heading in self._given.items():
            if heading and (path := self._find(heading)):
                self.paths[name] = path
            elif heading and name in self._settings.columns:
                raise NoPosts(f"a table without the column `{heading}` (columns: {self._some_headings()})")

    def _find(self, heading: str) -> ColumnPath | None:
        """The column with this exact heading, or with this number, or with a similar heading."""
        tops = list(dict.fromkeys(path[:1] for path in self._samples))
        found = [path for path in self._samples if heading_of(path) == heading]
        found += [path for number, path in enumerate(tops, 1) if str(number) == heading]
        found += [path for path in self._samples if normalised(heading_of(path)) == normalised(heading) != ""]
        return next((path for path in found if path in self._samples), None)

    def _map_by_headings(self) -> None:
        """Columns that are empty so far would fit any field, so they are assigned last."""
        for name in FIELDS:
            if self._is_wanted(name) and (path := next(self._fitting(name), None)):
                self._refuse_repeated_heading(name, path)
                self.paths[name] = path
        for name in FIELDS:
            empty = [path for path in self._by_heading(name) if not self._has_values(path)]
            if self._is_wanted(name) and empty and name not in ("id", "url", "network", "time_of_day"):
                self.paths[name] = empty[0]
        if self._is_wanted("account_created_at") and (unreadable := self._by_heading("account_created_at")):
            # Even unreadable dates tell accounts of one name apart.
            self.paths["account_created_at"] = unreadable[0]

    def _by_heading(self, name: str) -> list[ColumnPath]:
        """The unused columns whose heading suggests this field, the best first."""
        return [path for path in self._by_field.get(name, ()) if path not in self.paths.values()]

    @cached_property
    def _by_field(self) -> dict[str, list[ColumnPath]]:
        ranked = [
            (rank, len(heading_of(path)), name, path)
            for path in self._samples
            for name, rank in meanings(heading_of(path)).items()
        ]
        found: dict[str, list[ColumnPath]] = {}
        for *_, name, path in sorted(ranked):
            found.setdefault(name, []).append(path)
        return found

    def _fitting(self, name: str, paths: Sequence[ColumnPath] | None = None) -> Iterator[ColumnPath]:
        """The columns whose values suit the field, among `paths` or else among those with its headings."""
        doubtful = []
        for path in self._by_heading(name) if paths is None else paths:
            column, cells = self.column(name, path), self._samples[path]
            if name == "statuses" and _numbers_the_rows(cells):
                continue
            if (fit := column.fit(cells)) >= column.min_fit:
                yield path
            elif paths is None and fit >= 0.5 and re.search("screenname|handle", normalised(path[-1])):
                doubtful.append(path)  # the heading is unmistakable, so odd values are only damage
        yield from doubtful

    def _refuse_repeated_heading(self, name: str, path: ColumnPath) -> None:
        twin = re.compile(rf"{re.escape(path[0])} \(\d+\)")
        for other, cells in self._samples.items():
            is_twin = twin.fullmatch(other[0]) and other[1:] == path[1:]
            if is_twin and list(cells) != list(self._samples[path]):
                raise NoPosts(
                    f"a table that has the column `{path[0]}` twice: choose one with --column {name}=NUMBER"
                )

    def _check_ids(self) -> None:
        """Of two columns with the same ids, takes the unrounded one. Drops an `id` that is no post's."""
        for name, path in list(self.paths.items()):
            if FIELDS[name].kind in (PostIds, AccountIds) and name not in self._given:
                same = [other for other in self._fitting(name) if self._holds_same_ids(path, other)]
                self.paths[name] = min((path, *same), key=partial(self._rounding, name))
        if "id" in self.paths and "id" not in self._given and (doubt := self._doubt_about_ids()):
            self.remarks.append(f"`{heading_of(self.paths.pop('id'))}` is not taken for post ids: {doubt}")

    def _holds_same_ids(self, rounded: ColumnPath, exact: ColumnPath) -> bool:
        return all(map(is_near, self._samples[rounded], self._samples[exact]))

    def _rounding(self, name: str, path: ColumnPath) -> tuple[int, bool]:
        """A sort key that is lowest for the column whose ids are least damaged."""
        column = self.column(name, path)
        column.read(self._samples[path])
        return len(column.unclear), isinstance(column, PostIds | AccountIds) and column.fits_in_floats

    def _doubt_about_ids(self) -> str | None:
        """Why a column called just `id` cannot hold post ids, if so. Using it would merge different posts."""
        ids = self._samples[self.paths["id"]]
        if normalised(heading_of(self.paths["id"])) != "id" or len(ids) < 3:
            return None
        are_small = all(re.fullmatch(r"[0-9]{1,7}", each) for each in ids)
        if are_small and min(map(int, ids)) <= 1 and not self.is_filled("retweet_of"):
            return "it numbers the rows"
        texts = self._samples.get(self.paths.get("text", ()), ())
        posts = {(post_id, text) for post_id, text in zip(self._read("id"), texts, strict=False) if post_id}
        return "different texts share one" if len(posts) > 1.25 * len(dict(posts)) else None

    def _map_address(self) -> None:
        """Finds the column with the address of each row's own post, under any heading."""
        if "url" in self._given:
            return
        named = self.paths.pop("url", None)
        ids = self._samples.get(self.paths.get("id", ()), ())
        for path in self._fitting("url", [*filter(None, [named]), *self._unused()]):
            cells = self._samples[path]
            addresses = self.column("url", path).read(cells)
            pairs = [
                (cell, at.post_id) for cell, at in zip(ids, addresses, strict=False) if at and at.post_id
            ]
            is_own = sum(own in cell or is_near(cell, own) for cell, own in pairs) >= 0.5 * len(pairs)
            if is_own and sum(map(bool, addresses)) >= 0.9 * len(cells):
                self.paths["url"] = path
                return

    def _map_time(self) -> None:
        """Prefers a date with a time of day, which agrees with the ids. Another date may be the account's."""
        chosen = self.paths.pop("created_at", None)
        if "created_at" in self._given:
            options = [chosen] if chosen else []
        else:
            named = [*filter(None, [chosen]), *self._fitting("created_at")]
            options = named or [
                path for path in self._fitting("created_at", self._unused()) if self._has_written_dates(path)
            ]
        options.sort(key=lambda path: not any(":" in cell or cell.isdigit() for cell in self._dates(path)))
        ids = self._post_ids()
        for path in options:
            if clock := IdClock.of(self._dates(path), ids):
                self.paths["created_at"], self.clock = path, clock
                return
        if len(options) == 1 or (chosen and options):
            self.paths["created_at"] = options[0]
        elif unreadable := next(iter(self._by_heading("created_at")), None):
            ids_will_do = ids_hold_times(ids) and not contradict_ids(self._samples[unreadable], ids)
            if not ids_will_do:
                self.paths["created_at"] = unreadable  # so that each row is rejected with its cause

    def _map_by_values(self) -> None:
        """Finds the id, text and handle under unknown headings, or none.

        This is only done if an address, or an id that agrees with a date, proves that the rows are posts.
        """
        if self._is_wanted("id") and "url" not in self.paths and "created_at" in self.paths:
            for path in self._fitting("id", self._unused(except_for="conversation|thread|parent|reply")):
                cells = self._samples[path]
                ids = self.column("id", path).read(cells)
                if all(ids) and (clock := IdClock.of(self._dates(self.paths["created_at"]), ids)):
                    self.paths["id"], self.clock = path, clock
                    break
        if not (self.clock or "url" in self.paths):
            return
        if self._is_wanted("text"):
            words = {path: "".join(self._samples[path]).count(" ") for path in self._unused()}
            wordy = [
                path for path in self._fitting("text", list(words)) if words[path] >= len(self._samples[path])
            ]
            if wordy:
                self.paths["text"] = max(wordy, key=words.__getitem__)
        if not self._has_author() and self._is_wanted("handle"):
            free = self._unused(except_for="reply|mention|query|search")
            handles = [path for path in self._fitting("handle", free) if self._names_authors(path)]
            if len(handles) == 1:
                self.paths["handle"] = handles[0]

    def _names_authors(self, path: ColumnPath) -> bool:
        """Labels such as `positive` look like handles too, but they repeat a lot and have a heading."""
        cells = self._samples[path]
        is_varied = len(set(cells)) >= max(10, len(cells) / 4)
        return all(cell.startswith("@") for cell in cells) or (path[0].isdigit() and is_varied)

    def _warn_of_rounded_ids(self) -> None:
        """pandas writes a rounded id with all its digits, so it can only be suspected. The ids are kept."""
        for name in ("author_id",) if "url" in self.paths else ("id", "author_id"):
            column = self.column(name) if name in self.paths else None
            long = {each for each in self._read(name) if each and len(each) > 17}
            if isinstance(column, PostIds | AccountIds) and column.fits_in_floats and len(long) >= 30:
                self.remarks.append(
                    f"The ids in `{heading_of(self.paths[name])}` seem rounded: each fits in a float. "
                    "They may not match those of other files."
                )

    def _warn_of_thin_results(self) -> None:
        """Says beforehand why rankings or groups will come out empty."""
        texts = self._samples[self.paths["text"]] if "text" in self.paths else ()
        has_retweets = any(self._read("is_retweet")) or any(text.startswith("RT @") for text in texts)
        if has_retweets and self.paths.keys().isdisjoint(_ORIGINAL_FIELDS):
            self.remarks.append(
                "No column says which post a retweet repeats, so retweets are matched by the name and text "
                "in `RT @name: text`. Those that name nobody credit nobody (--column retweet_of=NAME)."
            )
        if "followers" in self.paths and "friends" not in self.paths:
            self.remarks.append(
                "No column says how many accounts the author follows, which `credibility` needs "
                "(--column friends=NAME)."
            )
        if "created_at" in self.paths and not self.clock:
            dates, times = self._dates(self.paths["created_at"]), filter(None, self._read("created_at"))
            if all(map(is_bare_day, dates)) and all(time % DAY == 0 for time in times):
                self.remarks.append(
                    "The dates have no time of day, so `groups` cannot tell who acts at once."
                )

    def check_complete(self) -> None:
        """Raises NoPosts unless it found a text, a time and an author."""
        lacking = {
            "text": "text" not in self.paths,
            "created_at": "created_at" not in self.paths and not ids_hold_times(self._post_ids()),
            "handle": not (self._has_author() or self._settings.author),
        }
        missing = [name for name, lacks in lacking.items() if lacks]
        if not missing:
            return
        keys = [re.sub(r"\W+", "_", path[0].lower()) for path in self._samples]
        if "text" in missing and (what := foreign.by_keys(keys)):
            raise NoPosts(
                f"{what}: if it holds posts, add --column text=NAME" if missing == ["text"] else what
            )
        absent = " or ".join(_NEEDED[name] for name in missing)
        kind = "of another kind" if len(missing) == len(_NEEDED) else f"with no {absent} of a post"
        remedy = " ".join(f"--column {name}=NAME" for name in missing)
        if "handle" in missing:
            remedy += ", or give --author HANDLE if one account wrote them all"
        raise NoPosts(f"a table {kind} (columns: {self._some_headings()}): if it holds posts, add {remedy}")

    def _has_author(self) -> bool:
        if any(name in self.paths for name in AUTHOR_FIELDS):
            return True
        has_bluesky_ids = any(each and each.startswith("at://") for each in self._post_ids())
        is_addressed = any(each and (each.handle or each.author_id) for each in self._read("url"))
        return has_bluesky_ids or is_addressed

    def _post_ids(self) -> list[str | None]:
        pairs = zip_longest(self._read("id"), self._read("url"))
        return [own or (address and address.post_id) for own, address in pairs]

    def _dates(self, path: ColumnPath) -> Sequence[str]:
        return with_times(self._samples[path], self._samples.get(self.paths.get("time_of_day", ())))

    def _read(self, name: str) -> list[Any]:
        return self.column(name).read(self._samples[self.paths[name]]) if name in self.paths else []

    def _has_written_dates(self, path: ColumnPath) -> bool:
        """Under an unknown heading, a number is not taken for seconds since 1970."""
        return any(re.search(r"\d[/:-]\d|\d\.\d+\.\d", cell) for cell in self._samples[path][:20])

    def _unused(self, except_for: str = "$^") -> list[ColumnPath]:
        """The top-level columns without a field, except those whose heading matches the pattern."""
        return [
            path
            for path in self._samples
            if len(path) == 1
            and path not in self.paths.values()
            and not re.search(except_for, path[0].lower())
        ]

    def _is_wanted(self, name: str) -> bool:
        return name not in self.paths and self._given.get(name) != ""

    def _has_values(self, path: ColumnPath) -> bool:
        return not MISSING.issuperset(self._samples[path])

    def _some_headings(self) -> str:
        """For messages, spelled so that the user can copy one into `--column`."""
        headings = list(dict.fromkeys(path[0] for path in self._samples))
        shown = printable(", ".join(heading[:40] for heading in headings[:_SHOWN_HEADINGS]))
        return f"{shown}, ..." if len(headings) > _SHOWN_HEADINGS else shown or "none"


def _numbers_the_rows(cells: Sequence[str]) -> bool:
    """Whether the cells count up by one, as `tweet_count` does in a much copied collection script."""
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,7}", cell)]
    steps = [after - before for before, after in pairwise(numbers)]
    return bool(steps) and steps.count(1) > 0.8 * len(steps) and len(set(cells)) > 2
