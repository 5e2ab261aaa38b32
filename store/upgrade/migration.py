"""Upgrades a store of an older format in place. One of format 1 passes through format 2."""

import logging
import time
from collections.abc import Callable
from functools import partial

import msgspec
from msgspec import structs

from ...core.errors import CredstreamError, Fenced
from ...core.store_info import Step, StoreInfo
from ...runtime.progress import progress_bar
from ..base import Store
from ..counters import forget_totals
from ..info import INFO_ID, read_info
from ..positions import fence_ingest
from ..schema import COUNTERS, FORMAT_MARK, INFO, STORE_FORMAT
from . import format_1, format_2
from .stages import count_records, finish_stage

log = logging.getLogger(__name__)

_TAKE_OVER_SECONDS = 5.0


def migrate(store: Store, reopen: Callable[[], Store]) -> None:
    """Upgrades the store. `reopen` gives a second connection, which reads while the first writes."""
    if store.is_read_only:
        raise CredstreamError(
            f"{store.name} has an older format and must be upgraded once, but it cannot be written to. "
            "Open a copy of it on a disk that can."
        )
    log.info(
        "Upgrading %s to format %s. This is done once, and is safe to interrupt.", store.name, STORE_FORMAT
    )
    if not store.atomically(partial(_shut_out_older_releases, store)):
        _wait_while_another_works(store)
    with reopen() as reader:
        from_2 = format_2.Upgrade(store, reader)
        stages = {**format_1.Upgrade(store, reader).stages, **from_2.stages}
        step = read_info(store).migration
        total = count_records(store, stages, step) if step else 0
        with progress_bar("Upgrading the store", total) as advance:
            while step := read_info(store).migration:
                try:
                    finish_stage(store, reader, stages, step, advance)
                except (Fenced, CredstreamError, msgspec.DecodeError, UnicodeError):
                    # Another process may have converted or dropped what this one was reading.
                    if read_info(store).migration == step:
                        raise
                    _wait_while_another_works(store)
                    if not read_info(store).migration:
                        from_2.replace_tables()  # This one may have made or dropped some too late.


def _shut_out_older_releases(store: Store) -> bool:
    """Gives the store the new format's info, which they cannot read. Returns False if it had that already."""
    mark = store.get(FORMAT_MARK, [INFO_ID])[INFO_ID]
    if mark.format == 1:
        info = StoreInfo(**structs.asdict(store.get(format_1.INFO, [INFO_ID])[INFO_ID]))
        info.migration = Step("prepare")
        forget_totals(store)
        store.delete(COUNTERS, [share.id for share in store.all(COUNTERS, "progress/")])
    elif mark.format == 2:
        info = StoreInfo(**structs.asdict(store.get(format_2.INFO, [INFO_ID])[INFO_ID]))
        if not info.migration:  # That release may have begun its own upgrade, whose stages go on.
            info.migration = Step("tables")
            if not info.is_partial_copy:
                format_2.fence_direct_writers(store)
    else:
        return False
    info.format = STORE_FORMAT
    store.put(INFO, [info])
    if not info.is_partial_copy:  # It may lack any table.
        fence_ingest(store)
    return True


def _wait_while_another_works(store: Store) -> None:
    step, since = None, 0.0
    while latest := read_info(store).migration:
        if latest != step:
            step, since = latest, time.monotonic()
        elif time.monotonic() > since + _TAKE_OVER_SECONDS:
            return
        time.sleep(0.1)
