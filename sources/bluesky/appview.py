"""Bluesky's public API: profiles and posts, 25 to a request, within the request limit."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

import msgspec
import requests

from ...core.events import ProfileSeen
from ...core.fields import now
from ...core.records import Account, StoredPost
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import Backoff, RetryableError, root_cause
from ..formats import bluesky
from ..formats.values import PARSE_ERRORS, BadRecord, Wire
from .timing import RATE_LIMIT, RETRY

log = logging.getLogger(__name__)
T = TypeVar("T")

BATCH = 25
_TIMEOUT_SECONDS = 10


class _Views(Wire):
    """The items of an answer are decoded one by one, so that a damaged item does not cost the others."""

    profiles: tuple[msgspec.Raw, ...] | None = None
    posts: tuple[msgspec.Raw, ...] | None = None


class _Ids(Wire):
    did: str = ""
    uri: str = ""


class PostCount(Wire, rename="camel"):
    uri: str
    indexed_at: str | None = None
    repost_count: int | None = None


class RateLimiter:
    """Spaces out the requests of all threads, first come, first served."""

    def __init__(self, per_second: float, speed: float) -> None:
        self.interval = 1 / per_second
        self._speed = speed
        self._lock = threading.Lock()
        self._next = self._paused_until = 0.0

    @property
    def paused_for(self) -> float:
        return self._paused_until - time.monotonic()

    def wait_for_turn(self, heartbeat: Heartbeat) -> None:
        while True:
            with self._lock:
                turn = max(self._next, self._paused_until, time.monotonic())
                self._next = turn + self.interval
            heartbeat.sleep(turn - time.monotonic())
            if self.paused_for <= 0:
                return

    def pause(self, seconds: float) -> None:
        """Pauses the requests of all threads, after one of them has failed."""
        with self._lock:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds / self._speed)


class AppView:
    """A client for one thread. After a `RetryableError`, the next call first waits out the back-off.

    `profiles` and `posts` return the ids that the API shows, and those items that could be read. They return
    None if the API refused the request as malformed.
    """

    def __init__(self, url: str, limiter: RateLimiter, heartbeat: Heartbeat) -> None:
        self.limiter = limiter
        self._url = url
        self._heartbeat = heartbeat
        self._backoff = Backoff()
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "credstream"

    def profiles(self, dids: Sequence[str]) -> tuple[set[str], list[ProfileSeen]] | None:
        views = self._request("app.bsky.actor.getProfiles", "actors", dids)
        if views is None:
            return None
        readable = [view for view in _decode_each(views, bluesky.ProfileView) if view.did in dids]
        shown = {view.did for view in _decode_each(views, _Ids)}
        return shown, [ProfileSeen(view.did, bluesky.profile(view, now())) for view in readable]

    def posts(self, uris: Sequence[str]) -> tuple[set[str], list[PostCount]] | None:
        views = self._request("app.bsky.feed.getPosts", "uris", uris)
        if views is None:
            return None
        shown = {view.uri for view in _decode_each(views, _Ids)}
        return shown, [view for view in _decode_each(views, PostCount) if view.uri in uris]

    def _request(self, method: str, name: str, values: Sequence[str]) -> Sequence[msgspec.Raw] | None:
        self.limiter.wait_for_turn(self._heartbeat)
        try:
            views = self._get(method, name, values)
        except RetryableError as failure:
            pause = self._backoff.after(failure)
            self.limiter.pause(pause)
            log.warning("%s Posts are still stored. Asking again in %g s.", failure, round(pause, 2))
            raise
        self._backoff.reset()
        return views

    def _get(self, method: str, name: str, values: Sequence[str]) -> Sequence[msgspec.Raw] | None:
        try:
            response = self._session.get(
                f"{self._url}/xrpc/{method}", params={name: values}, timeout=_TIMEOUT_SECONDS
            )
            if response.status_code == 200:
                views = msgspec.json.decode(response.content, type=_Views)
                return views.posts if name == "uris" else views.profiles
        except (OSError, *PARSE_ERRORS) as error:
            raise RetryableError("network", f"{method} failed ({root_cause(error)}).", RETRY) from error
        if response.status_code in (400, 414):  # asking for the same again would hold up all that follows
            log.warning("%s refused a request (%s).", method, response.text[:200])
            return None
        if response.status_code == 429:
            raise RetryableError(
                "rate_limit", f"{method} is rate limited.", RATE_LIMIT, _retry_after(response)
            )
        raise RetryableError("http_error", f"{method} failed (HTTP {response.status_code}).", RETRY)


def has_bluesky_id(record: StoredPost | Account) -> bool:
    """Whether the record has a real Bluesky id. A derived id would make the API refuse the whole request."""
    check = bluesky.account_id if isinstance(record, Account) else bluesky.author_of
    try:
        return record.network == "bluesky" and bool(check(record.id))
    except BadRecord:
        return False


def _decode_each(views: Sequence[msgspec.Raw], shape: type[T]) -> list[T]:
    decoded = []
    for view in views:
        with suppress(*PARSE_ERRORS):
            decoded.append(msgspec.json.decode(view, type=shape))
    return decoded


def _retry_after(response: requests.Response) -> float:
    """The seconds that a rate-limited answer asks us to wait."""
    reset, after = response.headers.get("ratelimit-reset", ""), response.headers.get("retry-after", "")
    until_reset = float(reset) - time.time() if reset.isdecimal() else 0
    return max(until_reset, float(after) if after.isdecimal() else 0)
