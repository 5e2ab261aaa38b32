"""Connects to Jetstream v2, and tracks the position in its stream."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import now
from ...core.source_state import Period, SourceState
from ...core.topics import ALL, Topic
from ...runtime.retry import RetryableError, root_cause
from ..formats.bluesky import POSTS, REPOSTS
from ..formats.jetstream import Frame
from ..live.source import PROGRESS_SECONDS, format_minute
from .timing import RATE_LIMIT, RETRY

log = logging.getLogger(__name__)

MAX_FRAME_BYTES = 2 * 2**20
_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
_REWIND_MS = 60_000
_SMALLEST_TIME_CURSOR = 10**15
"""Jetstream takes a smaller cursor for a sequence number."""
_BEHIND_MS = 60_000


class Refused(CredstreamError):
    """The server refused the subscription, and a retry cannot help."""


class Cursor:
    """The position to resume from.

    A sequence number is exact, but valid on one server only. The time is used instead, less a minute, on
    another server, or if the server behind the address has changed or numbers its events anew.
    """

    def __init__(self, url: str, state: SourceState, topics: Sequence[Topic], since: int | None) -> None:
        self.url = url if urlsplit(url).path else url + _PATH
        self._seq = state.seq if state.seq_url == self.url else None
        self._time = state.heard_at
        self._unbroken_since = state.unbroken_since
        self._resumed_at: int | None = None
        self._is_outdated = False
        self._rewind_ms = _REWIND_MS
        self._read_before: Period | None = None
        """If --since has moved the cursor back: the period that had been read for all topics."""
        followed = state.followed_since if self._time else {}
        self._followed_since = {
            str(topic): followed.get(str(topic), self._time or now()) for topic in topics or (ALL,)
        }
        if since is not None and since < max(self._followed_since.values()):
            self._go_back_to(since)

    def _go_back_to(self, since: int) -> None:
        """What was read before is read again, because it has the older posts' reposts and deletions."""
        if self._time is not None:
            self._read_before = max(self._followed_since.values()), self._time
        self._followed_since = {topic: min(at, since) for topic, at in self._followed_since.items()}
        if self._time is None or since < self._time:
            self._time, self._seq, self._rewind_ms = since, None, 0

    @property
    def time(self) -> int | None:
        return self._time

    def state(self) -> SourceState:
        return SourceState(
            "bluesky",
            heard_at=self._time,
            seq=self._seq,
            seq_url=self.url,
            unbroken_since=self._unbroken_since,
            followed_since=self._followed_since,
        )

    def resume(self) -> str:
        """The address for a new connection."""
        # Account events need no collection, and a frame beyond the limit would end every connection at it.
        query: dict[str, object] = {"collections": (POSTS, REPOSTS), "maxMessageSizeBytes": MAX_FRAME_BYTES}
        self._resumed_at = self._seq
        if self._seq is not None:
            query["cursor"] = self._seq
        elif self._time is not None:
            query["cursor"] = max((self._time - self._rewind_ms) * 1000, _SMALLEST_TIME_CURSOR)
        return f"{self.url}?{urlencode(query, doseq=True)}"

    def opened(self) -> None:
        self._time = self._time or now()

    def is_duplicate(self, frame: Frame) -> bool:
        """Whether the frame was read before. Jetstream resumes at the cursor's frame, and not after it.

        If it resumes with any other frame, events may have been skipped. That raises `RetryableError`, and
        the next connection resumes by time.
        """
        if self._resumed_at is None or frame.seq is None:
            return False
        expected, self._resumed_at = self._resumed_at, None
        if frame.seq == expected and frame.time_us and frame.time_us // 1000 == self._time:
            return True
        self._seq = None
        raise RetryableError("cursor_unknown", "Jetstream did not resume at the stored cursor.", RETRY)

    def expire(self) -> None:
        """Forgets the sequence number, because the server has dropped the events from that far back."""
        self._seq, self._resumed_at, self._is_outdated = None, None, True

    def advance(self, frame: Frame) -> list[Gap]:
        """Returns the gaps that this frame ends, if the server no longer had all that we missed."""
        if frame.info == "OutdatedCursor":
            self.expire()
        if frame.time_us is None:
            return []
        start, self._rewind_ms = self._time, _REWIND_MS
        read_before, self._read_before = self._read_before, None
        self._time, self._seq = frame.time_us // 1000, frame.seq
        was_outdated, self._is_outdated = self._is_outdated, False
        if was_outdated or self._unbroken_since is None:
            self._unbroken_since = self._time
        if not was_outdated or start is None:
            return []
        missed = [(start, self._time)]
        if read_before and read_before[0] < read_before[1]:
            missed = [(start, min(read_before[0], self._time)), (read_before[1], self._time)]
        gaps = []
        for start, end in missed:
            if start < end:
                gaps.append(Gap(f"bluesky-{start}", "bluesky", start, end, "cursor too old"))
                message = "Jetstream no longer has the posts from %s to %s. The gap is recorded."
                log.warning(message, format_minute(start), format_minute(end))
        return gaps


