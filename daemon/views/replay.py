"""What a replay shows: progress on stderr, then the ledger on stdout; or with --dry-run, the first posts."""

import json
import logging
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

import msgspec
from msgspec import structs

from ...core.fields import FOREVER, to_datetime
from ...core.items import Damaged, Entry, ParsedPost
from ...core.ledger import MISSING_FIELD_WARNINGS, Ledger
from ...core.post import Post
from ...core.values import converted, with_names
from ...runtime.terminal import printable
from ...runtime.threads import in_background
from ...sources.archives import Archives
from ...sources.publisher import Publisher
from ..replaying import Replayed

log = logging.getLogger(__name__)

_BAR_SECONDS, _LOG_SECONDS = 0.2, 10.0
_PREVIEW_POSTS = 5


@contextmanager
def showing_progress(archives: Archives) -> Iterator[Callable[[Publisher], None]]:
    """Shows a bar on a terminal, or else logs a line now and then. Yields the function that starts that."""
    finished = threading.Event()
    with ExitStack() as stack:
        if sys.stderr.isatty():
            show, every = _bar(archives, stack), _BAR_SECONDS
        else:
            show, every = _log, _LOG_SECONDS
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
    if publish_only:
        del counts["stored"], counts["duplicate"]
    else:
        del counts["published"]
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
            warning = MISSING_FIELD_WARNINGS[what]
            print(f"{posts:,} of {replayed.missing_fields.posts:,} posts came with {warning}.")
        if what in replayed.unread:
            print(f"  {printable(replayed.unread[what])}")
    if replayed.reject_reasons:
        print("Rejected (`credstream rejects` has the files and lines):")
        for reason, number in replayed.reject_reasons.most_common(10):
            print(f"{number:>9,}  {printable(reason)}")


def print_first_posts(entries: Iterable[Entry], *, as_json: bool) -> Ledger:
    """Prints the first few posts or rejects, and returns the ledger of what it printed."""
    ledger = Ledger()
    posts_and_rejects = (each for each in entries if isinstance(each.item, ParsedPost | Damaged))
    for entry in islice(posts_and_rejects, _PREVIEW_POSTS):
        ledger.read += 1
        fields = _fields(entry.item.post) if isinstance(entry.item, ParsedPost) else {}
        if isinstance(entry.item, Damaged):
            ledger.rejected += 1
            fields["rejected"] = entry.item.reason
        if as_json:
            print(json.dumps({"origin": entry.origin, "line": entry.line} | fields))
            continue
        print(printable(f"{entry.origin}:{entry.line}"))
        for name, value in fields.items():
            print(printable(f"  {name:20}{', '.join(value) if isinstance(value, list) else value}"))
    return ledger


def _fields(post: Post) -> dict[str, Any]:
    """The post's fields that have a value, under the names that `--column` uses."""
    fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(converted(post, with_names(Post))))
    profile = fields.pop("profile", {})
    profile.pop("as_of", None)
    for name, shown in (("created_at", "account_created_at"), ("link", "profile_link")):
        if name in profile:
            profile[shown] = profile.pop(name)
    fields |= profile
    if post.own_columns:
        fields["own_columns"] = [f"{each.name}={each.value}" for each in post.own_columns]
    if post.mentions:
        fields["mentions"] = [each.handle or each.account_id or "" for each in post.mentions]
    for name in ("created_at", "account_created_at"):
        if 0 <= fields.get(name, -1) <= FOREVER:
            fields[name] = to_datetime(fields[name]).isoformat().replace("+00:00", "Z")
    return fields
