"""Hashing, look-up and grouping on whole integer columns, where numpy has no function or a slow one."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Hashes = NDArray[np.uint64]
Keys = Ints | Hashes


def hashes(texts: Iterable[str]) -> Ints:
    """A 64-bit hash of each text. Stores keep these hashes, so they must never change."""
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, texts)), np.uint64).view(np.int64)


def mix(values: Hashes) -> Hashes:
    """The finaliser of SplitMix64. It is one to one, and leaves zero as it is."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def hash_bits(values: Keys, bits: int) -> Ints:
    """A hash of that many bits. It is Fibonacci hashing, since the low bits of X's ids are mostly zero."""
    hashed = values.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashed >>= np.uint64(64 - bits)
    return hashed.view(np.int64)


def locate(keys: Keys, column: Keys) -> NDArray[np.intp]:
    """Where each key first is in the column, or -1."""
    keys, column = keys.view(np.int64), column.view(np.int64)
    if len(column) <= 2 * len(keys):
        return _look_up(keys, column)
    [rows] = _sift([column], keys)
    return np.append(rows, -1)[_look_up(keys, column[rows])]


def among(column: Keys, wanted: Keys) -> Mask:
    """`np.isin`, several times quicker."""
    found = np.zeros(len(column), np.bool_)
    found[occurrences([column], wanted)[0]] = True
    return found


def occurrences(columns: Iterable[Keys], wanted: Keys) -> tuple[Ints, Ints]:
    """Finds the wanted values in each column in turn. Returns their rows, and their places in `wanted`."""
    wanted, columns = wanted.view(np.int64), [column.view(np.int64) for column in columns]
    rows = _sift(columns, wanted)
    places = locate(np.concatenate([*map(np.take, columns, rows)]), wanted)
    return np.concatenate(rows)[places >= 0], places[places >= 0]


def numbered(values: pa.ChunkedArray | pa.Array) -> tuple[Ints, pa.Array]:
    """A number for each value, and the distinct values that they stand for."""
    encoded = pc.dictionary_encode(values)
    if isinstance(encoded, pa.ChunkedArray):
        if not encoded.num_chunks:
            return np.empty(0, np.int64), pa.array([], values.type)
        numbers = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks], dtype=np.int64)
        return numbers, encoded.chunks[-1].dictionary
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def codes(values: Ints) -> Ints:
    """Numbers the distinct values from 0, in order of first appearance."""
    return numbered(pa.array(values))[0]


def run_starts(ordered: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each run of equal values begins."""
    return np.flatnonzero(is_run_start(ordered))


def firsts(values: Ints) -> Mask:
    """Marks the first of each distinct value."""
    return is_run_start(np.maximum.accumulate(codes(values)))


def ranks(ordered: Ints) -> Ints:
    """Each row's place within its run of equal values."""
    places = np.arange(len(ordered))
    return places - np.maximum.accumulate(places * is_run_start(ordered))


def expand(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Lists every integer in the half-open ranges. Returns the number of its range, and the integer."""
    sizes = ends - starts
    numbers = np.repeat(np.arange(len(sizes)), sizes)
    return numbers, np.arange(len(numbers)) + (ends - sizes.cumsum())[numbers]


def portions(owners: Ints, costs: Ints, budget: int) -> Iterator[slice]:
    """Cuts rows that are sorted by owner into slices that cost about `budget`, never within an owner."""
    starts = run_starts(owners)
    spent = (costs.cumsum() - costs)[starts]
    cuts = [*starts[run_starts(spent // budget)].tolist(), len(owners)]
    return (slice(start, end) for start, end in pairwise(cuts))


def components(size: int, left: Ints, right: Ints) -> Ints:
    """For each node of a graph, the lowest node that it is connected to."""
    roots = np.arange(size)
    while ((one := roots[left]) != (other := roots[right])).any():
        np.minimum.at(roots, np.maximum(one, other), np.minimum(one, other))
        while ((above := roots[roots]) != roots).any():
            roots = above
    return roots


def is_run_start(ordered: NDArray[np.integer]) -> Mask:
    starts = np.ones(len(ordered), np.bool_)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def _sift(columns: Iterable[Keys], wanted: Keys) -> list[NDArray[np.intp]]:
    """For each column, the rows that have a wanted value, and a few others whose hashes collide."""
    bits = min(len(wanted).bit_length() + 6, 22)
    sieve = np.zeros(1 << bits, np.bool_)
    sieve[hash_bits(wanted, bits)] = True
    return [np.flatnonzero(sieve.take(hash_bits(column, bits))) for column in columns]


def _look_up(keys: Ints, column: Ints) -> NDArray[np.intp]:
    """`locate` through a hash table with one row to a slot. Colliding rows go to Arrow's slower look-up."""
    if not len(column):
        return np.full(len(keys), -1)
    bits = len(column).bit_length() + 2
    slots, table = hash_bits(column, bits), np.full(1 << bits, -1, np.int32)
    table[slots[::-1]] = np.arange(len(column), dtype=np.int32)[::-1]  # The last write stays.
    found = table.take(hash_bits(keys, bits)).astype(np.intp)
    if len(missed := np.flatnonzero((column.take(found) != keys) & (found >= 0))):
        rest = np.flatnonzero(column.take(table.take(slots)) != column)
        places = pc.index_in(pa.array(keys[missed]), pa.array(column[rest])).fill_null(-1)
        found[missed] = np.append(rest, -1)[places.to_numpy()]
    return found
