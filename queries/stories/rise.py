"""The period over which stories rise, and the story that rises fastest."""

from functools import cache
from typing import NamedTuple

from msgspec import Struct, structs

from ...core.fields import DAY, HOUR, now
from ...core.stories.ids import story_id
from ..database import Database
from ..filters import Filter
from .members import members_between

_MINUTE = HOUR // 60
_PERIODS = (
    *(_MINUTE * minutes for minutes in (1, 2, 5, 10, 30)),
    *(HOUR, DAY, 7 * DAY, 28 * DAY),
)
_ENOUGH_POSTS = 100
_SURGE_POSTS = 16_000


class Period(NamedTuple):
    """In milliseconds."""

    end: int
    """The time of the newest post, which is within the period, or the last moment of a window."""
    length: int

    @property
    def start(self) -> int:
        return self.end + 1 - self.length


def choose_period(db: Database, wanted: Filter, length: int | None = None) -> Period | None:
    """The last period of the filter's topics and window, or None if they have no post.

    Unless the user gives a `length`, a window is compared with the window before it. Otherwise the period is
    an hour. It is longer if that holds few posts, and shorter if the hour before is so empty that every
    story is new.
    """
    # A search must not move the period, or a claim that has died down would still be rising.
    until = min(wanted.until, now() + HOUR)
    stream = (
        f"posts WHERE {db.where_posts(Filter(topics=wanted.topics, network=wanted.network, until=until))}"
    )
    latest = min(max((each.span[1] for each in db.reader.between(0, until)), default=0), until)
    end = db.value(f"SELECT max(created_at) FROM {stream} AND created_at >= {latest - DAY}")
    if end is None:  # Only then must older segments be read.
        end = db.value(f"SELECT max(created_at) FROM {stream}")
    if end is None or end < wanted.since:
        return None
    if length:
        return Period(end, length)
    last = until - 1 if until == wanted.until else end
    window = Period(last, last + 1 - wanted.since)
    before = f"created_at >= {window.start - window.length} AND created_at < {window.start}"
    if db.value(f"SELECT true FROM {stream} AND {before}"):
        return window

    @cache
    def posts_in(length: int) -> int:
        return int(db.value(f"SELECT count(*) FROM {stream} AND created_at > {end - length}"))

    enough = db.value(
        f"SELECT count(*) / 10 FROM (SELECT created_at FROM {stream} LIMIT {10 * _ENOUGH_POSTS})"
    )
    place = _PERIODS.index(HOUR)
    while place < len(_PERIODS) - 1 and posts_in(_PERIODS[place]) < enough:
        place += 1
    while (
        place > 0
        and posts_in(2 * _PERIODS[place]) < 1.25 * posts_in(_PERIODS[place])
        and posts_in(_PERIODS[place - 1]) >= _ENOUGH_POSTS
    ):
        place -= 1
    return Period(end, _PERIODS[place])


def rises(db: Database, wanted: Filter, period: Period, posts: str = "posts", members: str = "") -> str:
    """A query for each story's `recent_posts` and `rise`. The period before may lie outside the window."""
    both = structs.replace(wanted, since=max(period.start - period.length, 0), until=period.end + 1)
    return f"""
        SELECT story, count(*) FILTER (created_at >= {period.start}) AS recent_posts,
            2 * recent_posts - count(*) AS rise
        FROM {members or members_between(db, *both.span)}
        JOIN (SELECT key, created_at FROM {posts} WHERE {db.where_posts(both)}) USING (key)
        GROUP BY story
    """


class Surge(Struct):
    story_id: str
    recent_posts: int
    earlier_posts: int
    """The story's posts in the period before."""
    all_recent_posts: int
    all_earlier_posts: int
    """All posts in the two periods. They tell a surge from a stream that has just started."""
    period_seconds: float
    """An hour, or less on a stream so fast that the newest posts span under two hours."""
    as_of: int
    """The time of the newest post, where the period ends."""


def read_surge(db: Database) -> Surge | None:
    """The fastest-rising story, or None. It reads only the newest posts, so it suits every scrape."""
    until, since, held = now() + HOUR, 0, 0
    for each in reversed(db.results.slices):
        if held < _SURGE_POSTS:
            since, held = each.start, held + each.posts * (each.start < until)
    times = db.table(f"""
        SELECT created_at FROM posts WHERE created_at >= {since} AND created_at < {until}
        ORDER BY created_at DESC LIMIT {_SURGE_POSTS}
    """)[0].to_numpy()
    if not len(times):
        return None
    end = int(times[0])
    period = Period(end, HOUR if len(times) < _SURGE_POSTS else min(HOUR, (end - int(times[-1])) // 2))
    for row in db.rows(f"""
        FROM ({rises(db, Filter(), period)}) JOIN story_sizes USING (story)
        WHERE rise > 0 AND NOT is_stuffed ORDER BY rise DESC, story LIMIT 1
    """):
        recent, both = (int((times > end - count * period.length).sum()) for count in (1, 2))
        posts = row["recent_posts"]
        counts = posts, posts - row["rise"], recent, both - recent
        return Surge(story_id(row["story"]), *counts, period.length / 1000, end)
    return None
