"""A queue on disk. X charges for each post and never resends it, so lines are written here first."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

import msgspec

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...runtime import metrics
from ..formats.compliance import Kind

log = logging.getLogger(__name__)

# A batch goes to the bus in one round, so it must fit well into what the bus takes without waiting.
_BATCH_BYTES = 8 * 2**20
_BATCH_RECORDS = 5000
_REWRITE_RECORDS = 500
_BUSY_SECONDS = 60


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    spent: int
    heard_at: int | None
    """`spent` and `heard_at` copy the source's state, in case the store was down before a restart."""
    raw: bytes = b""
    """A line of the stream, or a post from search."""
    topics: tuple[str, ...] | None = ()
    """The post's topics, by our rules. Empty if only other programs' rules matched; None if X named none."""
    gap: Gap | None = None
    result_of: Kind | None = None
    """Set if `raw` is a line from a compliance job."""

    @property
    def is_candidate(self) -> bool:
        """Whether it may turn out to be a new post on one of our topics."""
        return self.topics != ()


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Record).decode


def spool_folder(location: str, store_id: str, chosen: str | None = None) -> Path:
    """Where the store at `location` has its spool. `chosen` is --x-spool-dir."""
    if chosen:
        root = Path(chosen)
    elif "://" not in location:
        root = Path(f"{location}.spool")
    else:
        root = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "credstream"
    return root.expanduser().absolute() / store_id


class Spool:
    """Any thread may append. A single thread reads the oldest batch, and drops it once the bus has it safe.

    A record's key is the number of bytes that were appended before it, so the size needs no query.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        with _on_disk(folder), ExitStack() as opened:
            folder.parent.mkdir(parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            opened.enter_context(closing(_lock_folder(folder)))
            self._db = opened.enter_context(closing(_open(folder)))
            self._start: int = self._db.execute("SELECT ifnull(min(key), 0) FROM records").fetchone()[0]
            self._end = _end_of(self._db)
            self._batch_end = self._start
            self._batch_state: Record | None = None
            self._opened = opened.pop_all()
        metrics.SPOOL_BYTES.labels("x").set_function(lambda: self.size)

    @property
    def size(self) -> int:
        return self._end - self._start

    @property
    def is_empty(self) -> bool:
        return not self.size

    def is_fuller_than(self, share: float) -> bool:
        return self.size >= share * self._max_bytes

    def append(self, record: Record) -> None:
        data = _encode(record)
        with self._lock, _on_disk(self.folder):
            self._db.execute("INSERT INTO records VALUES (?, ?)", (self._end, data))
            self._end += len(data)

    def oldest(self) -> list[Record]:
        with self._lock, _on_disk(self.folder):
            query = "SELECT key, record FROM records WHERE key < ? ORDER BY key LIMIT ?"
            rows = self._db.execute(query, (self._start + _BATCH_BYTES, _BATCH_RECORDS)).fetchall()
            query = "SELECT ifnull(min(key), ?) FROM records WHERE key > ?"
            (self._batch_end,) = self._db.execute(query, (self._end, rows[-1][0] if rows else -1)).fetchone()
        records = [_decode(data) for _, data in rows]
        self._batch_state = Record(records[-1].spent, records[-1].heard_at) if records else None
        return records

    def newest_record(self) -> Record | None:
        """Of a record that was dropped, only `spent` and `heard_at` are left."""
        with self._lock, _on_disk(self.folder):
            row = self._db.execute("SELECT record FROM records ORDER BY key DESC LIMIT 1").fetchone()
            row = row or self._db.execute("SELECT record FROM last_dropped").fetchone()
        return _decode(row[0]) if row else None

    def drop_oldest(self) -> None:
        """Drops what `oldest` returned last."""
        with self._lock, _on_disk(self.folder):
            if self._batch_state:  # The store may not have this state yet.
                self._db.execute("REPLACE INTO last_dropped VALUES (1, ?)", (_encode(self._batch_state),))
            self._db.execute("DELETE FROM records WHERE key < ?", (self._batch_end,))
            self._start = self._batch_end

    def sync(self) -> None:
        """An append survives the death of this process. After this, it also survives a power cut."""
        with self._lock, _on_disk(self.folder):
            _truncate_wal(self._db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, _on_disk(self.folder):
            self._opened.close()


def rewrite(folder: Path, change: Callable[[Record], bytes]) -> int:
    """Replaces each record's `raw` by what `change` returns, newest first. Returns how many were changed.

    A running source may use the spool meanwhile, and is held up only for moments.
    """
    changed = 0
    with _on_disk(folder), closing(_open(folder)) as db:
        below = _end_of(db)
        query = "SELECT key, record FROM records WHERE key < ? ORDER BY key DESC LIMIT ?"
        while rows := db.execute(query, (below, _REWRITE_RECORDS)).fetchall():
            for below, data in rows:
                record = _decode(data)
                if (raw := change(record)) != record.raw:
                    record.raw = raw
                    # The old bytes must match too, because a source that starts on an empty spool reuses
                    # keys.
                    update = "UPDATE records SET record = ? WHERE key = ? AND record = ?"
                    changed += db.execute(update, (_encode(record), below, data)).rowcount
        for _ in range(_BUSY_SECONDS * 20):
            if _truncate_wal(db):
                return changed
            time.sleep(0.05)
    raise CredstreamError(f"Another program keeps the spool {folder} busy, so its log may still hold posts.")


def _open(folder: Path) -> sqlite3.Connection:
    db = _connect(folder / "spool.db", _BUSY_SECONDS)
    for pragma in ("auto_vacuum=FULL", "journal_mode=WAL", "synchronous=NORMAL", "secure_delete=ON"):
        db.execute(f"PRAGMA {pragma}")
    for table in ("records", "last_dropped"):
        db.execute(f"CREATE TABLE IF NOT EXISTS {table} (key INTEGER PRIMARY KEY, record BLOB NOT NULL)")
    _import_segments(db, folder)
    return db


def _lock_folder(folder: Path) -> sqlite3.Connection:
    """Keeps a second source out. SQLite's file lock works on every system, and ends with the process."""
    lock = _connect(folder / "lock", timeout=0)
    try:
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise CredstreamError(f"Another credstream follows X for this store: it holds {folder}.") from None
    return lock


