"""Upgrades a store from format 1 to format 2, in place.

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

from ...core.changes import Changes, PostRef
from ...core.errors import CredstreamError, Fenced
from ...core.fields import HOUR, now
from ...core.inputs import Input
from ...core.scores import AccountScore
from ...core.store_info import Step, StoreInfo
from ...core.sums import RunningSums
from ...core.values import converted
from ...runtime.progress import progress_bar
from ...runtime.threads import read_ahead
from .. import log, rejects, standings
from ..base import Store
from ..counters import Additions, forget_totals
from ..inputs import add_inputs
from ..opening import INFO_ID, read_info, update_info
from ..positions import fence_ingest
from ..schema import (
    ACCOUNT_SCORES,
    ACCOUNTS,
    COUNTERS,
    FORMAT_MARK,
    INFO,
    POST_SCORES,
    POSTS,
    REJECTS,
    SNAPSHOTS,
    Table,
)
from ..snapshots import save_snapshot
from . import format_1

logger = logging.getLogger(__name__)

_TAKE_OVER_SECONDS = 5.0
_ROUNDING = 0.002
_Write = Callable[[], None]


def migrate(store: Store, reopen: Callable[[], Store]) -> None:
    """Upgrades the store. `reopen` gives a second connection, which reads while the first writes."""
    if store.is_read_only:
        raise CredstreamError(
            f"{store.name} has format 1 and must be upgraded once, but it cannot be written to. "
            "Open a copy of it on a disk that can."
        )
    logger.info("Upgrading %s to format 2. This is done once, and is safe to interrupt.", store.name)
    if not store.atomically(partial(_shut_out_format_1, store)):
        _wait_while_another_works(store)
    total = 3 * store.estimate(ACCOUNTS) + store.estimate(POSTS) + store.estimate(POST_SCORES)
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


def _shut_out_format_1(store: Store) -> bool:
    """Marks the store as format 2, so old transactions fail. Returns False if it was marked already."""
    if (mark := store.one(FORMAT_MARK, INFO_ID)) and mark.format == 1:
        old = msgspec.structs.asdict(store.get(format_1.INFO, [INFO_ID])[INFO_ID])
        old["format"] = 2
        store.put(INFO, [StoreInfo(**old, migration=Step("prepare"))])
        fence_ingest(store)
        forget_totals(store)
        store.delete(COUNTERS, [share.id for share in store.all(COUNTERS, "progress/")])
        return True
    return False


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
            "standings": self._standings,
            "finish": self._finish,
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
        versions = {score.model for score in next(store.scan(format_1.ACCOUNT_SCORES), [])}
        own = min(filter(None, versions - {format_1.SHIPPED_MODELS}), default=None)

        def change(info: StoreInfo) -> None:
            info.bundle = own
            log.enrol(store, log.SCORER)
            log.enrol(store, log.RANKER)
            if not own:  # Otherwise the shipped models would overwrite the scores of the user's own models.
                log.start_rebuild(store, log.SCORER)

        update_info(store, change)

    def _jobs(self, jobs: list[format_1.Job]) -> _Write:
        def write() -> None:
            # Deleting them fences an old scorer that has taken one.
            self._store.delete(format_1.JOBS, [job.id for job in jobs])
            for job in jobs:
                posts = [PostRef(key, author, at) for author, keys in job.accounts for at, key in keys or ()]
                changes = Changes(edited=posts, accounts=[author for author, _ in job.accounts])
                log.append(self._store, log.partition_lane(job.lane), changes)
                if any(keys is None for _, keys in job.accounts):
                    log.start_rebuild(self._store, log.SCORER)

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
            self._store.put, POST_SCORES, [each.upgraded(is_own.get(each.model, False)) for each in old]
        )

    def _account_scores(self, old: list[Any]) -> _Write:
        return partial(self._store.put, ACCOUNT_SCORES, converted(old, list[AccountScore]))

    def _are_unconfirmed_reversed(self, values: dict[str, float]) -> bool:
        """Whether these old `text_trust` values came from the shipped text model, now called `unconfirmed`.

        Format 1 recorded only a bundle's version, and most users' bundles held a copy of the shipped text
        model. Scoring the posts again is the only way to tell.
        """
        from ...models.part import SHIPPED, Part
        from ...models.trust.serving import TrustModel

        posts = self._reader.get(POSTS, values)
        rows = TrustModel(Part.read(SHIPPED / "trust")).predict(list(posts.values()))
        gaps = [abs(1 - (row[2] or 0) - values[key]) for key, row in zip(posts, rows, strict=True)]
        return sum(gap < _ROUNDING for gap in gaps) > len(gaps) / 2

    def _rejects(self, kept: list[Any]) -> _Write:
        return self._writer(REJECTS, [], partial(rejects.index, self._store, kept))

    def _writer(self, table: Table[Any], records: list[Any], count: Callable[[Additions], None]) -> _Write:
        def write() -> None:
            self._store.put(table, records)
            count(counters := Additions())
            counters.commit(self._store, log.DIRECT_LANE)

        return write

    def _standings(self) -> None:
        for page in self._reader.scan(standings.ACCOUNT_IDS, after=self._step.after):
            standings.update(self._store, [each.id for each in page])
            self._commit(Step("standings", page[-1].id))
            self._advance(len(page))

    def _finish(self) -> None:
        store = self._store
        store.outlasting_conflicts(store.create_tables)
        for table in format_1.JOBS, format_1.RANKINGS:
            store.outlasting_conflicts(partial(store.drop_table, table))
        add_inputs(store, [Input(kind="unrecorded", name="what the store held before its upgrade")])
        store.delete(SNAPSHOTS, ["current"])
        save_snapshot(store)
