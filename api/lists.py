"""The rows that only the Python interface returns: a store's labels, and its rejected records."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from .core.fields import to_datetime
from .core.labels import KINDS, Kind, Label
from .queries.rows import Rows
from .store.base import Store
from .store.labels import scan_labels
from .store.rejects import read_rejects


class LabelRow(Struct):
    """A label in the form that `import labels` reads."""

    post_id: str | None
    account_id: str | None
    label: str
    note: str | None
    labelled_at: datetime


class RejectRow(Struct):
    origin: str
    line: int
    reason: str


def labels(store: Store) -> Rows:
    def pages() -> Iterator[list[LabelRow]]:
        for kind in KINDS:
            for page in scan_labels(store, kind):
                yield [_row(kind, label) for label in page]

    return Rows(LabelRow, pages())


def rejects(store: Store) -> Rows:
    found = sorted((each.origin, each.line, each.reason) for each in read_rejects(store))
    return Rows(RejectRow, [[RejectRow(*each) for each in found]])


def _row(kind: Kind, label: Label) -> LabelRow:
    post_id, account_id = (label.id, None) if kind == "post" else (None, label.id)
    return LabelRow(post_id, account_id, label.verdict, label.note, to_datetime(label.labelled_at))
