"""How a post came into a store. A network can withdraw only the posts that were collected from it.

A record's `origins` is a set of the bits below, because one post can come in several ways.
"""

from collections.abc import Mapping
from typing import Final, Literal

from .fields import Network

COLLECTED: Final = 1
"""A live source received it."""
ARCHIVED: Final = 2
"""The user supplied it, in a file, a pipe or Python."""
EARLIER: Final = 4
"""A release that recorded no origins stored it."""
EXPIRED: Final = 8
"""Only on a tombstone: the post was not deleted, but was too old for this store."""

Origin = Literal[1, 2, 4]
EarlierOrigins = Mapping[Network, Origin]
"""What `EARLIER` stands for in one store, by network. It stays `EARLIER` until the user has answered."""


def resolved_origins(origins: int, network: Network | None, earlier: EarlierOrigins) -> int:
    """The origins, with `EARLIER` replaced by what the store knows about it."""
    if origins & EARLIER and network:
        return origins & ~EARLIER | earlier.get(network, ARCHIVED)
    return origins


def is_only_collected(origins: int, network: Network | None, earlier: EarlierOrigins) -> bool:
    """Whether the network may withdraw it. What an archive also holds, or may hold, is the user's."""
    return resolved_origins(origins, network, earlier) == COLLECTED
