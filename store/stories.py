"""The members of stories, packed into pages in order of time, like the leaves of a B-tree.

Nothing is kept for a story as such. Readers count its members, so every figure follows a deletion.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import zstandard
from msgspec import field
from numpy.typing import NDArray

from ..core.post import Value
from ..core.post_columns import Scope
from ..core.records import StoredPost
from ..core.stories.hashing import Hashes
from ..core.stories.members import (
    ROW,
    TALLY,
    Members,
    RowColumns,
    Rows,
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


class Pages:
    """Some pages, read to be changed as one table."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._head = store.one(HEAD, _HEAD_ID) or Head(_HEAD_ID)
        self._scopes: dict[int, Scope] = {}
        self._read: dict[int, Members] = {}
        self._starts: dict[int, int] = {}

    def load(self, wanted: Hashes) -> Members:
        """The pages for those positions. Returns the members that had not been loaded before."""
        if self._read:
            ends = np.array(sorted(self._read), np.uint64)
            starts = np.array([self._starts[end] for end in ends.tolist()], np.uint64)
            page = np.minimum(np.searchsorted(ends, wanted), len(ends) - 1)
            wanted = wanted[(wanted < starts[page]) | (wanted > ends[page])]
        loaded = []
        for page_record in _covering(self._store, wanted):
            if (end := int(page_record.id, 16)) not in self._read:
                self.learn(page_record.scopes)
                self._read[end] = members = _members(page_record)
                self._starts[end] = int(positions_of(members.rows[:1])[0])
                loaded.append(members)
        return Members.joined(loaded)

    def load_recent(self) -> Members:
        return self.load(np.array([int(page_id, 16) for page_id in self._head.recent], np.uint64))

    def members(self) -> Members:
        """A copy of all that was loaded."""
        return Members.joined(self._read.values())

    def learn(self, scopes: Iterable[Scope]) -> None:
        """Those of the members that will be added."""
        self._scopes |= {scope_key(scope): scope for scope in scopes}

    def replacing(self, members: Members, remembered: int) -> "Rewrite":
        """What makes these the content of the loaded pages. The head will name up to `remembered` pages."""
        members = members.take(np.argsort(positions_of(members.rows), kind="stable"))
        places, ends = positions_of(members.rows), sorted({*self._read, END})
        bounds = [0, *np.searchsorted(places, np.array(ends, np.uint64), "right").tolist()]
        rewrite, grown = Rewrite(), []
        for end, (start, stop) in zip(ends, pairwise(bounds), strict=True):
            before = self._read[end].rows if end in self._read else members.rows[:0]
            if members.rows[start:stop].tobytes() == before.tobytes():
                continue
            if start == stop:
                rewrite.dropped.append(_page_id(end))
                continue
            for first, after in pairwise(_cuts(places, start, stop)):
                page_end = end if after == stop else int(places[after - 1])
                self._pack(rewrite, page_end, Members(members.rows[first:after], members.ids[first:after]))
                if stop - start > len(before):
                    grown.append(_page_id(page_end))
        rewrite.recent = list(dict.fromkeys([*reversed(grown), *self._head.recent]))[:remembered]
        return rewrite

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


def _cuts(places: Hashes, start: int, stop: int) -> list[int]:
    """Into equal pages, but never between equal positions."""
    even = np.linspace(start, stop, -(-(stop - start) // PAGE_ROWS), endpoint=False).astype(np.intp)
    return [*np.unique(np.searchsorted(places, places[even])).tolist(), stop]


def _page_id(end: int) -> str:
    return f"{end:016x}"


def _chosen(pages: Iterator[MemberPage], chosen: Choice) -> Members:
    found = []
    for page in pages:
        rows = _unpack(page.columns, ROW)
        if len(places := np.flatnonzero(chosen(rows))):
            found.append(Members(_take(rows, places), unpacked_ids(page.ids).take(places)))
    return Members.joined(found)


def _members(page: MemberPage) -> Members:
    ids = unpacked_ids(page.ids)
    return Members(_take(_unpack(page.columns, ROW), np.arange(len(ids))), ids)


def _pack(rows: Rows | RowColumns, layout: np.dtype[Any]) -> bytes:
    """Column after column, which compresses better than rows."""
    return zstandard.compress(b"".join(rows[name].tobytes() for name in layout.names or ()), 1)


def _unpack(packed: bytes, layout: np.dtype[Any]) -> RowColumns:
    data, offset, columns = zstandard.decompress(packed), 0, {}
    for name in layout.names or ():
        columns[name] = np.frombuffer(data, layout[name], len(data) // layout.itemsize, offset)
        offset += columns[name].nbytes
    return columns


def _take(columns: RowColumns, places: NDArray[np.intp]) -> Rows:
    rows = np.empty(len(places), ROW)
    for name, column in columns.items():
        rows[name] = column.take(places, axis=0)
    return rows
