"""Tells a file of posts with some damage from a file of something else."""

from collections.abc import Callable, Iterator

from ...core.events import MAX_REJECT_BYTES
from ...core.items import Damaged, Delivery, Entry, Parcel
from ..formats.values import Foreign
from .limits import MAX_LEADING_BYTES, MAX_LEADING_RECORDS, OTHER_RECORD_BYTES


class Triage:
    """Holds back a file's first foreign records until a usable record follows.

    So a file of something else gives one message, and not a reject for each line.
    """

    def __init__(self, entries: Iterator[Entry], spend: Callable[[int], None], unit: str) -> None:
        """`spend` counts bytes against the limit on expansion. `unit` is "line" or "row", for messages."""
        self.problem: str | None = "it is empty, or holds only a header or an empty list"
        """After iteration: why nothing was usable, or None if something was."""
        self._entries, self._spend, self._unit = entries, spend, unit

    def __iter__(self) -> Iterator[Entry]:
        yield from map(as_reject, self._leading())
        for entry in self._entries:
            if type(entry.item) is Parcel:
                if notices := entry.item.counts.notices:
                    self._spend(OTHER_RECORD_BYTES * notices)
            elif type(entry.item) is not Delivery:
                self._spend(OTHER_RECORD_BYTES)
                as_reject(entry)
            yield entry

    def _leading(self) -> Iterator[Entry]:
        """Yields the entries up to the first usable one. Nothing is held back after a damaged first post."""
        held: list[Entry] = []
        first: Damaged | None = None
        size = 0
        for entry in self._entries:
            if not isinstance(entry.item, Damaged):
                self.problem = None
                yield from (*held, entry)
                return
            if first is None:
                first = entry.item
                lead_in = "it appears to be" if isinstance(first, Foreign) else f"{self._unit} {entry.line}:"
                self.problem = f"{lead_in} {first.reason}"
            if not isinstance(first, Foreign):
                self._spend(OTHER_RECORD_BYTES)
                yield entry
                continue
            entry.raw = entry.raw[: MAX_REJECT_BYTES + 1]
            held.append(entry)
            size += len(entry.raw)
            if len(held) >= MAX_LEADING_RECORDS or size >= MAX_LEADING_BYTES:
                self.problem = f"{self.problem} (judged by its first {len(held):,} records)"
                self._entries = iter(())
                return


def as_reject(entry: Entry) -> Entry:
    if isinstance(entry.item, Foreign):
        entry.item = Damaged(f"not a post: it appears to be {entry.item.reason}")
    return entry
