"""Tells equal rows without ids apart, where the times are too rough to show that they are one post."""

from ...core.fields import DAY
from ...core.post import Post, derived_id

_MINUTE = 60_000


class Repeats:
    """Numbers one table's equal rows in their order, so every replay gives them the same ids.

    Rows that agree to the second are one post that was collected twice. Those that only agree in the day or
    the minute are as many posts, as a spammer's are.
    """

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}
        self._has_seconds = False

    def distinguish(self, post: Post) -> None:
        """Takes a post whose id was derived from its author, time and text. The first keeps that id."""
        if post.created_at % _MINUTE:
            self._has_seconds = True
        if self._has_seconds and post.created_at % DAY:
            return
        earlier = self._seen.get(post.id, 0)
        self._seen[post.id] = earlier + 1
        if earlier:
            post.id = derived_id(post.id, earlier)
