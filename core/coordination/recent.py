"""The acts of the posts that arrived last, in a ring of fixed size."""

import numpy as np

from ..arrays import Ints, among
from .acts import HEIGHT, POST, Acts

SEGMENT = 512
"""So many posts are stored in one record, and leave the ring together."""


class RecentActs:
    """A post's serial number counts arrivals. Its slot is that number modulo the capacity."""

    def __init__(self, capacity: int) -> None:
        """`capacity` is a multiple of `SEGMENT`."""
        self._ring = np.zeros((HEIGHT, capacity), np.int64)
        self.capacity = capacity
        self.next_serial = 0

    @property
    def acts(self) -> Acts:
        """By slot. One that was cleared holds zeros."""
        return self._ring[:, : self.next_serial]

    @property
    def oldest_segment(self) -> int:
        return max(-((self.capacity - self.next_serial) // SEGMENT), 0)

    def add(self, acts: Acts) -> Ints:
        """Returns their slots."""
        slots = (self.next_serial + np.arange(acts.shape[1])) % self.capacity
        self._ring[:, slots] = acts
        self.next_serial += len(slots)
        free = self.next_serial % self.capacity
        self._ring[:, free : free + -free % SEGMENT] = 0
        return slots

    def clear(self, slots: Ints) -> None:
        self._ring[:, slots] = 0

    def slots_of(self, posts: Ints) -> Ints:
        return np.flatnonzero(among(self.acts[POST], posts)) if len(posts) else posts

    def serials(self, slots: Ints) -> Ints:
        newest = self.next_serial - 1
        return newest - (newest - slots) % self.capacity
