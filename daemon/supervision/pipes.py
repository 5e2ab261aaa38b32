"""The protocol between a command and its child processes: pickled objects on the child's stdin and stdout.

The parent holds a `ChildProcess`, and the child a `ParentProcess`. The first object configures the child,
so that secrets stay out of sight of `ps`. When either side ends, the other's `receive` raises EOFError.
"""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any


class ChildProcess:
    """Starts `python -m` on a module of this package, and talks to it."""

    def __init__(self, module: str, name: str, configuration: object) -> None:
        # Not by multiprocessing, which would run the caller's script again.
        # In a process group of its own, the child does not get the terminal's Ctrl-C: it is stopped in order.
        # A new session would do that too, but Linux compares priorities only within a session.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{module}", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self.send(configuration)

    def send(self, value: object) -> None:
        """Does nothing if the child has ended. `receive` reports that."""
        with suppress(BrokenPipeError, ValueError):
            _write(self._stdin, value)

    def receive(self) -> Any:
        return _read(self._stdout)

    def wait(self) -> int:
        """Returns the child's exit status."""
        return self._process.wait()

    def kill(self) -> None:
        self._process.kill()

    def close(self, seconds: float = 0) -> None:
        """Gives the child this long to end, then kills it and closes the pipes."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        self._process.kill()
        self._process.wait()
        self._stdout.close()
        with suppress(BrokenPipeError):
            self._stdin.close()


class ParentProcess:
    """The child's end of the pipes. Create it first, since it takes over stdout."""

    def __init__(self) -> None:
        self._stdout = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's print must not garble a message
        # A service manager may signal the whole group. The parent then lets the work finish first.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)

    def send(self, value: object) -> None:
        """Raises BrokenPipeError if the parent has ended."""
        _write(self._stdout, value)

    def receive(self) -> Any:
        return _read(sys.stdin.buffer)


def _write(pipe: IO[bytes], value: object) -> None:
    pipe.write(pickle.dumps(value))
    pipe.flush()


def _read(pipe: IO[bytes]) -> Any:
    try:
        return pickle.load(pipe)
    except (pickle.UnpicklingError, ValueError) as error:  # cut off in the middle, or closed by `close`
        raise EOFError from error
