"""Finds the fastest-rising story from only the newest posts, cheaply enough for every scrape."""

from msgspec import Struct

from ...core.fields import HOUR
from ...core.stories.members import story_id
from ...store.analyses import stories
from ...store.analyses.post_segments import is_analysed
from ...store.base import Store
from ..filters import Filter
from .member_table import MemberTable

_POSTS = 16_000


class Surge(Struct):
    story_id: str
    recent_posts: int
    earlier_posts: int
    """The story's posts in the period before."""
    all_recent_posts: int
    """All posts in the recent period, whichever story they are in."""
    period_seconds: float
    """An hour, or less on a stream so fast that the newest posts span under two hours."""
    as_of: int
    """The time of the newest post, where the period ends."""


def read_surge(store: Store) -> Surge | None:
    """Returns None if no story is rising."""
    if not is_analysed(store):
        return None
    since = stories.time_of_newest(store, _POSTS)
    table = MemberTable(store, Filter(since=since or 0))
    if table.clock is None or not len(table.stories):
        return None
    times = table.rows["at"]
    period = min(HOUR, (table.clock - int(times[0])) // 2) if since else HOUR
    recent, earlier = table.recent(period), table.recent(period, 1)
    best = (recent - earlier).argmax()
    if recent[best] <= earlier[best]:
        return None
    everything = int(((times > table.clock - period) & (times <= table.clock)).sum())
    label = int(table.stories[best])
    return Surge(
        story_id(label), int(recent[best]), int(earlier[best]), everything, period / 1000, table.clock
    )
