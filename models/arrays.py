"""The kinds of numpy array that the models pass around, and their conversion from Arrow."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]


def as_floats(column: pa.Array) -> Floats:
    """With NaN for null."""
    return np.asarray(column.cast(pa.float64(), safe=False))


def as_mask(column: pa.Array) -> Mask:
    """With False for null."""
    return np.asarray(column.fill_null(False))


def is_set(column: pa.Array) -> Mask:
    return np.asarray(column.is_valid())


def list_sizes(lists: pa.ListArray) -> Indexes:
    return np.asarray(np.diff(lists.offsets.to_numpy()), np.intp)
