"""How far ingest has read the bus, and what was missed."""

import uuid

from ..core.events import Gap
from ..core.fields import LOCAL_BUS, now
from ..core.source_state import SourceState
from .base import Store
from .schema import GAPS, POSITIONS, SOURCES, Position

_LOCAL_POSITIONS_KEPT = 50


def position_id(bus_identity: str, partition: int) -> str:
    return f"{bus_identity}/{partition}"


def stored_offsets(store: Store, bus_identity: str) -> dict[int, int]:
    positions = store.all(POSITIONS, f"{bus_identity}/")
    return {int(position.id.rpartition("/")[2]): position.offset for position in positions}


def start_at(store: Store, bus_identity: str, offsets: dict[int, int]) -> None:
    store.put(POSITIONS, [Position(position_id(bus_identity, each), at) for each, at in offsets.items()])


def fence_ingest(store: Store) -> None:
    """Makes every ingest batch that is under way fail, so that it starts again with the new store info.

    Call it inside the transaction that changes the info.
    """
    store.put(POSITIONS, [Position(each.id, each.offset, "", now()) for each in store.all(POSITIONS)])


def forget_bus(store: Store, bus_identity: str) -> None:
    store.delete(POSITIONS, [each.id for each in store.all(POSITIONS, f"{bus_identity}/")])


def forget_old_buses(store: Store) -> None:
    """Deletes the old positions of in-process buses, which are left when a command is killed."""
    positions = sorted(store.all(POSITIONS, LOCAL_BUS), key=lambda each: -each.changed_at)
    store.delete(POSITIONS, [each.id for each in positions[_LOCAL_POSITIONS_KEPT:]])


def record_loss_on_bus(store: Store, reason: str) -> None:
    store.put(GAPS, [Gap(f"bus-{uuid.uuid4().hex}", None, now(), now(), reason)])


def read_gaps(store: Store) -> list[Gap]:
    """The periods in which posts were missed, oldest first."""
    return sorted(store.all(GAPS), key=lambda gap: gap.start)


def read_source_states(store: Store) -> list[SourceState]:
    return store.all(SOURCES)
