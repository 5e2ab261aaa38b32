"""Reads, deletes or retries the records that a store kept because they could not be read."""

from collections.abc import Iterator

from msgspec import structs

from ...core.events import Reject
from ...core.fields import now
from ...core.items import Damaged, Entry
from ...runtime.settings import Settings
from ...sources.archives import read_bytes
from ...store.info import read_info
from ...store.opening import open_store
from ...store.rejects import discard, read_rejects
from ..replaying import Replay, Replayed


def stored_rejects(location: str) -> Iterator[Reject]:
    with open_store(location) as store:
        yield from read_rejects(store)


def clear_rejects(location: str) -> int:
    with open_store(location) as store:
        return discard(store, [reject.id for reject in read_rejects(store)])


def retry_rejects(settings: Settings) -> Replayed:
    """Replays the rejects. If the settings name no topic, the store's topics apply."""
    with open_store(settings.store) as store:
        settings = structs.replace(settings, topics=settings.topics or read_info(store).topics)
    started = now()
    tried: set[str] = set()

    def entries() -> Iterator[Entry]:
        for reject in stored_rejects(settings.store):
            if reject.at < started:
                tried.add(reject.id)
                yield from _read_again(reject)

    replayed = Replay(settings).run(entries())
    with open_store(settings.store) as store:
        # A record that failed again was stored again, under the same id and with a newer time.
        discard(store, [each.id for each in read_rejects(store) if each.id in tried and each.at < started])
    return replayed


def _read_again(reject: Reject) -> list[Entry]:
    entries = () if reject.cut_short else read_bytes(reject.raw, reject.origin, reject.options)
    items = [entry.item for entry in entries] or [Damaged(reject.reason)]
    return [Entry(item, reject.origin, reject.line, reject.raw, reject.options) for item in items]
