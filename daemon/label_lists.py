"""Imports a table of labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from ..core.errors import CredstreamError
from ..core.fields import now
from ..core.labels import KINDS, Kind, Label, meanings_of
from ..queries.labels import NO_LABEL, find_subjects
from ..runtime.table_files import read_records, read_table
from ..sources.formats.times import read_time
from ..sources.formats.values import BadRecord
from ..sources.tables.cells import MISSING
from ..sources.tables.ids import plain_id
from ..store.base import Store
from ..store.labels import write_labels

_COLUMNS = {
    "post_id": ("tweet_id", "status_id", "post"),
    "account_id": ("user_id", "author_id", "account", "handle", "screen_name", "username"),
    "id": ("id_str", "url"),
    "label": ("verdict",),
    "note": ("label_note", "notes", "comment"),
    "labelled_at": (),
}
_UNLABELLED = {each.lower() for each in MISSING} | {NO_LABEL, "unlabelled", "unlabeled"}


class Imported(NamedTuple):
    posts: int
    accounts: int
    not_stored: list[str]
    """The places of the rows whose post or account the store does not have."""


def import_labels(store: Store, table: Path | Sequence[Mapping[str, Any]]) -> Imported:
    """Nothing is stored unless every row is clear. Of two rows for one subject, the later stands."""
    if isinstance(table, Path):
        origin, rows = str(table), read_table(table, _COLUMNS, ["label"])
    else:
        origin, rows = "The table", read_records("The table", table, _COLUMNS, ["label"])
    readings, started = [], now()
    for place, cells in rows:
        try:
            if cells["label"].lower() not in _UNLABELLED:
                readings.append((place, _readings(cells, started)))
        except (CredstreamError, BadRecord) as error:
            raise CredstreamError(f"{place}: {str(error).rstrip('.')}. No label was stored.") from None
    if not readings:
        raise CredstreamError(f"{origin} has no row with a label.")

    ids = {
        kind: find_subjects(store, kind, {each[kind].id for _, each in readings if kind in each})
        for kind in KINDS
    }
    labels: dict[Kind, dict[str, Label]] = {kind: {} for kind in KINDS}
    not_stored = []
    for place, each in readings:
        if kind := next((kind for kind, label in each.items() if label.id in ids[kind]), None):
            subject_id = ids[kind][each[kind].id]
            labels[kind][subject_id] = structs.replace(each[kind], id=subject_id)
        else:
            not_stored.append(place)
    if not any(labels.values()):
        raise CredstreamError(f"{origin} names no post or account of this store. Replay the posts first.")
    for kind, found in labels.items():
        write_labels(store, kind, list(found.values()))
    return Imported(len(labels["post"]), len(labels["account"]), not_stored)


def _readings(cells: dict[str, str], started: int) -> dict[Kind, Label]:
    """Under the id as it is typed. There are two only for a word like `fake` beside a plain `id`."""
    meanings = meanings_of(cells["label"])
    filled = {name: cell for name, cell in cells.items() if cell not in MISSING}
    subjects = {kind: filled[f"{kind}_id"] for kind in meanings if f"{kind}_id" in filled}
    if len(subjects) > 1:  # a table of posts that also names their authors
        del subjects["account"]
    if not subjects and "id" in filled:
        subjects = dict.fromkeys(meanings, filled["id"])
    if not subjects:
        wanted = " or ".join(f"{kind}_id" for kind in meanings)
        raise CredstreamError(f"the label {cells['label']!r} needs a filled column {wanted}")
    labelled_at = read_time(filled["labelled_at"]) if "labelled_at" in filled else started
    return {
        kind: Label(plain_id(typed), meanings[kind], labelled_at, filled.get("note"))
        for kind, typed in subjects.items()
    }
