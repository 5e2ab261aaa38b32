"""The interface of an analysis. The analyst reads each batch once for all analyses, and commits them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ...core.changes import Changes
from ...core.post_columns import POSTS_AT_A_TIME, PostColumns
from ...core.records import StoredPost
from ...store.base import Store
from ...store.schema import POSTS, SegmentTables, Table
from ..following import Write


class Records(NamedTuple):
    store: Store

    def posts(self, ids: Collection[str]) -> dict[str, StoredPost]:
        return self.store.get(POSTS, ids)


class Update(NamedTuple):
    """One batch. Its posts are live and in their current state, and any may have been given before."""

    posts: PostColumns
    """The posts that are new, edited or stored again, oldest first. Edits can change author and time too."""
    recounted: PostColumns
    """The posts that changed only in their counts or topics."""
    records: Records
    """For reading other posts."""
    changes: Changes


class Analysis(ABC):
    """An instance's memory is only a cache of its tables. The analyst replaces it when the two may differ."""

    tables: ClassVar[tuple[Table[Any], ...]]
    segmented: ClassVar[tuple[SegmentTables, ...]] = ()
    """The tables in which it only hides deleted rows. The analyst compacts them."""

    def __init__(self, store: Store) -> None:
        """Keep this cheap: a new instance is made after every batch that did not commit."""
        self.store = store

    @abstractmethod
    def apply(self, update: Update) -> Write | None:
        """Does the slow work outside a transaction, and returns the function that writes the results.

        That function runs inside a transaction, and again after each conflict.
        """

    @abstractmethod
    def erase(self, changes: Changes) -> None:
        """Removes the data of deleted posts. It runs in the batch's transaction, just before the write."""


def read_columns(
    read: Callable[[Sequence[str]], Mapping[str, StoredPost]], ids: Sequence[str]
) -> PostColumns:
    """The live posts among these distinct ids, in the same order."""

    def part(some: Sequence[str]) -> PostColumns:
        found = map(read(some).get, some)
        return PostColumns.of([post for post in found if post and post.is_live])

    starts = range(0, len(ids), POSTS_AT_A_TIME)
    return PostColumns.joined(part(ids[start : start + POSTS_AT_A_TIME]) for start in starts)
