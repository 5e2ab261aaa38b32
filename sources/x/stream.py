"""Keeps the stream open for as long as X, the budget and the spool allow, and records the gaps."""

import logging
import time
from collections.abc import Callable

from ...core.errors import CredstreamError
from ...core.events import Gap
from ...core.fields import now
from ...runtime.retry import Backoff, RetryableError
from ..formats import v2
from ..formats.v2 import Problem
from ..formats.values import PARSE_ERRORS
from ..live.source import SourceStatus
from .client import NO_RULES, Client, describe, error_for_problem
from .receiver import BUDGET_SPENT, SPOOL_FULL, Receiver, cost_of
from .rules import Rules
from .timing import DROPPED, NETWORK, Timing

log = logging.getLogger(__name__)

_PAUSES = {
    BUDGET_SPENT: "Today's budget for X is spent. Pausing until midnight UTC; --x-daily-budget changes it.",
    SPOOL_FULL: "The spool is full. Pausing until the bus has taken half; --x-spool-megabytes changes it.",
}
_GAP_UPDATE_MS = 600_000


class _Disconnect(Exception):
    """Raised inside the stream's callback to close the connection from our side."""

    def __init__(self, pause_reason: str | None) -> None:
        self.pause_reason = pause_reason


class XStream:
    """Connects, and connects again after each failure or pause, until the receiver's `ending` is set."""

    def __init__(
        self, client: Client, rules: Rules, receiver: Receiver, status: SourceStatus, timing: Timing
    ) -> None:
        self._client = client
        self._rules = rules
        self._receiver = receiver
        self._status = status
        self._timing = timing
        self._backoff = Backoff()
        self._gap: Gap | None = None
        self._opened_at = 0.0
        self._delivered_for: float | None = None
        """Seconds from the opening of this connection to its latest line. None before the first line."""
        self.has_rules = False
        self.on_gap_closed: Callable[[Gap], None] = lambda _: None

    def run(self) -> None:
        """Raises CredstreamError if X refuses us in a way that no retry can fix, such as a bad token."""
        ending = self._receiver.ending
        self._note_gap("not running")
        while not ending.is_set():
            pause_reason = self._receiver.pause_reason()
            if pause_reason:
                self._pause(pause_reason)
                continue
            failure = self._connect()
            if failure and not ending.is_set():
                wait = self._backoff.after(failure)
                self._status.failed(failure, wait)
                self._note_gap(failure.reason.replace("_", " "))
                if failure.reason == NO_RULES:
                    self.has_rules = False
                ending.wait(wait / self._timing.speed)

    def _connect(self) -> RetryableError | None:
        """Reads one connection to its end. Returns the failure, or None if we closed it ourselves."""
        self._delivered_for = None
        try:
            if not self.has_rules:
                self._rules.sync(self._client)
                self.has_rules = True
            self._client.listen(self._on_open, self._on_line)
            failure = RetryableError("closed", "X closed the stream.", NETWORK)
        except _Disconnect as disconnect:
            if disconnect.pause_reason:
                self._pause(disconnect.pause_reason)
            return None
        except RetryableError as error:
            failure = error
        except CredstreamError:
            self._note_gap("refused")
            raise
        if self._delivered_for is not None and failure.schedule is NETWORK:
            # The connection had worked, so reconnect at once, unless it keeps dropping soon after opening.
            self._backoff.reset(keeping=DROPPED if self._delivered_for < self._timing.steady else None)
            failure.schedule = DROPPED
        return failure

    def _pause(self, pause_reason: str) -> None:
        log.warning(_PAUSES[pause_reason])
        self._status.closed()
        self._note_gap(pause_reason, replace_reason=True)
        while self._receiver.pause_reason(resuming=True) and not self._receiver.ending.wait(0.1):
            if self._gap and now() - self._gap.end > _GAP_UPDATE_MS:
                self._note_gap(pause_reason)

    def _note_gap(self, reason: str, *, replace_reason: bool = False) -> None:
        """A gap starts at the last line received, so failed attempts all extend the same gap."""
        start = self._receiver.heard_at
        if start is None:
            return
        if self._gap and self._gap.start == start and not replace_reason:
            reason = self._gap.reason
        self._gap = Gap(f"x-{start}", "x", start, max(now(), start), reason)
        self._receiver.add_gap(self._gap)

    def _on_open(self) -> None:
        self._opened_at = time.monotonic()
        self._status.opened()
        opened_at = now()
        self._receiver.coverage.stream_opened(opened_at)
        if self._gap:
            self._note_gap(self._gap.reason)
            self.on_gap_closed(self._gap)
        else:
            self._receiver.note_activity()
        self._receiver.first_opened_at = self._receiver.first_opened_at or opened_at

    def _on_line(self, line: bytes) -> None:
        receiver = self._receiver
        try:
            envelope = v2.decode(line) if line else None
        except PARSE_ERRORS:
            envelope = None
        if envelope and envelope.data and bytes(memoryview(envelope.data)[:1]) != b"n":  # not `null`
            self._note_activity()
            matched = envelope.matching_rules
            receiver.budget.spend(cost_of(envelope))
            receiver.add_post(line, self._rules.topics_of(matched) if matched else None)
        else:
            if line:
                receiver.add_other(self._client.session.redacted(line))
            if envelope and envelope.errors:
                self._on_problems(envelope.errors)
            self._note_activity()
        pause_reason = receiver.pause_reason()
        if pause_reason or not receiver.wait_for_room():
            raise _Disconnect(pause_reason)

    def _note_activity(self) -> None:
        self._receiver.note_activity()
        self._delivered_for = time.monotonic() - self._opened_at

    def _on_problems(self, problems: tuple[Problem, ...]) -> None:
        for problem in problems:
            message = self._client.session.redacted(describe(problem).encode()).decode()
            known_error = error_for_problem(problem, message)
            if known_error:
                raise known_error
            if problem.title == "operational-disconnect" or problem.disconnect_type:
                raise RetryableError("operational_disconnect", f"X ended the stream ({message}).", NETWORK)
            log.warning("X reports on the stream: %s", message)
