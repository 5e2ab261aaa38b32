"""Stories in the order of their spread, their rise, or how much they are worth checking."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, get_args

from msgspec import Struct

from ...core.fields import to_datetime
from ..database import Database
from ..filters import BadQuery, Filter, parse_duration
from .members import add_story_members, members_between, members_of
from .rise import Period, choose_period, rises
from .rows import StoryRow, factchecks, figures, posts_of, story_rows

By = Literal["spread", "posts", "rise", "checkworthy", "factcheck_similarity"]
_ORDERS = {
    "rise": "if(rise > 0, rise, NULL)",
    # Without the logarithm, popular chatter would outweigh any claim. A one-account story gets 0.
    "checkworthy": "checkworthy * ln(spread)",
}
"""What a story is ranked by, where that is not just the field. It is not listed if that is null."""
_BATCH = 20_000


class StoryRanking(Struct):
    by: By
    total: int
    offset: int
    as_of: datetime | None
    """The time up to which `rise` is measured."""
    stories: list[StoryRow]


def rank_stories(
    db: Database,
    wanted: Filter,
    *,
    by: By = "spread",
    period: str | None = None,
    offset: int = 0,
    limit: int = 20,
) -> StoryRanking:
    """A page of stories. `period` is the time over which `rise` is measured, such as "6h"."""
    recent = _checked_period(db, wanted, by, period)
    end = offset + limit
    if by in ("spread", "posts") and db.where_posts(wanted) == "true" and not wanted.conditions:
        total = db.value("SELECT count(*) FROM story_sizes")
        ranked = _largest(db, wanted, by, end)
    else:
        ranked = _ranked(db, wanted, by, recent)
        total = len(ranked)
    as_of = to_datetime(recent.end) if recent else None
    return StoryRanking(by, total, offset, as_of, story_rows(db, ranked[offset:end], wanted, recent))


def all_stories(
    db: Database, wanted: Filter, by: By = "spread", period: str | None = None
) -> Iterator[list[StoryRow]]:
    """Every story that `rank_stories` would list, in batches. A bad filter raises at once."""
    recent = _checked_period(db, wanted, by, period)
    ranked = _ranked(db, wanted, by, recent)
    starts = range(0, len(ranked), _BATCH)
    return (story_rows(db, ranked[start : start + _BATCH], wanted, recent) for start in starts)


def _checked_period(db: Database, wanted: Filter, by: str, period: str | None) -> Period | None:
    if by not in get_args(By):
        raise BadQuery(f"Cannot rank stories by {by!r}. Choose from {', '.join(get_args(By))}.")
    add_story_members(db)
    return choose_period(db, wanted, parse_duration(period) if period else None)


def _ranked(db: Database, wanted: Filter, by: By, period: Period | None) -> list[int]:
    """All listed stories that have a post which passes the filter, and that meet its conditions."""
    fields = {by, *(condition.field for condition in wanted.conditions)}
    period = period or Period(0, 1)
    if fields == {"rise"} and by == "rise" and period.start >= wanted.since:  # Older posts cannot matter.
        counted = f"FROM ({rises(db, wanted, period)}) JOIN story_sizes USING (story)"
    else:
        members = members_between(db, *wanted.span)
        listed = f"(FROM {members} SEMI JOIN story_sizes USING (story))"
        counted = figures(db, wanted, listed, "posts", "posts" if "checkworthy" in fields else None)
        if fields & {"rise", "recent_posts"}:
            counted = f"""
                SELECT * REPLACE (coalesce(rise, 0) AS rise, coalesce(recent_posts, 0) AS recent_posts)
                FROM ({counted}) LEFT JOIN ({rises(db, wanted, period)}) USING (story)
            """
    if "factcheck_similarity" in fields:
        counted = f"FROM ({counted}) JOIN {factchecks(db)} USING (story)"
    order = _ORDERS.get(by, by)
    ranked: list[int] = db.table(f"""
        SELECT story FROM ({counted}) WHERE {db.where_fields(wanted)} AND ({order}) IS NOT NULL
        ORDER BY is_stuffed, {order} DESC, size DESC, story
    """)[0].to_pylist()
    return ranked


def _largest(db: Database, wanted: Filter, by: By, count: int) -> list[int]:
    """The first stories of `_ranked` without a filter. It counts only those whose stored size may suffice."""
    bound, taken = "size" if by == "spread" else "all_posts", 3 * count
    while True:
        candidates = db.rows(f"""
            SELECT story, is_stuffed, {bound} AS bound FROM story_sizes
            ORDER BY is_stuffed, {bound} DESC, size DESC, story LIMIT {taken + 1}
        """)
        members = members_of(db, [row["story"] for row in candidates[:taken]])
        best = db.rows(f"""
            SELECT story, is_stuffed, {by} FROM ({figures(db, wanted, members, posts_of(db, members), None)})
            ORDER BY is_stuffed, {by} DESC, size DESC, story LIMIT {count}
        """)
        if len(candidates) <= taken:
            break
        # A later candidate that only equals the last of the best has a smaller size, and so loses the tie.
        rival = candidates[-1]
        if len(best) == count and (best[-1]["is_stuffed"], -best[-1][by]) <= (
            rival["is_stuffed"],
            -rival["bound"],
        ):
            break
        taken *= 8
    return [row["story"] for row in best]
