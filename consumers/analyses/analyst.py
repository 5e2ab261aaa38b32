"""The follower of the change log that runs the analyses: the post table, stories and groups."""

import time
from collections.abc import Sequence
from operator import attrgetter

from ...core.changes import Changes, PostRef
from ...core.errors import Fenced
from ...core.fields import FOREVER
from ...core.records import StoredPost
from ...store import log, segments
from ...store.base import Store
from ...store.schema import BY_TIME, CURSORS, FOLLOWERS, POSTS, Cursor, LogEntry
from ..following import REBUILD_POSTS, Follower, Place, Write
from .base import Analysis, Records, Update, read_columns
from .post_table import Tabulation

ANALYSES: tuple[type[Analysis], ...] = (Tabulation,)
_REVISION = f"{log.ANALYST}-revision"
_COMPACTION_PAUSE = 2.0, 8.0
"""The least and most seconds between two compactions, while more of the log waits."""
_PAUSE_PER_COMPACTION = 10
"""Within those limits, the pause is this many times as long as the last compaction took."""


class Analyst(Follower):
    """Only one analyst may write at a time.

    The analyses combine all lanes of the log, so a lane's cursor cannot fence a second analyst. Instead, each
    commit raises one revision number, and fails if another analyst has raised it first.
    """

    name = log.ANALYST
    tables = tuple(table for analysis in ANALYSES for table in analysis.tables)
    batch_size = 16_000
    """Larger batches take more memory, and smaller ones pay a batch's fixed cost more often."""

    def __init__(self, store: Store, analyses: tuple[type[Analysis], ...] = ANALYSES) -> None:
        super().__init__(store)
        self._kinds = analyses
        self._revision: int | None = None
        self._compaction_due = 0.0
        self.forget()

    @property
    def is_overtaken(self) -> bool:
        """Whether another analyst has written since this analyst's last batch."""
        return self._revision not in (None, read_revision(self.store))

    def forget(self) -> None:
        self._analyses = [analysis(self.store) for analysis in self._kinds]

    def apply(self, changes: Changes, entries: list[LogEntry]) -> Write:
        if (revision := read_revision(self.store)) != self._revision:
            self.forget()
        self._revision = revision
        update = _read(changes, Records(self.store))
        writes = [analysis.apply(update) for analysis in self._analyses]

        def write_all() -> None:
            for write in filter(None, writes):
                write()
            self._compact_if_due()

        return write_all

    def erase(self, changes: Changes) -> None:
        """Also checks the revision, since the loop calls this method in each of its transactions."""
        if self._revision not in (None, fence_analysts(self.store)):
            raise Fenced
        for analysis in self._analyses:
            analysis.erase(changes)

    def committed(self) -> None:
        assert self._revision is not None
        self._revision += 1

    def rebuild(self, after: Place) -> tuple[Changes, Place | None]:
        """Goes through the stored posts in order of time, as a stream would have brought them."""
        records = self.store.first(POSTS, BY_TIME, REBUILD_POSTS, [after[1]], [FOREVER + 1])
        if not records:
            return Changes(), None
        last = records[-1].created_at
        records += self.store.find(POSTS, BY_TIME, [last])  # the rest of that millisecond
        posts = {
            each.id: PostRef(each.id, each.author_id, each.created_at) for each in records if each.is_live
        }
        return Changes(edited=list(posts.values())), ("", last + 1, "")

    def compact(self) -> None:
        """Erases the rows of deleted posts, which the analyses have only hidden. Call in a transaction."""
        for analysis in self._kinds:
            for tables in analysis.segmented:
                segments.Writer(self.store, tables).compact()

    def _compact_if_due(self) -> None:
        """A few deletions can touch every segment, so the work is put off while another batch must follow."""
        started = time.monotonic()
        if started >= self._compaction_due or not log.Cursors(self.store).behind(self.name):
            self.compact()
            least, most = _COMPACTION_PAUSE
            pause = _PAUSE_PER_COMPACTION * (time.monotonic() - started)
            self._compaction_due = time.monotonic() + min(max(pause, least), most)


def _read(changes: Changes, records: Records) -> Update:
    # A post can be deleted and stored again, and the log may tell of the two in either order.
    named = sorted(changes.added + changes.edited + changes.deleted, key=attrgetter("created_at"))
    ids, deleted = dict.fromkeys([post.id for post in named]), {post.id for post in changes.deleted}

    def read(some: Sequence[str]) -> dict[str, StoredPost]:
        """Only the store knows whether a deleted post has come back."""
        if doubted := deleted.intersection(some):
            return records.posts(set(some) - doubted) | records.store.get(POSTS, doubted)
        return records.posts(some)

    recounted = dict.fromkeys([post.id for post in changes.recounted if post.id not in ids])
    return Update(
        read_columns(read, list(ids)), read_columns(records.posts, list(recounted)), records, changes
    )


class StallDetector:
    """Tells from the store whether an analyst is at work. It needs no lease, and no clocks that agree."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._revision, self._since = read_revision(store), time.monotonic()

    def stalled_for(self) -> float:
        """For how many seconds the calls of this method have seen work waiting and nothing committed."""
        revision, enrolment = read_revision(self._store), self._store.one(FOLLOWERS, Analyst.name)
        is_waiting = enrolment and (
            enrolment.rebuilding_after or log.Cursors(self._store).behind(Analyst.name)
        )
        if revision != self._revision or not is_waiting:
            self._revision, self._since = revision, time.monotonic()
        return time.monotonic() - self._since


def compact_analyses(store: Store) -> None:
    """Erases what a busy analyst has only hidden so far. For a command that must leave no deleted text."""
    if store.one(FOLLOWERS, Analyst.name):
        store.atomically(Analyst(store).compact)


def fence_analysts(store: Store) -> int:
    """Raises the revision, so that no batch under way can commit, and returns the old revision.

    Call it inside a transaction.
    """
    revision = read_revision(store)
    store.put(CURSORS, [Cursor(_REVISION, revision + 1)])
    return revision


def read_revision(store: Store) -> int:
    return (store.one(CURSORS, _REVISION) or Cursor(_REVISION)).number
