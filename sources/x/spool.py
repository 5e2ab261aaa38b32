"""A queue on disk. X charges for each post and never resends it, so lines are written here first.

`purge_spool` erases purged posts and accounts from the lines that still wait.
"""

import logging
import os
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...runtime import metrics
from ...store.base import Store
from ...store.info import read_info
from ...store.live_sources import read_state, stored_posts
from ..formats.compliance import Kind
from ..formats.times import time_if_readable

log = logging.getLogger(__name__)

# A batch goes to the bus in one round, so it must fit well into what the bus takes without waiting.
_BATCH_BYTES = 8 * 2**20
_BATCH_RECORDS = 5000
_REWRITE_RECORDS = 500
_BUSY_SECONDS = 60


_encode = msgspec.msgpack.Encoder().encode

Json = dict[str, Any]

_NUMBER = re.compile(rb"\d+")
_RETWEET = ("retweeted", "reposted")
_RETWEETS_OWN_FIELDS = ("id", "author_id", "created_at", "referenced_tweets", "referenced_posts")


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """One line that X sent, or a gap, as the spool keeps it."""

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

    A record's key is the number of bytes that were appended before it, so the size needs no query. Every
    method raises CredstreamError if the disk fails, and the constructor also if another source has the
    folder.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        with _disk_errors(folder), ExitStack() as opened:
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
        with self._lock, _disk_errors(self.folder):
            self._db.execute("INSERT INTO records VALUES (?, ?)", (self._end, data))
            self._end += len(data)

    def oldest(self) -> list[Record]:
        """The next batch to forward. It stays in the spool until `drop_oldest`."""
        with self._lock, _disk_errors(self.folder):
            query = "SELECT key, record FROM records WHERE key < ? ORDER BY key LIMIT ?"
            rows = self._db.execute(query, (self._start + _BATCH_BYTES, _BATCH_RECORDS)).fetchall()
            query = "SELECT ifnull(min(key), ?) FROM records WHERE key > ?"
            (self._batch_end,) = self._db.execute(query, (self._end, rows[-1][0] if rows else -1)).fetchone()
        records = [_decode(data) for _, data in rows]
        self._batch_state = Record(records[-1].spent, records[-1].heard_at) if records else None
        return records

    def newest_record(self) -> Record | None:
        """Of a record that was dropped, only `spent` and `heard_at` are left."""
        with self._lock, _disk_errors(self.folder):
            row = self._db.execute("SELECT record FROM records ORDER BY key DESC LIMIT 1").fetchone()
            row = row or self._db.execute("SELECT record FROM last_dropped").fetchone()
        return _decode(row[0]) if row else None

    def drop_oldest(self) -> None:
        """Drops what `oldest` returned last."""
        with self._lock, _disk_errors(self.folder):
            if self._batch_state:  # The store may not have this state yet.
                self._db.execute("REPLACE INTO last_dropped VALUES (1, ?)", (_encode(self._batch_state),))
            self._db.execute("DELETE FROM records WHERE key < ?", (self._batch_end,))
            self._start = self._batch_end

    def sync(self) -> None:
        """An append survives the death of this process. After this, it also survives a power cut."""
        with self._lock, _disk_errors(self.folder):
            _truncate_wal(self._db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, _disk_errors(self.folder):
            self._opened.close()


def _rewrite(folder: Path, change: Callable[[Record], bytes]) -> int:
    """Replaces each record's `raw` by what `change` returns, newest first. Returns how many were changed.

    A running source may use the spool meanwhile, and is held up only for moments.
    """
    changed = 0
    with _disk_errors(folder), closing(_open(folder)) as db:
        below = _end_of(db)
        query = "SELECT key, record FROM records WHERE key < ? ORDER BY key DESC LIMIT ?"
        while rows := db.execute(query, (below, _REWRITE_RECORDS)).fetchall():
            for below, data in rows:
                record = _decode(data)
                raw = change(record)
                if raw != record.raw:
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
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise CredstreamError(
            f"Cannot use the spool {folder}: {reason}. --x-spool-dir chooses another folder."
        ) from error


def purge_spool(
    store: Store,
    location: str,
    *,
    post_ids: Iterable[str] = (),
    account_ids: Iterable[str] = (),
    before: int | None = None,
) -> int:
    """Returns how many lines were changed. `location` is --store. The source may keep running meanwhile."""
    default = spool_folder(location, read_info(store).store_id)
    known = dict.fromkeys([default, *map(Path, read_state(store, "x").spools)])
    folders = [folder for folder in known if folder.is_dir()]
    if not folders:
        return 0
    posts = set(post_ids)
    posts |= {each.edit_of for each in stored_posts(store, posts).values() if each.edit_of}
    purge = _Purge(posts, set(account_ids), before or 0)
    return sum(_rewrite(folder, purge.without_purged) for folder in folders)


class _Purge:
    """Drops a line whose own post is purged. Any other line was paid for, and loses only the purged parts."""

    def __init__(self, post_ids: set[str], account_ids: set[str], before: int) -> None:
        self._post_ids = post_ids
        self._account_ids = account_ids
        self._before = before

    def without_purged(self, record: Record) -> bytes:
        """The record's line without what is purged, or no bytes if all of it must go."""
        if record.result_of:  # only an id, whose deletion must still arrive
            return record.raw
        try:
            return self._line_without_purged(record.raw)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            # Not a post, so it could only become a reject or a notice.
            numbers = {number.decode() for number in _NUMBER.findall(record.raw)}
            is_named = numbers & self._post_ids or numbers & self._account_ids
            return b"" if is_named or (record.heard_at or 0) < self._before else record.raw

    def _line_without_purged(self, raw: bytes) -> bytes:
        line = msgspec.json.decode(raw)
        before = msgspec.json.encode(line)
        if self._is_purged(line["data"]):
            return b""
        includes = line.get("includes") or {}
        posts, gone = [line["data"]], set()
        for name in includes.keys() & {"tweets", "posts"}:
            included = _objects(includes[name])
            gone |= {str(post.get("id")) for post in included if self._is_purged(post)}
            includes[name] = [post for post in included if str(post.get("id")) not in gone]
            posts += includes[name]
        if users := _objects(includes.get("users")):
            includes["users"] = [user for user in users if str(user.get("id")) not in self._account_ids]
        for post in posts:
            if self._is_copy(post, gone):
                own = {name: post[name] for name in _RETWEETS_OWN_FIELDS if name in post}
                post.clear()
                post.update(own, text="")
        after = msgspec.json.encode(line)
        return raw if after == before else after

    def _is_purged(self, post: Json) -> bool:
        history = post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids") or ()
        versions = {str(version) for version in (post.get("id"), *history)}
        created_at = time_if_readable(post.get("created_at"))
        if versions & self._post_ids:
            # An earlier version names no later one, but is met after it, as lines come newest first.
            self._post_ids |= versions
            return True
        is_old = created_at is not None and created_at < self._before
        return is_old or str(post.get("author_id")) in self._account_ids

    def _is_copy(self, post: Json, gone: set[str]) -> bool:
        """Whether the post is a retweet of purged text. A retweet first mentions the original's author."""
        references = _objects(post.get("referenced_tweets") or post.get("referenced_posts"))
        originals = {str(each.get("id")) for each in references if each.get("type") in _RETWEET}
        mentions = _objects((post.get("entities") or {}).get("mentions"))
        by_purged = any(str(first.get("id")) in self._account_ids for first in mentions[:1])
        return bool(originals and (by_purged or originals & gone or originals & self._post_ids))


def _objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
