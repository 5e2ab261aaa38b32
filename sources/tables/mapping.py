"""Decides which column holds each field: by the user's `--column`, then by headings, then by values."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any

from ...core.fields import HOUR, LIVE_NETWORKS, network_named
from ...runtime.terminal import printable
from ..formats.networks import Address
from ..formats.records import describe_keys
from .columns import Column, Handles, Style, is_hash
from .dates import DateCorrector, dates_contradict_ids, ids_hold_times, with_times
from .fields import FIELDS, meanings, normalised
from .ids import AccountIds, Ids, PostIds, Rounded, are_pseudonyms, is_rounded_from
from .rows import MISSING, ColumnPath
from .settings import Layout, TableSettings, network_in

Samples = dict[ColumnPath, Sequence[str]]
"""The first cells of each column, in the order of the table."""

AUTHOR_FIELDS = ("author_id", "handle", "author_key", "name")
_NEEDED = {"text": "text", "created_at": "date", "handle": "author"}
"""The fields without which there is no post, and what messages call them."""
_SHOWN_HEADINGS = 30
_ZONES = {"weibo": 8 * HOUR}
_THREAD_ADDRESS = re.compile(r"(?:page|video|post|thread|submission)(?:web)?(?:url|link)")
_SHARED_OBJECT = "object_id"
_BLUESKY_KEY = re.compile(r"3[a-z][a-z2-7]{11}")
_LIST_OF_LINKS = re.compile(r"""(?:c?[\[({].*?)?["']?https?://""", re.DOTALL)
_NOT_LINKS = (
    "ima?ge?|avatar|photo|thumb|media|video|banner|icon|profile|user|author|account|owner|source|client"
    "|parent|reply|quot|retweet|place|search|query|perma|text|content|channel|page|^uri$"
)
_ATTACHED_LINK = re.compile(r"(?:final|expanded|resolved|external|shared|outbound|card)?(?:url|link)s?")
_NOT_SHARED = re.compile(
    r"//(?:t\.co|\w+\.twimg\.com)/|\.(?:jpe?g|png|gif|webp|mp4)(?:\?|$)|//(?:www\.)?(?:twitter|x)\.com/\w+$"
)


class NoPosts(Exception):
    """The table holds no posts. The message completes the sentence "It appears to be ..."."""


def known_fields(headings: Collection[str], settings: TableSettings) -> set[str]:
    """The fields that the headings alone suggest, one for each. Readers use this to find the header row."""
    given = {normalised(heading): name for name, heading in settings.columns.items() if heading}
    on_other_network = bool(settings.network or network_in(headings))
    fields = {
        given.get(normalised(each)) or next(iter(meanings(each, on_other_network)), "") for each in headings
    }
    if "title" in fields or _SHARED_OBJECT in headings:
        fields.add("text")
    return fields - {""}


def without_hashed_names(names: Sequence[str], ids: Sequence[str]) -> Sequence[str]:
    """A release that hashes an account's id often repeats the hash as its handle and its name."""
    return ["" if name == own and is_hash(name) else name for name, own in zip(names, ids, strict=False)]


def heading_of(path: ColumnPath) -> str:
    return ".".join(path)


class ColumnMapping:
    """Chooses the column of each field from a sample of the table. The constructor lists the steps.

    It raises NoPosts if a column that the user named is absent, or a needed heading is there twice.
    """

    def __init__(
        self, samples: Samples, layout: Layout, settings: TableSettings, listed: Collection[str] = ()
    ) -> None:
        self.paths: dict[str, ColumnPath] = {}
        """The chosen column, by the field's name."""
        self.date_corrector: DateCorrector | None = None
        """Set if the post ids hold times that agree with the dates."""
        self.remarks: list[str] = []
        """Sentences for the user about columns of ids that were not trusted."""
        self.network = network_named(settings.network) if settings.network else None
        """The network of the rows that do not name theirs. None leaves it to each row: X or Bluesky."""
        self.is_network_given = bool(settings.network)
        self.has_many_sites = False
        """Whether its addresses are on so many unknown sites that those make one network, the web."""
        self.kept: dict[str, ColumnPath] = {}
        """The user's own columns, by the names that they get in the store."""
        self.listed = listed
        """The numbered columns, which are read as part of a list."""
        self.samples, self._settings = samples, settings
        self.given = {**layout.columns, **settings.columns}
        """The headings that the user or the layout gave for fields. An empty one leaves the field unread."""
        self.network = self.network or network_in([path[0] for path in samples])
        self.style = Style(
            settings.date_order,
            settings.thousands,
            layout.trusts_empty_cells,
            layout.is_export,
            on_other_network=self.network not in (None, *LIVE_NETWORKS),
        )
        self._map_posts()
        if self._detect_network() and not self.style.on_other_network:
            # Other networks have other words and other handles, so the columns are judged again.
            self.style = self.style._replace(on_other_network=True)
            self.paths, self.remarks = {}, []
            self._map_posts()
        self._map_time()
        self._map_by_values()
        self._map_links()
        self.utc_offset = _ZONES.get(self.network or "", 0) if self.given.get("utc_offset") != "" else 0
        """The offset of the dates that name no zone, if the network shows all its times in one."""

    def column(self, name: str, path: ColumnPath | None = None) -> Column:
        """A new parser for the field, set up from the sample of its chosen column, or of `path`."""
        column = FIELDS[name].kind(self.samples[path or self.paths[name]], self.style)
        if name in self._settings.columns and isinstance(column, Ids):
            column.is_zero_padded = False  # the user vouches for them
        return column

    def sample(self, name: str) -> Sequence[str]:
        """The first cells of the field's column. Empty if it has none."""
        return self.samples.get(self.paths.get(name, ()), ())

    def parsed(self, name: str) -> list[Any]:
        """The values of the field's `sample`."""
        return self.column(name).read(self.sample(name)) if name in self.paths else []

    def dates(self, path: ColumnPath) -> Sequence[str]:
        """The sample of a column of dates, joined with the times of day if those have their own column."""
        return with_times(self.samples[path], self.sample("time_of_day") or None)

    def unused(self, except_for: str = "$^", *, nested: bool = False) -> list[ColumnPath]:
        """The columns without a field, except those whose heading matches the pattern."""
        used = set(self.paths.values())
        return [
            path
            for path in self.samples
            if (nested or len(path) == 1)
            and path not in used
            and path[0] not in self.listed
            and not re.search(except_for, heading_of(path).lower())
        ]

    def is_filled(self, name: str) -> bool:
        return name in self.paths and self._has_values(self.paths[name])

    def _map_posts(self) -> None:
        """Finds the columns that tell what each row's post is, and where."""
        self._ranked = self._rank_columns()
        self._map_given()
        self._map_by_headings()
        self._map_shared_object()
        self._check_ids()
        self._map_address()
        self._drop_title_of_thread()
        self._check_against_addresses()
        self._drop_rounded_ids()

    def _detect_network(self) -> bool:
        """Sets the table's network if its cells show it. Returns whether some row is on another network."""
        addresses = [each for each in self.parsed("url") if each]
        self.has_many_sites = len({each.network for each in addresses if not each.is_post}) > 1
        networks = Counter(filter(None, self.parsed("network"))) + Counter(each.network for each in addresses)
        if not self.network and len(networks) == 1 and not self.has_many_sites:
            self.network = next((each for each in networks if each not in LIVE_NETWORKS), None)
        if not (self.network or networks):
            texts = [text for text in self.sample("text") if text not in MISSING]
            ids = list(filter(None, self.parsed("id")))
            if texts and all(text.startswith("<p>") for text in texts):
                self.network = "mastodon"
            elif ids and all(map(_BLUESKY_KEY.fullmatch, ids)):
                self.network = "bluesky"
        return not {*networks, self.network} <= {None, *LIVE_NETWORKS}

    def _map_given(self) -> None:
        for heading in self._settings.keep:
            path = self._find(heading)
            if path:
                self.kept[heading_of(path) if heading.isdigit() else heading] = path
        for name, heading in self.given.items():
            if not heading:
                continue
            path = self._find(heading)
            if path:
                self.paths[name] = path
            elif name in self._settings.columns:
                raise self._missing_column(heading)

    def _missing_column(self, heading: str) -> NoPosts:
        return NoPosts(f"a table without the column `{heading}` (columns: {self._some_headings()})")

    def _find(self, heading: str) -> ColumnPath | None:
        """The column with this exact heading, or with this number, or with a similar heading."""
        tops = list(dict.fromkeys(path[:1] for path in self.samples))
        found = [path for path in self.samples if heading_of(path) == heading]
        found += [path for number, path in enumerate(tops, 1) if str(number) == heading]
        found += [path for path in self.samples if normalised(heading_of(path)) == normalised(heading) != ""]
        return next((path for path in found if path in self.samples), None)

    def _map_by_headings(self) -> None:
        """Columns that are empty so far would fit any field, so they are assigned last."""
        for name in FIELDS:
            path = next(self.fitting(name), None) if self._is_wanted(name) else None
            if path:
                self._refuse_repeated_heading(name, path)
                self.paths[name] = path
        for name in FIELDS:
            empty = [path for path in self._candidates(name) if not self._has_values(path)]
            if self._is_wanted(name) and empty and name not in ("id", "url", "network", "time_of_day"):
                self.paths[name] = empty[0]
        unreadable = self._candidates("account_created_at")
        if unreadable and self._is_wanted("account_created_at"):
            # Even unreadable dates tell accounts of one name apart.
            self.paths["account_created_at"] = unreadable[0]

    def _map_shared_object(self) -> None:
        """CooRTweet's `object_id` holds whatever the accounts share: a text, a link or a retweeted post."""
        path = (_SHARED_OBJECT,)
        if path not in self.unused() or "text" in self.paths:
            return
        cells = self.samples[path]
        if sum(" " in cell for cell in cells) > len(cells) / 2:
            self.paths["text"] = path
        else:
            self.paths.setdefault("links" if self.holds_links(path) else "retweet_of", path)

    def _candidates(self, name: str) -> list[ColumnPath]:
        """The unused columns whose heading suggests this field, the best first."""
        used = [path for field, path in self.paths.items() if field != "chat"]  # A channel is also an author.
        return [path for path in self._ranked.get(name, ()) if path not in used]

    def _rank_columns(self) -> dict[str, list[ColumnPath]]:
        """For each field, the columns whose heading suggests it, the best first."""
        ranked = []
        for path in self.samples:
            if path[0] not in self.listed:
                heading = heading_of(path)
                for name, rank in meanings(heading, self.style.on_other_network).items():
                    ranked.append((rank, len(heading), name, path))
        found: dict[str, list[ColumnPath]] = {}
        for *_, name, path in sorted(ranked):
            found.setdefault(name, []).append(path)
        return found

    def fitting(self, name: str, paths: Sequence[ColumnPath] | None = None) -> Iterator[ColumnPath]:
        """The columns whose values suit the field, among `paths` or else among those with its headings."""
        second_choices = []
        for path in self._candidates(name) if paths is None else paths:
            column, cells = self.column(name, path), self.samples[path]
            if name == "statuses" and _numbers_the_rows(cells):
                continue
            if name == "author_id" and "user" not in normalised(path[-1]) and self._repeats_ids(cells):
                continue  # `twitter_id` may be the post's or the account's
            if name in ("handle", "name") and "author_id" in self.paths:
                cells = without_hashed_names(cells, self.sample("author_id"))
            if isinstance(column, Ids) and column.is_text:
                if paths is None and column.fit(cells) >= 0.9 and self._may_hold_text_ids(name, path):
                    second_choices.append(path)  # X's own ids are preferred, if another column has them
            elif name == "text" and MISSING.issuperset(cells):
                if any(cells):
                    second_choices.append(path)
            else:
                fit = column.fit(cells)
                if fit >= column.min_fit:
                    yield path
                elif paths is None and fit >= 0.5 and re.search("screenname|handle", normalised(path[-1])):
                    second_choices.append(path)  # the heading is unmistakable, so odd values are only damage
        yield from second_choices

    def _repeats_ids(self, cells: Sequence[str]) -> bool:
        ids = self.sample("id")
        return bool(ids) and len(cells[0]) > 14 and all(map(is_rounded_from, ids, cells))

    def _may_hold_text_ids(self, name: str, path: ColumnPath) -> bool:
        """Under the heading of an id, a table may instead have handles, a database's own keys, or flags."""
        cells = self.samples[path]
        if name == "id":
            return path != ("_id",)
        if name == "author_id":
            others = [self.samples[each] for each in self._candidates("handle") if each != path]
            are_handles = Handles(cells, Style()).fit(cells) >= Handles.min_fit
            has_other_handles = any(list(each) != list(cells) and any(each) for each in others)
            return (
                not are_handles or are_pseudonyms(cells) or has_other_handles or self.style.on_other_network
            )
        own = "author_id" if FIELDS[name].kind is AccountIds else "id"
        return self._has_text_ids(own) or self.style.on_other_network or are_pseudonyms(cells)

    def _has_text_ids(self, name: str) -> bool:
        column = self.column(name) if name in self.paths else None
        return isinstance(column, Ids) and column.is_text

    def _refuse_repeated_heading(self, name: str, path: ColumnPath) -> None:
        twin = re.compile(rf"{re.escape(path[0])} \(\d+\)")
        for other, cells in self.samples.items():
            is_twin = twin.fullmatch(other[0]) and other[1:] == path[1:]
            if is_twin and list(cells) != list(self.samples[path]):
                raise NoPosts(
                    f"a table that has the column `{path[0]}` twice: choose one with --column {name}=NUMBER"
                )

    def _check_ids(self) -> None:
        """Of two columns with the same ids, takes the unrounded one. Drops an `id` that is no post's."""
        for name, path in list(self.paths.items()):
            if FIELDS[name].kind in (PostIds, AccountIds) and name not in self.given:
                same = [path]
                for other in self.fitting(name):
                    if all(map(is_rounded_from, self.samples[path], self.samples[other])):
                        same.append(other)
                self.paths[name] = min(same, key=partial(self._rounding_damage, name))
        if "id" in self.paths and "id" not in self.given:
            reason = self._why_not_ids()
            if reason:
                self._drop_ids(reason)

    def _drop_ids(self, reason: str) -> None:
        path = self.paths.pop("id")
        self.remarks.append(f"`{heading_of(path)}` is not taken for post ids: {reason}")

    def _drop_rounded_ids(self) -> None:
        """If no id is whole and no address repairs them, the table is read as one without ids."""
        if "id" not in self.paths or "id" in self.given or "url" in self.paths:
            return
        column, cells = self.column("id"), self.sample("id")
        if len(cells) == 1 or any(column.read(cells)):  # A retried reject comes alone, and must stay one.
            return
        if any(isinstance(why, Rounded) for why in column.errors.values()):
            self._drop_ids(
                "they were rounded, as spreadsheets do, and their last digits are lost. "
                "The original file would have them."
            )

    def _rounding_damage(self, name: str, path: ColumnPath) -> tuple[int, bool]:
        """A sort key that is lowest for the column whose ids are least damaged."""
        column = self.column(name, path)
        column.read(self.samples[path])
        return len(column.errors), isinstance(column, PostIds | AccountIds) and column.fits_in_floats

    def _why_not_ids(self) -> str | None:
        """Why the chosen column cannot hold post ids, if so. Using it would merge different posts."""
        ids = self.sample("id")
        is_vague = normalised(heading_of(self.paths["id"])) in ("id", "contentid") or self._has_text_ids("id")
        if not (is_vague or self.style.on_other_network) or len(ids) < 3 or self.network == "telegram":
            return None
        if all(re.fullmatch(r"[0-9]{1,4}(?:_[0-9]{1,4})*", each) for each in ids) and "_" in "".join(ids):
            return "it gives each comment's place in its thread"
        are_small = all(re.fullmatch(r"[0-9]{1,7}", each) for each in ids)
        are_referred_to = any(map(self.is_filled, ("retweet_of", "reply_to_post", "parent")))
        if are_small and min(map(int, ids)) <= 1 and not are_referred_to:
            return "it numbers the rows"
        texts = self.sample("text")
        posts = {(post_id, text) for post_id, text in zip(self.parsed("id"), texts, strict=False) if post_id}
        return "different texts share one" if len(posts) > 1.25 * len(dict(posts)) else None

    def _map_address(self) -> None:
        """Finds the column with the address of each row's own post, under any heading."""
        if "url" in self.given:
            return
        self.paths.pop("url", None)
        named = self._candidates("url")
        others = [path for path in self.unused(except_for="parent|reply|quot|retweet") if path not in named]
        for path in [*named, *others]:
            cells = self.samples[path]
            if not any("/" in cell for cell in cells[:20]):
                continue
            addresses = self.column("url", path).read(cells)
            found = [(row, each) for row, each in enumerate(addresses) if each]
            if len(found) < 0.9 * len(cells):
                continue
            is_named = path in named
            may_be_thread = is_named or _THREAD_ADDRESS.fullmatch(normalised(heading_of(path)))
            if may_be_thread and self._are_thread_addresses(found):
                self.network = self.network or found[0][1].network
                if self._is_wanted("parent_url"):
                    self.paths["parent_url"] = path
            elif self._are_own_addresses(found, is_named=is_named):
                self.paths["url"] = path
                return

    def _are_thread_addresses(self, addresses: list[tuple[int, Address]]) -> bool:
        """Whether the rows are comments under these addresses, whose id and author are then not theirs."""
        networks = {each.network for _, each in addresses}
        if len(networks) > 1 or any(each.site or not each.url for _, each in addresses):
            return False
        if self.network not in (None, *networks) or not self._are_own_addresses(addresses, is_named=True):
            return False
        urls = {row: each.url or "" for row, each in addresses}
        if "id" in self.paths and not self._repeat_across(urls, ("text",)):
            return False  # Reposts may have their original's address.
        return self._repeat_across(urls, ("id", "created_at", "author_id", "handle"))

    def _repeat_across(self, cells: dict[int, str], names: Sequence[str]) -> bool:
        """Whether many of these cells, by row, repeat in rows that differ in one of these fields."""
        columns = [self.sample(name) for name in names if name in self.paths]
        rows = {(cell, *(column[row] for column in columns)) for row, cell in cells.items()}
        return len(rows) > 1.25 * len(set(cells.values()))

    def _drop_title_of_thread(self) -> None:
        """Before each comment, the title of their video or thread would make them all one story."""
        if "title" in self.given or not self.paths.keys() >= {"title", "text"}:
            return
        if "parent_url" in self.paths or "comment" in heading_of(self.paths["text"]).lower():
            titles = enumerate(self.sample("title"))
            if self._repeat_across({row: title for row, title in titles if title not in MISSING}, ("text",)):
                del self.paths["title"]

    def _are_own_addresses(self, addresses: list[tuple[int, Address]], *, is_named: bool) -> bool:
        """Whether these addresses, each with its row, are those of the rows' posts and not links in them."""
        ids = dict(enumerate(self.sample("id")))
        on_x = [(row, each.post_id) for row, each in addresses if not each.url]
        if on_x:
            pairs = [(ids[row], own) for row, own in on_x if own and row in ids]
            agreeing = sum(own in cell or is_rounded_from(cell, own) for cell, own in pairs)
            names_authors = self._share_of_handles(addresses) > 0.9
            return agreeing >= 0.5 * len(pairs) or (is_named and (self._has_text_ids("id") or names_authors))
        urls = {row: each.url or "" for row, each in addresses}
        if sum(_holds_word(url, ids.get(row, "")) for row, url in urls.items()) >= 0.9 * len(urls):
            return True
        texts = dict(enumerate(self.sample("text")))
        are_linked = any(
            url in texts.get(row, "") or "//t.co/" in texts.get(row, "") for row, url in urls.items()
        )
        is_from_x = any(re.search("tweet|twitter", path[0].lower()) for path in self.paths.values())
        if not is_named or is_from_x or are_linked or self.network in LIVE_NETWORKS:
            return False
        networks = Counter(each.network for _, each in addresses if each.is_post)
        if self.network and not self.is_network_given:  # On Reddit, `url` is what a post shares.
            return networks[self.network] >= 0.9 * len(urls)
        handles = dict(enumerate(self.parsed("handle")))
        name_authors = all(_holds_word(url, handles.get(row) or "") for row, url in urls.items())
        return networks.total() >= 0.5 * len(urls) or name_authors or self.is_network_given

    def _share_of_handles(self, addresses: Iterable[tuple[int, Address | None]]) -> float:
        """The share of these addresses, each with its row, that name the account in the column of handles."""
        handles = dict(enumerate(self.parsed("handle")))
        named = [
            (each.handle.lower(), handles.get(row) or "") for row, each in addresses if each and each.handle
        ]
        return sum(own == handle.lower() for own, handle in named) / len(named) if named else 0.0

    def _check_against_addresses(self) -> None:
        """An address on X has the true id and handle. A tool may give its own key, or a name, instead."""
        addresses = self.parsed("url")
        if not addresses or not all(each and each.network == "x" and each.handle for each in addresses):
            return
        is_guessed = "handle" in self.paths and "handle" not in self.given
        if is_guessed and not self._share_of_handles(enumerate(addresses)):
            self.paths.setdefault("name", self.paths.pop("handle"))
        pairs = [(cell, each.post_id) for cell, each in zip(self.sample("id"), addresses, strict=False)]
        is_guessed = bool(pairs) and "id" not in self.given
        if is_guessed and not any(own in cell or is_rounded_from(cell, own) for cell, own in pairs):
            del self.paths["id"]

    def _map_time(self) -> None:
        """Prefers a date with a time of day, which agrees with the ids. Another date may be the account's."""
        chosen = self.paths.pop("created_at", None)
        options = [chosen] if chosen else []
        if "created_at" not in self.given:
            options += self.fitting("created_at")
            if not options:
                options = list(filter(self._has_written_dates, self.fitting("created_at", self.unused())))
        options.sort(key=self._lacks_times)
        ids = self._post_ids()
        for path in options:
            corrector = DateCorrector.of(self.dates(path), ids)
            if corrector:
                self.paths["created_at"], self.date_corrector = path, corrector
                return
        if len(options) == 1 or (chosen and options):
            self.paths["created_at"] = options[0]
            return
        unreadable = next(iter(self._candidates("created_at")), None)
        if unreadable and (not self._ids_hold_times() or dates_contradict_ids(self.samples[unreadable], ids)):
            self.paths["created_at"] = unreadable  # so that each row is rejected with its cause

    def _lacks_times(self, path: ColumnPath) -> bool:
        return not any(":" in cell or cell.isdigit() for cell in self.dates(path))

    def _map_by_values(self) -> None:
        """Finds the id, text and handle under unknown headings, or none.

        This is only done if an address, or an id that agrees with a date, proves that the rows are posts.
        """
        lacks_ids = self._is_wanted("id") or ("id" not in self.given and self._has_text_ids("id"))
        if lacks_ids and "url" not in self.paths and "created_at" in self.paths:
            for path in self.fitting("id", self.unused(except_for="conversation|thread|parent|reply")):
                ids = self.column("id", path).read(self.samples[path])
                corrector = all(ids) and DateCorrector.of(self.dates(self.paths["created_at"]), ids)
                if corrector:
                    self.paths["id"], self.date_corrector = path, corrector
                    break
        if not (self.date_corrector or "url" in self.paths):
            return
        if self._is_wanted("text") and "title" not in self.paths:
            words = {path: "".join(self.samples[path]).count(" ") for path in self.unused()}
            wordy = [
                path for path in self.fitting("text", list(words)) if words[path] >= len(self.samples[path])
            ]
            if wordy:
                self.paths["text"] = max(wordy, key=words.__getitem__)
        if not self._has_author() and self._is_wanted("handle"):
            free = self.unused(except_for="reply|mention|query|search")
            handles = [path for path in self.fitting("handle", free) if self._names_authors(path)]
            if len(handles) == 1:
                self.paths["handle"] = handles[0]

    def _map_links(self) -> None:
        """Finds the posts' links by their values, if no heading named them or that column has only t.co's."""
        if "links" in self.given or not self.has_only_short_links():
            return
        texts = self.sample("text")
        found = []
        for path in filter(self.holds_links, self.unused(except_for=_NOT_LINKS, nested=True)):
            linking = [text for text, cell in zip(texts, self.samples[path], strict=False) if "://" in cell]
            is_in_texts = sum("://" in text for text in linking) > len(linking) / 2
            # Other networks attach a link to a post, without a trace in its text.
            is_attached = self.style.on_other_network and _ATTACHED_LINK.fullmatch(
                normalised(heading_of(path))
            )
            if is_in_texts or is_attached:
                found.append(path)
        found.sort(key=lambda path: not re.search("final|expand|resolv|unw", heading_of(path).lower()))
        self.paths.update(zip(("links", "other_links"), found, strict=False))

    def holds_links(self, path: ColumnPath) -> bool:
        """Whether the cells are web addresses and little else, and lead neither to images nor to profiles."""
        cells = [cell for cell in self.samples[path] if cell not in MISSING and cell != "[]"][:200]
        if sum(_LIST_OF_LINKS.match(cell) is not None for cell in cells) <= 0.9 * len(cells):
            return False
        links = [link for each in self.column("links", path).read(cells) for link in each or ()]
        return sum(_NOT_SHARED.search(link) is None for link in links) > len(links) / 2

    def has_only_short_links(self) -> bool:
        cells = self.sample("links")
        return not any(re.search(r"://(?!t\.co/)", cell) for cell in cells)

    def _names_authors(self, path: ColumnPath) -> bool:
        """Labels such as `positive` look like handles too, but they repeat a lot and have a heading."""
        cells = self.samples[path]
        is_varied = len(set(cells)) >= max(10, len(cells) / 4)
        return all(cell.startswith("@") for cell in cells) or (path[0].isdigit() and is_varied)

    def check_complete(self) -> None:
        """Raises NoPosts unless it found a text, a time and an author."""
        missing = []
        if not ("text" in self.paths or "title" in self.paths or (_SHARED_OBJECT,) in self.paths.values()):
            missing.append("text")
        if not ("created_at" in self.paths or self._ids_hold_times()):
            missing.append("created_at")
        if not (self._has_author() or self._settings.author):
            missing.append("handle")
        if not missing:
            return
        keys = [re.sub(r"\W+", "_", path[0].lower()) for path in self.samples]
        what = describe_keys(keys)
        if what and missing == ["text"]:
            raise NoPosts(f"{what}: if it holds posts, add --column text=NAME")
        if what and "text" in missing:
            raise NoPosts(what)

        absent = " or ".join(_NEEDED[name] for name in missing)
        kind = "of another kind" if len(missing) == len(_NEEDED) else f"with no {absent} of a post"
        remedy = " ".join(f"--column {name}=NAME" for name in missing)
        if "handle" in missing:
            remedy += ", or give --author HANDLE if one account wrote them all"
        raise NoPosts(f"a table {kind} (columns: {self._some_headings()}): if it holds posts, add {remedy}")

    def check_kept(self) -> None:
        """Raises NoPosts if it lacks a column that the user asked to keep."""
        for heading in self._settings.keep:
            if not self._find(heading):
                raise self._missing_column(heading)

    def _has_author(self) -> bool:
        if any(name in self.paths for name in AUTHOR_FIELDS):
            return True
        has_bluesky_ids = any(each and each.startswith("at://") for each in self._post_ids())
        is_addressed = any(
            each and (each.handle or each.author_id or each.chat) for each in self.parsed("url")
        )
        return has_bluesky_ids or is_addressed

    def _ids_hold_times(self) -> bool:
        """Other networks' ids may look like X's, but count from another time."""
        return not self.style.on_other_network and ids_hold_times(self._post_ids())

    def _post_ids(self) -> list[str | None]:
        pairs = zip_longest(self.parsed("id"), self.parsed("url"))
        return [own or (address and address.post_id) for own, address in pairs]

    def _has_written_dates(self, path: ColumnPath) -> bool:
        """Under an unknown heading, a number is not taken for seconds since 1970."""
        return any(re.search(r"\d[/:-]\d|\d\.\d+\.\d", cell) for cell in self.samples[path][:20])

    def _is_wanted(self, name: str) -> bool:
        return name not in self.paths and self.given.get(name) != ""

    def _has_values(self, path: ColumnPath) -> bool:
        return not MISSING.issuperset(self.samples[path])

    def _some_headings(self) -> str:
        """For messages, spelled so that the user can copy one into `--column`."""
        headings = list(dict.fromkeys(path[0] for path in self.samples))
        shown = printable(", ".join(heading[:40] for heading in headings[:_SHOWN_HEADINGS]))
        return f"{shown}, ..." if len(headings) > _SHOWN_HEADINGS else shown or "none"


def _holds_word(url: str, word: str) -> bool:
    return len(word) > 2 and word in re.split(r"[/?&=#@]", url)[3:]


def _numbers_the_rows(cells: Sequence[str]) -> bool:
    """Whether the cells count up by one, as `tweet_count` does in a much copied collection script."""
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,7}", cell)]
    steps = [after - before for before, after in pairwise(numbers)]
    return bool(steps) and steps.count(1) > 0.8 * len(steps) and len(set(cells)) > 2
