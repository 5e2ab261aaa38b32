"""Follows X's deletions, which its stream does not report, with one batch job for posts and one for users."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import count
from tempfile import TemporaryFile
from typing import IO, Generic, TypeVar
from urllib.parse import quote, urlsplit

import msgspec
import requests
import urllib3

from ...core.errors import CredstreamError
from ...core.fields import FOREVER, now
from ...core.records import StoredPost
from ...core.source_state import Check
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError, retrying
from ...store.base import Store
from ...store.live_sources import accounts_after, posts_after, save_state, stored_posts
from ..formats.compliance import Kind
from ..formats.times import time_if_readable
from ..live.source import paginate, read_scope
from .client import BadRequest, Client, NotFound
from .receiver import Receiver
from .timing import HTTP, JOB_POLL, JOB_RETRY, NETWORK, Timing

T = TypeVar("T")

_PATH = "/2/compliance/jobs"
_FIELDS = {"compliance_job.fields": "download_url,id,name,status,upload_expires_at,upload_url"}

# urllib3 logs the address of a request, and a signed address is a secret.
_is_signed = ContextVar("is_signed", default=False)
log = logging.getLogger(__name__)

KINDS: dict[str, Kind] = {"posts": "tweets", "accounts": "users"}
"""X's name for each kind of job, by our name."""

_ATTEMPTS = 5
_EMPTY_STORE_SECONDS = 600


for _name in ("connection", "connectionpool", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_name}").addFilter(lambda _: not _is_signed.get())


class JobLost(CredstreamError):
    """The job has failed or expired, so a new job is needed."""


class Job(msgspec.Struct):
    id: str
    name: str | None = None
    status: str = "created"
    upload_url: str = ""
    upload_expires_at: str | None = None
    download_url: str = ""

    def __repr__(self) -> str:
        return f"Job({self.id}, {self.status})"

    @property
    def awaits_ids(self) -> bool:
        return self.status == "created" and now() < (time_if_readable(self.upload_expires_at) or FOREVER)

    @property
    def is_unfinished(self) -> bool:
        return self.awaits_ids or self.status == "in_progress"


class _Response(msgspec.Struct, Generic[T]):
    data: T | None = None


class JobsApi:
    """The requests of X's compliance jobs: creating one, uploading its ids, and fetching its results.

    Not thread-safe. A call raises `RetryableError`, or `CredstreamError` if X refuses it.
    """

    def __init__(self, client: Client, name: str, api_url: str, timeout: float) -> None:
        self._client = client
        self._name = name
        self._schemes = {"https", urlsplit(api_url).scheme}
        self._timeout = timeout

    def open(self, kind: Kind) -> Job:
        """Creates a job, or finds one that we created just before a crash. X runs one of a kind at once."""
        for job in self._request(_Response[list[Job]], _PATH, {"type": kind}) or ():
            if job.is_unfinished and job.name == self._name:
                return job
            if job.is_unfinished:
                raise RetryableError("busy", f"The X app has another unfinished job ({job.id}).", HTTP)
        created = self._request(_Response[Job], _PATH, {}, {"type": kind, "name": self._name})
        if not created:
            raise RetryableError("http_error", "X did not make the job.", HTTP)
        return created

    def get(self, job_id: str) -> Job:
        try:
            job = self._request(_Response[Job], f"{_PATH}/{quote(job_id, safe='')}", {})
        except (BadRequest, NotFound):
            job = None
        if job is None:
            raise JobLost(f"X no longer knows job {job_id}.")
        return job

    def upload(self, job: Job, ids: IO[bytes]) -> None:
        ids.seek(0)
        with self._request_signed("PUT", job.upload_url, ids):
            pass

    def results(self, job: Job) -> Iterator[bytes]:
        with self._request_signed("GET", job.download_url) as response:
            yield from filter(bytes.strip, response.iter_lines(64 * 1024))

    def _request(
        self, shape: type[_Response[T]], path: str, query: dict[str, str], body: object = None
    ) -> T | None:
        try:
            return msgspec.json.decode(self._client.call(path, query | _FIELDS, body), type=shape).data
        except (ValueError, RecursionError):
            raise RetryableError("http_error", "X's answer about the job is unreadable.", HTTP) from None

    @contextmanager
    def _request_signed(
        self, method: str, url: str, body: IO[bytes] | None = None
    ) -> Iterator[requests.Response]:
        """Requests a pre-signed storage address.

        It avoids our client, which would send the token there, and hides error texts that may quote the
        address.
        """
        what = "upload" if body else "download"
        if url.partition("://")[0] not in self._schemes:
            raise JobLost(f"X gave no https address for the {what}.")
        hidden = _is_signed.set(True)
        try:
            with requests.request(
                method,
                url,
                data=body,
                headers={"Content-Type": "text/plain"} if body else None,
                auth=lambda request: request,  # or a login from ~/.netrc would be added
                timeout=self._timeout,
                allow_redirects=False,
                stream=True,
            ) as response:
                status = response.status_code
                if status >= 500 or status in (408, 429):
                    raise RetryableError("http_error", f"The {what} failed (HTTP {status}).", HTTP)
                if not 200 <= status < 300:
                    raise JobLost(f"The {what} was refused (HTTP {status}).")
                yield response
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise RetryableError("network", f"The {what} failed ({type(error).__name__}).", NETWORK) from None
        finally:
            _is_signed.reset(hidden)


class Compliance:
    """Runs the jobs of one kind: uploads the collected ids, waits, and spools those that X says are gone.

    The job's id is saved in the store and each step can be repeated, so a restart continues the same job.
    """

    def __init__(
        self,
        kind: str,
        jobs: JobsApi,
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
        found = self._with_retries(self._spool_results, self._wait_for_completion(job))
        self._receiver.spool.sync()
        self._save_progress(Check(covered=self._check.begun or now()))
        self._checked.set(self._check.covered / 1000)
        log.info("X's compliance job %s has named %d %s.", job.id, found, self._kind)

    def _wait_for_completion(self, job: Job) -> Job:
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
            self._receiver.add_compliance_result(line, KINDS[self._kind])
            found += 1
        return found

    def _ids(self) -> Iterator[str | None]:
        """The ids of the posts or accounts whose text or profile was collected, even as a retweet's copy."""
        store, heartbeat = self._store, self._heartbeat
        scope = heartbeat.retry(read_scope, store, self._with_archives)

        def has_content(post: StoredPost) -> bool:
            return post.network == "x" and (post.is_live or post.content.text != "") and scope.covers(post)

        for page in paginate(partial(posts_after, store), heartbeat):
            if self._kind == "accounts":
                for post in filter(has_content, page):
                    yield from (post.author_id, post.written_by)
                continue
            for post in filter(has_content, page):
                yield from (post.id, post.copy_of)
            edits = {post.id: post.edit_of for post in page if post.edit_of}
            first_versions = heartbeat.retry(stored_posts, store, edits.values())
            for edit_id, first_id in edits.items():
                if first_id in first_versions and has_content(first_versions[first_id]):
                    yield edit_id

        if self._kind == "accounts":
            for accounts in paginate(partial(accounts_after, store), heartbeat):
                for account in accounts:
                    if account.network == "x" and account.profile and scope.covers(account):
                        yield account.id

    def _save_progress(self, check: Check) -> None:
        self._receiver.checks[self._kind] = check
        self._heartbeat.retry(save_state, self._store, self._receiver.state)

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
