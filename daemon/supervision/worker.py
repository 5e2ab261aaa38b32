"""The main program of a `ChildRole`."""

import logging
import os
import signal
import sys
from concurrent.futures import wait

import msgspec
from prometheus_client import generate_latest

from ...core.errors import CredstreamError
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat, Report, Stopped
from ...runtime.logs import configure_logs
from ...runtime.process import collect_garbage_rarely, keep_pandas_out, share_heap_between_threads
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ..roles import run_role

log = logging.getLogger(__name__)

REPORT_SECONDS = 2.0
NICENESS = {"score": 3, "analyse": 6, "notify": 6}
"""When cores are short, earlier stages go first. The later ones then fill the gaps, and no core idles."""


def main(name: str) -> int:
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's print must not garble a report
    settings = msgspec.json.decode(sys.stdin.buffer.readline(), type=Settings)
    configure_logs(name, settings.log_level, settings.log_format)
    role = name.partition("-")[0]
    if sys.platform != "win32":
        os.nice(NICENESS.get(role, 0))
    collect_garbage_rarely()
    share_heap_between_threads()
    keep_pandas_out()
    # A service manager may signal the whole group. The parent then lets this role drain before it stops it.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    heartbeat = Heartbeat()
    in_background("orders", lambda: _obey_parent(heartbeat))
    outcome = in_background(name, lambda: run_role(role, settings, heartbeat))

    def report(error: str | None = None) -> None:
        exposition = generate_latest(metrics.REGISTRY).decode() if settings.port is not None else ""
        reports.write(
            msgspec.json.encode(
                Report(name, heartbeat.silent_for(), heartbeat.waiting_for, exposition, error)
            )
        )
        reports.write(b"\n")
        reports.flush()

    while not wait([outcome], REPORT_SECONDS).done:
        report()
    error = outcome.exception()
    if isinstance(error, CredstreamError):
        report(str(error))
    elif error and not isinstance(error, Stopped):
        log.error("Unexpected failure.", exc_info=error)
    return 0 if error is None else 1


def _obey_parent(heartbeat: Heartbeat) -> None:
    for _ in sys.stdin.buffer:
        heartbeat.stopping.set()
    os._exit(1)  # The parent is gone. Commits are atomic, so nothing needs tidying.


if __name__ == "__main__":
    # A normal exit would wait for the thread that is reading stdin.
    try:
        os._exit(main(sys.argv[1]))
    except BrokenPipeError:
        os._exit(1)
