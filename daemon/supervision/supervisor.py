"""Watches the roles of one command, and turns SIGTERM and Ctrl-C into an orderly stop."""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

from ...runtime.heartbeat import Report
from .role import Role

R = TypeVar("R", bound=Role)

DRAIN_SECONDS = 5.0
STOP_SECONDS = 2.0


class Supervisor:
    def __init__(self, hang_timeout: float) -> None:
        self._hang_timeout = hang_timeout
        self._roles: list[Role] = []
        self._former_handlers: dict[int, Any] = {}
        self._signalled_at: float | None = None
        self.signal: int | None = None

    def add(self, role: R) -> R:
        self._roles.append(role)
        return role

    def reports(self) -> list[Report]:
        return [role.report() for role in self._roles]

    def watch(self, until: Callable[[], bool], *, draining: bool = False, every: float = 0.05) -> bool:
        """Checks the roles until `until` is true. Returns False if a signal came first.

        While `draining`, a signal leaves the work a few seconds to finish.
        """
        while True:
            is_done = until()
            for role in self._roles:
                role.check(self._hang_timeout)
            if is_done:
                return True
            if self._signalled_at and (not draining or time.monotonic() > self._signalled_at + DRAIN_SECONDS):
                return False
            time.sleep(every)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._former_handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for role in self._roles:
            role.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for role in self._roles:
            role.join(max(deadline - time.monotonic(), 0))
        for number, handler in self._former_handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, _: object) -> None:
        self.signal = number
        # A second signal skips the draining.
        self._signalled_at = time.monotonic() - (DRAIN_SECONDS if self._signalled_at else 0)
