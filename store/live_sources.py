"""What the live sources read from a store, and the one record that each writes."""

from collections.abc import Callable, Collection

from ..core.records import Account, StoredPost
from ..core.source_state import SourceState
from .base import Store
from .schema import ACCOUNTS, BY_TIMELINE, POSTS, SOURCES, R, Table

PAGE = 1000


def read_state(store: Store, source: str) -> SourceState:
    return store.one(SOURCES, source) or SourceState(source)


def save_state(store: Store, current: Callable[[], SourceState]) -> SourceState:
    """Saves a source's state. `current` is called inside the transaction, so the later save is the newer."""

    def save() -> SourceState:
        state = current()
        store.put(SOURCES, [state])
        return state

    return store.atomically(save)


def is_new_post(store: Store, post_id: str) -> bool:
    known = store.one(POSTS, post_id)
    return not (known and (known.top_level or known.deleted))


def stored_posts(store: Store, post_ids: Collection[str]) -> dict[str, StoredPost]:
    """The records under these ids, including those that are not live posts."""
    ids = list(post_ids)
    found: dict[str, StoredPost] = {}
    for start in range(0, len(ids), PAGE):
        found |= store.get(POSTS, ids[start : start + PAGE])
    return found


def posts_by(store: Store, account_id: str) -> list[StoredPost]:
    return store.find(POSTS, BY_TIMELINE, [account_id])


def posts_after(store: Store, last_id: str) -> list[StoredPost]:
    """The next page of posts in order of id, including records that are not live. Empty at the end."""
    return _after(store, POSTS, last_id)


def accounts_after(store: Store, last_id: str) -> list[Account]:
    return _after(store, ACCOUNTS, last_id)


def _after(store: Store, table: Table[R], last_id: str) -> list[R]:
    return store.between(table, last_id + "\x01", "\x7f", PAGE)  # ids are printable ASCII
