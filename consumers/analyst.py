"""The analyst: runs the analyses on each slice of event time that has changed, and then joins the slices.

An analysis is a function of the stored posts, so order, batches and restarts cannot change its result, and
a deletion needs no code of its own. Any number of analysts can share the slices.
"""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_hexdigest

from ..core.arrays import Ints
from ..core.fields import now
from ..runtime.process import usable_cores
from ..store import log, slices
from ..store.base import LAST_ID, Store
from ..store.schema import JOINED, RESULTS, SLICES, Blob, Joined, SegmentInfo, Slice
from ..store.slices import ResultReader, ResultTable, new_slice, read_slices
from ..store.table.reader import TableReader
from ..store.table.rows import POST_TABLE
from .maintenance.marker import SliceMarker

POSTS_PER_STEP = 50_000
CLAIM_MILLIS = 10_000
"""Other analysts leave a slice alone for this long after one has begun it."""
_MAX_THREADS = 4
"""A step has about this many slices."""
_JOINED_PREFIX, _SLICE_PREFIX = "joined-", "slice-"


class Analysis(ABC):
    """Both methods return their `tables` by name. An instance may cache, if that changes no result."""

    version: ClassVar[int]
    """Raise it when the method or its tables change. Every slice is then analysed again."""
    columns: ClassVar[tuple[str, ...]]
    """The columns of the post table that `analyse` reads."""
    tables: ClassVar[tuple[ResultTable, ...]]

    @abstractmethod
    def analyse(self, posts: pa.Table) -> Mapping[str, pa.Table]:
        """Called with all posts of one slice, at least one, in order of `created_at` and `key`.

        Several threads may call it at once.
        """

    @abstractmethod
    def join(self, results: ResultReader) -> Mapping[str, pa.Table]:
        """Called after some slices' results have changed."""


