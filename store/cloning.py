"""Copies a store into another, record by record, and remembers which store it is a copy of."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from uuid import uuid4

import pyarrow as pa
from msgspec import structs

from ..core.errors import CredstreamError
from ..core.values import Value
from ..runtime.threads import read_ahead
from . import schema
from .analyses.factchecks import DERIVED, IMPORTED, read_catalogue
from .annotations import ANNOTATIONS
from .base import LAST_ID, Drafts, Page, Store
from .counters import read_ledger_by_store, with_origin
from .info import read_info, update_info
from .inputs import INPUTS
from .notices import OUTBOX
from .ratings import RATINGS, read_ratings
from .schema import ACCOUNTS, COUNTERS, INFO, POSITIONS, POSTS, SCORE_PAGES, Table
from .table import segments
from .table.rows import TABLES
from .table.score_pages import pages_of

_LARGE: tuple[Table[Any], ...] = (POSTS, ACCOUNTS)
_NOT_COPIED = (INFO, POSITIONS)
_MARK_ID = "copy"


class CopyMark(Value):
    """Says that a store is a backup."""

    id: str
    of_store: str | None
    """The id of the store that it copies. None once another has been merged into it."""
    digests: dict[str, str] = {}
    """Of each thing that a user can change, as it was copied."""
    receipt: str | None = None
    """The id of a record that the copy left in its source. A source without it has been set back since."""


COPY_MARKS = Table("copy_mark", CopyMark)
EVERY_TABLE = (*schema.TABLES, RATINGS, ANNOTATIONS, INPUTS, *OUTBOX, *IMPORTED, *DERIVED)
"""What a copy takes along."""


def estimate_records(store: Store) -> int:
    return sum(map(store.estimate, _LARGE))


def is_blank(store: Store) -> bool:
    """Whether a clone would overwrite nothing: the store is new, or a copy into it did not finish."""
    info = read_info(store)
    is_used = info.topics or info.cutoff or info.kafka_topic or info.bundle
    has_lists = read_ratings(store) or read_catalogue(store)
    tables = (*_LARGE, COUNTERS, POSITIONS)
    return info.is_partial_copy or not (
        is_used or has_lists or any(store.between(t, "", LAST_ID, 1) for t in tables)
    )


def read_mark(store: Store) -> CopyMark | None:
    return store.one(COPY_MARKS, _MARK_ID) if store.has_table(COPY_MARKS) else None


def save_mark(
    store: Store, of_store: str | None, digests: dict[str, str], receipt: str | None = None
) -> None:
    store.retry_on_conflict(lambda: store.create_tables([COPY_MARKS]))
    store.atomically(lambda: store.put(COPY_MARKS, [CopyMark(_MARK_ID, of_store, digests, receipt)]))


def leave_receipt(source: Store) -> str | None:
    """Records in a store that it has been copied. Returns None if the store may only be read."""
    receipt = CopyMark(f"receipt/{uuid4().hex}", None)
    try:
        source.retry_on_conflict(lambda: source.create_tables([COPY_MARKS]))
        source.atomically(lambda: source.put(COPY_MARKS, [receipt]))
    except CredstreamError:
        return None
    return receipt.id


def is_older_than_backup(source: Store, backup: Store) -> bool:
    """Whether the source is in a state from before its last copy, as after restoring a disk."""
    mark = read_mark(backup)
    if not (mark and mark.receipt):
        return False
    return not (source.has_table(COPY_MARKS) and source.one(COPY_MARKS, mark.receipt))


def is_backup_of(source: Store, target: Store) -> bool:
    source_id = read_info(source).store_id
    if mark := read_mark(target):
        return mark.of_store == source_id
    # Earlier releases left no mark. Their backup has read nothing but what the source has read.
    readers = read_ledger_by_store(target).keys()
    return source_id in readers and readers <= {source_id, *read_ledger_by_store(source)} - {""}


def clone(
    source: Store,
    target: Store,
    tables: Sequence[Table[Any]],
    advance: Callable[[int], None],
    check_target: Callable[[], None],
) -> None:
    """Makes `target` the source as it was at one moment, but with an id of its own and no Kafka topic.

    What the target held stays whole until the copy is. `check_target` may raise, to keep it after all.
    """
    info, own_id = read_info(source), read_info(target).store_id
    check_target()
    with _writing_anew(target, [*tables, COPY_MARKS]) as drafts:
        target.create_tables(list(drafts.values()), with_indexes=False)
        with read_ahead(_pages(source, tables, target.has_score_views)) as pages:
            for table, records, deleted, is_first_pass in pages:
                if table is INFO and records:
                    info = records[-1]
                if table not in _NOT_COPIED:
                    (target.insert if is_first_pass else target.put)(drafts[table.name], records)
                    target.delete(drafts[table.name], deleted)
                    advance(len(records) if is_first_pass and table in _LARGE else 0)
        target.create_tables(list(drafts.values()))
        counters = drafts[COUNTERS.name]
        shares = target.all(counters)
        target.delete(counters, [share.id for share in shares])
        target.put(counters, [structs.replace(each, id=with_origin(each, info.store_id)) for each in shares])
        target.put(drafts[COPY_MARKS.name], [CopyMark(_MARK_ID, info.store_id)])
        own = structs.replace(info, store_id=own_id, kafka_topic=None, kafka_topic_id=None)
        target.put(drafts[INFO.name], [own])
        if drafts[INFO.name] is not INFO:  # Beside drafts, the old tables could still be written to.
            check_target()


def _pages(source: Store, tables: Sequence[Table[Any]], with_score_pages: bool) -> Iterator[Page]:
    """The source's records. Pages of scores are left out or made, if only one of the stores keeps them."""
    copied = [each for each in tables if with_score_pages or each not in SCORE_PAGES.values()]
    copied = list(filter(source.has_table, copied))
    if source.has_score_views or not with_score_pages:
        yield from source.dump(copied)
        return
    with source.snapshot():
        yield from source.dump(copied)
        for table in TABLES:
            for segment in segments.list_all(source, table):
                [columns] = segments.read(source, table, [segment], ["row", *table.scores.names])
                yield Page(SCORE_PAGES[table.name], pages_of(table, segment, pa.table(columns)))


def _writing_anew(target: Store, tables: Sequence[Table[Any]]) -> AbstractContextManager[Drafts]:
    if not is_blank(target):
        return target.replacing(tables)
    # With nothing to keep, writing in place spares SQLite a log as large as the store.
    update_info(target, lambda info: setattr(info, "is_partial_copy", True))
    for table in tables:
        if table is not INFO:
            target.drop_table(table)
    return nullcontext({table.name: table for table in tables})
