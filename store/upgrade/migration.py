"""Upgrades a store of an older format in place. One of format 1 passes through format 2.

The first transaction locks the old release out. Each later one rewrites a page of records and notes how far
it came, so any command can resume the upgrade after a kill.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa
from msgspec import structs

from ...core.changes import Changes
from ...core.errors import CredstreamError, Fenced
from ...core.fields import HOUR, now
from ...core.inputs import Input
from ...core.records import Account, StoredPost
from ...core.scores import AccountScores, PostScores
from ...core.store_info import Step, StoreInfo
from ...core.sums import RunningSums
from ...core.values import converted
from ...runtime.progress import progress_bar
from ...runtime.threads import read_ahead
from .. import log, rejects
from ..base import Store
from ..counters import Additions, forget_totals
from ..inputs import add_inputs
from ..opening import INFO_ID, read_info, update_info
from ..positions import fence_ingest
from ..schema import (
    ACCOUNTS,
    COUNTERS,
    FORMAT_MARK,
    INFO,
    POSTS,
    REJECTS,
    SNAPSHOTS,
    STORE_FORMAT,
    Table,
    TableEdits,
)
from ..snapshots import save_snapshot
from ..table import edits, segments
from ..table.rows import ACCOUNT_TABLE, POST_TABLE, TABLES, ColumnTable, account_rows, post_rows, score_rows
from . import format_1, format_2

logger = logging.getLogger(__name__)

_TAKE_OVER_SECONDS = 5.0
_ROUNDING = 0.002
_FROM_FORMAT_2 = "tables", "log", "account_rows", "post_rows", "drop"
_Write = Callable[[], None]


def migrate(store: Store, reopen: Callable[[], Store]) -> None:
    """Upgrades the store. `reopen` gives a second connection, which reads while the first writes."""
    if store.is_read_only:
        raise CredstreamError(
            f"{store.name} has an older format and must be upgraded once, but it cannot be written to. "
            "Open a copy of it on a disk that can."
        )
    logger.info(
        "Upgrading %s to format %s. This is done once, and is safe to interrupt.", store.name, STORE_FORMAT
    )
    if not store.atomically(partial(_shut_out_older_releases, store)):
        _wait_while_another_works(store)
    step = read_info(store).migration
    passes = 1 if step is None or step.stage in _FROM_FORMAT_2 else 3
    total = passes * (store.estimate(ACCOUNTS) + store.estimate(POSTS))
    with reopen() as reader, progress_bar("Upgrading the store", total) as advance:
        migration = _Migration(store, reader, advance)
        while step := read_info(store).migration:
            try:
                migration.go_on_from(step)
            except (Fenced, msgspec.DecodeError, UnicodeError):
                if read_info(store).migration == step:
                    raise
                _wait_while_another_works(store)
                # in case the other process dropped indexes after they were rebuilt
                store.outlasting_conflicts(store.create_tables)


def _shut_out_older_releases(store: Store) -> bool:
    """Gives the store the new format's info, which they cannot read. Returns False if it had that already."""
    mark = store.get(FORMAT_MARK, [INFO_ID])[INFO_ID]
    if mark.format == 1:
        info = StoreInfo(**structs.asdict(store.get(format_1.INFO, [INFO_ID])[INFO_ID]))
        info.migration = Step("prepare")
        forget_totals(store)
        store.delete(COUNTERS, [share.id for share in store.all(COUNTERS, "progress/")])
    elif mark.format == 2:
        info = StoreInfo(**structs.asdict(store.get(format_2.INFO, [INFO_ID])[INFO_ID]))
        info.migration = info.migration or Step("tables")  # That release may have begun its own upgrade.
    else:
        return False
    info.format = STORE_FORMAT
    store.put(INFO, [info])
    fence_ingest(store)
    return True


def _wait_while_another_works(store: Store) -> None:
    step, since = None, 0.0
    while latest := read_info(store).migration:
        if latest != step:
            step, since = latest, time.monotonic()
        elif time.monotonic() > since + _TAKE_OVER_SECONDS:
            return
        time.sleep(0.1)


