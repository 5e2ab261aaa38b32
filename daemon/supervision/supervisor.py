"""Runs the roles of one command as threads or child processes, restarts them, and stops them in order."""

import logging
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, Self, TypeVar

import msgspec

from ...core.errors import CredstreamError
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat, RoleStatus, Stopped
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from .pipes import ChildProcess

log = logging.getLogger(__name__)

R = TypeVar("R", bound="Role")

DRAIN_SECONDS = 5.0
STOP_SECONDS = 2.0
MAX_RESTARTS, RESTART_WINDOW = 5, 60.0


class Role(ABC):
    """One loop of the pipeline, as the supervisor sees it. It starts to run when it is created."""

    name: str

    @abstractmethod
    def status(self) -> RoleStatus: ...

    @abstractmethod
    def check(self, hang_timeout: float) -> None:
        """Restarts the role if it has died or hangs. Raises if it cannot be restarted."""

    @abstractmethod
    def ask_to_stop(self) -> None: ...

    @abstractmethod
    def join(self, seconds: float) -> None:
        """Waits at most this long for the role to end. A child process is then killed."""


class ThreadRole(Role):
    def __init__(self, name: str, work: Callable[[Heartbeat], None], *, may_wait: bool = False) -> None:
        """`may_wait` is for work that can rightly be silent for long, such as reading a pipe."""
        self.name = name
        self._may_wait = may_wait
        self._heartbeat = Heartbeat()
        self._outcome = in_background(name, work, self._heartbeat)

    @property
    def finished(self) -> bool:
        return self._outcome.done()

    def status(self) -> RoleStatus:
        silent_for = 0.0 if self._may_wait or self.finished else self._heartbeat.silent_for()
        return RoleStatus(self.name, silent_for, self._heartbeat.waiting_for)

    def check(self, hang_timeout: float) -> None:
        if self.finished and not isinstance(self._outcome.exception(), Stopped):
            self._outcome.result()
        if self.status().silent_for > hang_timeout:
            raise CredstreamError(
                f"The {self.name} role has hung for {hang_timeout:g} s. All that it committed is safe."
            )

    def ask_to_stop(self) -> None:
        self._heartbeat.stopping.set()

    def join(self, seconds: float) -> None:
        wait([self._outcome], seconds)


class RestartLimit:
    """Ends the command when a child process has to be restarted too often."""

    def __init__(self, role: str) -> None:
        self._role = role
        self._times: list[float] = []

    def count(self, reason: str) -> None:
        """Records a restart. Raises if there were too many in the last minute."""
        now = time.monotonic()
        self._times = [at for at in self._times if at > now - RESTART_WINDOW]
        self._times.append(now)
        if len(self._times) > MAX_RESTARTS:
            raise CredstreamError(
                f"The {self._role} role {reason}, and keeps failing. All that it committed is safe."
            )
        log.warning("The %s role %s. Starting it again.", self._role, reason)
        metrics.RESTARTS.labels(self._role).inc()


class ChildRole(Role):
    """A role of `daemon/roles/` in a child process, which runs `worker.py` and reports its status."""

    def __init__(self, role: str, settings: Settings, number: int = 1) -> None:
        self.name = role if number == 1 else f"{role}-{number}"
        self._settings = settings
        self._restarts = RestartLimit(self.name)
        self._start()

    def status(self) -> RoleStatus:
        received_at, status = self._last_status
        silent_for = status.silent_for + time.monotonic() - received_at
        return msgspec.structs.replace(status, silent_for=silent_for)

    def check(self, hang_timeout: float) -> None:
        has_ended = self._listener.done()  # first, so that the status below is the child's last
        status = self.status()
        if has_ended and status.error:
            raise CredstreamError(status.error)
        if has_ended:
            self._restart(f"ended with status {self._process.wait()}")
        elif status.silent_for > hang_timeout:
            self._restart(f"has hung for {hang_timeout:g} s")

    def ask_to_stop(self) -> None:
        self._process.send("stop")

    def join(self, seconds: float) -> None:
        self._process.close(seconds)

    def _start(self) -> None:
        self._last_status = time.monotonic(), RoleStatus(self.name)
        self._process = ChildProcess("worker", self.name, self._settings)
        self._listener = in_background(f"{self.name}-status", self._listen, self._process)

    def _listen(self, process: ChildProcess) -> None:
        with suppress(EOFError):
            while True:
                status = process.receive()
                self._last_status = time.monotonic(), status

    def _restart(self, reason: str) -> None:
        self._process.close()
        self._restarts.count(reason)
        self._start()


class Supervisor:
    """Watches the roles of one command. Inside `with`, SIGTERM and Ctrl-C lead to an orderly stop."""

    def __init__(self, hang_timeout: float) -> None:
        self._hang_timeout = hang_timeout
        self._roles: list[Role] = []
        self._previous_handlers: dict[int, Any] = {}
        self._drain_until = 0.0
        self.signal: int | None = None

    def add(self, role: R) -> R:
        self._roles.append(role)
        return role

    def statuses(self) -> list[RoleStatus]:
        return [role.status() for role in self._roles]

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
            if self.signal and (not draining or time.monotonic() > self._drain_until):
                return False
            time.sleep(every)

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._previous_handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for role in self._roles:
            role.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for role in self._roles:
            role.join(max(deadline - time.monotonic(), 0))
        for number, handler in self._previous_handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, _: object) -> None:
        if self.signal is None:
            self._drain_until = time.monotonic() + DRAIN_SECONDS
        else:  # A second signal skips the draining.
            self._drain_until = 0.0
        self.signal = number
