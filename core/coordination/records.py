"""Groups as they are stored. These are apart from their rules, which need numpy and Arrow."""

from typing import Literal

from ..fields import Network
from ..post import Value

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
    """The hash of its id, as in its acts."""
    network: Network
    cluster: str = ""
    """Also the id of its group, if the cluster is one."""
    ties: list[tuple[str, int]] = []
    """Each partner, and how many shared acts the tie needs. One of the two holds it."""


class Group(Value):
    id: str
    network: Network
    account_ids: list[str]
    """In order."""
    kinds: tuple[Kind, ...]
    shared_acts: int
    first_at: int
    last_at: int
    example_post_ids: list[str]
    periods: dict[str, bytes]
    """By topic, when it acted: the first and last time of each period."""
    former_ids: list[str] = []
    """Of the groups that merged into it."""

    @property
    def accounts(self) -> int:
        return len(self.account_ids)
