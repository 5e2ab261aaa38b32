"""What one transaction leaves for the cleaner to do. It holds ids only, so a deletion need not reach it."""

from collections.abc import Iterable
from itertools import chain

from msgspec import structs

from .values import Value


class PostRef(Value, array_like=True):
    id: str
    author_id: str
    created_at: int


class Changes(Value):
    deleted: list[PostRef] = []
    accounts: list[str] = []
    """Every account that changed."""
    buried: list[str] = []
    """The ids of deleted posts, stored or not, and of removed accounts. Copies of their words must go."""
    copies: list[str] = []
    """Retweets that were given a copy of their original's content."""
    rejects: list[str] = []

    @classmethod
    def of(cls, several: Iterable["Changes"]) -> "Changes":
        """Joins several into one."""
        return cls(*(list(chain(*lists)) for lists in zip(*map(structs.astuple, several), strict=True)))
