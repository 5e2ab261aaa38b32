"""The scorer: applies the models to the tables' new rows, and adds the scores as columns.

A row's input to the models never changes, so its scores cannot be out of date. They go when the row does.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...bus.base import Subscription
from ...core.arrays import Ints, among, firsts, run_starts
from ...core.errors import Fenced
from ...core.model_inputs import ACCOUNT_FIELDS, Models
from ...runtime import metrics
from ...store import log
from ...store.base import Store
from ...store.info import read_info
from ...store.schema import POSTS, RESCORING, LogEntry, Rescoring, SegmentInfo
from ...store.table import segments
from ...store.table.edits import PendingEdits
from ...store.table.reader import TableReader
from ...store.table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable
from ..log_consumer import LogConsumer, Write
from . import histories
from .histories import Authors, Histories

_ACCOUNT_COLUMNS = (*ACCOUNT_FIELDS, "row", "key", "version")


class Scorer(LogConsumer):
    name = log.SCORER
    batch_size = 16_000

    def __init__(
        self,
        store: Store,
        models: Callable[[], Models],
        advance: Callable[[int], None] = lambda _: None,
        subscription: Subscription | None = None,
    ) -> None:
        """`models` gives the models to use now. `advance` is told how many posts each batch had."""
        super().__init__(store, subscription)
        self._models, self._advance = models, advance
        self._histories = Histories(store)
        self._scored = 0, 0
        """The posts and the accounts in the batch that is not yet committed."""
        self._every_author: Authors | None = None

    def work(self, owns: Callable[[str], bool]) -> bool:
        has_worked = super().work(owns)
        if owns(log.DIRECT_LANE) and (done := self.store.one(RESCORING, Rescoring().id)):
            self._rescore_some(done)
            return True
        self._every_author = None
        return has_worked

    @classmethod
    def has_reached(cls, store: Store, target: log.Cursors) -> bool:
        return super().has_reached(store, target) and not store.one(RESCORING, Rescoring().id)

    def apply(self, entries: list[LogEntry]) -> Write | None:
        """Scores the rows that these entries added, apart from those that they also replaced or deleted."""
        edits = [entry.tables for entry in entries if entry.tables]
        if not edits:
            return None
        # Later entries are ignored. An account that posts all the time would otherwise get no score for as
        # long as the scorer is behind.
        with self.store.snapshot():
            reader = TableReader(self.store, [])
            added = [each[POST_TABLE.name].added for each in edits]
            posts = _read_rows(self.store, reader, POST_TABLE, histories.COLUMNS, added)
            added = [each[ACCOUNT_TABLE.name].added for each in edits]
            accounts = _read_rows(self.store, reader, ACCOUNT_TABLE, _ACCOUNT_COLUMNS, added)
        authors, dead = _authors(accounts), PendingEdits(POST_TABLE, entries).dead
        accounts = _without_rows(accounts, PendingEdits(ACCOUNT_TABLE, entries).dead)
        posts = _without_repeats(self.store, _without_rows(posts, dead))
        return self._score(posts, accounts, authors, dead)

    def _rescore_some(self, done: Rescoring) -> None:
        with self.store.snapshot():
            reader = TableReader(self.store)
            of_posts, of_accounts = _next_segments(reader, done, self.batch_size)
            posts = _as_one_batch(reader.read(POST_TABLE, [*histories.COLUMNS, "version"], within=of_posts))
            accounts = _as_one_batch(reader.read(ACCOUNT_TABLE, _ACCOUNT_COLUMNS, within=of_accounts))
            if self._every_author is None or done == Rescoring():
                every = _authors(_as_one_batch(reader.read(ACCOUNT_TABLE, ["key", "version", "posts"])))
                self._every_author = every._replace(former_revisions=every.revisions)
        # The list of authors is read only once, so it is out of date for those that have changed since.
        authors = self._every_author.select(np.union1d(posts["author"], accounts["key"]))
        authors = _forget_changed(authors, posts["author"], posts["version"])
        authors = _forget_changed(authors, accounts["key"], accounts["version"])
        write = self._score(posts.drop_columns("version"), accounts, authors, np.zeros(0, np.int64))

        def commit() -> None:
            if self.store.one(RESCORING, done.id) != done:
                raise Fenced
            write()
            log.count_rescoring(self.store)
            if of_posts or of_accounts:
                posts_to = of_posts[-1].id if of_posts else done.posts_to
                accounts_to = of_accounts[-1].id if of_accounts else done.accounts_to
                self.store.put(RESCORING, [Rescoring(done.id, posts_to, accounts_to)])
            else:
                self.store.delete(RESCORING, [done.id])

        self.store.atomically(commit)
        self.committed()

    def committed(self) -> None:
        for kind, count in zip(("post", "account"), self._scored, strict=True):
            metrics.SCORED.labels(kind).inc(count)
        self._advance(self._scored[0])
        self._scored = 0, 0

    def _score(self, posts: pa.RecordBatch, accounts: pa.RecordBatch, authors: Authors, dead: Ints) -> Write:
        store = self.store
        bundle, models = read_info(store).bundle, self._models()
        accounts = accounts.filter(pc.greater(accounts["posts"], 0))
        post_inputs, account_inputs = self._histories.read(posts, accounts, authors, dead)
        of_posts = models.score_posts(post_inputs).append_column("row", post_inputs.subjects["row"])
        of_accounts = models.score_accounts(account_inputs).append_column("row", accounts["row"])
        self._scored = of_posts.num_rows, of_accounts.num_rows

        def write() -> None:
            # Stale scores could overwrite those of a `rescore` with the new bundle.
            if read_info(store).bundle != bundle:
                raise Fenced
            segments.set_scores(store, POST_TABLE, of_posts)
            segments.set_scores(store, ACCOUNT_TABLE, of_accounts)

        return write


def _read_rows(
    store: Store, reader: TableReader, table: ColumnTable, names: Sequence[str], ranges: list[tuple[int, int]]
) -> pa.RecordBatch:
    found = [table.schema.empty_table().select(names)]
    for first, end in _merge_ranges(ranges):
        is_wanted = (pc.field("row") >= first) & (pc.field("row") < end)
        found.append(reader.read(table, names, is_wanted, segments.overlapping(store, table, first, end)))
    return _as_one_batch(pa.concat_tables(found))


def _next_segments(reader: TableReader, done: Rescoring, room: int) -> list[list[SegmentInfo]]:
    """Goes through both tables at the same pace, so that an account's posts are mostly still cached."""
    waiting = []
    for number, (table, last) in enumerate([(POST_TABLE, done.posts_to), (ACCOUNT_TABLE, done.accounts_to)]):
        listed = reader.segments(table)
        for place, segment in enumerate(listed):
            if segment.id > last:
                waiting.append((place / len(listed), number, segment))
    chosen: list[list[SegmentInfo]] = [[], []]
    for _, number, segment in sorted(waiting):
        if room > 0:
            chosen[number].append(segment)
            room -= segment.rows
    return chosen


