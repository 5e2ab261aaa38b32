"""The main program of a `ChildRole`. It receives the settings, runs the role, and reports its status."""

import logging
import os
import sys
from concurrent.futures import wait
from contextlib import suppress

from prometheus_client import generate_latest

from ...core.errors import CredstreamError
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat, RoleStatus, Stopped
from ...runtime.logs import configure_logs
from ...runtime.process import (
    collect_garbage_rarely,
    configure_libraries,
    keep_pandas_out,
    share_heap_between_threads,
)
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ..roles import run_role
from .pipes import ParentProcess

log = logging.getLogger(__name__)

REPORT_SECONDS = 2.0
NICENESS = {"score": 3, "analyse": 6, "notify": 6}
"""When cores are short, earlier stages go first. The later ones then fill the gaps, and no core idles."""


def main(name: str) -> int:
    parent = ParentProcess()
    settings: Settings = parent.receive()
    configure_logs(name, settings.log_level, settings.log_format)
    role = name.partition("-")[0]
    if sys.platform != "win32":
        os.nice(NICENESS.get(role, 0))
    configure_libraries()
    collect_garbage_rarely()
    share_heap_between_threads()
    keep_pandas_out()
    heartbeat = Heartbeat()
    in_background("parent", _wait_for_stop, parent, heartbeat)
    outcome = in_background(name, run_role, role, settings, heartbeat)

    def report(error: str | None = None) -> None:
        exposition = generate_latest(metrics.REGISTRY).decode() if settings.port is not None else ""
        parent.send(RoleStatus(name, heartbeat.silent_for(), heartbeat.waiting_for, exposition, error))

    while not wait([outcome], REPORT_SECONDS).done:
        report()
    error = outcome.exception()
    if isinstance(error, CredstreamError):
        report(str(error))
    elif error and not isinstance(error, Stopped):
        log.error("Unexpected failure.", exc_info=error)
    return 0 if error is None else 1


def _wait_for_stop(parent: ParentProcess, heartbeat: Heartbeat) -> None:
    with suppress(EOFError):
        while True:
            parent.receive()
            heartbeat.stopping.set()
    os._exit(1)  # The parent is gone. Commits are atomic, so nothing needs tidying.


if __name__ == "__main__":
    # A normal exit would wait for the thread that is reading stdin.
    try:
        os._exit(main(sys.argv[1]))
    except (BrokenPipeError, EOFError):
        os._exit(1)
