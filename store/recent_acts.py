"""The ring of recent acts as it is stored: a record for each segment, and none beyond the ring."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import zstandard

from ..core.arrays import Ints, run_starts
from ..core.coordination.acts import HEIGHT, POST, Acts
from ..core.coordination.recent import SEGMENT, RecentActs
from ..core.stories.hashing import keys_of
from .base import Store
from .groups import ACT_SEGMENTS, ActSegment
from .packing import packed_ids, unpacked_ids


def load(store: Store, capacity: int) -> RecentActs:
    recent = RecentActs(capacity)
    for segments in store.scan(ACT_SEGMENTS):
        for segment in segments:
            recent.next_serial = int(segment.id) * SEGMENT
            recent.add(_unpacked(segment)[1])
    return recent


def read_post_ids(store: Store, serials: Ints) -> list[str]:
    found = (unpacked_ids(segment.post_ids).take(places) for segment, places in _holding(store, serials))
    return [key for post_ids in found for key in post_ids.to_pylist() if key]


def append(store: Store, first_serial: int, post_ids: pa.Array, acts: Acts) -> None:
    if filled := first_serial % SEGMENT:
        earlier_ids, earlier = pa.repeat("", filled), np.zeros((HEIGHT, filled), np.int64)
        if tail := store.one(ACT_SEGMENTS, _segment_id(first_serial)):
            earlier_ids, earlier = _unpacked(tail)
        post_ids, acts = pa.concat_arrays([earlier_ids, post_ids]), np.hstack([earlier, acts])
    segments = [
        _segment(_segment_id(first_serial + at), post_ids[at : at + SEGMENT], acts[:, at : at + SEGMENT])
        for at in range(0, len(post_ids), SEGMENT)
    ]
    store.put(ACT_SEGMENTS, segments)


def clear(store: Store, serials: Ints) -> None:
    kept, emptied = [], []
    for segment, places in _holding(store, serials):
        post_ids, acts = _unpacked(segment)
        acts[:, places[places < len(post_ids)]] = 0
        if acts.any():
            kept.append(_segment(segment.id, pc.if_else(acts[POST] != 0, post_ids, ""), acts))
        else:
            emptied.append(segment.id)
    store.put(ACT_SEGMENTS, kept)
    store.delete(ACT_SEGMENTS, emptied)


def trim(store: Store, oldest_segment: int) -> None:
    store.delete_between(ACT_SEGMENTS, "", _segment_id(oldest_segment * SEGMENT))


def _segment_id(serial: int) -> str:
    return f"{serial // SEGMENT:012}"


def _holding(store: Store, serials: Ints) -> list[tuple[ActSegment, Ints]]:
    """The stored segments that have some of these posts, and their places in each."""
    serials = np.sort(serials)
    parts = np.split(serials, run_starts(serials // SEGMENT))[1:]
    places = {_segment_id(part[0]): part % SEGMENT for part in parts}
    return [(segment, places[key]) for key, segment in store.get(ACT_SEGMENTS, places).items()]


def _segment(segment_id: str, post_ids: pa.Array, acts: Acts) -> ActSegment:
    data = np.delete(acts, POST, axis=0).astype("<i8").tobytes()
    return ActSegment(segment_id, packed_ids(post_ids), zstandard.compress(data, 1))


def _unpacked(segment: ActSegment) -> tuple[pa.Array, Acts]:
    post_ids = unpacked_ids(segment.post_ids)
    acts = np.frombuffer(zstandard.decompress(segment.acts), "<i8").reshape(HEIGHT - 1, -1)
    return post_ids, np.insert(acts, POST, keys_of(post_ids).view(np.int64), axis=0)
