"""Running the real command, and watching it from outside."""

import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from deploy.services import Kafka, MongoDB

from .inputs import CACHE

CREDSTREAM = str(Path(sys.executable).with_name("credstream"))


@dataclass(frozen=True)
class BackEnd:
    name: str
    new_store: Callable[[], str]
    bus_options: Sequence[str] = ()

    def options(self, store: str) -> list[str]:
        return ["--store", store, *self.bus_options, "--log-level", "warning"]


@contextmanager
def back_ends() -> Iterator[tuple[BackEnd, BackEnd]]:
    """Embedded, and on a broker and a database of their own. All of it is on the project's disk."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=CACHE.parent) as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        MongoDB(Path(folder, "mongodb")) as mongodb,
    ):
        yield (
            BackEnd("embedded", lambda: f"{folder}/{uuid.uuid4().hex}.db"),
            BackEnd("Kafka + MongoDB", lambda: mongodb.url(uuid.uuid4().hex), ["--kafka", kafka.address]),
        )


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float
    """The resident memory of the command and its children, added up."""
    output: str


def measure(
    arguments: Sequence[str | Path], each_second: Callable[[float], None] = lambda _: None
) -> Measured:
    """From start to exit. `each_second` is told the memory in use."""
    started, peak, told = time.perf_counter(), 0.0, 0
    with subprocess.Popen([CREDSTREAM, *arguments], stdout=subprocess.PIPE, text=True) as command:
        while True:
            with suppress(subprocess.TimeoutExpired):
                output, _ = command.communicate(timeout=0.2)
                break
            megabytes = total(command, lambda process: process.memory_info().rss) / 1e6
            peak = max(peak, megabytes)
            if (second := int(time.perf_counter() - started)) > told:
                told = second
                each_second(megabytes)
    if command.returncode:
        raise SystemExit(f"credstream {arguments[0]} failed.")
    return Measured(time.perf_counter() - started, peak, output)


def total(command: subprocess.Popen, of: Callable[[psutil.Process], float]) -> float:
    with suppress(psutil.Error):
        parent = psutil.Process(command.pid)
        return sum(map(of, [parent, *parent.children()]))
    return 0


def show(*cells: object) -> None:
    print(
        "| "
        + " | ".join(f"{cell:,.0f}" if isinstance(cell, int | float) else str(cell) for cell in cells)
        + " |"
    )


def heading(*cells: str) -> None:
    print()
    show(*cells)
    show(*["---"] * len(cells))
