"""Hashes of whole columns at a time. Stores keep them, so they must never change."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64. It is one to one, and leaves zero as it is."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def keys_of(ids: Sequence[str]) -> Hashes:
    """Of ASCII ids. The empty one has the key 0."""
    width = max(map(len, ids), default=0) // 8 + 1
    words = np.array(ids, f"S{8 * width}").view("<u8").reshape(len(ids), width)
    keys = np.zeros(len(ids), np.uint64)
    for column in words.T[::-1]:  # from the end, so that padding adds nothing
        keys = mix(keys ^ column)
    return keys