class Analyst:
    def __init__(self, store: Store, analyses: Sequence[type[Analysis]]) -> None:
        self.store = store
        self._analyses = [analysis() for analysis in analyses]
        self._method = " ".join(f"{each.__name__}-{each.version}" for each in analyses)
        self._columns = sorted({"created_at", "key"}.union(*(each.columns for each in analyses)))
        self._schemas = {table.name: table.schema for each in analyses for table in each.tables}

    def catch_up(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Analyses all that has changed until now, also what another analyst has begun."""
        SliceMarker(self.store).catch_up()
        started, threads = now(), min(usable_cores(), _MAX_THREADS)
        while True:
            self._merge_slices()
            due = [each for each in read_slices(self.store) if self._is_due(each)]
            due = [each for each in due if each.due_since <= started]
            if not due:
                break
            advance(self._analyse(_most_overdue(_unclaimed(due) or due), POSTS_PER_STEP, threads))
        self.join()

    def step(self, *, quiet_for: float | None = None) -> bool:
        """Analyses the slices that are most out of date. Returns False if none was due.

        `quiet_for` suits a backlog. It leaves the slices that gained posts within so many seconds, or gained
        only a few, since they would soon be analysed again. It only splits those that have grown too large.
        """
        self._merge_slices()
        due = _unclaimed([each for each in read_slices(self.store) if self._is_due(each)])
        if quiet_for is not None:
            if overgrown := [each for each in due if each.marks > 2 * slices.MAX_POSTS]:
                self._analyse([each for each in overgrown if each.end - each.start > slices.SHORTEST], 0)
            settled = now() - 1000 * quiet_for
            quiet = [each for each in due if each.marked_at < settled and each not in overgrown]
            due = [each for each in quiet if each.marks >= each.posts]
        if due:
            self._analyse(_most_overdue(due), POSTS_PER_STEP)
        return bool(due)

    def join(self) -> bool:
        """Joins the slices' results. Returns False if they have not changed since that was last done."""
        store = self.store
        with store.snapshot():
            results = ResultReader(store)
            former, digest = results.joined, self._digest(results.slices)
            if former and former.digest == digest:
                return False
            if any(each.method != self._method for each in results.slices):
                return False
            tables = self._with_declared_columns([analysis.join(results) for analysis in self._analyses])
        number = former.number + 1 if former else 0
        joined, blobs = slices.packed_results(tables, f"{_JOINED_PREFIX}{number:012}-")
        for blob in blobs:  # Readers see none of them until all are written.
            store.atomically(partial(store.put, RESULTS, [blob]))

        def publish() -> None:
            if slices.read_joined(store) != former:  # Another analyst was quicker.
                slices.delete_results(store, joined)
                return
            store.put(JOINED, [Joined(slices.JOINED_ID, number, digest, joined)])
            store.delete_between(RESULTS, _JOINED_PREFIX, joined.id)
            store.delete_between(RESULTS, f"{joined.id}/{LAST_ID}", f"{_JOINED_PREFIX}{number + 1:012}")

        store.atomically(publish)
        return True

    def _is_due(self, each: Slice) -> bool:
        return each.marks > 0 or each.method != self._method

    def _digest(self, analysed: list[Slice]) -> str:
        ids = [each.results.id for each in analysed if each.results]
        return xxh3_64_hexdigest(" ".join([self._method, *ids]).encode())

    def _analyse(self, chosen: list[Slice], budget: int, threads: int = 1) -> int:
        """Splits these slices as needed, and analyses about `budget` posts of them. Returns how many."""
        if chosen:
            chosen = self.store.atomically(partial(self._claim, chosen))
        if not chosen:
            return 0
        with self.store.snapshot():
            reader = TableReader(self.store)
            times = np.sort(_read(reader, chosen, ["created_at"])["created_at"].to_numpy())
            parts = {each.id: list(_split(each, times)) for each in chosen}
            taken = []
            for part in reversed([part for each in chosen for part in parts[each.id]]):
                if budget > 0 or not part.marks:
                    taken.append(part)
                    budget -= part.marks
            posts = _read(reader, [part for part in taken if part.marks], self._columns)
        posts = posts.sort_by([("created_at", "ascending"), ("key", "ascending")])
        times = posts["created_at"].to_numpy()
        blobs: dict[str, list[Blob]] = {}

        def analyse(part: Slice) -> None:
            start, end = times.searchsorted([part.start, part.end]).tolist()
            part.posts, part.marks, part.method = end - start, 0, self._method
            if start < end:
                found = [each.analyse(posts[start:end].combine_chunks()) for each in self._analyses]
                part.results, blobs[part.id] = slices.packed_results(
                    self._with_declared_columns(found), _SLICE_PREFIX
                )

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(analyse, sorted(taken, key=lambda part: -part.marks)))
        for each in chosen:
            self.store.atomically(partial(self._replace, each, parts[each.id], blobs))
        return len(posts)

    def _claim(self, chosen: list[Slice]) -> list[Slice]:
        """Returns those of the slices that no other analyst has taken meanwhile, as they are now."""
        current = {each.id: each for each in read_slices(self.store)}
        claimed = [current[each.id] for each in chosen if _is_same(current.get(each.id), each)]
        for each in claimed:
            each.claimed_at = now()
        self.store.put(SLICES, claimed)
        return sorted(claimed, key=lambda each: each.start)

    def _replace(self, claimed: Slice, parts: list[Slice], blobs: dict[str, list[Blob]]) -> None:
        current = self.store.one(SLICES, claimed.id)
        if not (current and _is_same(current, claimed, is_claim_ignored=True)):
            return
        late = current.marks - claimed.marks  # changes that came during the analysis
        stored = []
        for part in parts:
            stored.append(
                Slice(
                    part.id,
                    part.start,
                    part.end,
                    posts=part.posts,
                    marks=part.marks + late,
                    marked_at=current.marked_at,
                    due_since=current.due_since if part.marks else claimed.claimed_at + 1,
                    method=part.method,
                    results=part.results,
                    revision=current.revision + 1,
                )
            )
        slices.delete_results(self.store, current.results)
        self.store.put(SLICES, stored)
        self.store.put(RESULTS, [blob for part in parts for blob in blobs.get(part.id, ())])

    def _merge_slices(self) -> None:
        """Undoes the splits that deletions have made needless."""

        def merge(halves: list[Slice]) -> None:
            if self.store.get(SLICES, [each.id for each in halves]) == {each.id: each for each in halves}:
                for each in halves:
                    slices.delete_results(self.store, each.results)
                whole = new_slice(halves[0].start, halves[-1].end, sum(each.posts for each in halves) + 1, 0)
                whole.revision = halves[0].revision + 1
                self.store.delete(SLICES, [each.id for each in halves])
                self.store.put(SLICES, [whole])

        for halves in self._mergeable(read_slices(self.store)):
            self.store.atomically(partial(merge, halves))

    def _mergeable(self, listed: list[Slice]) -> Iterator[list[Slice]]:
        runs: list[list[Slice]] = []
        for each in listed:
            run = [each]
            while runs and _are_halves(runs[-1], run) and not any(map(self._is_due, runs[-1] + run)):
                run = runs.pop() + run
            runs.append(run)
        return (run for run in runs if len(run) > 1)

    def _with_declared_columns(self, found: list[Mapping[str, pa.Table]]) -> dict[str, pa.Table]:
        """The analyses' tables, with exactly their declared columns."""
        schemas = self._schemas
        tables = {name: rows for each in found for name, rows in each.items()}
        return {name: rows.select(schemas[name].names).cast(schemas[name]) for name, rows in tables.items()}


