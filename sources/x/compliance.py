"""Follows X's deletions, which its stream does not report, with a job for posts and one for users."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from tempfile import TemporaryFile
from typing import IO, TypeVar

from ...core.errors import CredstreamError
from ...core.fields import now
from ...core.records import StoredPost
from ...core.source_state import Check
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError, retrying
from ...store.base import Store
from ...store.live_sources import accounts_after, posts_after, save_state, stored_posts
from ..formats.compliance import Kind
from ..live.source import paginate, read_scope
from .jobs import Job, JobLost, Jobs
from .receiver import Receiver
from .timing import JOB_POLL, JOB_RETRY, Timing

T = TypeVar("T")
log = logging.getLogger(__name__)

KINDS: dict[str, Kind] = {"posts": "tweets", "accounts": "users"}
"""X's name for each kind of job, by our name."""

_ATTEMPTS = 5
_EMPTY_STORE_SECONDS = 600


class Compliance:
    """Runs the jobs of one kind: uploads the collected ids, waits, and spools those that X says are gone.

    The job's id is saved in the store and each step can be repeated, so a restart continues the same job.
    """

    def __init__(
        self,
        kind: str,
        jobs: Jobs,
        receiver: Receiver,
        timing: Timing,
        store: Store,
        heartbeat: Heartbeat,
        with_archives: bool,
    ) -> None:
        self._kind = kind
        self._jobs = jobs
        self._receiver = receiver
        self._timing = timing
        self._store = store
        self._heartbeat = heartbeat
        self._with_archives = with_archives
        self._checked = metrics.DELETIONS_CHECKED.labels("x", kind)

    def run(self) -> None:
        """Loops until stopped. A failed job is retried and never ends the source, which would lose posts."""
        failures = 0
        self._checked.set(self._check.covered / 1000)
        while True:
            while now() < self._check.covered + 1000 * self._timing.compliance:
                self._heartbeat.sleep(1 / self._timing.speed)  # in short steps, as a laptop may sleep
            try:
                self._run_job()
                failures = 0
            except (RetryableError, CredstreamError, OSError, sqlite3.Error) as error:
                if isinstance(error, JobLost):
                    self._save_progress(Check(self._check.covered))
                wait = JOB_RETRY.wait(failures)
                failures += 1
                message = "Deleted %s are not followed: X's compliance job failed. %s Next attempt in %g s."
                log.error(message, self._kind, error, wait)
                self._sleep(wait)

    @property
    def _check(self) -> Check:
        return self._receiver.checks.get(self._kind, Check())

    def _run_job(self) -> None:
        job = self._with_retries(self._jobs.get, self._check.job_id) if self._check.job_id else None
        if job is None or job.awaits_ids:
            begun = self._check.begun or now()
            with TemporaryFile() as ids:
                # The ids are listed first, because a new job accepts them for only 15 minutes.
                if not _write_distinct(self._ids(), ids) and job is None:
                    self._checked.set(begun / 1000)  # nothing is overdue
                    self._sleep(_EMPTY_STORE_SECONDS)
                    return
                job = job or self._with_retries(self._jobs.open, KINDS[self._kind])
                self._save_progress(Check(self._check.covered, begun, job.id))
                if job.awaits_ids:
                    self._with_retries(self._jobs.upload, job, ids)
        found = self._with_retries(self._spool_results, self._completed(job))
        self._receiver.spool.sync()
        self._save_progress(Check(covered=self._check.begun or now()))
        self._checked.set(self._check.covered / 1000)
        log.info("X's compliance job %s has named %d %s.", job.id, found, self._kind)

    def _completed(self, job: Job) -> Job:
        polls = count()
        while job.is_unfinished:
            self._sleep(JOB_POLL.wait(next(polls)))
            job = self._with_retries(self._jobs.get, job.id)
        if job.status != "complete":
            raise JobLost(f"Job {job.id} has ended as {job.status[:30]!a}.")
        return job

    def _spool_results(self, job: Job) -> int:
        found = 0
        for line in self._jobs.results(job):
            self._heartbeat.wait_until(lambda: not self._receiver.spool.is_fuller_than(0.5), 0.1)
            self._receiver.compliance_result(line, KINDS[self._kind])
            found += 1
        return found

    def _ids(self) -> Iterator[str | None]:
        """The ids of the posts or accounts whose text or profile was collected, even as a retweet's copy."""
        store, heartbeat = self._store, self._heartbeat
        scope = heartbeat.retry(partial(read_scope, store, self._with_archives))

        def is_held(post: StoredPost) -> bool:
            return post.network == "x" and (post.is_live or post.content.text != "") and scope.covers(post)

        for page in paginate(partial(posts_after, store), heartbeat):
            held = list(filter(is_held, page))
            if self._kind == "accounts":
                yield from (each for post in held for each in (post.author_id, post.written_by))
                continue
            yield from (each for post in held for each in (post.id, post.copy_of))
            edits = {post.id: post.edit_of for post in page if post.edit_of}
            firsts = heartbeat.retry(partial(stored_posts, store, edits.values()))
            yield from (later for later, first in edits.items() if first in firsts and is_held(firsts[first]))
        if self._kind == "accounts":
            for accounts in paginate(partial(accounts_after, store), heartbeat):
                for account in accounts:
                    if account.network == "x" and account.profile and scope.covers(account):
                        yield account.id

    def _save_progress(self, check: Check) -> None:
        self._receiver.checks[self._kind] = check
        self._heartbeat.retry(lambda: save_state(self._store, self._receiver.state))

    def _with_retries(self, request: Callable[..., T], *arguments: object) -> T:
        return retrying(_ATTEMPTS, self._sleep)(request, *arguments)

    def _sleep(self, seconds: float) -> None:
        self._heartbeat.sleep(seconds / self._timing.speed)


def _write_distinct(ids: Iterable[str | None], file: IO[bytes]) -> bool:
    """Writes each id once, and returns whether there was any. A temporary database keeps memory flat."""
    # A post from a table may have a derived id, which X would not understand.
    real = ((each,) for each in ids if each and each.isdecimal())
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE ids (id TEXT PRIMARY KEY) WITHOUT ROWID")
        db.executemany("INSERT OR IGNORE INTO ids VALUES (?)", real)
        file.writelines(f"{each}\n".encode() for (each,) in db.execute("SELECT id FROM ids"))
    file.flush()
    return file.tell() > 0
