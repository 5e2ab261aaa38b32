"""Opening a store: making it, checking its format, and upgrading an older one."""

import uuid
from pathlib import Path

from ..core.equations import Weights
from ..core.errors import CredstreamError, refuse_newer_format
from ..core.store_info import StoreInfo
from .backends.addresses import is_mongodb
from .base import Store
from .info import INFO_ID, no_store_at, read_info
from .schema import FORMAT_MARK, INFO, STORE_FORMAT, TABLES


def open_store(location: str, *, create: bool = False, to_copy_into: bool = False) -> Store:
    """Opens the store at a file name or a `mongodb://` address, and upgrades it if its format is older."""
    store = _connect(location, create)
    try:
        if mark := store.has_table(INFO) and store.one(FORMAT_MARK, INFO_ID):
            refuse_newer_format(f"The store {store.name}", mark.format, STORE_FORMAT)
            info = read_info(store) if mark.format == STORE_FORMAT else None
            if info is None or info.migration:
                from .upgrade.migration import migrate

                migrate(store, lambda: _connect(location, create=False))
                info = read_info(store)
            if info.is_partial_copy and not to_copy_into:
                raise CredstreamError(
                    f"The copy into {store.name} is not finished. Run `credstream copy` again."
                )
        elif create:
            _refuse_foreign_tables(store)
            store.retry_on_conflict(store.create_tables)
            store.retry_on_conflict(store.create_score_views)
            store.atomically(lambda: store.one(INFO, INFO_ID) or _initialise(store))
            store.scrub()  # so that the file alone is a store
        else:
            raise no_store_at(store.name)
    except BaseException:
        store.close()
        raise
    return store


def _connect(location: str, create: bool) -> Store:
    if is_mongodb(location):
        from .backends.mongodb import MongoStore

        return MongoStore(location)
    path = Path(location).expanduser()
    if not create and not path.exists():
        raise no_store_at(location)
    from .backends.sqlite import SqliteStore

    return SqliteStore(path.absolute())


def _refuse_foreign_tables(store: Store) -> None:
    # A store that is being created at this moment has its info table before any other.
    taken = [table.name for table in TABLES if store.has_table(table)]
    if taken and not store.has_table(INFO):
        raise CredstreamError(f"{store.name} holds another program's {', '.join(taken)}. Name a new --store.")


def _initialise(store: Store) -> StoreInfo:
    info = StoreInfo(INFO_ID, STORE_FORMAT, store_id=uuid.uuid4().hex[:12], weights=Weights())
    store.insert(INFO, [info])
    return info
