"""The stored copy of the ring of recent acts, from which a restarted analyst fills its memory."""

import numpy as np
import pyarrow as pa

from ...core.arrays import Ints
from ...core.coordination.acts import HEIGHT, POST, Acts
from ...core.coordination.recent import RecentActs
from .. import segments
from ..base import Store
from .groups import RECENT_ACTS

_MANIFEST_ID = "acts"
_ACT_COLUMNS = ["key" if row == POST else f"row_{row}" for row in range(HEIGHT)]
"""A column for each row of `Acts`."""


def load(store: Store, capacity: int) -> RecentActs:
    recent = RecentActs(capacity)
    recent.next_serial = 1 + max(
        (each.span[1] for each in segments.list_segments(store, RECENT_ACTS)), default=-1
    )

    def restore(rows: pa.Table) -> pa.Table:
        recent.restore(rows["serial"].to_numpy(), np.array([rows[name].to_numpy() for name in _ACT_COLUMNS]))
        return pa.table({})

    segments.read(store, RECENT_ACTS, ["serial", *_ACT_COLUMNS], restore)
    return recent


class Writer:
    """Call its methods inside a transaction. Posts are named by their keys, as in `Acts`."""

    def __init__(self, store: Store) -> None:
        self._segments = segments.Writer(store, RECENT_ACTS)

    def append(self, first_serial: int, post_ids: pa.Array, acts: Acts) -> None:
        columns = dict(zip(_ACT_COLUMNS, acts, strict=True))
        serials = first_serial + np.arange(len(post_ids))
        self._segments.append(_MANIFEST_ID, pa.table(columns | {"serial": serials, "id": post_ids}))

    def hide(self, posts: Ints) -> None:
        self._segments.hide(posts)

    def trim(self, oldest_serial: int) -> None:
        self._segments.drop_before(oldest_serial)

    def read_post_ids(self, posts: Ints) -> list[str]:
        return [key for rows in self._segments.find(["id"], key=posts) for key in rows["id"].to_pylist()]
