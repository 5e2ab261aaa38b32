"""Hashes of whole columns at a time. Stores keep them, so they must never change."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64. It is one to one, and leaves zero as it is."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def keys_of(ids: Sequence[str] | pa.Array) -> Hashes:
    """Of ASCII ids. An empty or null one has the key 0."""
    ids = pa.array(ids, pa.string()).fill_null("")
    width = (pc.max(pc.binary_length(ids)).as_py() or 0) // 8 + 1
    padded = pc.ascii_rpad(ids, 8 * width, "\0").buffers()[-1]
    words = np.frombuffer(padded, "<u8", len(ids) * width).reshape(len(ids), width)
    keys = np.zeros(len(ids), np.uint64)
    for column in words.T[::-1]:  # from the end, so that padding adds nothing
        keys = mix(keys ^ column)
    return keys
