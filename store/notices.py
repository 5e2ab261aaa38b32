"""The outbox: the notices that were raised, and how far each receiver has got through them.

A notice holds only keys and counts, and is put into words when it is sent. So a deletion need not reach it.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from ..core.fields import DAY, now
from ..core.values import Value
from .base import LAST_ID, Store
from .schema import BY_ID, Table

Kind = Literal["surge", "factcheck", "group", "watch"]

KEPT_MILLIS = 7 * DAY
"""How long a notice of a surge or a watch is kept. Those of groups and fact checks are kept for good."""
_ABANDONED_AFTER = 30 * DAY


class Notice(Value):
    kind: Kind
    keys: bytes
    """Packed 64-bit keys: of a group's accounts, of some posts of a story, or of a watch's posts."""
    watch: str = ""
    """A hash of the watch's words."""
    claim: str = ""
    """A hash of the fact check's claim."""
    until: int = 0
    """The end of a surge's hour. The next three are its counts."""
    posts: int = 0
    accounts: int = 0
    earlier_posts: int | None = None
    """In the hour before. None if the store has no posts on the topic from then."""
    id: str = ""
    """Its number, with leading zeros. `add_notices` sets this and `raised_at`."""
    raised_at: int = 0

    @property
    def number(self) -> int:
        return int(self.id)


class Receiver(Value):
    id: str
    """A slow, salted hash of its address."""
    sent: int = 0
    """The number of the last notice that it has taken."""
    sent_at: tuple[int, ...] = ()
    """When its latest messages were sent."""
    claimed_at: int = 0
    """When a sender began the message that is under way, or 0."""
    tried_at: int = 0
    failed_at: int = 0


NOTICES = Table("notices", Notice, page=500, is_binary=True)
RECEIVERS = Table("notice_receivers", Receiver)
OUTBOX = NOTICES, RECEIVERS


def open_outbox(store: Store, receiver_ids: Sequence[str]) -> None:
    """A new receiver gets the notices that no other has taken, so a mistyped address loses nothing."""
    if not (store.has_table(NOTICES) and store.has_table(RECEIVERS)):
        store.retry_on_conflict(lambda: store.create_tables(OUTBOX))

    def enrol() -> None:
        known = {each.id: each.sent for each in store.all(RECEIVERS)}
        sent = max(known.values(), default=0)
        new = set(receiver_ids) - known.keys()
        store.insert(RECEIVERS, [Receiver(each, sent, tried_at=now()) for each in new])

    store.atomically(enrol)


def last_number(store: Store) -> int:
    return max((each.number for each in store.last(NOTICES, BY_ID, 1)), default=0)


def notices_after(store: Store, number: int) -> list[Notice]:
    """In order, and at most a page of them."""
    return store.between(NOTICES, _id(number + 1), LAST_ID, NOTICES.page)


def add_notices(store: Store, notices: Sequence[Notice], after: int) -> bool:
    """Adds them if `after` is still the last number. Otherwise another analyst may have raised the same."""

    def add() -> bool:
        if last_number(store) != after:
            return False
        for number, notice in enumerate(notices, after + 1):
            notice.id, notice.raised_at = _id(number), now()
        store.insert(NOTICES, notices)
        return True

    return store.atomically(add)


def read_receiver(store: Store, receiver_id: str) -> Receiver:
    return store.one(RECEIVERS, receiver_id) or Receiver(receiver_id)


def change_receiver(store: Store, receiver_id: str, change: Callable[[Receiver], bool]) -> Receiver | None:
    """Lets `change` edit the record, in one transaction. If that returns False, this returns None."""

    def work() -> Receiver | None:
        receiver = read_receiver(store, receiver_id)
        if not change(receiver):
            return None
        store.put(RECEIVERS, [receiver])
        return receiver

    return store.atomically(work)


def expire_notices(store: Store, notices: Sequence[Notice]) -> set[str]:
    """Deletes those of the notices that are old and that no receiver in use waits for. Returns their ids."""
    in_use = [each.sent for each in store.all(RECEIVERS) if each.tried_at > now() - _ABANDONED_AFTER]
    taken = min([*in_use, last_number(store) - 1])  # The last one carries the numbering.
    expired = {
        each.id
        for each in notices
        if each.kind in ("surge", "watch") and each.number <= taken and each.raised_at < now() - KEPT_MILLIS
    }
    if expired:
        store.atomically(lambda: store.delete(NOTICES, expired))
    return expired


def _id(number: int) -> str:
    return f"{number:012}"
