"""The stored records of groups. Unlike the rest of the package, this module loads neither numpy nor Arrow."""

from typing import Literal

from ..fields import Network
from ..values import Value

ID_PREFIX = "group-"
Kind = Literal["retweet", "reply", "link", "text"]
KINDS: tuple[Kind, ...] = ("retweet", "reply", "link", "text")


class Evidence(Value):
    """The newest posts that tie one account to others, oldest first: ids and hashes, and no content."""

    id: str
    post_ids: list[str] = []
    topics: list[tuple[str, ...]] = []
    acts: bytes = b""


class Member(Value):
    """An account with a tie."""

    id: str
    key: int
    """The hash of the account's id, as in `Acts`."""
    network: Network
    cluster: str = ""
    """The id of its cluster. If the cluster is a group, the group has the same id."""
    ties: list[tuple[str, int]] = []
    """Each partner's id, and how many shared acts the tie needs to stand. Either end may record a tie."""


class Group(Value):
    id: str
    network: Network
    account_ids: list[str]
    """Sorted."""
    kinds: tuple[Kind, ...]
    shared_acts: int
    first_at: int
    last_at: int
    example_post_ids: list[str]
    periods: dict[str, bytes]
    """When the group acted on each topic: the packed first and last times of its periods."""
    former_ids: list[str] = []
    """The ids of the groups that merged into this group."""

    @property
    def accounts(self) -> int:
        return len(self.account_ids)
