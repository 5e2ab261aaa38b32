"""Runs the stages of an upgrade.

Each transaction rewrites one page of records and notes how far it came, so any command can resume the upgrade
after a kill. If several do, only one commits each page.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...core.errors import Fenced
from ...core.store_info import Step
from ...runtime.threads import read_ahead
from ..base import Store
from ..info import read_info
from ..schema import INFO, Table

Write = Callable[[], None]


class Rewrite(NamedTuple):
    """A stage that goes through a table."""

    table: Table[Any]
    convert: Callable[[list[Any]], Write]
    """Called on another thread with each page. What it returns is called in the page's transaction."""


Stages = Mapping[str, Rewrite | Callable[[], Write | None]]
"""By the name that the store records, in order. A function may run twice, but the `Write` it returns once."""


def count_records(store: Store, stages: Stages, step: Step) -> int:
    """About how many records the stages from this step on will go through."""
    names = list(stages)
    left = [stages[name] for name in names[names.index(step.stage) :]]
    tables = [stage.table for stage in left if isinstance(stage, Rewrite)]
    return sum(store.estimate(table) for table in tables if store.has_table(table))


def finish_stage(
    store: Store, reader: Store, stages: Stages, step: Step, advance: Callable[[int], None]
) -> None:
    """Runs a stage from this step on, and records the next. Raises `Fenced` if another process got ahead."""
    stage, last_write = stages[step.stage], None
    if isinstance(stage, Rewrite):
        pages = reader.sweep(stage.table, step.after)
        with read_ahead((after, len(page), stage.convert(page)) for page, after in pages) as converted:
            for after, count, write in converted:
                _commit(store, step, Step(step.stage, after), write)
                step = Step(step.stage, after)
                advance(count)
    else:
        last_write = stage()
    names = list(stages)
    following = names[names.index(step.stage) + 1 :]
    _commit(store, step, Step(following[0]) if following else None, last_write)


def _commit(store: Store, step: Step, following: Step | None, write: Write | None) -> None:
    def work() -> None:
        if read_info(store).migration != step:
            raise Fenced
        if write:
            write()
        info = read_info(store)  # `write` may have changed it.
        info.migration = following
        store.put(INFO, [info])

    store.atomically(work)
