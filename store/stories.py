"""The members of stories, packed into pages in order of time, like the leaves of a B-tree.

Nothing is kept for a story as such. Readers count its members, so every figure follows a deletion.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
import zstandard
from msgspec import field
from numpy.typing import NDArray

from ..core.arrays import among
from ..core.post import Value
from ..core.post_columns import Scope
from ..core.records import StoredPost
from ..core.stories.hashing import Hashes
from ..core.stories.members import (
    NOBODY,
    ROW,
    TALLY,
    Members,
    RowColumns,
    Rows,
    positions,
    positions_of,
    scope_key,
    tally_of,
)
from .base import LAST_ID, Store
from .packing import packed_ids, unpacked_ids
from .schema import BY_ID, POSTS, Table

PAGE_ROWS = 1024
END = 2**64 - 1
_HEAD_ID = "head"


class TallyPage(Value):
    """The columns that a ranking reads, of the page with the same id."""

    id: str
    scopes: list[Scope]
    columns: bytes


class MemberPage(TallyPage):
    """Holds the positions after the id of the page before, up to its own id."""

    ids: bytes


class Head(Value):
    id: str
    recent: list[str] = []
    """The pages that were added to last. A restarted analysis remembers their posts."""


P = TypeVar("P", bound=TallyPage)

HEAD = Table("story_head", Head)
MEMBERS = Table("story_members", MemberPage, page=64, is_binary=True)
TALLIES = Table("story_tallies", TallyPage, page=256, is_binary=True)
TABLES: tuple[Table[Any], ...] = (HEAD, MEMBERS, TALLIES)


class _Text(Value):
    text: str = ""


class PostText(Value):
    id: str
    content: _Text = field(default_factory=_Text)
    lang: str | None = None


_TEXTS = Table(POSTS.name, PostText, only=("content.text", "lang"))

Choice = Callable[[RowColumns], NDArray[np.bool_]]


class Tally:
    """A page that is unpacked each time it is read, so that a reader can hold many."""

    def __init__(self, page: TallyPage) -> None:
        self.end, self.scopes, self._packed = int(page.id, 16), page.scopes, page.columns
        """`end` is a position by which `read_members` finds the page."""
        self.size = zstandard.frame_content_size(page.columns) // TALLY.itemsize

    @property
    def rows(self) -> RowColumns:
        return _unpack(self._packed, TALLY)


def join_tallies(pages: Sequence[Tally]) -> RowColumns:
    size, start = sum(page.size for page in pages), 0
    joined = {name: np.empty(size, TALLY[name]) for name in TALLY.names or ()}
    for page in pages:
        for name, column in page.rows.items():
            joined[name][start : start + page.size] = column
        start += page.size
    return joined


def has_stories(store: Store) -> bool:
    return store.has_table(TALLIES)


def scan_tallies(store: Store, first: int = 0, last: int = END) -> Iterator[Tally]:
    """The pages that may hold those positions."""
    return map(Tally, _scan(store, TALLIES, first, last))


def last_tallies(store: Store, count: int) -> list[Tally]:
    return [Tally(page) for page in store.last(TALLIES, BY_ID, count)]


def scan_members(store: Store, first: int, last: int, chosen: Choice) -> Members:
    """The chosen members of the pages that may hold those positions."""
    return _chosen(_scan(store, MEMBERS, first, last), chosen)


def read_members(store: Store, pages: Collection[int], chosen: Choice) -> Members:
    """The chosen members of the pages that hold those positions."""
    return _chosen(_covering(store, np.array(pages, np.uint64)), chosen)


def read_labels(store: Store, wanted: Hashes | None = None) -> tuple[Hashes, Hashes]:
    """The key and the story of each member: of all pages, or of those that hold these positions."""
    columns = [np.zeros((2, 0), np.uint64)]
    if has_stories(store):
        for page in _scan(store, MEMBERS, 0, END) if wanted is None else _covering(store, wanted):
            rows = _unpack(page.columns, ROW)
            columns.append(np.stack([rows["key"], rows["story"]]))
    keys, labels = np.concatenate(columns, axis=1)
    return keys, labels


def read_live(store: Store, ids: Collection[str]) -> dict[str, StoredPost]:
    return {key: post for key, post in store.get(POSTS, ids).items() if post.is_live}


def read_texts(store: Store, ids: Sequence[str]) -> list[PostText]:
    """In the order of `ids`. The text of a deleted post is empty."""
    posts = store.get(_TEXTS, ids)
    return [posts.get(key) or PostText(key) for key in ids]


class _Loaded(NamedTuple):
    page: MemberPage
    start: int
    keys: Hashes
    awaits: Hashes


class Pages:
    """Some pages, read so that members can be taken out, changed and put back.

    Retweets of old posts make it read many and change few, so they stay packed.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._head = store.one(HEAD, _HEAD_ID) or Head(_HEAD_ID)
        self._scopes: dict[int, Scope] = {}
        self._read: dict[int, _Loaded] = {}
        self._taken: dict[int, tuple[NDArray[np.intp], Rows]] = {}

    def load(self, wanted: Hashes) -> None:
        """The pages for those positions."""
        if self._read:
            ends = np.array(sorted(self._read), np.uint64)
            starts = np.array([self._read[end].start for end in ends.tolist()], np.uint64)
            page = np.minimum(np.searchsorted(ends, wanted), len(ends) - 1)
            wanted = wanted[(wanted < starts[page]) | (wanted > ends[page])]
        for record in _covering(self._store, wanted):
            rows = _unpack(record.columns, ROW)
            start = int(positions(rows["at"][:1], rows["key"][:1])[0])
            self._read[int(record.id, 16)] = _Loaded(record, start, rows["key"].copy(), rows["awaits"].copy())

    def keys(self) -> Hashes:
        """Of all members of the loaded pages."""
        return np.concatenate([NOBODY.rows["key"], *(each.keys for each in self._read.values())])

    def take(self, keys: Hashes) -> Members:
        """Once: the loaded members with these keys, those that wait, and those that they wait for."""
        awaits = np.concatenate([keys[:0], *(each.awaits for each in self._read.values())])
        is_taken = (awaits != 0) | among(self.keys(), np.append(keys, awaits[awaits != 0]))
        taken, start = [], 0
        for end, loaded in self._read.items():
            if len(places := np.flatnonzero(is_taken[start : start + len(loaded.keys)])):
                taken.append(members := _members(loaded.page, _unpack(loaded.page.columns, ROW), places))
                self._taken[end] = places, members.rows
                self.learn(loaded.page.scopes)
            start += len(loaded.keys)
        return Members.joined(taken)

    def recent(self) -> Members:
        ends = [int(page_id, 16) for page_id in self._head.recent]
        return read_members(self._store, ends, lambda rows: np.ones(len(rows["key"]), np.bool_))

    def learn(self, scopes: Iterable[Scope]) -> None:
        """Those of the members that will be added."""
        self._scopes |= {scope_key(scope): scope for scope in scopes}

    def replacing(self, members: Members, remembered: int) -> "Rewrite":
        """What puts these in place of those taken. The head will name up to `remembered` pages."""
        members, ends = _in_order(members), sorted({*self._read, END})
        bounds = np.searchsorted(positions_of(members.rows), np.array(ends, np.uint64), "right").tolist()
        rewrite, grown = Rewrite(), []
        for end, (start, stop) in zip(ends, pairwise([0, *bounds]), strict=True):
            taken, before = self._taken.get(end, (np.zeros(0, np.intp), NOBODY.rows))
            if members.rows[start:stop].tobytes() == before.tobytes():
                continue
            whole = _in_order(Members.joined([members.part(start, stop), self._left_in(end, taken)]))
            if not len(places := positions_of(whole.rows)):
                rewrite.dropped.append(_page_id(end))
                continue
            for first, after in pairwise(_cuts(places)):
                page_end = end if after == len(places) else int(places[after - 1])
                self._pack(rewrite, page_end, whole.part(first, after))
                if stop - start > len(before):
                    grown.append(_page_id(page_end))
        rewrite.recent = list(dict.fromkeys([*reversed(grown), *self._head.recent]))[:remembered]
        return rewrite

    def _left_in(self, end: int, taken: NDArray[np.intp]) -> Members:
        if not (loaded := self._read.get(end)):
            return NOBODY
        self.learn(loaded.page.scopes)
        places = np.delete(np.arange(len(loaded.keys)), taken)
        return _members(loaded.page, _unpack(loaded.page.columns, ROW), places)

    def _pack(self, rewrite: "Rewrite", end: int, members: Members) -> None:
        scopes = [self._scopes[key] for key in np.unique(members.rows["scope"]).tolist()]
        tally, columns = _pack(tally_of(members.rows), TALLY), _pack(members.rows, ROW)
        rewrite.tallies.append(TallyPage(_page_id(end), scopes, tally))
        rewrite.pages.append(MemberPage(_page_id(end), scopes, columns, packed_ids(members.ids)))


