"""The standings: a row for each account on each of its topics, with the inputs of Eq. 1-8 and its scores.

Rankings are computed from these columns. They are stored in chunks of neighbouring ids, so a change to one
account rewrites one chunk. A reader patches in the changes that still wait in the log, and so sees the
current state without writing.
"""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Mask, hashes
from ..core.errors import Fenced
from ..core.post import Profile
from ..core.scores import ACCOUNT_COLUMNS, AccountScore
from .base import LAST_ID, Store
from .log import RANKER, Cursors, accounts_in
from .packing import packed, unpacked
from .schema import ACCOUNT_SCORES, ACCOUNTS, FOLLOWERS, STANDINGS, StandingsChunk

Piece = Callable[[str], pa.Array]
"""Some neighbouring rows, as a function from a column's name to its values."""

_OF_PROFILE = (
    "handle",
    "signed_in_only",
    "followers",
    "friends",
    "verified",
    "statuses",
    "favourites",
    "listed",
)
_TEXTS = ("account_id", "network", "topic", "handle")
NUMBERS = (*_OF_PROFILE[1:], "posts", "retweet_rate", "all_posts", "all_retweet_rate", *ACCOUNT_COLUMNS)
_SCHEMA = pa.schema(
    [
        ("key", pa.int64()),
        *((name, pa.string()) for name in _TEXTS),
        *((name, pa.float64()) for name in NUMBERS),
    ]
)
_FIELDS = ("network", "totals", "topics", "chore", *(f"profile.{name}" for name in ("as_of", *_OF_PROFILE)))
_ACCOUNTS = ACCOUNTS.view(*_FIELDS)
ACCOUNT_IDS = ACCOUNTS.view("_id")
_profile_columns, _score_columns = attrgetter(*_OF_PROFILE), attrgetter(*ACCOUNT_COLUMNS)
_NO_PROFILE, _NO_SCORE = Profile(0), AccountScore("", 0)
_CHUNK_ROWS = 4096


class Standings:
    """Rows in order of account id. Each column is unpacked when it is first asked for."""

    def __init__(
        self, numbers: Callable[[str], NDArray[Any]], texts: Callable[[str], pa.ChunkedArray]
    ) -> None:
        self.numbers, self.texts = cache(numbers), cache(texts)
        """Both give a column by its name.

        NaN is an unknown number, and `key` is the hash of the account's id.
        """

    @classmethod
    def joined(cls, pieces: Iterable[Piece]) -> "Standings":
        listed = list(pieces)

        def column(name: str) -> pa.ChunkedArray:
            return pa.chunked_array([piece(name) for piece in listed], _SCHEMA.field(name).type)

        return cls(lambda name: column(name).to_numpy(), column)

    @cached_property
    def signed_in_only(self) -> "Standings":
        """The accounts that ask not to be shown to readers who have not signed in."""
        return self.where(self.numbers("signed_in_only") == 1)

    def on(self, network: str, topic: str) -> "Standings":
        wanted = self.has("network", network) & self.has("topic", topic)
        return self if wanted.all() else self.where(wanted)

    def has(self, name: str, text: str) -> Mask:
        return np.asarray(pc.equal(self.texts(name), text).to_numpy(), np.bool_)

    def where(self, wanted: Mask) -> "Standings":
        numbers, texts, rows = self.numbers, self.texts, np.flatnonzero(wanted)
        return Standings(lambda name: numbers(name).take(rows), lambda name: texts(name).filter(wanted))

    def with_numbers(self, given: Mapping[str, NDArray[Any]]) -> "Standings":
        return Standings(lambda name: given[name] if name in given else self.numbers(name), self.texts)


def update(store: Store, account_ids: Collection[str]) -> None:
    """Rewrites these accounts' rows, some chunks at a time. Several writers may do so at once."""
    ids, done = sorted(set(account_ids)), 0
    while done < len(ids):
        with suppress(Fenced):
            done += _update_some(store, ids[done : done + STANDINGS.page * _CHUNK_ROWS])


def read(store: Store) -> Standings:
    return Standings.joined(scan(store))


def scan(store: Store) -> Iterator[Piece]:
    """The current standings, a chunk at a time, in order of account id."""
    enrolment = store.one(FOLLOWERS, RANKER)
    if enrolment and enrolment.rebuilding_after:
        for accounts in store.scan(ACCOUNT_IDS):
            yield _rows(store, [account.id for account in accounts]).column
        return
    # The log is read first: an entry that is trimmed meanwhile has already reached the chunks.
    cursors = Cursors(store)
    waiting = (entry for lane in cursors.heads for entry in cursors.pending(RANKER, lane))
    changed = sorted(accounts_in(waiting).accounts)
    chunks = _chunks(store)
    while some := list(islice(chunks, STANDINGS.page)):
        fresh = _rows(store, changed[_between(changed, some[0].start, some[-1].id)])
        fresh_ids = fresh["account_id"].to_pylist()
        for chunk in some:
            if ids := changed[_between(changed, chunk.start, chunk.id)]:
                yield _patched(chunk, ids, fresh[_between(fresh_ids, chunk.start, chunk.id)])
            else:
                yield partial(_column, chunk)


