"""The list of what was read into a store, and what it tells about the posts of earlier releases."""

from collections.abc import Collection
from functools import partial

from msgspec import structs

from ..core.fields import Network, now, to_datetime
from ..core.inputs import Input
from ..core.origins import ARCHIVED, COLLECTED, EARLIER, Origin
from ..core.store_info import StoreInfo
from ..core.values import Value
from .base import Store
from .counters import read_sums
from .info import read_info, update_info
from .schema import Table


class _Listed(Value):
    id: str
    input: Input


INPUTS = Table("inputs", _Listed)
"""Created when the first input is added."""


def read_inputs(store: Store) -> list[Input]:
    """The inputs, oldest first."""
    listed = store.all(INPUTS) if store.has_table(INPUTS) else []
    return sorted((each.input for each in listed), key=lambda each: (each.read_at, each.name))


def add_inputs(store: Store, inputs: Collection[Input], instead_of: Collection[Input] = ()) -> None:
    """Lists these inputs and unlists those `instead_of`. An input that is listed already keeps its time."""

    def add(some: list[Input]) -> None:
        new = {each.key: structs.replace(each, read_at=each.read_at or moment) for each in some}
        store.insert(INPUTS, [_Listed(key, new[key]) for key in new.keys() - store.get(INPUTS, new).keys()])

    moment, waiting, outdated = to_datetime(now()), list(inputs), [each.key for each in instead_of]
    store.retry_on_conflict(lambda: store.create_tables([INPUTS]))
    # Later inputs would blur what the list tells about the earlier posts. An upgraded store has no list yet.
    if read_info(store).earlier_origins is None and (read_inputs(store) or not _networks(store)):
        record_earlier_origins(store, {})
    for start in range(0, len(waiting), INPUTS.page):
        store.atomically(partial(add, waiting[start : start + INPUTS.page]))
    for start in range(0, len(outdated), INPUTS.page):
        store.atomically(partial(store.delete, INPUTS, outdated[start : start + INPUTS.page]))


def read_earlier_origins(store: Store) -> dict[Network, Origin]:
    """How each network's posts came, of those stored by a release that did not record it.

    `EARLIER` means that the inputs do not tell, and that the user has not answered yet.
    """
    recorded = read_info(store).earlier_origins
    if recorded is not None:
        return recorded
    inputs = read_inputs(store)
    kinds = {each.kind for each in inputs}
    followed = {each.name for each in inputs if each.kind == "live"}
    origins: dict[Network, Origin] = {}
    for network in _networks(store):
        if "unrecorded" in kinds:
            origins[network] = EARLIER
        elif network not in followed:
            origins[network] = ARCHIVED
        else:
            origins[network] = COLLECTED if kinds == {"live"} else EARLIER
    return origins


def record_earlier_origins(store: Store, answers: dict[Network, Origin]) -> None:
    """Keeps these answers in the store, beside what was known about the other networks."""
    known = read_earlier_origins(store)

    def change(info: StoreInfo) -> None:
        info.earlier_origins = known | (info.earlier_origins or {}) | answers

    update_info(store, change)


def _networks(store: Store) -> list[Network]:
    return sorted({network for (network, _), sums in read_sums(store).items() if sums.posts})
