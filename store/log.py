"""The change log: what each transaction changed, and how far each follower has read.

The log is split into lanes, one for each partition of the bus and a few more. A lane has one writer at a
time, so its entries commit in the order of their numbers. Entries of different lanes have no order. None is
needed, because an entry only names records, and followers read those in their current state.
"""

from collections.abc import Callable, Collection, Iterable, Iterator

import msgspec
import zstandard

from ..core.changes import Changes
from ..core.errors import Fenced
from .base import Store
from .schema import ATTACHMENTS, CURSORS, FOLLOWERS, LOG, Cursor, Enrolment, LogEntry

PARTITION_LANES = 64
DIRECT_LANE = "direct"
"""The lane for changes that do not come over the bus, such as a purge."""
SCORER, RANKER, ANALYST = "score", "ranking", "analyse"
_SCORES = "scores-"
_HEAD = "head"


class _Accounts(msgspec.Struct):
    accounts: list[str] = []
    rescored: list[str] = []


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Changes).decode
_decode_accounts = msgspec.msgpack.Decoder(_Accounts).decode


def partition_lane(partition: int) -> str:
    return str(partition % PARTITION_LANES)


def scores_lane(lane: str) -> str:
    """The lane in which the scorer of this lane lists the accounts that it has scored."""
    return _SCORES + lane


def holds_scores(lane: str) -> bool:
    return lane.startswith(_SCORES)


def partition_of(lane: str, partition_count: int) -> int:
    """The partition whose consumer follows this lane."""
    return int(lane) % partition_count if lane.isdigit() else 0


def append(
    store: Store,
    lane: str,
    changes: Changes,
    position: tuple[int, int] | None = None,
    sent_at: int | None = None,
) -> str:
    """Adds an entry, and returns its id. Call it inside the transaction that makes the changes."""
    head = store.one(CURSORS, f"{_HEAD}/{lane}") or Cursor(f"{_HEAD}/{lane}")
    head.number, head.total = head.number + 1, head.total + changes.size
    store.put(CURSORS, [head])
    entry_id = _entry_id(lane, head.number)
    packed = zstandard.compress(_encode(changes), 1)
    store.insert(LOG, [LogEntry(entry_id, lane, head.number, head.total, packed, position, sent_at)])
    return entry_id


def changes_in(entries: Iterable[LogEntry]) -> Changes:
    return Changes.of(_decode(zstandard.decompress(entry.changes)) for entry in entries)


def accounts_in(entries: Iterable[LogEntry]) -> Changes:
    """Only the accounts that changed or were scored.

    Without the posts, a long backlog takes little memory.
    """
    named = (_decode_accounts(zstandard.decompress(entry.changes)) for entry in entries)
    return Changes(accounts=list({key for each in named for key in (*each.accounts, *each.rescored)}))


class Cursors:
    """A snapshot of each lane's last entry (its head), and of each follower's place in each lane."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cursors = {cursor.id: cursor for cursor in store.all(CURSORS)}
        self.heads = {
            key.partition("/")[2]: cursor
            for key, cursor in self._cursors.items()
            if key.startswith(f"{_HEAD}/")
        }

    @property
    def total(self) -> int:
        """A number that rises whenever an account or a score changes."""
        return sum(head.total for head in self.heads.values())

    def of(self, follower: str, lane: str) -> Cursor:
        return self._cursors.get(f"{follower}/{lane}") or Cursor(f"{follower}/{lane}")

    def place_of(self, follower: str) -> int:
        """A number that rises whenever that follower applies entries."""
        return sum(self.of(follower, lane).number for lane in self.heads)

    def behind(self, follower: str, reads: Callable[[str], bool]) -> list[str]:
        """The lanes in which entries wait for this follower."""
        waiting = (lane for lane, head in self.heads.items() if self.of(follower, lane).number < head.number)
        return list(filter(reads, waiting))

    def pending(self, follower: str, lane: str) -> Iterator[LogEntry]:
        """The entries of a lane that this follower has yet to apply, oldest first."""
        number, end = self.of(follower, lane).number, _entry_id(lane, self.heads[lane].number + 1)
        size = 4  # A follower that is far behind takes only a few at a time.
        while entries := self._store.between(LOG, _entry_id(lane, number + 1), end, size):
            yield from entries
            if (number := entries[-1].number) == self.heads[lane].number:
                return
            size = min(2 * size, LOG.page)

    def advance(self, follower: str, entries: Iterable[LogEntry]) -> None:
        """Moves the follower's cursors past these entries. Raises `Fenced` if another process has moved them.

        Call it inside the transaction that writes the follower's results.
        """
        last = {entry.lane: entry for entry in entries}
        expected = [self.of(follower, lane) for lane in last]
        stored = self._store.get(CURSORS, [each.id for each in expected])
        if any(stored.get(each.id, Cursor(each.id)) != each for each in expected):
            raise Fenced
        moved = [Cursor(f"{follower}/{lane}", each.number, each.total) for lane, each in last.items()]
        self._store.put(CURSORS, moved)


def read_backlog(store: Store, follower: str = SCORER) -> int:
    """How many changed posts and accounts wait for this follower."""
    cursors = Cursors(store)
    lanes = cursors.behind(follower, lambda lane: not holds_scores(lane))
    return sum(cursors.heads[lane].total - cursors.of(follower, lane).total for lane in lanes)


def enrol(store: Store, follower: str) -> None:
    """Registers a follower, if it is new. Call it inside a transaction.

    A new follower starts at the end of the log, and rebuilds itself from the posts that are already stored.
    """
    if store.one(FOLLOWERS, follower) is None:
        heads = Cursors(store).heads
        store.put(CURSORS, [Cursor(f"{follower}/{lane}", at.number, at.total) for lane, at in heads.items()])
        store.put(FOLLOWERS, [Enrolment(follower)])
        if heads:
            start_rebuild(store, follower)


def start_rebuild(store: Store, follower: str) -> None:
    store.put(FOLLOWERS, [Enrolment(follower, ("", 0, ""))])


def trim(store: Store, readers: Callable[[str], Collection[str]]) -> None:
    """Deletes each lane's entries up to the slowest of the followers that `readers` names for it."""
    cursors = Cursors(store)
    for lane in cursors.heads:
        slowest = min(cursors.of(follower, lane).number for follower in readers(lane))
        applied = f"{lane}/", _entry_id(lane, slowest + 1)
        store.delete_between(ATTACHMENTS, *applied)
        store.delete_between(LOG, *applied)


def _entry_id(lane: str, number: int) -> str:
    return f"{lane}/{number:012}"
