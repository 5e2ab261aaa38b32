"""The ring of recent acts as it is stored: a record for each segment, and none beyond the ring."""

from collections.abc import Sequence

import numpy as np
import zstandard

from ..core.arrays import Ints
from ..core.coordination.acts import HEIGHT, Acts
from ..core.coordination.evidence import pack, unpack
from ..core.coordination.recent import SEGMENT, RecentActs
from .base import Store
from .groups import ACT_SEGMENTS, ActSegment


def load(store: Store, capacity: int) -> RecentActs:
    recent = RecentActs(capacity)
    for segments in store.scan(ACT_SEGMENTS):
        for segment in segments:
            recent.next_serial = int(segment.id) * SEGMENT
            recent.add(_acts(segment))
    return recent


def read_post_ids(store: Store, serials: Ints) -> list[str]:
    segments = store.get(ACT_SEGMENTS, set(map(_segment_id, serials.tolist())))
    found = ((segments.get(_segment_id(serial)), serial % SEGMENT) for serial in serials.tolist())
    return [key for segment, at in found if segment and (key := segment.post_ids[at])]


def append(store: Store, first_serial: int, post_ids: Sequence[str], acts: Acts) -> None:
    if filled := first_serial % SEGMENT:
        if tail := store.one(ACT_SEGMENTS, _segment_id(first_serial)):
            post_ids, acts = [*tail.post_ids, *post_ids], np.hstack([_acts(tail), acts])
        else:
            post_ids, acts = [*[""] * filled, *post_ids], np.hstack([np.zeros((HEIGHT, filled), int), acts])
    segments = [
        _segment(_segment_id(first_serial + at), post_ids[at : at + SEGMENT], acts[:, at : at + SEGMENT])
        for at in range(0, len(post_ids), SEGMENT)
    ]
    store.put(ACT_SEGMENTS, segments)


def clear(store: Store, serials: Ints) -> None:
    places: dict[str, list[int]] = {}
    for serial in serials.tolist():
        places.setdefault(_segment_id(serial), []).append(serial % SEGMENT)
    segments = []
    for segment in store.get(ACT_SEGMENTS, places).values():
        acts = _acts(segment).copy()
        for at in places[segment.id]:
            if at < len(segment.post_ids):
                acts[:, at], segment.post_ids[at] = 0, ""
        segments.append(_segment(segment.id, segment.post_ids, acts))
    store.put(ACT_SEGMENTS, [each for each in segments if any(each.post_ids)])
    store.delete(ACT_SEGMENTS, [each.id for each in segments if not any(each.post_ids)])


def trim(store: Store, oldest_segment: int) -> None:
    store.delete_between(ACT_SEGMENTS, "", _segment_id(oldest_segment * SEGMENT))


def _segment_id(serial: int) -> str:
    return f"{serial // SEGMENT:012}"


def _segment(segment_id: str, post_ids: Sequence[str], acts: Acts) -> ActSegment:
    return ActSegment(segment_id, list(post_ids), zstandard.compress(pack(acts), 1))


def _acts(segment: ActSegment) -> Acts:
    return unpack(zstandard.decompress(segment.acts))
