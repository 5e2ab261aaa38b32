"""How a loop shows that it is alive, learns that it should stop, and waits out an outage."""

import logging
import threading
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from msgspec import Struct

from ..core.errors import Unavailable
from . import metrics

P = ParamSpec("P")
T = TypeVar("T")
log = logging.getLogger(__name__)

FIRST_PAUSE, LONGEST_PAUSE = 0.1, 3.0
STUCK_AFTER = 45.0
"""Seconds without a beat after which a role counts as unhealthy. No call to a server waits that long."""


class RoleStatus(Struct):
    """The state of one role, as the health checks and the metrics page show it."""

    name: str
    silent_for: float = 0.0
    """Seconds since the role's last beat."""
    waiting_for: str | None = None
    """`store` or `bus`, while the role waits for that server to answer."""
    metrics: str = ""
    """A child process's metrics, in Prometheus's text format. Empty for a role that runs as a thread."""
    error: str | None = None
    """Why the role has given up."""

    @property
    def is_stuck(self) -> bool:
        return self.silent_for > STUCK_AFTER


class Stopped(Exception):
    """The role was asked to stop while it waited."""


class Heartbeat:
    """A role's loop calls `beat` as it works. Its waits raise `Stopped` as soon as `stopping` is set."""

    def __init__(self, stopping: threading.Event | None = None) -> None:
        self.stopping = stopping or threading.Event()
        self.waiting_for: str | None = None
        """The dependency that is down, if any."""
        self._last_beat = time.monotonic()

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def silent_for(self) -> float:
        return time.monotonic() - self._last_beat

    def retry(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls the function until it stops raising `Unavailable`, with pauses that double."""
        pause = FIRST_PAUSE
        while True:
            self.beat()
            try:
                result = function(*args, **kwargs)
                break
            except Unavailable as error:
                self._note_outage(error)
            self.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
        if self.waiting_for:
            log.info("The %s answers again.", self.waiting_for)
            self.waiting_for = None
        return result

    def wait_until(self, condition: Callable[[], bool], every: float) -> None:
        """Checks the condition every so many seconds, also through outages."""
        while not self.retry(condition):
            self.sleep(every)

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopped

    def _note_outage(self, error: Unavailable) -> None:
        metrics.OUTAGES.labels(error.dependency).inc()
        if self.waiting_for is None:
            log.warning("%s Waiting.", error)
        self.waiting_for = error.dependency