class _Migration:
    def __init__(self, store: Store, reader: Store, advance: Callable[[int], None]) -> None:
        self._store, self._reader, self._advance = store, reader, advance
        self._step = Step("")
        self._has_own_trust = {format_1.SHIPPED_MODELS: False}  # By the version of a bundle.
        # Jobs go first, so that no old scorer is left with work to do.
        self._stages: dict[str, Callable[[], None]] = {
            "prepare": self._prepare,
            "jobs": partial(self._rewrite, format_1.JOBS, self._jobs),
            "accounts": partial(self._rewrite, format_1.ACCOUNTS, self._accounts),
            "posts": partial(self._rewrite, format_1.POSTS, self._posts),
            "scores": partial(self._rewrite, format_1.POST_SCORES, self._scores),
            "account_scores": partial(self._rewrite, format_1.ACCOUNT_SCORES, self._account_scores),
            "rejects": partial(self._rewrite, REJECTS, self._rejects),
            "standings": lambda: None,  # The upgrade of format 2's own release may have stopped here.
            "finish": self._finish_format_1,
            "tables": self._create_tables,
            "log": partial(self._rewrite, format_2.LOG, self._entries),
            "account_rows": partial(self._rewrite, format_2.ACCOUNTS, self._account_rows),
            "post_rows": partial(self._rewrite, POSTS, self._post_rows),
            "drop": self._drop_tables,
        }

    def go_on_from(self, step: Step) -> None:
        """Runs the step's stage to its end, and records the next stage."""
        self._step, names = step, list(self._stages)
        self._stages[step.stage]()
        following = names[names.index(step.stage) + 1 :]
        self._commit(Step(following[0]) if following else None)

    def _commit(self, step: Step | None, write: _Write = lambda: None) -> None:
        def change(info: StoreInfo) -> None:
            if info.migration != self._step:
                raise Fenced
            write()
            info.migration = step

        update_info(self._store, change)
        self._step = step or self._step

    def _rewrite(self, table: Table[Any], convert: Callable[[list[Any]], _Write]) -> None:
        pages = self._reader.sweep(table, self._step.after)
        with read_ahead((after, len(page), convert(page)) for page, after in pages) as converted:
            for after, count, write in converted:
                self._commit(Step(self._step.stage, after), write)
                self._advance(count)

    def _prepare(self) -> None:
        store = self._store
        # Rebuilding the indexes at the end is quicker than updating them while every record is rewritten.
        store.drop_indexes(POSTS)
        store.drop_indexes(ACCOUNTS)
        store.outlasting_conflicts(partial(store.create_tables, with_indexes=False))
        store.outlasting_conflicts(partial(store.create_tables, format_2.OF_THE_LOG))
        versions = {score.model for score in next(store.scan(format_1.ACCOUNT_SCORES), [])}
        own = min(filter(None, versions - {format_1.SHIPPED_MODELS}), default=None)

        def change(info: StoreInfo) -> None:
            info.bundle = own
            if not own:  # Otherwise the shipped models would overwrite the scores of the user's own models.
                store.put(format_2.FOLLOWERS, [format_2.RESCORING])

        update_info(store, change)

    def _jobs(self, jobs: list[format_1.Job]) -> _Write:
        def write() -> None:
            # Deleting them fences an old scorer that has taken one.
            self._store.delete(format_1.JOBS, [job.id for job in jobs])
            listed = [keys for job in jobs for _, keys in job.accounts]
            # A post without a score is scored after the upgrade.
            self._store.delete(format_1.POST_SCORES, [key for keys in listed for _, key in keys or ()])
            if None in listed:
                self._store.put(format_2.FOLLOWERS, [format_2.RESCORING])

        return write

    def _accounts(self, old: list[format_1.OldAccount]) -> _Write:
        moment, sums = now(), RunningSums()
        accounts = [each.upgraded(moment) for each in old]
        for account in accounts:
            sums.count(account, +1)
        return self._writer(ACCOUNTS, accounts, lambda counters: counters.sums(sums))

    def _posts(self, old: list[format_1.OldPost]) -> _Write:
        posts = [each.upgraded() for each in old]
        hours = Counter((each.network, on, each.created_at // HOUR) for each in posts for on in each.topics)
        return self._writer(POSTS, posts, lambda counters: counters.volume(hours))

    def _scores(self, old: list[format_1.OldPostScore]) -> _Write:
        is_own = self._has_own_trust
        for model in {each.model for each in old if each.text_trust is not None} - is_own.keys():
            values = {each.id: each.text_trust for each in old if each.model == model and each.text_trust}
            is_own[model] = not self._are_unconfirmed_reversed(values)
        return partial(
            self._store.put,
            format_2.POST_SCORES,
            [each.upgraded(is_own.get(each.model, False)) for each in old],
        )

    def _account_scores(self, old: list[Any]) -> _Write:
        return partial(
            self._store.put, format_2.ACCOUNT_SCORES, converted(old, list[format_2.OldAccountScore])
        )

    def _are_unconfirmed_reversed(self, values: dict[str, float]) -> bool:
        """Whether these old `text_trust` values came from the shipped text model, now called `unconfirmed`.

        Format 1 recorded only a bundle's version, and most users' bundles held a copy of the shipped text
        model. Scoring the posts again is the only way to tell.
        """
        from ...core.model_inputs import post_columns
        from ...models.part import SHIPPED, Part
        from ...models.trust.serving import TrustModel

        posts = self._reader.get(POSTS, values)
        rows = TrustModel(Part.read(SHIPPED / "trust")).predict(post_columns(list(posts.values())))
        unconfirmed = rows["unconfirmed"].fill_null(0).to_pylist()
        gaps = [abs(1 - each - values[key]) for key, each in zip(posts, unconfirmed, strict=True)]
        return sum(gap < _ROUNDING for gap in gaps) > len(gaps) / 2

    def _rejects(self, kept: list[Any]) -> _Write:
        return self._writer(REJECTS, [], partial(rejects.index, self._store, kept))

    def _writer(self, table: Table[Any], records: list[Any], count: Callable[[Additions], None]) -> _Write:
        def write() -> None:
            self._store.put(table, records)
            count(counters := Additions())
            counters.commit(self._store, log.DIRECT_LANE)

        return write

    def _finish_format_1(self) -> None:
        store = self._store
        for table in format_1.JOBS, format_1.RANKINGS:
            store.outlasting_conflicts(partial(store.drop_table, table))
        add_inputs(store, [Input(kind="unrecorded", name="what the store held before its upgrade")])

    def _create_tables(self) -> None:
        store = self._store
        store.outlasting_conflicts(partial(store.create_tables, with_indexes=False))

        def enrol() -> None:
            for follower in log.SCORER, log.CLEANER, log.MARKER:
                log.enrol(store, follower)
            log.start_rebuild(store, log.CLEANER)
            scorer = store.one(format_2.FOLLOWERS, log.SCORER)
            if scorer and scorer.rebuilding_after:
                log.start_rebuild(store, log.SCORER)

        store.atomically(enrol)

    def _entries(self, old: list[format_2.OldEntry]) -> _Write:
        """Hands on the work that the old log still held for the cleaner and the scorer."""
        applied = {cursor.id: cursor.number for cursor in self._reader.all(format_2.CURSORS)}

        def write() -> None:
            for entry in old:
                if entry.number > applied.get(f"{log.CLEANER}/{entry.lane}", 0):
                    log.append(self._store, log.DIRECT_LANE, entry.for_cleaner())
                if entry.number > applied.get(f"{log.SCORER}/{entry.lane}", 0):
                    self._store.delete(format_2.POST_SCORES, entry.edited_ids())

        return write

    def _account_rows(self, old: list[Any]) -> _Write:
        accounts = [Account(*structs.astuple(each)) for each in old]
        scores = self._reader.get(format_2.ACCOUNT_SCORES, [account.id for account in accounts])
        scored = {key: score.revision for key, score in scores.items() if score.model}
        due = {each.id for each in accounts if each.totals.posts and scored.get(each.id) != each.revision}

        def rows_of(some: list[Account]) -> pa.Table:
            return _with_scores(account_rows(some), [scores.get(each.id) for each in some], AccountScores)

        return partial(self._add_rows, ACCOUNTS, ACCOUNT_TABLE, accounts, due, rows_of)

    def _post_rows(self, records: list[StoredPost]) -> _Write:
        posts = [post for post in records if post.is_live]
        scores = self._reader.get(format_2.POST_SCORES, [post.id for post in posts])

        def rows_of(some: list[StoredPost]) -> pa.Table:
            rows = post_rows(some, [0] * len(some))
            return _with_scores(rows, [scores.get(each.id) for each in some], PostScores)

        return partial(
            self._add_rows, POSTS, POST_TABLE, posts, {each.id for each in posts} - {*scores}, rows_of
        )

    def _add_rows(
        self,
        documents: Table[Any],
        table: ColumnTable,
        records: list[Any],
        due: set[str],
        rows_of: Callable[[list[Any]], pa.Table],
    ) -> None:
        """Only the rows that are `due` for a new score get a log entry, so all other scores stay."""
        head = log.Head(self._store, log.DIRECT_LANE)
        records = sorted(records, key=lambda each: each.id in due)
        _, end = edits.number(records, table, head)
        segments.add(self._store, table, rows_of(records))
        self._store.put(documents, records)
        if due:
            added = {
                each.name: TableEdits((end - len(due), end) if each is table else (0, 0)) for each in TABLES
            }
            head.append(Changes(), added)
        head.save()

    def _drop_tables(self) -> None:
        store = self._store
        for table in format_2.DROPPED:
            store.outlasting_conflicts(partial(store.drop_table, table))
        store.outlasting_conflicts(store.create_tables)
        store.outlasting_conflicts(store.create_score_views)
        store.delete(SNAPSHOTS, ["current", "latest"])
        save_snapshot(store)


def _with_scores(rows: pa.Table, scores: list[Any], kind: type[Any]) -> pa.Table:
    scored = score_rows([0] * len(scores), [score or kind() for score in scores], kind)
    for name in kind.__struct_fields__:
        rows = rows.append_column(name, scored[name])
    return rows
