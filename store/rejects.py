"""Input records that could not be used. They are indexed by the ids in them, so a deletion can find them."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from ..core.events import Reject
from ..core.merging import original_id
from ..core.post import UNKNOWN_POST, given_id, handle_id
from .base import Store
from .counters import CounterUpdates, read_kept_rejects
from .log import DIRECT_LANE
from .schema import BY_HELD_ID, REJECT_KEYS, REJECTS, RejectKey

MAX_KEPT, MAX_KEPT_BYTES = 10_000, 64 * 2**20
_MAX_IDS = 200
# A damaged record cannot be parsed. A short number counts only after a key such as `id` or `user_id_str`.
_IDS = re.compile(
    rb"""(?:(?i:id|id_str)\W{1,6}|\b(?=\d{5}))(\d{1,20})\b
       | (at://did:[\w.:%-]{1,200}/[\w.]{1,100}/[\w.:~-]{1,200}) | (did:[a-z]+:[\w.:%-]{1,200})""",
    re.VERBOSE,
)
_TEXT_IDS = re.compile(rb'(?<![^,;|"\t\n])(?=[\w+/=-]{0,99}\d)[\w+/=-]{1,100}(?![^,;|"\t\r\n])')
"""A whole cell or string with a digit, which may be a hashed id or one of another network."""
_COMMIT = re.compile(rb'"(collection|rkey)"\s*:\s*"([\w.:~-]{1,200})"')
_RETWEET = re.compile(rb'RT @(\w{1,20}):([^"\t\r\n]{0,600})')  # to the likely end of the text


def ids_in(raw: bytes) -> set[str]:
    """Every string in a raw record that could be the id of a post or an account."""
    ids = {(found[1] or found[2] or found[3]).decode() for found in islice(_IDS.finditer(raw), _MAX_IDS)}
    ids |= {each.split("/")[2] for each in ids if each.startswith("at://")}
    cells = (found[0].decode() for found in islice(_TEXT_IDS.finditer(raw), _MAX_IDS))
    ids |= {cell for cell in cells if not cell.isdigit()}
    if len(commit := dict(_COMMIT.findall(raw))) == 2:  # Jetstream gives a post's address in parts
        path = f"{commit[b'collection'].decode()}/{commit[b'rkey'].decode()}"
        ids |= {f"at://{each}/{path}" for each in ids if each.startswith("did:")}
    for found in islice(_RETWEET.finditer(raw), _MAX_IDS):
        handle, text = found[1].decode(), found[2].decode(errors="replace")
        ids |= {handle_id("x", handle), original_id(handle, text)} - {UNKNOWN_POST}
    return ids


def keep(store: Store, rejects: Collection[Reject], counters: CounterUpdates) -> list[str]:
    """Stores rejects up to the limits, and returns the ids of the new ones. Call it inside a transaction."""
    if not rejects:
        return []
    records, size = read_kept_rejects(store)
    stored = store.get(REJECTS, [reject.id for reject in rejects])
    new = []
    for reject in rejects:
        if reject.id not in stored and records < MAX_KEPT and size + len(reject.raw) <= MAX_KEPT_BYTES:
            new.append(reject)
            records, size = records + 1, size + len(reject.raw)
    store.put(REJECTS, [*new, *(reject for reject in rejects if reject.id in stored)])
    index(store, new, counters)
    return [reject.id for reject in new]


def index(store: Store, rejects: Collection[Reject], counters: CounterUpdates) -> None:
    store.put(REJECT_KEYS, [key for reject in rejects for key in _keys(reject)])
    counters.add_rejects(len(rejects), sum(len(reject.raw) for reject in rejects))


def read_rejects(store: Store) -> Iterator[Reject]:
    for rejects in store.scan(REJECTS):
        yield from rejects


def holding(store: Store, ids: Collection[str]) -> set[str]:
    """The rejects in which one of these post or account ids appears."""
    return {key.reject_id for key in store.find(REJECT_KEYS, BY_HELD_ID, {*map(given_id, ids)})}


def discard(store: Store, reject_ids: Collection[str]) -> int:
    """Deletes rejects, and returns how many of them existed."""

    def work(some: list[str]) -> int:
        rejects, counters = store.get(REJECTS, some).values(), CounterUpdates()
        store.delete(REJECT_KEYS, [key.id for reject in rejects for key in _keys(reject)])
        counters.add_rejects(-len(rejects), -sum(len(reject.raw) for reject in rejects))
        counters.save(store, DIRECT_LANE)
        return store.delete(REJECTS, some)

    ids, page = list(reject_ids), REJECTS.page
    return sum(store.atomically(partial(work, ids[at : at + page])) for at in range(0, len(ids), page))


def _keys(reject: Reject) -> list[RejectKey]:
    return [RejectKey(f"{reject.id}/{each}", each, reject.id) for each in ids_in(reject.raw)]
