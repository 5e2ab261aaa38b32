"""The acts of the posts that arrived last, in a ring buffer of fixed size."""

import numpy as np

from ..arrays import Ints, among
from .acts import HEIGHT, POST, Acts


class RecentActs:
    """Posts get serial numbers as they arrive. A post's slot is its serial number modulo the capacity."""

    def __init__(self, capacity: int) -> None:
        self._ring = np.zeros((HEIGHT, capacity), np.int64)
        self.capacity = capacity
        self.next_serial = 0

    @property
    def acts(self) -> Acts:
        """A column for each slot. A cleared slot holds zeros."""
        return self._ring[:, : self.next_serial]

    @property
    def oldest_serial(self) -> int:
        return max(self.next_serial - self.capacity, 0)

    def add(self, acts: Acts) -> Ints:
        """Overwrites the oldest acts with these, and returns their slots."""
        slots = (self.next_serial + np.arange(acts.shape[1])) % self.capacity
        self._ring[:, slots] = acts
        self.next_serial += len(slots)
        return slots

    def restore(self, serials: Ints, acts: Acts) -> None:
        """Puts stored acts back in their slots, unless they are too old. Set `next_serial` first."""
        is_recent = serials >= self.oldest_serial
        self._ring[:, serials[is_recent] % self.capacity] = acts[:, is_recent]

    def clear(self, slots: Ints) -> None:
        self._ring[:, slots] = 0

    def slots_of(self, posts: Ints) -> Ints:
        return np.flatnonzero(among(self.acts[POST], posts)) if len(posts) else posts

    def ages(self, slots: Ints) -> Ints:
        """How many arrivals ago each slot was filled. The newest has age 1."""
        return (self.next_serial - 1 - slots) % self.capacity + 1
