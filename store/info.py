"""Reads and changes the one record in which a store keeps its format, topics and settings."""

from collections.abc import Callable

from ..core.errors import CredstreamError
from ..core.store_info import StoreInfo
from .base import Store
from .schema import INFO

INFO_ID = "store"


def read_info(store: Store) -> StoreInfo:
    info = store.one(INFO, INFO_ID)
    if info is None:
        raise no_store_at(store.name)
    return info


def update_info(store: Store, change: Callable[[StoreInfo], object]) -> StoreInfo:
    """Lets `change` edit the store's info in place, and saves it, in one transaction."""

    def work() -> StoreInfo:
        info = read_info(store)
        change(info)
        store.put(INFO, [info])
        return info

    return store.atomically(work)


def no_store_at(name: str) -> CredstreamError:
    return CredstreamError(
        f"There is no credstream store at {name}. Name one with --store, or replay into it first."
    )
