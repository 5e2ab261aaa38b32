"""A role in a child process. Settings go down its stdin, out of sight of `ps`; reports come up its stdout."""

import subprocess
import sys
import time
from contextlib import suppress

import msgspec

from ...core.errors import CredstreamError
from ...runtime.heartbeat import Report
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from .restarts import Restarts
from .role import Role


class ChildRole(Role):
    def __init__(self, role: str, settings: Settings, number: int = 1) -> None:
        self.name = role if number == 1 else f"{role}-{number}"
        self._settings = settings
        self._restarts = Restarts(self.name)
        self._start()

    def report(self) -> Report:
        heard_at, report = self._heard
        return msgspec.structs.replace(report, silent_for=report.silent_for + time.monotonic() - heard_at)

    def check(self, hang_timeout: float) -> None:
        if self._listener.done():
            if error := self.report().error:
                raise CredstreamError(error)
            self._restart(f"ended with status {self._process.wait()}")
        elif self.report().silent_for > hang_timeout:
            self._restart(f"has hung for {hang_timeout:g} s")

    def ask_to_stop(self) -> None:
        self._tell(b"stop")

    def join(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._orders.close()

    def _start(self) -> None:
        # In a process group of its own, the child does not get the terminal's Ctrl-C: it is stopped in order.
        # A new session would do that too, but Linux compares priorities only within a session.
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", self.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        assert process.stdin and process.stdout
        self._orders, reports = process.stdin, process.stdout
        self._heard = time.monotonic(), Report(self.name)

        def listen() -> None:
            with reports:
                for line in reports:
                    self._heard = time.monotonic(), msgspec.json.decode(line, type=Report)

        self._listener = in_background(f"{self.name}-reports", listen)
        self._tell(msgspec.json.encode(self._settings))

    def _restart(self, reason: str) -> None:
        self.join(0)
        self._restarts.count(reason)
        self._start()

    def _tell(self, line: bytes) -> None:
        with suppress(BrokenPipeError, ValueError):
            self._orders.write(line + b"\n")
            self._orders.flush()
