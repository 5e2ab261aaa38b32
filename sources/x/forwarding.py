"""Parses the spooled lines, and sends them to the bus."""

import time
from collections.abc import Sequence
from concurrent.futures import Future

from msgspec import structs

from ...core.items import Delivery, Entry, Item
from ...runtime.heartbeat import Heartbeat
from ..formats import compliance, v2
from ..formats.values import PARSE_ERRORS, damaged
from ..live.source import Sender, raise_if_failed
from .receiver import Receiver
from .spool import Record

_STREAM, _RESULTS = "X stream", "X compliance job"
_IDLE_SECONDS = 0.02
_DRAIN_SECONDS = 2.0


def forward(
    receiver: Receiver,
    sender: Sender,
    heartbeat: Heartbeat,
    reading: Future[None],
    threads: Sequence[Future[None]],
) -> None:
    """Runs until a stop, until --max-posts, or until `reading` has ended and the spool is empty."""
    while not (heartbeat.stopping.is_set() or sender.has_max_posts):
        heartbeat.beat()
        has_ended = reading.done()
        raise_if_failed(reading, *threads)
        if not receiver.spool.is_empty:
            _forward_oldest(receiver, sender)
        elif has_ended:
            return
        else:
            time.sleep(_IDLE_SECONDS)


def drain(receiver: Receiver, sender: Sender) -> None:
    """Forwards for a few more seconds at the end of a run. The rest stays in the spool for the next run."""
    deadline = time.monotonic() + _DRAIN_SECONDS
    while not (receiver.spool.is_empty or sender.has_max_posts) and time.monotonic() < deadline:
        _forward_oldest(receiver, sender)


def _forward_oldest(receiver: Receiver, sender: Sender) -> None:
    """Forwards one batch. If --max-posts is reached before its last post, the batch stays in the spool."""
    records = receiver.spool.oldest()
    for number, record in enumerate(records, 1):
        taken = sender.new_posts
        for item in _items(record):
            sender.send(Entry(item, _RESULTS if record.result_of else _STREAM, raw=record.raw))
        if record.is_candidate and sender.new_posts == taken:
            receiver.unusable += 1
        if sender.has_max_posts and any(later.is_candidate for later in records[number:]):
            return
    sender.flush()
    receiver.spool.drop_oldest()


def _items(record: Record) -> list[Item]:
    if record.gap:
        return [record.gap]
    if not record.raw:  # purged while it waited
        return []
    if record.result_of:
        return [compliance.item(record.raw, record.result_of)]
    try:
        items = [item for item, _ in v2.page(v2.decode(record.raw))]
    except PARSE_ERRORS as error:
        return [damaged(error)]
    return [_routed(item, record.topics) if isinstance(item, Delivery) else item for item in items]


def _routed(delivery: Delivery, topics: tuple[str, ...] | None) -> Delivery:
    if topics == () and not delivery.post.edit:
        # Only another program's rule matched. Without its text the post counts as off topic.
        # An edit keeps its text, since it may replace that of a stored post.
        return Delivery(structs.replace(delivery.post, text=""))
    delivery.topics = topics or ()
    return delivery
