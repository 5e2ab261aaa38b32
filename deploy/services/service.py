"""The life cycle of a server process that listens on loopback."""

import atexit
import errno
import fcntl
import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 30
LOG_TAIL_LINES = 25
_PORTS = range(10_000, 27_000)
"""These lie below the ports that the kernel gives to outgoing connections, and below MongoDB's 27017."""


class ServiceError(Exception):
    """A service could not be installed, started or stopped."""


def free_port() -> int:
    """A port that stays free while its server starts or restarts, however many processes ask for one.

    This process holds the UDP port of the same number, which keeps the others from choosing it.
    """
    while True:
        port = random.SystemRandom().choice(_PORTS)
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind((HOST, port))
            socket.create_server((HOST, port)).close()
        except OSError as error:
            claim.close()
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            atexit.register(claim.close)
            return port


class Service(ABC):
    """A server whose data, log and pid file are in `folder`.

    The server inherits a lock on its pid file. The kernel releases it when the server ends,
    so a pid that another program has since been given is never signalled.
    """

    def __init__(self, folder: Path, port: int | None = None) -> None:
        self.name = type(self).__name__
        self.folder = folder.resolve()
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.log = self.folder / "server.log"
        self._pid_file = self.folder / "server.pid"
        self._log_start = 0
        self._child: subprocess.Popen[bytes] | None = None

    @classmethod
    @abstractmethod
    def install(cls) -> Path:
        """Download the program unless it is in the cache, and return its folder."""

    @abstractmethod
    def _prepare(self) -> list[str]:
        """Write what the server needs into its folder, and return the command that runs it."""

    @abstractmethod
    def _ready(self) -> bool:
        """Whether the server takes requests."""

    @property
    def running(self) -> bool:
        try:
            with self._pid_file.open() as pid_file:
                fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def start(self, *, detached: bool = False) -> None:
        """Start the server unless it runs, and wait until it serves. A detached one outlives the terminal."""
        if self.running:
            return
        self._require_free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        child = self._spawn(self._prepare(), detached)
        try:
            answered = _wait_until(lambda: child.poll() is not None or self._ready(), START_SECONDS)
            if child.returncode is not None:
                raise self._failure(f"exited with status {child.returncode}")
            if not answered:
                raise self._failure(f"was not ready after {START_SECONDS} s")
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        """Shut the server down cleanly, or kill it if that takes too long."""
        if not self._end(signal.SIGTERM):
            self.kill()

    def kill(self) -> None:
        """End the server as a crash would."""
        if not self._end(signal.SIGKILL):
            raise self._failure("survived SIGKILL")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _spawn(self, command: list[str], detached: bool) -> subprocess.Popen[bytes]:
        with self._pid_file.open("a") as pid_file, self.log.open("ab") as log:
            try:
                fcntl.flock(pid_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ServiceError(f"Another process is starting {self.name} in {self.folder}.") from None
            pid_file.truncate(0)
            self._log_start = log.tell()
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=detached,
            )
            pid_file.write(str(self._child.pid))
        return self._child

    def _end(self, how: signal.Signals) -> bool:
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(int(self._pid_file.read_text()), how)
        if not _wait_until(lambda: not self.running, STOP_SECONDS):
            return False
        if self._child:
            self._child.wait()
        return True

    def _require_free_port(self) -> None:
        try:
            socket.create_server((HOST, self.port)).close()
        except OSError as error:
            raise ServiceError(
                f"{self.name} cannot listen on {self.address}: {os.strerror(error.errno or 0)}. "
                "Stop the program that has this port, then try again."
            ) from None

    def _output(self) -> str:
        """What the server has logged since it was last started."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def _failure(self, what: str) -> ServiceError:
        tail = "\n".join(self._output().splitlines()[-LOG_TAIL_LINES:])
        return ServiceError(f"{self.name} {what}. The end of {self.log}:\n{tail}")


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