class Schedule:
    """Decides what a running analyst does next, so that it takes little from ingest and the scorer."""

    _ROWS_PER_SECOND, _BACKLOG = 3000, 5000
    """The cores count as busy while ingest adds more rows than this, or more wait for the scorer."""
    _PAUSE = 3.0
    """A shorter pause in the arrival of posts does not mean that they have ended."""
    _REST_FACTOR, _REST_FACTOR_WHEN_BUSY, _LEAST_REST_WHEN_BUSY = 2, 10, 10.0

    def __init__(self, analyst: Analyst, advance: Callable[[int], None] = lambda _: None) -> None:
        """`advance` is called now and then during a long step."""
        self._analyst, self._advance = analyst, advance
        self._joined_at = self._refreshed_at = self._calm_at = time.monotonic()
        self._join_took = self._refresh_took = 0.0
        self._rows: deque[tuple[float, int]] = deque()

    def step(self) -> bool:
        """Returns whether there was work."""
        store, started = self._analyst.store, time.monotonic()
        requests = slices.read_requests(store)
        if requests.answered < requests.asked:
            self._analyst.catch_up(self._advance)
            slices.answer_request(store, requests.asked)
            return True
        if not self._is_busy():
            self._calm_at = started
        else:
            rest = max(self._LEAST_REST_WHEN_BUSY, self._REST_FACTOR_WHEN_BUSY * self._refresh_took)
            if started < self._refreshed_at + rest:
                # A long replay of archives that overlap in time comes back to a slice after long pauses.
                return self._analyst.step(quiet_for=max(self._PAUSE, (started - self._calm_at) / 4))
        has_worked = self._analyst.step()
        if not has_worked or started > self._joined_at + self._REST_FACTOR * self._join_took:
            joining = time.monotonic()
            if self._analyst.join():
                self._joined_at = time.monotonic()
                self._join_took, has_worked = self._joined_at - joining, True
        self._refreshed_at = time.monotonic()
        self._refresh_took = self._refreshed_at - started
        return has_worked

    def _is_busy(self) -> bool:
        """The rate is taken over a few seconds, since large batches come a second or more apart."""
        cursors, moment, seen = log.Cursors(self._analyst.store), time.monotonic(), self._rows
        seen.append((moment, sum(head.total for head in cursors.heads.values())))
        while len(seen) > 1 and seen[1][0] < moment - self._PAUSE:
            seen.popleft()
        since, rows = seen[0]
        is_quick = seen[-1][1] - rows > self._ROWS_PER_SECOND * max(moment - since, 1)
        return is_quick or cursors.backlog(log.SCORER) > self._BACKLOG


def _unclaimed(due: list[Slice]) -> list[Slice]:
    return [each for each in due if abs(now() - each.claimed_at) > CLAIM_MILLIS]


def _most_overdue(due: list[Slice]) -> list[Slice]:
    """The slices for one step: those in which the largest share of posts has waited longest."""
    moment = now()

    def urgency(each: Slice) -> float:
        changed_share = (each.marks + 1) / (each.posts + 1)
        return changed_share * (moment - each.due_since + 1)

    chosen, posts = [], 0
    for each in sorted(due, key=urgency, reverse=True):
        if posts < POSTS_PER_STEP:
            chosen.append(each)
            posts += each.posts + each.marks
    return chosen


def _is_same(current: Slice | None, seen: Slice, *, is_claim_ignored: bool = False) -> bool:
    if current is None or (current.end, current.revision) != (seen.end, seen.revision):
        return False
    return is_claim_ignored or current.claimed_at == seen.claimed_at


def _read(reader: TableReader, within: list[Slice], names: Sequence[str]) -> pa.Table:
    created_at, is_inside = pc.field("created_at"), pc.scalar(False)
    holders: dict[str, SegmentInfo] = {}
    for each in within:
        is_inside |= (created_at >= each.start) & (created_at < each.end)
        holders |= {segment.id: segment for segment in reader.between(each.start, each.end)}
    return reader.read(POST_TABLE, names, is_inside, list(holders.values()))


def _split(whole: Slice, times: Ints) -> Iterator[Slice]:
    """The slices that the sorted times make of this one. Each is new, with a mark for each of its posts."""
    first, last = times.searchsorted([whole.start, whole.end]).tolist()
    if last - first <= slices.MAX_POSTS or whole.end - whole.start <= slices.SHORTEST:
        yield new_slice(whole.start, whole.end, last - first, 0)
        return
    middle = (whole.start + whole.end) // 2
    yield from _split(new_slice(whole.start, middle, 0, 0), times)
    yield from _split(new_slice(middle, whole.end, 0, 0), times)


def _are_halves(left: list[Slice], right: list[Slice]) -> bool:
    """Whether two runs of slices are the halves of one that would not be too large."""
    start, length = left[0].start, left[-1].end - left[0].start
    are_aligned = right[-1].end - right[0].start == length and start % (2 * length) == 0
    return are_aligned and sum(each.posts for each in left + right) <= slices.MAX_POSTS
