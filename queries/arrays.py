"""Joining, grouping and filtering columns of the post table, with Arrow and numpy."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Ints, Mask, expand, locate
from .filters import Filter

FILTERED_BY = ("created_at", "network", "topics")
"""The columns that `admitted` needs."""


def admitted(posts: pa.Table, wanted: Filter) -> Mask:
    """Marks the rows that pass the filter's window, network and topics, as `Filter.admits_post` does."""
    passes = np.ones(posts.num_rows, np.bool_)
    if wanted.has_window:
        times = posts["created_at"].to_numpy()
        passes &= (times >= wanted.since) & (times < wanted.until)
    if wanted.network:
        passes &= _test_each_value(posts["network"], lambda network: network == wanted.network)
    if topics := set(wanted.topics):
        passes &= _test_each_value(posts["topics"], lambda names: not topics.isdisjoint(names.split("/")))
    return passes


def is_in(values: pa.ChunkedArray, wanted: Collection[Any]) -> Mask:
    return as_mask(pc.is_in(values, pa.array(wanted, values.type), skip_nulls=True))


def as_mask(flags: pa.ChunkedArray) -> Mask:
    mask: Mask = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def referred(posts: pa.Table, reference: str, rows: Ints) -> Ints:
    """For each of `rows`, the row of the post that its `reference` column names, or -1."""
    found = np.full(len(rows), -1)
    refers = as_mask(posts[reference].is_valid())[rows]
    if refers.any():
        found[refers] = locate(take(posts[reference], rows[refers]).to_numpy(), posts["key"].to_numpy())
    return found


def shown_from(posts: pa.Table, rows: Ints) -> Ints:
    """For each of `rows`, the row whose content it shows: a retweet's stored original, or else itself."""
    originals = referred(posts, "retweet_of", rows)
    return np.where(originals >= 0, originals, rows)


def take(column: pa.ChunkedArray, rows: Ints) -> pa.ChunkedArray:
    """The values at `rows`. Arrow's own `take` is slower, because it first copies all chunks into one."""
    is_taken = np.zeros(len(column), np.bool_)
    is_taken[rows] = True
    return column.filter(is_taken).take(np.flatnonzero(is_taken).searchsorted(rows))


def items_of(lists: pa.ChunkedArray, rows: Ints) -> tuple[Ints, Ints]:
    """Flattens the lists at `rows`.

    Returns, for each item, the place of its row in `rows` and its own place in the flattened column.
    """
    lengths = pc.list_value_length(lists).to_numpy()
    ends = np.cumsum(lengths, dtype=np.int64)[rows]
    return expand(ends - lengths[rows], ends)


def distinct_pairs(left: Ints, right: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct (left, right) pairs in order, as two columns, and how often each pair occurs."""
    pairs, counts = np.unique(left << 32 | right, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def spans(groups: Ints, times: Ints, count: int) -> tuple[Ints, Ints]:
    """The first and the last time in each group."""
    first, last = np.full(count, np.iinfo(np.int64).max), np.zeros(count, np.int64)
    np.minimum.at(first, groups, times)
    np.maximum.at(last, groups, times)
    return first, last


def means(groups: Ints, values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The mean of each group's values, ignoring NaN. A group without a value gets NaN."""
    known = ~np.isnan(values)
    sums = np.bincount(groups[known], values[known], count)
    sizes = np.bincount(groups[known], minlength=count)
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


def _test_each_value(column: pa.ChunkedArray, test: Callable[[str], bool]) -> Mask:
    """Applies `test` to a dictionary column, calling it once for each distinct value of a chunk."""
    masks = [np.empty(0, np.bool_)]
    for chunk in column.chunks:
        passes = np.array([*map(test, chunk.dictionary.to_pylist())], np.bool_)
        masks.append(np.ones(len(chunk), np.bool_) if passes.all() else passes[chunk.indices.to_numpy()])
    return np.concatenate(masks)