class CatchUpLog:
    """Logs the progress of a stream that starts in the past, until it has reached the present."""

    def __init__(self, start: int | None) -> None:
        self._is_behind = start is not None and start < now() - _BEHIND_MS
        self._first: tuple[int, float] | None = None
        """The cursor's time when events began to come, and the clock's."""
        self._start = start
        self._logged_at = time.monotonic()
        if start is not None and self._is_behind:
            log.info("Catching up from %s.", format_minute(start))

    def update(self, reached: int | None) -> None:
        if not self._is_behind or reached is None or reached == self._start:
            return
        clock, behind = time.monotonic(), now() - reached
        self._first = self._first or (reached, clock)
        if behind < _BEHIND_MS:
            self._is_behind = False
            log.info("Caught up. Following live.")
        elif clock > self._logged_at + PROGRESS_SECONDS:
            done, took = max(reached - self._first[0], 0), clock - self._first[1]
            gained = done - 1000 * took  # The present moves on meanwhile.
            left = f", about {max(behind / gained * took / 60, 1):.0f} min left" if gained > 0 else ""
            log.info(
                "Catching up: %d %%, at %s%s.", 100 * done // (done + behind), format_minute(reached), left
            )
            self._logged_at = clock


@contextmanager
def connection(cursor: Cursor) -> Iterator[ClientConnection]:
    """Raises `Refused`, or `RetryableError`, which also covers failed reads inside the `with` block."""
    try:
        with connect(
            cursor.resume(),
            subprotocols=[Subprotocol("xrpc.v1.json")],
            user_agent_header="credstream",
            compression=None,
            close_timeout=0.5,
            ping_interval=None,  # a pong would queue behind the backlog; silence is noticed anyway
            max_size=MAX_FRAME_BYTES,
            max_queue=64,
        ) as socket:
            cursor.opened()
            yield socket
    except InvalidStatus as error:
        raise _error_for_status(error.response.status_code, bytes(error.response.body), cursor) from error
    except ConnectionClosed as error:
        raise RetryableError("closed", f"Jetstream closed the stream ({error}).", RETRY) from error
    except (OSError, WebSocketException) as error:
        message = f"The connection to Jetstream failed ({root_cause(error)})."
        raise RetryableError("network", message, RETRY) from error


def _error_for_status(status: int, body: bytes, cursor: Cursor) -> Exception:
    message = f"HTTP {status} {body[:300].decode(errors='replace')}".strip()
    if b"CursorTooOld" in body:
        cursor.expire()
        return RetryableError(
            "cursor_too_old", "The stored cursor is older than what Jetstream keeps.", RETRY
        )
    if status in (400, 401, 404):
        return Refused(
            f"{cursor.url} refused the subscription ({message}). "
            "--bluesky-jetstream-url must name a Jetstream v2 server."
        )
    if status == 429:
        return RetryableError("rate_limit", f"Jetstream's rate limit is reached ({message}).", RATE_LIMIT)
    return RetryableError("http_error", f"Jetstream answered with an error ({message}).", RETRY)
