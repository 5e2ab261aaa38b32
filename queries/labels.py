"""Sets the user's labels on posts and accounts, and gives them to SQL as a table."""

from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core.errors import CredstreamError
from ..core.fields import now
from ..core.labels import KINDS, VERDICTS, Kind, Label, Verdict, meanings_of
from ..store.base import Store
from ..store.labels import (
    current_post_ids,
    label_holders,
    read_labels,
    remove_label,
    scan_labels,
    write_labels,
)
from ..store.reading import shown_account_ids
from .filters import encodable
from .resolving import NotFound, find_post_id, find_post_ids, is_link_to_post, require_account

if TYPE_CHECKING:
    from .database import Database

NO_LABEL = "none"


def label_table(db: "Database", kind: Kind) -> str:
    """The name of a table `(key, label, label_note, labelled_at)` of the labels on this kind of subject."""
    import pyarrow as pa

    from ..store.table.rows import key_of

    labels = [label for page in scan_labels(db.store, kind) for label in page]
    columns = {
        "key": pa.array([key_of(label.id) for label in labels], pa.int64()),
        "label": pa.array([label.verdict for label in labels], pa.string()),
        "label_note": pa.array([label.note for label in labels], pa.string()),
        "labelled_at": pa.array([label.labelled_at for label in labels], pa.int64()),
    }
    return db.add_unnamed(pa.table(columns))


def find_subjects(store: Store, kind: Kind, typed: Collection[str]) -> dict[str, str]:
    """Maps each typed id, handle or link to the id of the stored post or account that it names."""
    if kind == "post":
        ids = find_post_ids(store, typed)
        stored = current_post_ids(store, set(ids.values()))
        return {each: stored[post_id] for each, post_id in ids.items() if post_id in stored}
    found = {each: each for each in shown_account_ids(store, typed)}
    for each in set(typed) - found.keys():
        with suppress(NotFound):
            if not is_link_to_post(each):
                found[each] = require_account(store, each).id
    return found


def set_label(store: Store, typed: str, word: str, note: str | None = None) -> tuple[Kind, Label | None]:
    """Labels what `typed` names, or removes its label if the word is `none`.

    The label keeps its earlier note unless a new one is given. An empty note removes it.

    An id that belongs to both an account and a post means the account, unless the word fits only posts.
    """
    typed = encodable(typed.strip())
    ids = {kind: found for kind in KINDS if (found := find_subjects(store, kind, [typed]).get(typed))}
    is_removal = word.strip().lower() == NO_LABEL
    if "post" in ids:
        ids["post"] = label_holders(store, [ids["post"]])[ids["post"]]
    if is_removal and not ids:  # The label may have outlived its subject.
        subject_id = find_post_id(store, typed)
        ids = {kind: subject_id for kind in KINDS if read_labels(store, kind, [subject_id])}
    if not ids:
        raise NotFound(f"The store has no account or post {typed!r}.")
    if is_removal:
        kind = next((kind for kind in ids if read_labels(store, kind, [ids[kind]])), next(iter(ids)))
        remove_label(store, kind, ids[kind])
        return kind, None
    meanings = meanings_of(word)
    kind = next((kind for kind in ids if kind in meanings), next(iter(ids)))
    if kind not in meanings:
        raise CredstreamError(f"Label the {kind} {typed!r} {' or '.join(VERDICTS[kind])}.")
    if note is None and (earlier := read_labels(store, kind, [ids[kind]])):
        note = earlier[ids[kind]].note
    return kind, save_label(store, kind, ids[kind], meanings[kind], note)


def save_label(store: Store, kind: Kind, subject_id: str, verdict: Verdict, note: str | None) -> Label:
    label = Label(subject_id, verdict, now(), encodable(note) if note else None)
    write_labels(store, kind, [label])
    return label
