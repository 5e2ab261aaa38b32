"""The user's own models, kept with the scores that they made."""

from collections.abc import Mapping

import msgspec

from ..core.store_info import StoreInfo
from .base import LAST_ID, Store
from .info import update_info
from .schema import BUNDLES, Blob

_PIECE_BYTES = 4 * 2**20  # MongoDB's documents end at 16 MiB


def save_bundle(store: Store, version: str | None, files: Mapping[str, bytes]) -> None:
    """Makes this bundle the one that scores the store.

    A `version` of None goes back to the shipped models.
    """
    data = msgspec.msgpack.encode(dict(files)) if version else b""
    starts = range(0, len(data), _PIECE_BYTES)

    def change(info: StoreInfo) -> None:
        info.bundle = version
        store.delete_between(BUNDLES, "", LAST_ID)
        store.insert(BUNDLES, [Blob(f"{version}/{at:012}", data[at : at + _PIECE_BYTES]) for at in starts])

    update_info(store, change)


def read_bundle(store: Store, version: str) -> dict[str, bytes] | None:
    """The bundle's files. None if the store has only its version, which is all that format 1 recorded."""
    data = b"".join(piece.data for piece in store.all(BUNDLES, f"{version}/"))
    return msgspec.msgpack.decode(data, type=dict[str, bytes]) if data else None
