"""The requests of X's batch compliance jobs: creating a job, uploading its ids, and fetching its results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Generic, TypeVar
from urllib.parse import quote, urlsplit

import msgspec
import requests
import urllib3

from ...core.errors import CredstreamError
from ...core.fields import FOREVER, now
from ...runtime.retry import RetryableError
from ..formats.compliance import Kind
from ..formats.times import time_if_readable
from .client import Client
from .errors import BadRequest, NotFound
from .timing import HTTP, NETWORK

T = TypeVar("T")

_PATH = "/2/compliance/jobs"
_FIELDS = {"compliance_job.fields": "download_url,id,name,status,upload_expires_at,upload_url"}

# urllib3 logs the address of a request, and a signed address is a secret.
_is_signed = ContextVar("is_signed", default=False)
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


class _Answer(msgspec.Struct, Generic[T]):
    data: T | None = None


class Jobs:
    """Not thread-safe. A call raises `RetryableError`, or `CredstreamError` if X refuses it."""

    def __init__(self, client: Client, name: str, api_url: str, timeout: float) -> None:
        self._client = client
        self._name = name
        self._schemes = {"https", urlsplit(api_url).scheme}
        self._timeout = timeout

    def open(self, kind: Kind) -> Job:
        """Creates a job, or finds one that we created just before a crash. X runs one of a kind at once."""
        for job in self._ask(_Answer[list[Job]], _PATH, {"type": kind}) or ():
            if job.is_unfinished and job.name == self._name:
                return job
            if job.is_unfinished:
                raise RetryableError("busy", f"The X app has another unfinished job ({job.id}).", HTTP)
        if made := self._ask(_Answer[Job], _PATH, {}, {"type": kind, "name": self._name}):
            return made
        raise RetryableError("http_error", "X did not make the job.", HTTP)

    def get(self, job_id: str) -> Job:
        try:
            job = self._ask(_Answer[Job], f"{_PATH}/{quote(job_id, safe='')}", {})
        except (BadRequest, NotFound):
            job = None
        if job is None:
            raise JobLost(f"X no longer knows job {job_id}.")
        return job

    def upload(self, job: Job, ids: IO[bytes]) -> None:
        ids.seek(0)
        with self._signed("PUT", job.upload_url, ids):
            pass

    def results(self, job: Job) -> Iterator[bytes]:
        with self._signed("GET", job.download_url) as response:
            yield from filter(bytes.strip, response.iter_lines(64 * 1024))

    def _ask(
        self, shape: type[_Answer[T]], path: str, query: dict[str, str], body: object = None
    ) -> T | None:
        try:
            return msgspec.json.decode(self._client.call(path, query | _FIELDS, body), type=shape).data
        except (ValueError, RecursionError):
            raise RetryableError("http_error", "X's answer about the job is unreadable.", HTTP) from None

    @contextmanager
    def _signed(self, method: str, url: str, body: IO[bytes] | None = None) -> Iterator[requests.Response]:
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
