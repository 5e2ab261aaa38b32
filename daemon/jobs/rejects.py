"""Showing the kept rejects, and giving them another try."""

import json
import sys
from collections.abc import Iterator

from msgspec import structs

from ...core.events import Reject
from ...core.fields import now, to_datetime
from ...core.items import Damaged, Entry
from ...runtime.settings import Settings
from ...runtime.terminal import printable
from ...sources.archives import read_bytes
from ...store.opening import open_store, read_info
from ...store.rejects import discard, read_rejects
from ..replaying import Replay, Replayed


def print_list(location: str, *, as_json: bool) -> None:
    if not as_json:
        places = sorted((each.origin, each.line, each.reason) for each in _stored(location))
        print(
            "\n".join(printable(f"{origin}:{line}: {reason}") for origin, line, reason in places)
            or "No rejects."
        )
        return
    for reject in _stored(location):
        shown = {
            "at": to_datetime(reject.at).isoformat(),
            "raw": reject.raw.decode(errors="backslashreplace"),
        }
        print(json.dumps(structs.asdict(reject) | shown))


def print_records(location: str) -> None:
    for reject in _stored(location):
        record = reject.raw.rstrip(b"\r\n")
        if sys.stdout.isatty():
            record = printable(record.decode(errors="replace")).encode()
        sys.stdout.buffer.write(record + b"\n")


def clear(location: str) -> int:
    with open_store(location) as store:
        return discard(store, [reject.id for reject in read_rejects(store)])


def retry(settings: Settings) -> Replayed:
    """Without --topic, they are matched against the store's topics."""
    with open_store(settings.store) as store:
        settings = structs.replace(settings, topics=settings.topics or read_info(store).topics)
    started = now()
    tried: set[str] = set()

    def entries() -> Iterator[Entry]:
        for reject in _stored(settings.store):
            if reject.at < started:
                tried.add(reject.id)
                yield from _read_again(reject)

    replayed = Replay(settings).run(entries())
    with open_store(settings.store) as store:
        # One that failed again was stored again, under the same id and with a newer time.
        discard(store, [each.id for each in read_rejects(store) if each.id in tried and each.at < started])
    return replayed


def _read_again(reject: Reject) -> list[Entry]:
    items = [] if reject.cut_short else [entry.item for entry in read_bytes(reject.raw, reject.origin)]
    return [Entry(item, reject.origin, reject.line, reject.raw) for item in items or [Damaged(reject.reason)]]


def _stored(location: str) -> Iterator[Reject]:
    with open_store(location) as store:
        yield from read_rejects(store)