class Rewrite:
    def __init__(self) -> None:
        self.recent: list[str] = []
        self.pages: list[MemberPage] = []
        self.tallies: list[TallyPage] = []
        self.dropped: list[str] = []

    def write(self, store: Store) -> None:
        """Call inside a transaction."""
        if not (self.pages or self.dropped):
            return
        store.put(HEAD, [Head(_HEAD_ID, self.recent)])
        store.put(MEMBERS, self.pages)
        store.put(TALLIES, self.tallies)
        store.delete(MEMBERS, self.dropped)
        store.delete(TALLIES, self.dropped)


def _covering(store: Store, wanted: Hashes) -> Iterator[MemberPage]:
    """It reads further ahead for as long as each page turns out to be needed."""
    wanted, ahead = np.sort(wanted), 1
    while len(wanted) and (pages := store.between(MEMBERS, _page_id(int(wanted[0])), LAST_ID, ahead)):
        ahead = min(2 * ahead, MEMBERS.page)
        for page in pages:
            if held := np.searchsorted(wanted, np.uint64(int(page.id, 16)), "right"):
                wanted = wanted[held:]
                yield page
            else:
                ahead = 1


def _scan(store: Store, table: Table[P], first: int, last: int) -> Iterator[P]:
    start, end = _page_id(first), _page_id(last)
    while pages := store.between(table, start, end, table.page):
        yield from pages
        start = pages[-1].id + "\x01"
    yield from store.between(table, start, LAST_ID, 1)


