"""What the models are given, and what they answer. A score that is None has a reason beside it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from .post import Value
from .records import Account, Badge, StoredPost


class PostScore(Value):
    id: str
    model: str
    next_mention_verified: float | None = None
    text_trust: float | None = None
    """Not kept for a retweet without text of its own: readers take its original's."""
    text_trust_reason: str | None = None


class AccountScore(Value):
    id: str
    model: str | None
    """None on a record that holds only the revision."""
    revision: int
    predicted_class: int | None = None
    authenticity: float | None = None
    authenticity_reason: str | None = None
    written_at: int = 0


class Timeline(Value):
    """Consecutive live posts of one account, ordered by (created_at, id), as stored: no text is joined."""

    posts: Sequence[StoredPost]
    wanted: Sequence[int]
    """Indexes of the posts to score. Before each stand all its predecessors, or `history_depth` of them."""


class AccountView(Value):
    account: Account
    recent: Sequence[StoredPost]
    """Its newest posts, at most `history_depth`, oldest first, with retweets' text joined."""


class Models(Protocol):
    @property
    def version(self) -> str: ...

    @property
    def history_depth(self) -> int:
        """How many of an account's earlier posts the models look at."""

    def score_posts(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> list[PostScore]:
        """`badges` covers the first account mentioned in each post, even if it was seen only later."""

    def score_accounts(self, views: Sequence[AccountView]) -> list[AccountScore]: ...
