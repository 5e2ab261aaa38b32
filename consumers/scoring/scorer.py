"""The scorer: applies the models to the tables' new rows, and adds the scores as columns.

A row's input to the models never changes, so its scores cannot be out of date. They go when the row does.
"""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ...core.changes import Changes
from ...core.errors import Fenced
from ...core.scores import AccountScores, Models, PostScores
from ...runtime import metrics
from ...store import log
from ...store.base import LAST_ID, Store
from ...store.opening import read_info
from ...store.schema import SEGMENTS, LogEntry
from ...store.table import segments
from ...store.table.reader import TableReader
from ...store.table.rows import ACCOUNT_TABLE, POST_TABLE, ColumnTable, accounts_in, posts_in, score_rows
from ..following import Follower, Loop, Place, Write
from .histories import read_for_models

Ranges = dict[str, list[tuple[int, int]]]
"""Runs of rows, by the name of their table."""


class Scorer(Follower):
    name = log.SCORER
    batch_size = 16_000

    def __init__(
        self, store: Store, models: Callable[[], Models], advance: Callable[[int], None] = lambda _: None
    ) -> None:
        """`models` gives the models to use now. `advance` is told how many posts each batch had."""
        super().__init__(store)
        self._models, self._advance = models, advance
        self._scored = 0, 0

    def apply(self, changes: Changes, entries: list[LogEntry]) -> Write | None:
        ranges: Ranges = {}
        for entry in entries:
            for table, edits in entry.tables.items():
                ranges.setdefault(table, []).append(edits.added)
        return self._score(ranges, entries) if ranges else None

    def rebuild(self, after: Place) -> tuple[Changes, Place | None]:
        """Scores the next segments again."""
        ranges: Ranges = {}
        room, reached = self.batch_size, None
        for segment in self.store.between(SEGMENTS, after[0] + "\x01", LAST_ID, 64):
            ranges.setdefault(segment.id.partition("/")[0], []).append((segment.first, segment.end))
            room, reached = room - segment.rows, (segment.id, 0, "")
            if room <= 0:
                break
        write = self._score(ranges, None)

        def write_and_count() -> None:
            write()
            log.count_rescoring(self.store)

        self.store.atomically(write_and_count)
        return Changes(), reached

    def committed(self) -> None:
        for kind, count in zip(("post", "account"), self._scored, strict=True):
            metrics.SCORED.labels(kind).inc(count)
        self._advance(self._scored[0])
        self._scored = 0, 0

    def _score(self, ranges: Ranges, entries: list[LogEntry] | None) -> Write:
        store = self.store
        bundle, models = read_info(store).bundle, self._models()
        with store.snapshot():
            posts = posts_in(_read(store, TableReader(store), POST_TABLE, ranges))
            # A later entry may have replaced an account's row. If that were skipped, an account that posts
            # all the time would get no score for as long as the scorer is behind.
            accounts = accounts_in(_read(store, TableReader(store, entries), ACCOUNT_TABLE, ranges))
        newest = {account.id: account for account in sorted(accounts, key=lambda each: each.revision)}
        accounts = [account for account in newest.values() if account.totals.posts]
        timelines, badges, views = read_for_models(store, posts, accounts, models.history_depth)

        rows = [timeline.posts[index].row for timeline in timelines for index in timeline.wanted]
        of_posts = score_rows(rows, models.score_posts(timelines, badges), PostScores)
        rows = [view.account.row for view in views]
        of_accounts = score_rows(rows, models.score_accounts(views), AccountScores)
        self._scored = of_posts.num_rows, of_accounts.num_rows

        def write() -> None:
            # Stale scores could overwrite those of a `rescore` with the new bundle.
            if read_info(store).bundle != bundle:
                raise Fenced
            segments.set_scores(store, POST_TABLE, of_posts)
            segments.set_scores(store, ACCOUNT_TABLE, of_accounts)

        return write


def _read(store: Store, reader: TableReader, table: ColumnTable, ranges: Ranges) -> pa.Table:
    """The live rows in these ranges, without their scores."""
    found = [table.facts.empty_table()]
    for first, end in _joined(ranges.get(table.name, [])):
        is_wanted = (pc.field("row") >= first) & (pc.field("row") < end)
        found.append(
            reader.read(table, table.facts.names, is_wanted, segments.overlapping(store, table, first, end))
        )
    return pa.concat_tables(found)


def _joined(ranges: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """One range in place of those that touch."""
    joined: list[tuple[int, int]] = []
    for first, end in sorted(ranges):
        if joined and joined[-1][1] == first:
            first = joined.pop()[0]
        joined.append((first, end))
    return joined


def rescore_all(store: Store, models: Models, advance: Callable[[int], None] = lambda _: None) -> None:
    """Scores every stored post and account again. If it is killed, the next scorer goes on."""
    store.atomically(lambda: log.start_rebuild(store, Scorer.name))
    Loop(Scorer(store, lambda: models, advance)).catch_up()
