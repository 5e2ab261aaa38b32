"""The change log: what each transaction changed, and how far each consumer has read.

The log is split into lanes, one for each partition of the bus and one more. A lane's entries commit in the
order of their numbers, and each lane numbers its own rows. So writers in different lanes never conflict.
Entries of different lanes have no order, and nothing may depend on one.
"""

from collections.abc import Iterable, Iterator, Mapping

import msgspec
import zstandard

from ..core.errors import Fenced
from ..core.workspace import Changes
from .base import Store
from .schema import CURSORS, LOG, Cursor, LogEntry, TableEdits

PARTITION_LANES = 64
ROWS_PER_LANE = 2**40
DIRECT_LANE = "direct"
"""The lane for changes that do not come over the bus, such as a purge."""
SCORER, CLEANER, MARKER, COMPACTOR = "score", "cleaning", "marking", "compaction"
_HEAD = "head"
_RESCORED = f"{SCORER}/again"

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Changes).decode


def partition_lane(partition: int) -> str:
    return str(partition % PARTITION_LANES)


def partition_of(lane: str, partition_count: int) -> int:
    """The partition whose consumer follows this lane."""
    return int(lane) % partition_count if lane.isdigit() else 0


class Head:
    """The end of a lane. Use it inside the transaction that makes the changes."""

    def __init__(self, store: Store, lane: str) -> None:
        self._store, self._lane = store, lane
        self._cursor = store.one(CURSORS, f"{_HEAD}/{lane}") or Cursor(f"{_HEAD}/{lane}")

    def take_rows(self, table: str, count: int) -> range:
        """The numbers for the next rows of a table. `append` or `save` must follow."""
        taken = self._cursor.rows.get(table, 0)
        self._cursor.rows[table] = taken + count
        lane_number = PARTITION_LANES if self._lane == DIRECT_LANE else int(self._lane)
        first = lane_number * ROWS_PER_LANE + taken
        return range(first, first + count)

    def append(
        self,
        changes: Changes,
        tables: Mapping[str, TableEdits] = {},
        offsets: Mapping[int, int] = {},
        sent_at: int | None = None,
    ) -> None:
        head, lane = self._cursor, self._lane
        head.number += 1
        for edits in tables.values():
            first, end = edits.added
            head.total += end - first
        self.save()
        entry = LogEntry(
            _entry_id(lane, head.number),
            lane,
            head.number,
            head.total,
            zstandard.compress(_encode(changes), 1),
            dict(tables),
            list(offsets.items()),
            sent_at,
        )
        self._store.insert(LOG, [entry])

    def save(self) -> None:
        self._store.put(CURSORS, [self._cursor])


def append(store: Store, lane: str, changes: Changes) -> None:
    """Adds an entry that changes no row. Call it inside a transaction."""
    Head(store, lane).append(changes)


def changes_in(entries: Iterable[LogEntry]) -> Changes:
    return Changes.of(_decode(zstandard.decompress(entry.changes)) for entry in entries)


def count_rescoring(store: Store) -> None:
    """Raises `Cursors.revision` for scores that no entry asked for. Call it inside their transaction."""
    count = store.one(CURSORS, _RESCORED) or Cursor(_RESCORED)
    store.put(CURSORS, [Cursor(_RESCORED, count.number + 1)])


class Cursors:
    """A snapshot of each lane's last entry (its head), and of each consumer's place in each lane."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cursors = {cursor.id: cursor for cursor in store.all(CURSORS)}
        self.heads = {
            key.partition("/")[2]: cursor
            for key, cursor in self._cursors.items()
            if key.startswith(f"{_HEAD}/")
        }

    @property
    def revision(self) -> int:
        """A number that rises whenever a post, an account or a score changes."""
        counted = f"{_HEAD}/", f"{SCORER}/"
        return sum(cursor.number for key, cursor in self._cursors.items() if key.startswith(counted))

    def of(self, consumer: str, lane: str) -> Cursor:
        return self._cursors.get(f"{consumer}/{lane}") or Cursor(f"{consumer}/{lane}")

    def backlog(self, consumer: str) -> int:
        return sum(head.total - self.of(consumer, lane).total for lane, head in self.heads.items())

    def has_applied(self, consumer: str, entry: LogEntry) -> bool:
        return entry.number <= self.of(consumer, entry.lane).number

    def behind(self, consumer: str) -> list[str]:
        """The lanes in which entries wait for this consumer."""
        return [lane for lane, head in self.heads.items() if self.of(consumer, lane).number < head.number]

    def waiting(self, consumer: str) -> list[LogEntry]:
        """All the entries that this consumer has yet to apply."""
        return [entry for lane in self.behind(consumer) for entry in self.pending(consumer, lane)]

    def pending(self, consumer: str, lane: str) -> Iterator[LogEntry]:
        """The entries of a lane that this consumer has yet to apply, oldest first."""
        number, end = self.of(consumer, lane).number, _entry_id(lane, self.heads[lane].number + 1)
        size = 4  # A consumer that is far behind takes only a few at a time.
        while entries := self._store.between(LOG, _entry_id(lane, number + 1), end, size):
            yield from entries
            if (number := entries[-1].number) == self.heads[lane].number:
                return
            size = min(2 * size, LOG.page)

    def advance(self, consumer: str, entries: Iterable[LogEntry]) -> None:
        """Moves the consumer's cursors past these entries. Raises `Fenced` if another process has moved them.

        Call it inside the transaction that writes the consumer's results.
        """
        last = {entry.lane: entry for entry in entries}
        expected = [self.of(consumer, lane) for lane in last]
        stored = self._store.get(CURSORS, [each.id for each in expected])
        if any(stored.get(each.id, Cursor(each.id)) != each for each in expected):
            raise Fenced
        moved = [Cursor(f"{consumer}/{lane}", each.number, each.total) for lane, each in last.items()]
        self._store.put(CURSORS, moved)


def read_backlog(store: Store, consumer: str = SCORER) -> int:
    """How many changed posts and accounts wait for this consumer."""
    return Cursors(store).backlog(consumer)


def trim(store: Store) -> None:
    """Deletes the entries that every consumer has applied."""
    cursors = Cursors(store)
    for lane in cursors.heads:
        slowest = min(cursors.of(consumer, lane).number for consumer in (SCORER, CLEANER, MARKER, COMPACTOR))
        store.delete_between(LOG, f"{lane}/", _entry_id(lane, slowest + 1))


def _entry_id(lane: str, number: int) -> str:
    return f"{lane}/{number:012}"