def _in_order(members: Members) -> Members:
    return members.take(np.argsort(positions_of(members.rows), kind="stable"))


def _cuts(places: Hashes) -> list[int]:
    """Into equal pages, but never between equal positions."""
    size, pages = len(places), -(-len(places) // PAGE_ROWS)
    return sorted({size, *places.searchsorted(places[np.arange(pages) * size // pages]).tolist()})


def _page_id(end: int) -> str:
    return f"{end:016x}"


def _chosen(pages: Iterator[MemberPage], chosen: Choice) -> Members:
    found = []
    for page in pages:
        rows = _unpack(page.columns, ROW)
        if len(places := np.flatnonzero(chosen(rows))):
            found.append(_members(page, rows, places))
    return Members.joined(found)


def _members(page: MemberPage, columns: RowColumns, places: NDArray[np.intp]) -> Members:
    rows = np.empty(len(places), ROW)
    for name, column in columns.items():
        rows[name] = column.take(places, axis=0)
    return Members(rows, unpacked_ids(page.ids).take(places))


def _pack(rows: Rows | RowColumns, layout: np.dtype[Any]) -> bytes:
    """Column after column, which compresses better than rows."""
    return zstandard.compress(b"".join(rows[name].tobytes() for name in layout.names or ()), 1)


def _unpack(packed: bytes, layout: np.dtype[Any]) -> RowColumns:
    data, offset, columns = zstandard.decompress(packed), 0, {}
    for name in layout.names or ():
        columns[name] = np.frombuffer(data, layout[name], len(data) // layout.itemsize, offset)
        offset += columns[name].nbytes
    return columns
