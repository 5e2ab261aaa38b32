"""The user's labels. Each is stored under the id of its post or account, and is deleted with it."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec import structs

from ..core.labels import Kind, Label
from .base import LAST_ID, Store
from .schema import ACCOUNT_LABELS, ACCOUNTS, POST_LABELS, POSTS, Table

_TABLES: dict[Kind, Table[Label]] = {"post": POST_LABELS, "account": ACCOUNT_LABELS}
_STEP = 2000


def read_labels(store: Store, kind: Kind, ids: Collection[str]) -> dict[str, Label]:
    table = _TABLES[kind]
    # Most stores have none, and one query says so.
    return store.get(table, ids) if ids and store.between(table, "", LAST_ID, 1) else {}


def scan_labels(store: Store, kind: Kind) -> Iterator[list[Label]]:
    return store.scan(_TABLES[kind])


def write_labels(store: Store, kind: Kind, labels: Sequence[Label], *, overrule: bool = True) -> None:
    """Stores labels. Without `overrule`, a label replaces only an older one."""
    for start in range(0, len(labels), _STEP):
        some = labels[start : start + _STEP]
        store.atomically(partial(_put, store, _TABLES[kind], some, overrule))
        follow_subjects(store, kind, [label.id for label in some])  # in case one was deleted meanwhile


def remove_label(store: Store, kind: Kind, subject_id: str) -> None:
    store.atomically(lambda: store.delete(_TABLES[kind], [subject_id]))


def follow_subjects(store: Store, kind: Kind, ids: Collection[str]) -> None:
    """Deletes the labels of posts or accounts that are gone, and moves those whose subject has a new id."""

    def work() -> None:
        labels = store.get(table, labelled)
        current = current_ids(store, kind, labels)
        moved = [structs.replace(labels[old], id=new) for old, new in current.items() if new != old]
        _put(store, table, moved, overrule=False)
        store.delete(table, [key for key in labels if current.get(key) != key])

    table, labelled = _TABLES[kind], read_labels(store, kind, ids)
    if current_ids(store, kind, labelled) != {key: key for key in labelled}:
        store.atomically(work)


def _put(store: Store, table: Table[Label], labels: Sequence[Label], overrule: bool) -> None:
    old = {} if overrule else store.get(table, [label.id for label in labels])
    store.put(
        table, [new for new in labels if new.id not in old or old[new.id].labelled_at < new.labelled_at]
    )


def current_ids(store: Store, kind: Kind, ids: Collection[str]) -> dict[str, str]:
    """Maps each of these ids that is stored to the id that its post or account has now."""
    if kind == "post":
        posts = store.get(POSTS, ids).values()
        return {post.id: post.edit_of or post.id for post in posts if post.is_live or post.edit_of}
    accounts = store.get(ACCOUNTS, ids).values()
    return {
        account.id: account.same_as or account.id
        for account in accounts
        if account.same_as or account.is_shown or account.removed_until < 0
    }
