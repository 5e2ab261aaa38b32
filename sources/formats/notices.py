"""The messages of X's streams that are not posts."""

from collections.abc import Set

import msgspec
from msgspec import field

from ...core.events import Deletion
from ...core.items import Item, Notice
from .values import BadRecord, Wire, WireId, optional_id, x_id

_KINDS = (
    "delete",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "disconnect",
    "warning",
    "control",
    "friends",
    "friends_str",
    "direct_message",
    "errors",
    "meta",
    "info",
)
DELETE = b'{"delete":{"status":'
"""How a third or more of the lines of a v1.1 sample stream begin."""
_DISORDER_MILLIS = 1_000
_RECONNECT_MILLIS = 60_000


class Deleted(Wire):
    id_str: WireId = None
    id: WireId = None
    user_id_str: WireId = None
    user_id: WireId = None
    author_id: WireId = None


class Delete(Wire):
    status: Deleted | None = None
    tweet: Deleted | None = None
    """As v2's compliance stream calls it."""


class Limit(Wire):
    track: int = 0
    timestamp_ms: int | None = None


class Message(Wire):
    delete: Delete = field(default_factory=Delete)
    limit: Limit = field(default_factory=Limit)


_decode = msgspec.json.Decoder(Message, strict=False).decode


def kind_of(keys: Set[str]) -> str | None:
    if "event" in keys and "source" in keys:
        return "event"
    return next((kind for kind in _KINDS if kind in keys), None)


def read_delete(raw: bytes) -> Item:
    delete = _decode(raw).delete
    if not (post := delete.status or delete.tweet):
        return Notice("delete")
    return Deletion(
        x_id(post.id_str or post.id), optional_id(post.user_id_str or post.user_id or post.author_id)
    )


class Notices:
    """Reads notices in order, because a limit notice gives a total since the connection began."""

    def __init__(self) -> None:
        self._highest = 0
        self._last_at: int | None = None

    def read(self, kind: str, raw: bytes) -> Item:
        if kind == "limit":
            return Notice(kind, self._increase(_decode(raw).limit))
        return read_delete(raw) if kind == "delete" else Notice(kind)

    def _increase(self, limit: Limit) -> int:
        if not 0 <= limit.track <= 10**10:
            raise BadRecord("the count of the limit notice is out of range")
        if limit.track < self._highest and not self._is_out_of_order(limit):
            self._highest = 0
        increase = max(limit.track - self._highest, 0)
        self._highest += increase
        self._last_at = limit.timestamp_ms
        return increase

    def _is_out_of_order(self, limit: Limit) -> bool:
        """A falling count means a new connection, but real streams also send 6, 7, 4, 17 in a second."""
        if limit.timestamp_ms is None or self._last_at is None:
            return False
        pause = abs(limit.timestamp_ms - self._last_at)
        return pause < _DISORDER_MILLIS or (pause < _RECONNECT_MILLIS and 2 * limit.track > self._highest)
