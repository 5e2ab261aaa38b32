"""From the spool to the bus."""

from msgspec import structs

from ....core.items import Delivery, Entry, Item
from ...formats import v2
from ...formats.values import UNREADABLE, damaged
from ..outlet import Outlet
from .intake import Intake
from .spool import Record

_ORIGIN = "X stream"


def forward_oldest(intake: Intake, outlet: Outlet) -> None:
    """One segment. If --max-posts is reached inside it, it stays for the next run."""
    records = intake.spool.oldest()
    for number, record in enumerate(records, 1):
        taken = outlet.taken
        for item in _items(record):
            outlet.send(Entry(item, _ORIGIN, raw=record.raw))
        intake.unusable += record.is_candidate and outlet.taken == taken
        if outlet.is_full and any(later.is_candidate for later in records[number:]):
            return
    outlet.secure()
    intake.spool.drop_oldest()


def _items(record: Record) -> list[Item]:
    if record.gap:
        return [record.gap]
    try:
        items = v2.items(v2.decode(record.raw))
    except UNREADABLE as error:
        return [damaged(error)]
    return [_routed(item, record.topics) if isinstance(item, Delivery) else item for item in items]


def _routed(delivery: Delivery, topics: tuple[str, ...] | None) -> Delivery:
    if topics == ():
        # Another program's post. Without its text, no topic can match it, and the ledger says so.
        return Delivery(structs.replace(delivery.post, text=""))
    delivery.topics = topics or ()
    return delivery