def _between(ordered: list[str], start: str, end: str) -> slice:
    return slice(bisect_left(ordered, start), bisect_left(ordered, end))


def _chunks(store: Store) -> Iterator[StandingsChunk]:
    reached = ""
    while reached != LAST_ID:
        for chunk in _chunks_from(store, reached, STANDINGS.page):
            if chunk.start != reached:  # it was split while the page was read
                break
            yield chunk
            reached = chunk.id


def _chunks_from(store: Store, account_id: str, limit: int) -> list[StandingsChunk]:
    chunks = store.between(STANDINGS, account_id + "\x01", LAST_ID + "\x01", limit)
    return chunks or [StandingsChunk(LAST_ID, "")]


def _update_some(store: Store, ids: list[str]) -> int:
    """Updates a page of chunks in one transaction, and returns how many of the sorted ids that covers.

    The accounts are read outside the transaction, so that ingest need not wait. Raises `Fenced` if another
    writer has changed one of the chunks meanwhile, since that writer may have seen newer accounts.
    """
    before: dict[str, list[StandingsChunk]] = {}
    after: list[StandingsChunk] = []
    done = 0
    while done < len(ids) and len(before) < STANDINGS.page:
        [chunk] = before[ids[done]] = _chunks_from(store, ids[done], 1)
        end = bisect_left(ids, chunk.id)
        after += _updated(store, chunk, ids[done:end])
        done = end

    def write() -> None:
        if any(_chunks_from(store, first_id, 1) != found for first_id, found in before.items()):
            raise Fenced
        store.put(STANDINGS, after)

    store.atomically(write)
    return done


def _updated(store: Store, chunk: StandingsChunk, ids: list[str]) -> Iterator[StandingsChunk]:
    """The chunk with these accounts' current rows, split into several if it has grown too large."""
    fresh = [_rows(store, ids[at : at + _CHUNK_ROWS]) for at in range(0, len(ids), _CHUNK_ROWS)]
    patched = _patched(chunk, ids, pa.concat_batches(fresh))
    rows = pa.record_batch(list(map(patched, _SCHEMA.names)), _SCHEMA)
    start = chunk.start
    while rows.num_rows > 2 * _CHUNK_ROWS:
        end = rows["account_id"][_CHUNK_ROWS - 1].as_py() + "\x01"  # an account's rows stay together
        cut = pc.sum(pc.less(rows["account_id"], end)).as_py()
        yield _chunk(end, start, rows[:cut], chunk.revision + 1)
        rows, start = rows[cut:], end
    yield _chunk(chunk.id, start, rows, chunk.revision + 1)


def _patched(chunk: StandingsChunk, ids: list[str], fresh: pa.RecordBatch) -> Piece:
    """The chunk's rows, with `fresh` in place of those of the accounts in `ids`."""

    def both(name: str) -> pa.Array:
        return pa.concat_arrays([_column(chunk, name), fresh[name]])

    all_ids = both("account_id")
    is_outdated = pc.is_in(all_ids[: chunk.rows], pa.array(ids, pa.string())).to_numpy(zero_copy_only=False)
    kept = pa.array(np.delete(np.arange(len(all_ids)), np.flatnonzero(is_outdated)))
    order = kept.take(pc.sort_indices(all_ids.take(kept)))
    return lambda name: both(name).take(order)


def _rows(store: Store, ids: list[str]) -> pa.RecordBatch:
    accounts, scores = store.get(_ACCOUNTS, ids), store.get(ACCOUNT_SCORES, ids)
    rows = [
        (
            *(account.id, account.network, topic, *_profile_columns(account.profile or _NO_PROFILE)),
            *(totals.posts, totals.retweet_rate, account.totals.posts, account.totals.retweet_rate),
            *_score_columns(scores.get(account.id, _NO_SCORE)),
        )
        for account in filter(None, map(accounts.get, ids))
        if account.is_shown
        for topic, totals in account.topics.items()
    ]
    columns = list(zip(*rows, strict=True)) or [()] * (len(_SCHEMA) - 1)
    numbers = [np.array(column, np.float64) for column in columns[len(_TEXTS) :]]
    return pa.record_batch([hashes(columns[0]), *columns[: len(_TEXTS)], *numbers], schema=_SCHEMA)


def _chunk(end: str, start: str, rows: pa.RecordBatch, revision: int) -> StandingsChunk:
    columns = {name: packed(rows[name]) for name in _SCHEMA.names if rows.num_rows}
    return StandingsChunk(end, start, rows.num_rows, columns, revision)


def _column(chunk: StandingsChunk, name: str) -> pa.Array:
    """One column of a chunk. It is null if the column was added after the chunk was written."""
    data = chunk.columns.get(name)
    return unpacked(data) if data else pa.nulls(chunk.rows, _SCHEMA.field(name).type)
