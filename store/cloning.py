"""Copies a store into an empty one, record by record."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import structs

from ..core.store_info import StoreInfo
from ..runtime.threads import read_ahead
from .base import LAST_ID, Store
from .counters import with_origin
from .opening import read_info, update_info
from .schema import (
    ACCOUNT_SCORES,
    ACCOUNTS,
    ATTACHMENTS,
    COUNTERS,
    INFO,
    POSITIONS,
    POST_SCORES,
    POSTS,
    Table,
)

_LARGE: tuple[Table[Any], ...] = (POSTS, POST_SCORES, ACCOUNTS, ACCOUNT_SCORES)
_NOT_COPIED = (INFO, POSITIONS, ATTACHMENTS)


def estimate_records(store: Store) -> int:
    return sum(map(store.estimate, _LARGE))


def is_blank(store: Store) -> bool:
    """Whether a clone would overwrite nothing: the store is new, or a copy into it did not finish."""
    info = read_info(store)
    is_used = info.topics or info.cutoff or info.kafka_topic or info.bundle
    tables = (*_LARGE, COUNTERS, POSITIONS)
    return info.is_partial_copy or not (is_used or any(store.between(t, "", LAST_ID, 1) for t in tables))


def clone(source: Store, target: Store, tables: Sequence[Table[Any]], advance: Callable[[int], None]) -> None:
    """Makes `target` the source as it was at one moment, but with an id of its own and no Kafka topic."""
    update_info(target, lambda info: setattr(info, "is_partial_copy", True))
    for table in tables:
        if table is not INFO:
            target.drop_table(table)
    tables = list(filter(source.has_table, tables))
    target.create_tables(tables, with_indexes=False)
    info = read_info(source)
    with read_ahead(source.dump(tables)) as pages:
        for table, records, deleted, is_first_pass in pages:
            if table is INFO and records:
                info = records[-1]
            if table not in _NOT_COPIED:
                (target.insert if is_first_pass else target.put)(table, records)
                target.delete(table, deleted)
                advance(len(records) if is_first_pass and table in _LARGE else 0)
    target.create_tables(tables)

    def finish(own: StoreInfo) -> None:
        shares = target.all(COUNTERS)
        target.delete(COUNTERS, [share.id for share in shares])
        target.put(COUNTERS, [structs.replace(each, id=with_origin(each, info.store_id)) for each in shares])
        for name, value in structs.asdict(info).items():
            if name not in ("store_id", "kafka_topic", "kafka_topic_id"):
                setattr(own, name, value)

    update_info(target, finish)
