"""Limits how often a child process is restarted."""

import logging
import time

from ...core.errors import CredstreamError
from ...runtime import metrics

log = logging.getLogger(__name__)

MAX_RESTARTS, RESTART_WINDOW = 5, 60.0


class Restarts:
    def __init__(self, role: str) -> None:
        self._role = role
        self._times: list[float] = []

    def count(self, reason: str) -> None:
        """Records a restart. Raises if there were too many in the last minute."""
        now = time.monotonic()
        self._times = [*(at for at in self._times if at > now - RESTART_WINDOW), now]
        if len(self._times) > MAX_RESTARTS:
            raise CredstreamError(
                f"The {self._role} role {reason}, and keeps failing. All that it committed is safe."
            )
        log.warning("The %s role %s. Starting it again.", self._role, reason)
        metrics.RESTARTS.labels(self._role).inc()
