"""Marks the slices of event time in which a post has changed, so that an analyst goes over them again."""

import numpy as np

from ...core.fields import now
from ...store import log
from ...store.schema import POSTS, SLICES, LogEntry
from ...store.slices import read_slices
from ...store.table.edits import unpack_ints
from ..log_consumer import LogConsumer, Write


class SliceMarker(LogConsumer):
    name = log.MARKER
    batch_size = 300_000

    def apply(self, entries: list[LogEntry]) -> Write | None:
        times = unpack_ints(entry.tables[POSTS.name].times for entry in entries if entry.tables)

        def write() -> None:
            slices, marked = read_slices(self.store), []
            places = np.searchsorted([each.end for each in slices], times, side="right")
            for place, count in zip(*np.unique(places, return_counts=True), strict=True):
                each = slices[place]
                each.due_since = each.due_since if each.marks else now()
                each.marks, each.marked_at = each.marks + int(count), now()
                marked.append(each)
            self.store.put(SLICES, marked)

        return write if len(times) else None
