"""Who is in which group, for every query that needs to know."""

import pyarrow as pa

from ...store.table.rows import key_of
from ..database import Database
from .rows import require_group, visible_groups


def add_group_members(db: Database, *, public: bool = False) -> None:
    """Adds the view `group_members(author, group_id)`. It is empty until the store is analysed."""
    authors, ids = [], []
    for group in visible_groups(db.store, public=public):
        authors += map(key_of, group.account_ids)
        ids += [group.id] * group.accounts
    rows = {"author": pa.array(authors, pa.int64()), "group_id": pa.array(ids, pa.string())}
    db.add_table("group_members", pa.table(rows))


def resolve_group(db: Database, typed: str, *, public: bool = False) -> str:
    """The present id of the group that this id leads to, or `NotFound`. It also adds `group_members`."""
    add_group_members(db, public=public)
    return require_group(db.store, typed, public=public).id
