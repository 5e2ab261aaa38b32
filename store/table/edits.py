"""What a batch does to the tables.

New rows become a segment at once. What happens to older rows is only listed in the batch's log entry, so that
ingest rewrites no segment. Readers apply those lists (`PendingEdits`) until compaction has carried them out.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints, Mask
from ...core.records import Account, StoredPost
from ...core.workspace import Workspace
from ..base import Store
from ..log import Head
from ..packing import pack, unpack
from ..schema import LogEntry, SegmentInfo, TableEdits
from . import segments
from .rows import (
    ACCOUNT_TABLE,
    FIXED_FIELDS,
    PATCHED_FIELDS,
    POST_TABLE,
    ColumnTable,
    account_rows,
    key_of,
    patch_rows,
    post_rows,
)

_fixed_part, _patched_part = attrgetter("content", *FIXED_FIELDS), attrgetter(*PATCHED_FIELDS)
_PATCHED_COLUMNS = {"version", *PATCHED_FIELDS}


class TableWrites:
    """What a workspace's changes add to the tables.

    Creating it sets `row` in the changed records, so create it before they are saved.
    """

    def __init__(self, work: Workspace, head: Head) -> None:
        self._work = work
        self._posts, post_edits = _number_posts(work, head)
        self._accounts, account_edits = _number_accounts(work, head)
        self.edits = {POST_TABLE.name: post_edits, ACCOUNT_TABLE.name: account_edits}
        """For the log entry."""

    def add_segments(self, store: Store) -> None:
        if self._posts:
            segments.add(store, POST_TABLE, post_rows(self._posts, _versions(self._work, self._posts)))
        if self._accounts:
            segments.add(store, ACCOUNT_TABLE, account_rows(self._accounts))


def assign_rows(records: Sequence[StoredPost | Account], table: ColumnTable, head: Head) -> tuple[int, int]:
    """Gives the records the lane's next rows, and returns their range."""
    rows = head.take_rows(table.name, len(records))
    for record, row in zip(records, rows, strict=True):
        record.row = row
    return rows.start, rows.stop


def _number_posts(work: Workspace, head: Head) -> tuple[list[StoredPost], TableEdits]:
    """Returns the posts that need a new row, and what happens to the others."""
    added, patched, dead, erased = [], [], [], []
    for post_id, changed in work.changed_posts.items():
        before = work.stored_posts.get(post_id)
        after = changed if changed and changed.author_id else None
        if before and before.author_id:
            if after and _fixed_part(after) == _fixed_part(before):
                after.row = before.row
                if _patched_part(after) != _patched_part(before):
                    patched.append(after)
                continue
            dead.append(before)
            if not after or after.content != before.content:
                erased.append(key_of(post_id))
        if after:
            added.append(after)

    return added, TableEdits(
        assign_rows(added, POST_TABLE, head),
        dead=_pack_ints([post.row for post in dead]),
        erased=_pack_ints(erased),
        patches=pack(patch_rows(patched, _versions(work, patched))) if patched else b"",
        times=_pack_ints([post.created_at for post in (*added, *patched, *dead)]),
    )


def _versions(work: Workspace, posts: list[StoredPost]) -> list[int]:
    """Every change to a post raises its author's revision."""
    return [work.changed_accounts[post.author_id].revision for post in posts]


def _number_accounts(work: Workspace, head: Head) -> tuple[list[Account], TableEdits]:
    changed, deleted = list(work.changed_accounts.values()), work.deleted_accounts
    dead = [account.row for account in (*changed, *deleted) if account.row is not None]
    # An account's dead rows hold its earlier profiles, which must not outlast a removal.
    erased = [account.id for account in deleted]
    for account in changed:
        has_lost_profile = account.id in work.had_profile and not (account.profile and account.profile.as_of)
        if has_lost_profile or account.chore or account.gone_until >= 0:
            erased.append(account.id)
    rows = assign_rows(changed, ACCOUNT_TABLE, head)
    return changed, TableEdits(rows, dead=_pack_ints(dead), erased=_pack_ints(list(map(key_of, erased))))


class PendingEdits:
    """What some log entries do to the older rows of one table."""

    def __init__(self, table: ColumnTable, entries: Iterable[LogEntry]) -> None:
        self._edits = [entry.tables[table.name] for entry in entries if entry.tables]
        self.dead = np.sort(unpack_ints(each.dead for each in self._edits))

    @cached_property
    def erased(self) -> Ints:
        return np.unique(unpack_ints(each.erased for each in self._edits))

    @cached_property
    def patched(self) -> Ints:
        """The rows that have a patch, sorted."""
        return np.asarray(self._patches["row"])

    def columns_needed(self, segments_: Sequence[SegmentInfo], names: Iterable[str]) -> set[str]:
        """What `hidden` and `patch` need of these segments, besides the named columns."""
        if _PATCHED_COLUMNS.intersection(names) and segments.holding(segments_, self.patched):
            return {"row", "version"}
        return {"row"} if segments.holding(segments_, self.dead) else set()

    def hidden(self, segment: SegmentInfo, columns: dict[str, pa.Array]) -> Mask:
        """Marks the segment's dead rows."""
        is_hidden = segments.hidden_in(segment)
        start, end = self.dead.searchsorted([segment.first, segment.end])
        if start < end:
            places = segments.places_of(self.dead[start:end], columns["row"].to_numpy())
            is_hidden[places[places >= 0]] = True
        return is_hidden

    def patch(self, segment: SegmentInfo, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """A segment's columns with the newest counts."""
        if _PATCHED_COLUMNS.isdisjoint(columns) or not segments.holding([segment], self.patched):
            return columns
        start, end = self.patched.searchsorted([segment.first, segment.end])
        patches, rows = self._patches[start:end], columns["row"].to_numpy()
        places = segments.places_of(self.patched[start:end], rows)
        # Lanes have no order, so compaction may have applied a newer patch than one that still waits.
        is_newer = (places >= 0) & (patches["version"].to_numpy() > columns["version"].to_numpy()[places])
        return segments.overwritten(columns, rows, patches.filter(is_newer), rows[places[is_newer]])

    @cached_property
    def _patches(self) -> pa.Table:
        """The newest patch of each row."""
        batches = [unpack(each.patches) for each in self._edits if each.patches]
        if not batches:
            return pa.table({"row": pa.array([], pa.int64())})
        patches = pa.Table.from_batches(batches).sort_by([("row", "ascending"), ("version", "descending")])
        return patches.take(np.unique(patches["row"].to_numpy(), return_index=True)[1])


def unpack_ints(packed: Iterable[bytes]) -> Ints:
    return np.frombuffer(b"".join(packed), "<i8")


def _pack_ints(numbers: Sequence[int | None]) -> bytes:
    return np.array(numbers, "<i8").tobytes()
