"""What a replay shows: progress on stderr, then the ledger on stdout."""

import json
import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from msgspec import structs

from ...core.ledger import COSTS
from ...runtime.terminal import printable
from ...runtime.threads import in_background
from ...sources.archives import Archives
from ...sources.publisher import Publisher
from ..replaying import Replayed

log = logging.getLogger(__name__)

_BAR_SECONDS, _LOG_SECONDS = 0.2, 10.0


@contextmanager
def showing_progress(archives: Archives) -> Iterator[Callable[[Publisher], None]]:
    """Shows a bar on a terminal, or else logs a line now and then. Yields the function that starts that."""
    finished = threading.Event()
    with ExitStack() as stack:
        show, every = (_bar(archives, stack), _BAR_SECONDS) if sys.stderr.isatty() else (_log, _LOG_SECONDS)
        stack.callback(finished.set)

        def follow(publisher: Publisher) -> None:
            def repeat() -> None:
                while not finished.wait(every):
                    show(publisher.ledger.read)

            in_background("replay", repeat)

        yield follow


def _log(read: int) -> None:
    log.info("%s items read.", f"{read:,}")


def _bar(archives: Archives, stack: ExitStack) -> Callable[[int], None]:
    from rich.console import Console
    from rich.progress import Progress

    progress = stack.enter_context(
        Progress(console=Console(stderr=True), transient=True, refresh_per_second=5)
    )
    task = progress.add_task("Starting", total=archives.size)

    def show(read: int) -> None:
        is_read = archives.position == archives.size
        doing = f"{read:,} read, scoring the last" if is_read else f"{read:,} read"
        progress.update(task, completed=archives.position, description=doing)

    return show


def print_mapping(text: str) -> None:
    """Tells the user which of a table's columns is read as which field."""
    print(printable(text, keep_newlines=True), file=sys.stderr)


def print_ledger(replayed: Replayed, *, as_json: bool = False, publish_only: bool = False) -> None:
    counts = structs.asdict(replayed.ledger)
    for name in ("stored", "duplicate") if publish_only else ("published",):
        del counts[name]
    if as_json:
        details: dict[str, object] = {
            "reject_reasons": dict(replayed.reject_reasons),
            "lacking": replayed.missing_fields.lacking,
        }
        if replayed.unread:
            details["unread"] = replayed.unread
        print(json.dumps(counts | details))
        return
    read, withheld = counts.pop("read"), counts.pop("withheld")
    print(f"{read:,} read = " + " + ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items()))
    if withheld:
        print(f"The stream withheld {withheld:,} more posts.")
    for what, posts in replayed.missing_fields.lacking.items():
        if posts:
            print(f"{posts:,} of {replayed.missing_fields.posts:,} posts came with {COSTS[what]}.")
        if what in replayed.unread:
            print(f"  {printable(replayed.unread[what])}")
    if replayed.reject_reasons:
        print("Rejected (`credstream rejects` has the files and lines):")
        for reason, number in replayed.reject_reasons.most_common(10):
            print(f"{number:>9,}  {printable(reason)}")