def _connect(path: Path, timeout: float) -> sqlite3.Connection:
    if not path.exists():  # closing a file that this process has open would release its locks
        path.touch(mode=0o600)
    return sqlite3.connect(path, timeout, isolation_level=None, check_same_thread=False)


def _end_of(db: sqlite3.Connection) -> int:
    row = db.execute("SELECT key + length(record) FROM records ORDER BY key DESC LIMIT 1").fetchone()
    return row[0] if row else 0


def _truncate_wal(db: sqlite3.Connection) -> bool:
    """Syncs the file, and erases the log's copies of deleted text. False if another connection blocks it."""
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _import_segments(db: sqlite3.Connection, folder: Path) -> None:
    """Imports the numbered files that release 0.1.0 spooled to. `user_version` is the last one imported."""
    paths = sorted(folder.glob("[0-9]" * 12 + ".spool"))
    for path in paths:
        with db:
            db.execute("BEGIN IMMEDIATE")
            if path.exists() and int(path.stem) > db.execute("PRAGMA user_version").fetchone()[0]:
                for data in _segment_records(path):
                    db.execute("INSERT INTO records VALUES (?, ?)", (_end_of(db), data))
                db.execute(f"PRAGMA user_version={int(path.stem)}")
        _truncate_wal(db)
        path.unlink(missing_ok=True)
    if paths:
        db.execute("PRAGMA user_version=0")


def _segment_records(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while length := file.read(4):
            data = file.read(min(int.from_bytes(length), 2 * _BATCH_BYTES))
            try:
                _decode(data)
            except ValueError:
                log.warning("The end of %s was not written in full.", path)
                return
            yield data


@contextmanager
def _on_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise CredstreamError(
            f"Cannot use the spool {folder}: {reason}. --x-spool-dir chooses another folder."
        ) from error