def _as_one_batch(rows: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([column.combine_chunks() for column in rows.columns], rows.schema)


def _without_rows(rows: pa.RecordBatch, dead: Ints) -> pa.RecordBatch:
    is_dead = among(rows["row"].to_numpy(), dead)
    return rows.filter(~is_dead) if is_dead.any() else rows


def _without_repeats(store: Store, posts: pa.RecordBatch) -> pa.RecordBatch:
    """A post comes twice if the entry that replaced its older row is in a lane outside the batch."""
    keys = posts["key"].to_numpy()
    repeated = posts.filter(among(keys, keys[~firsts(keys)]))
    current = {post.row for post in store.get(POSTS, repeated["id"].to_pylist()).values()}
    replaced = sorted(set(repeated["row"].to_pylist()) - current)
    return _without_rows(posts, np.array(replaced, np.int64))


def _authors(accounts: pa.RecordBatch) -> Authors:
    """The accounts behind these rows. Each change to an account gives it a row, with the next revision."""
    rows = accounts.select(["key", "version", "posts"]).sort_by(
        [("key", "ascending"), ("version", "descending")]
    )
    keys, versions, posts = (column.to_numpy() for column in rows.columns)
    newest = run_starts(keys)
    changes = np.diff(newest, append=len(keys))
    former = versions[newest + changes - 1] - 1
    has_gap = former + changes != versions[newest]
    return Authors(keys[newest], posts[newest], versions[newest], np.where(has_gap, -1, former))


def _forget_changed(authors: Authors, keys: pa.Array, versions: pa.Array) -> Authors:
    """Makes an author unknown if one of these rows is newer than what `authors` has of it."""
    places = authors.keys.searchsorted(keys)
    changed = places[versions.to_numpy() > authors.revisions[places]]
    unchanged = authors.select(np.delete(authors.keys, changed))
    return unchanged.select(authors.keys)


def _merge_ranges(ranges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """One range in place of those that touch."""
    merged: list[tuple[int, int]] = []
    for first, end in sorted(ranges):
        if merged and merged[-1][1] == first:
            first = merged.pop()[0]
        merged.append((first, end))
    return merged


def rescore_all(store: Store, models: Models, advance: Callable[[int], None] = lambda _: None) -> None:
    """Scores every stored post and account again. If it is killed, the next scorer goes on."""
    store.atomically(lambda: store.put(RESCORING, [Rescoring()]))
    Scorer(store, lambda: models, advance).catch_up()
