"""Joining, grouping and filtering columns of the post table, with Arrow and numpy."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .filters import Filter

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]

FILTERED_BY = ("created_at", "network", "topics")
"""The columns that `admitted` needs."""


def admitted(posts: pa.Table, wanted: Filter) -> Mask:
    """`Filter.admits_post`, for every row."""
    passes = np.ones(posts.num_rows, np.bool_)
    if wanted.has_window:
        times = posts["created_at"].to_numpy()
        passes &= (times >= wanted.since) & (times < wanted.until)
    if wanted.network:
        passes &= _test_each_value(posts["network"], lambda network: network == wanted.network)
    if topics := set(wanted.topics):
        passes &= _test_each_value(posts["topics"], lambda names: not topics.isdisjoint(names.split("/")))
    return passes


def among(values: pa.ChunkedArray, wanted: Collection[Any] | pa.Array) -> Mask:
    is_arrow = isinstance(wanted, pa.Array | pa.ChunkedArray)
    return as_mask(pc.is_in(values, wanted if is_arrow else pa.array(wanted, values.type), skip_nulls=True))


def as_mask(flags: pa.ChunkedArray) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def places(values: pa.ChunkedArray, keys: pa.ChunkedArray) -> Numbers:
    """For each value the first row that has it among the `keys`, or -1."""
    if len(values) == values.null_count:
        return np.full(len(values), -1)
    if len(values) - values.null_count < len(keys) // 2:  # Looking up is cheaper than building a hash table.
        rows = np.flatnonzero(among(keys, values.drop_null()))
        return np.append(rows, -1)[_places(values, keys.take(rows))]
    return _places(values, keys)


def shown_from(posts: pa.Table, rows: Numbers) -> Numbers:
    """`StoredPost.shown_from` of these rows: a retweet's stored original, or else the post itself."""
    originals = places(posts["retweet_of"].take(rows), posts["key"])
    return np.where(originals >= 0, originals, rows)


def items_of(lists: pa.ChunkedArray, rows: Numbers) -> tuple[Numbers, Numbers]:
    """For each item in these rows' lists: its row's place in `rows`, and its own in the flattened column."""
    lengths = pc.list_value_length(lists).to_numpy().astype(np.int64)
    ends, counts = np.cumsum(lengths), lengths[rows]
    owners = np.repeat(np.arange(len(rows)), counts)
    return owners, np.arange(len(owners)) + (ends[rows] - np.cumsum(counts))[owners]


def distinct_pairs(left: Numbers, right: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """In order, with how often each occurs."""
    pairs, counts = np.unique(left << 32 | right, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def spans(groups: Numbers, times: Numbers, count: int) -> tuple[Numbers, Numbers]:
    """The first and the last time in each group."""
    first, last = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, times)
    return first, last


def means(groups: Numbers, values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """Of each group's values that are not NaN. NaN if it has none."""
    known = ~np.isnan(values)
    sums, sizes = (
        np.bincount(groups[known], values[known], count),
        np.bincount(groups[known], minlength=count),
    )
    return sums / np.where(sizes, sizes, np.nan)


def sorted_slice(values: NDArray[np.float64], start: int, end: int) -> NDArray[np.intp]:
    """`argsort(values, stable=True)[start:end]`, without ordering what lies outside."""
    if start >= len(values):
        return np.empty(0, np.intp)
    values = np.where(np.isnan(values), np.inf, values)
    ordered = np.sort(values)  # many times quicker than sorting the indexes
    lowest, highest = ordered[start], ordered[min(end, len(values)) - 1]
    near = np.flatnonzero((values >= lowest) & (values <= highest))
    skipped = int(np.searchsorted(ordered, lowest))
    return near[np.argsort(values[near], stable=True)][start - skipped : end - skipped]


def _places(values: pa.ChunkedArray, keys: pa.ChunkedArray) -> Numbers:
    found = pc.index_in(values, keys, skip_nulls=True).fill_null(-1)
    return np.asarray(found.to_numpy(), np.int64)


def _test_each_value(column: pa.ChunkedArray, test: Callable[[str], bool]) -> Mask:
    """For a dictionary column, whose few values are tested once for each segment."""
    masks = [
        np.array([*map(test, chunk.dictionary.to_pylist())], np.bool_)[chunk.indices.to_numpy()]
        for chunk in column.chunks
    ]
    return np.concatenate([np.empty(0, np.bool_), *masks])
