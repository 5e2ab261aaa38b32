"""Holds what the API's threads have found, until the stream's thread sends it to the bus."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from ...core.events import ProfileSeen
from ...core.items import Item
from ...runtime.heartbeat import Heartbeat

_MAX_UNCOLLECTED = 5000
_MAX_REMOVED = 100_000


class Outbox:
    """Any thread may `add`. The other methods are for the stream's thread only."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._items: list[Item] = []
        self._removed: OrderedDict[str, None] = OrderedDict()

    def add(self, items: Iterable[Item], heartbeat: Heartbeat) -> None:
        """Blocks while the outbox is full, as it is when the bus is down."""
        while len(self._items) > _MAX_UNCOLLECTED:
            heartbeat.sleep(0.05)
        with self._lock:
            self._items += items

    def collect(self) -> list[Item]:
        """Takes out all items, and drops the profiles of accounts that were removed in the meantime."""
        with self._lock:
            items, self._items = self._items, []
        return [
            each for each in items if not (isinstance(each, ProfileSeen) and each.account_id in self._removed)
        ]

    def note_removal(self, did: str) -> None:
        """The API's cache may outlast an account, and a late answer must not bring its profile back."""
        self._removed[did] = None
        if len(self._removed) > _MAX_REMOVED:
            self._removed.popitem(last=False)

    def note_activity(self, did: str) -> None:
        self._removed.pop(did, None)
