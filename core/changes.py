"""What one transaction did to posts and accounts. It holds ids only, so a deletion need not reach it."""

from collections.abc import Iterable
from itertools import chain

from msgspec import structs

from .values import Value


class PostRef(Value, array_like=True):
    id: str
    author_id: str
    created_at: int


class Changes(Value):
    added: list[PostRef] = []
    edited: list[PostRef] = []
    """Posts whose text, author or other input to the models changed."""
    recounted: list[PostRef] = []
    """Posts in which only something else changed, such as a count or a topic."""
    deleted: list[PostRef] = []
    accounts: list[str] = []
    """Every account that changed, the authors of the posts above among them."""
    forgotten: list[str] = []
    """Accounts whose record retention has removed."""
    buried: list[str] = []
    """The ids of deleted posts, stored or not, and of removed accounts. Copies of their words must go."""
    copies: list[str] = []
    """Retweets that were given a copy of their original's content."""
    rejects: list[str] = []

    @classmethod
    def of(cls, several: Iterable["Changes"]) -> "Changes":
        """Joins several into one."""
        return cls(*(list(chain(*lists)) for lists in zip(*map(structs.astuple, several), strict=True)))
