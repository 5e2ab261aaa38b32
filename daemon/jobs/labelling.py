"""Stores the labels of a user's table, for `import labels`."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.labels import KINDS, Kind, Label
from ...queries.labels import find_subjects
from ...sources.lists.labels import LabelledRow, read_label_list
from ...store.base import Store
from ...store.labels import label_holders, read_labels, write_labels

log = logging.getLogger(__name__)


class Imported(NamedTuple):
    posts: int
    accounts: int
    not_stored: list[str]
    """The file and line of each row whose post or account the store does not have."""


class _Vote(NamedTuple):
    place: str
    label: Label
    is_own: bool
    """False if the row names a retweet of the post."""


def import_labels(store: Store, table: Path | Sequence[Mapping[str, Any]]) -> Imported:
    """Stores nothing unless every row is clear. A row without a note keeps the stored one."""
    origin, rows = read_label_list(table)
    stored_ids = {}
    for kind in KINDS:
        ids = {row.candidates[kind].id for row in rows if kind in row.candidates}
        stored_ids[kind] = find_subjects(store, kind, ids)
    _drop_author_labels(rows, stored_ids["post"])
    holders = label_holders(store, set(stored_ids["post"].values()))
    votes: dict[Kind, dict[str, list[_Vote]]] = {kind: defaultdict(list) for kind in KINDS}
    not_stored = []
    for place, candidates in rows:
        for kind, label in candidates.items():
            if subject_id := stored_ids[kind].get(label.id):
                holder = holders[subject_id] if kind == "post" else subject_id
                votes[kind][holder].append(_Vote(place, label, is_own=holder == subject_id))
                break
        else:
            not_stored.append(place)
    if not any(votes.values()):
        raise CredstreamError(f"{origin} names no post or account of this store. Replay the posts first.")
    for kind in KINDS:
        earlier = read_labels(store, kind, votes[kind])
        labels = [_decide(kind, key, each, earlier.get(key)) for key, each in votes[kind].items()]
        write_labels(store, kind, labels)
    return Imported(len(votes["post"]), len(votes["account"]), not_stored)


def _decide(kind: Kind, subject_id: str, votes: list[_Vote], earlier: Label | None) -> Label:
    """The last of the subject's own rows wins, or else the last of its retweets' rows."""
    winner = ([vote for vote in votes if vote.is_own] or votes)[-1]
    verdict = winner.label.verdict
    overruled = [vote for vote in votes if vote.label.verdict != verdict]
    if overruled:
        log.warning(
            "Two verdicts on the %s %s: took %s from %s, and not %s from %s.",
            *(kind, subject_id, verdict, winner.place, overruled[0].label.verdict, overruled[0].place),
        )
    notes = [vote.label.note for vote in votes if vote.label.note and vote.label.verdict == verdict]
    note = winner.label.note or (notes[-1] if notes else None) or (earlier.note if earlier else None)
    return structs.replace(winner.label, id=subject_id, note=note)


def _drop_author_labels(rows: list[LabelledRow], stored_posts: Mapping[str, str]) -> None:
    """Decides whether `fake` beside both an `id` and a handle is about the post or about the account.

    If any such id is a stored post's, the table is of posts, and the handles only name their authors.
    """
    undecided = [row.candidates for row in rows if len({label.id for label in row.candidates.values()}) > 1]
    if any(candidates["post"].id in stored_posts for candidates in undecided):
        for candidates in undecided:
            del candidates["account"]
