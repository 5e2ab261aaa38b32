"""Stores the labels of a user's table, for `import labels`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.labels import KINDS, Kind, Label
from ...queries.labels import find_subjects
from ...sources.lists.labels import LabelledRow, read_label_list
from ...store.base import Store
from ...store.labels import write_labels


class Imported(NamedTuple):
    posts: int
    accounts: int
    not_stored: list[str]
    """The file and line of each row whose post or account the store does not have."""


def import_labels(store: Store, table: Path | Sequence[Mapping[str, Any]]) -> Imported:
    """Stores nothing unless every row is clear. Of two rows for one post or account, the later wins."""
    origin, rows = read_label_list(table)
    stored_ids = {
        kind: find_subjects(store, kind, {row.candidates[kind].id for row in rows if kind in row.candidates})
        for kind in KINDS
    }
    _spare_authors(rows, stored_ids["post"])
    labels: dict[Kind, dict[str, Label]] = {kind: {} for kind in KINDS}
    not_stored = []
    for place, candidates in rows:
        for kind, label in candidates.items():
            if subject_id := stored_ids[kind].get(label.id):
                labels[kind][subject_id] = structs.replace(label, id=subject_id)
                break
        else:
            not_stored.append(place)
    if not any(labels.values()):
        raise CredstreamError(f"{origin} names no post or account of this store. Replay the posts first.")
    for kind, found in labels.items():
        write_labels(store, kind, list(found.values()))
    return Imported(len(labels["post"]), len(labels["account"]), not_stored)


def _spare_authors(rows: list[LabelledRow], stored_posts: Mapping[str, str]) -> None:
    """Decides whether `fake` beside both an `id` and a handle is about the post or about the account.

    If any such id is a stored post's, the table is of posts, and the handles only name their authors.
    """
    undecided = [row.candidates for row in rows if len({label.id for label in row.candidates.values()}) > 1]
    if any(candidates["post"].id in stored_posts for candidates in undecided):
        for candidates in undecided:
            del candidates["account"]
