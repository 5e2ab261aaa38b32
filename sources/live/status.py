"""Tells the log, the metrics and /readyz how a source's connections are doing."""

import logging
import threading

from ...core.fields import to_datetime
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 5.0
"""How often a source that is fetching the past says how far it has come."""


def to_the_minute(millis: int) -> str:
    return f"{to_datetime(millis):%Y-%m-%d %H:%M} UTC"


class SourceStatus:
    """Tracks which of a source's dependencies are down. Any thread may call it."""

    def __init__(self, source: str, heartbeat: Heartbeat) -> None:
        self.source = source
        self.heartbeat = heartbeat
        self._down: set[str] = set()
        self._lock = threading.Lock()
        self._connected = metrics.SOURCE_CONNECTED.labels(source)
        self.mark("source", down=True)

    def mark(self, dependency: str, *, down: bool) -> None:
        with self._lock:
            self._down = self._down | {dependency} if down else self._down - {dependency}
            self.heartbeat.waiting_for = min(self._down, default=None)

    def opened(self) -> None:
        log.info("Connected to the %s stream.", self.source)
        self._connected.set(1)
        self.mark("source", down=False)

    def closed(self) -> None:
        """Records that the source itself closed the stream, which is not an outage."""
        self._connected.set(0)
        self.mark("source", down=False)

    def failed(self, failure: RetryableError, wait: float) -> None:
        log.warning("%s Connecting again in %g s.", failure, round(wait, 2))
        metrics.SOURCE_RECONNECTS.labels(self.source, failure.reason).inc()
        self._connected.set(0)
        self.mark("source", down=True)
