"""Finding an account by what a person would type."""

from ...backends.schema import ACCOUNTS, BY_HANDLE
from ...backends.store import Store
from ...core.records import Account


def find_account(store: Store, id_or_handle: str) -> Account | None:
    """Ids come before handles; @ forces a handle. One that moved belongs to its latest holder."""
    wanted = id_or_handle.strip().encode(errors="replace").decode()
    if account := store.one(ACCOUNTS, wanted):
        return account
    holders = store.find(ACCOUNTS, BY_HANDLE, [wanted.removeprefix("@").lower()])
    return max(holders, key=lambda each: each.profile.as_of if each.profile else 0, default=None)
