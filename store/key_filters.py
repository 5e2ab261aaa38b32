"""Tells which runs of rows may hold some keys, so that a look-up need not read the others.

Each key column of a run has its range, and a Bloom filter. The range is enough for ids that rise with time,
as X's do. The filter is for authors and for hashed ids. A run that lacks either is not ruled out by it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..core.arrays import Ints
from .schema import Blob, Ranges

KEY_COLUMNS = "key", "author", "retweet_of_key", "quote_of_key", "reply_to_post_key", "written_by_key", "part"
FILTERED_FROM = 2048
"""Fewer rows are as quickly read as their filter."""
_KEYS_PER_WORD = 4
"""With 16 bits for a key, a filter lets about one absent key in 200 pass."""
_FILTERS_PER_QUERY = 64
_NO_KEYS = 1, 0
Words = NDArray[np.uint64]


def ranges_of(rows: pa.Table) -> Ranges:
    """The lowest and the highest value of each key column."""
    ranges = {}
    for name in _key_columns(rows):
        ends = pc.min_max(rows[name]).as_py()
        ranges[name] = _NO_KEYS if ends["min"] is None else (ends["min"], ends["max"])
    return ranges


def filters_of(run_id: str, rows: pa.Table) -> list[Blob]:
    """The filters of the key columns. Their ids start with `run_id` and a slash."""
    blobs = []
    for name in _key_columns(rows) if rows.num_rows >= FILTERED_FROM else ():
        keys = rows[name].drop_null().to_numpy()
        if len(keys):
            hashes, bits = _hashed(keys)
            words = np.zeros(len(keys) // _KEYS_PER_WORD + 1, "<u8")
            np.bitwise_or.at(words, _places(hashes, len(words)), bits)
            blobs.append(Blob(_filter_id(run_id, name), words.tobytes()))
    return blobs


class Lookup:
    """Some keys that are sought in one column."""

    def __init__(self, column: str, keys: Collection[int] | pa.ChunkedArray) -> None:
        values = keys if isinstance(keys, pa.ChunkedArray) else pa.array(keys, pa.int64())
        self.column = column
        self.keys: Ints = np.sort(pc.unique(values).drop_null().cast(pa.int64()).to_numpy())

    def candidates(
        self, runs: Mapping[str, Ranges], read_blobs: Callable[[Sequence[str]], Mapping[str, Blob]]
    ) -> Iterator[tuple[str, pa.Array]]:
        """The ids of the runs that cannot be ruled out, in order, each with the keys that it may hold."""
        in_range = []
        for run_id, ranges in runs.items():
            start, end = 0, len(self.keys)
            if self.column in ranges:
                lowest, highest = ranges[self.column]
                start, end = (
                    int(self.keys.searchsorted(lowest)),
                    int(self.keys.searchsorted(highest, "right")),
                )
            if start < end:
                in_range.append((run_id, slice(start, end)))
        hashes, bits = _hashed(self.keys)
        for first in range(0, len(in_range), _FILTERS_PER_QUERY):
            some = in_range[first : first + _FILTERS_PER_QUERY]
            filters = read_blobs([_filter_id(run_id, self.column) for run_id, _ in some])
            for run_id, part in some:
                keys = self.keys[part]
                if blob := filters.get(_filter_id(run_id, self.column)):
                    words = np.frombuffer(blob.data, "<u8")
                    keys = keys[words[_places(hashes[part], len(words))] & bits[part] == bits[part]]
                if len(keys):
                    yield run_id, pa.array(keys)


def _key_columns(rows: pa.Table) -> list[str]:
    return [field.name for field in rows.schema if field.name in KEY_COLUMNS and field.type == pa.int64()]


def _filter_id(run_id: str, column: str) -> str:
    return f"{run_id}/{column}.filter"


def _hashed(keys: Ints) -> tuple[Words, Words]:
    """For each key, 32 bits that choose its word, and the four bits that it sets there. Stores rely on it."""
    mixed = keys.view(np.uint64)
    for factor in 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53:  # MurmurHash3's last step
        mixed = (mixed ^ (mixed >> 33)) * np.uint64(factor)
    mixed ^= mixed >> 33
    bits = np.zeros_like(mixed)
    for shift in 0, 6, 12, 18:
        bits |= np.uint64(1) << ((mixed >> shift) & 63)
    return np.asarray(mixed >> 32, np.uint64), bits


def _places(hashes: Words, words: int) -> Ints:
    return ((hashes * np.uint64(words)) >> 32).view(np.int64)
