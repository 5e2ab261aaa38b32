"""Shows how far long work has come: a bar on a terminal, and otherwise a log line now and then."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_LOG_SECONDS = 10.0


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of work done. `total` may be an estimate."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, refresh_per_second=5) as progress:
            task = progress.add_task(doing, total=total)
            yield lambda count: progress.advance(task, count)
        return
    done, logged_at = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, logged_at
        done += count
        if time.monotonic() > logged_at + _LOG_SECONDS:
            log.info("%s: %d %%.", doing, min(100 * done // max(total, 1), 99))
            logged_at = time.monotonic()

    yield advance
