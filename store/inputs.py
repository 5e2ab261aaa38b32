"""The list of what was read into a store."""

from collections.abc import Collection
from functools import partial

from msgspec import structs

from ..core.fields import now, to_datetime
from ..core.inputs import Input
from ..core.values import Value
from .base import Store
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
    store.outlasting_conflicts(lambda: store.create_tables([INPUTS]))
    for start in range(0, len(waiting), INPUTS.page):
        store.atomically(partial(add, waiting[start : start + INPUTS.page]))
    for start in range(0, len(outdated), INPUTS.page):
        store.atomically(partial(store.delete, INPUTS, outdated[start : start + INPUTS.page]))
