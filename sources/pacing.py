"""Slows a replay to a multiple of the speed at which its posts were written, for --speed."""

import threading
import time
from collections.abc import Iterable, Iterator

from ..core.fields import now
from ..core.items import Delivery, Entry
from ..core.routing import Selection

LONGEST_WAIT = 10.0
"""Archives have holes of weeks, and stray dates. No pause between two posts is longer than this."""


def paced(
    entries: Iterable[Entry], speed: float, selection: Selection, stopping: threading.Event
) -> Iterator[Entry]:
    """Yields each entry when it is due. A post out of order, unselected or in the future is not delayed."""
    newest: int | None = None
    due = 0.0
    for entry in entries:
        post = entry.item.post if isinstance(entry.item, Delivery) else None
        if post and selection.admits(post) and (created_at := post.created_at) <= now():
            if newest is None:
                newest, due = created_at, time.monotonic()
            elif created_at > newest:
                due += min((created_at - newest) / 1000 / speed, LONGEST_WAIT)
                newest = created_at
                if (early := due - time.monotonic()) > 0:
                    stopping.wait(early)
        yield entry
