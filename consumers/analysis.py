"""What the analyses have in common: each is given the same posts, read once, and all commit together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ..core.changes import Changes
from ..core.post_columns import POSTS_AT_A_TIME, PostColumns
from ..core.records import StoredPost
from ..store.attachments import Records
from ..store.base import Store
from ..store.schema import SegmentTables, Table
from .following import Write


class Update(NamedTuple):
    """The posts are live, and as they are now. Any of them may have been given before."""

    posts: PostColumns
    """New, edited or stored again, oldest first. An edit can also change the author or the time."""
    recounted: PostColumns
    """Changed only in counts or topics."""
    records: Records
    """For reading other posts."""
    changes: Changes


class Analysis(ABC):
    """What it holds in memory is only a cache of its tables. It is made anew whenever they may differ."""

    tables: ClassVar[tuple[Table[Any], ...]]
    segmented: ClassVar[tuple[SegmentTables, ...]] = ()
    """The tables in which it only hides deleted rows. The analyst compacts them."""

    def __init__(self, store: Store) -> None:
        """Cheap, since one is made after every batch that did not commit."""
        self.store = store

    @abstractmethod
    def apply(self, update: Update) -> Write | None:
        """Does the slow work, outside any transaction. What it returns runs in one, perhaps several times."""

    @abstractmethod
    def erase(self, changes: Changes) -> None:
        """Removes from its tables what stems from posts that are no longer live, inside a transaction.

        It runs just before the write of the same changes.
        """


def read_columns(
    read: Callable[[Sequence[str]], Mapping[str, StoredPost]], ids: Sequence[str]
) -> PostColumns:
    """The live posts among these distinct ids, in the same order."""

    def part(some: Sequence[str]) -> PostColumns:
        found = map(read(some).get, some)
        return PostColumns.of([post for post in found if post and post.is_live])

    starts = range(0, len(ids), POSTS_AT_A_TIME)
    return PostColumns.joined(part(ids[start : start + POSTS_AT_A_TIME]) for start in starts)
