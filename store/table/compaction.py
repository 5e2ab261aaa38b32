"""Carries out the edits that wait in the log, erases what was deleted, and merges small segments.

Each transaction changes no more rows than fill one segment, and may safely be repeated. So compaction never
holds up ingest for long, survives a kill, and can run in several processes at once.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa

from ...core.errors import Fenced
from .. import log
from ..base import Store
from ..schema import SEGMENTS, SegmentInfo
from . import segments
from .edits import PendingEdits
from .rows import PATCHED_FIELDS, TABLES, ColumnTable

SEGMENTS_PER_STEP = 32
"""Each takes several requests, however few rows it has."""
_MOST_HIDDEN = 1 / 3
"""A segment with a larger share of dead rows is rewritten without them."""


def compact(store: Store, rest: float = 0.0) -> None:
    """Does all that is due now. Before each further transaction, it rests for that share of the last one."""
    took = 0.0

    def step(work: Callable[[], None]) -> None:
        nonlocal took
        time.sleep(rest * took)
        started = time.monotonic()
        store.atomically(work)
        took = time.monotonic() - started

    with store.snapshot():
        cursors = log.Cursors(store)
        waiting = cursors.waiting(log.COMPACTOR)
    # Readers show the scores of an account's former row until the new one is scored, so that row must stay.
    due = [entry for entry in waiting if cursors.has_applied(log.SCORER, entry)]
    for table in TABLES:
        done, known = PendingEdits(table, due), PendingEdits(table, waiting)
        for some in _in_steps(_affected(store, table, done, known)):
            step(partial(_edit, store, table, some, done, known))
    if due:
        with suppress(Fenced):  # Another process has done the same.
            store.atomically(partial(cursors.advance, log.COMPACTOR, due))
    for table in TABLES:
        for neighbours in _mergeable(segments.list_all(store, table)):
            step(partial(_merge, store, table, neighbours))


def _affected(store: Store, table: ColumnTable, done: PendingEdits, known: PendingEdits) -> list[SegmentInfo]:
    with store.snapshot():
        listed = segments.list_all(store, table)
    affected = segments.holding(listed, np.union1d(done.dead, done.patched))
    if len(known.erased):  # Any dead row may be an earlier state of what was erased.
        affected += segments.holding(listed, known.dead) + [each for each in listed if each.hidden]
    return list({segment.id: segment for segment in affected}.values())


def _in_steps(listed: list[SegmentInfo]) -> list[list[SegmentInfo]]:
    steps: list[list[SegmentInfo]] = []
    for segment in listed:
        if steps and _fit_together([*steps[-1], segment]):
            steps[-1].append(segment)
        else:
            steps.append([segment])
    return steps


def _edit(
    store: Store, table: ColumnTable, listed: list[SegmentInfo], done: PendingEdits, known: PendingEdits
) -> None:
    """Applies `done`, and erases what `known` lists. The `listed` segments may have been merged since."""
    for former in listed:
        for segment in segments.overlapping(store, table, former.first, former.end):
            patched = ["version", *PATCHED_FIELDS] if segments.holding([segment], done.patched) else []
            names = ["row", *patched, *(["key"] if len(known.erased) else [])]
            [columns] = segments.read(store, table, [segment], names)
            is_hidden = done.hidden(segment, columns)
            is_erased = np.zeros_like(is_hidden)
            if len(known.erased):
                is_erased = known.hidden(segment, columns) & np.isin(columns["key"], known.erased)
            if is_erased.any() or is_hidden.mean() > _MOST_HIDDEN:
                [columns] = segments.read(store, table, [segment], table.schema.names)
                segments.remove(store, table, segment)
                rows = pa.table(done.patch(segment, columns))
                segments.add(store, table, rows.filter(~(is_hidden | is_erased)))
                continue
            newest = done.patch(segment, columns)
            changed = pa.table({name: newest[name] for name in patched if newest[name] != columns[name]})
            if changed.num_columns or (is_hidden != segments.hidden_in(segment)).any():
                segments.update(store, table, segment, changed, is_hidden)


def _mergeable(listed: list[SegmentInfo]) -> Iterator[list[SegmentInfo]]:
    """Runs of neighbours that fit into one segment.

    A segment joins only newer ones that together are at least half its size, so a row is rewritten seldom.
    """
    for _, of_lane in groupby(listed, lambda segment: segment.first // log.ROWS_PER_LANE):
        runs: list[list[SegmentInfo]] = []
        for segment in of_lane:
            run = [segment]
            while runs and _rows(runs[-1]) <= 2 * _rows(run) and _fit_together(runs[-1] + run):
                run = runs.pop() + run
            runs.append(run)
        yield from (run for run in runs if len(run) > 1)


def _rows(run: list[SegmentInfo]) -> int:
    return sum(segment.rows for segment in run)


def _fit_together(run: list[SegmentInfo]) -> bool:
    if len(run) > SEGMENTS_PER_STEP:
        return False
    return _rows(run) <= segments.FULL_ROWS and sum(segment.size for segment in run) <= segments.MAX_BYTES


def _merge(store: Store, table: ColumnTable, neighbours: list[SegmentInfo]) -> None:
    current = store.between(SEGMENTS, neighbours[0].id, neighbours[-1].id + "\x01", len(neighbours) + 1)
    if not _fit_together(current):
        return
    parts = []
    for segment, columns in zip(
        current, segments.read(store, table, current, table.schema.names), strict=True
    ):
        parts.append(pa.table(columns).filter(~segments.hidden_in(segment)))
        segments.remove(store, table, segment)
    if parts:
        segments.add(store, table, pa.concat_tables(parts))
