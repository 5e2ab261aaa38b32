"""Posts over time, in round steps that suit the period in which most of them were written."""

from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, structs

from ...core.arrays import Ints, Mask
from ...core.fields import DAY, FOREVER, HOUR, now, to_datetime
from ..database import Database
from ..filters import Filter

MAX_STEPS, _MIN_STEPS = 120, 24
_STEPS = (
    *(1000 * seconds for seconds in (1, 2, 5, 10, 15, 30)),
    *(60_000 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(HOUR * hours for hours in (1, 2, 3, 6, 12)),
    *(DAY * days for days in (1, 2, 7, 14, 28)),
)
_QUIET_POSTS, _QUIET_SHARE = 3, 0.02
"""A step is quiet with this few posts, or this share of the busiest step's."""
_LATE_SHARE = 0.05
"""The most that a story's curve leaves out at its end."""
_OLD = 7 * DAY


class Peak(Struct):
    """The step with the most posts. Where steps are longer than a day, it is the busiest day."""

    start: datetime
    seconds: int
    posts: int
    retweets: int


class Activity(Struct):
    """Posts in equal steps of time. Without a window, stray posts far from the rest are only counted."""

    start: datetime
    step_seconds: int
    posts: Annotated[list[int], Meta(description="The posts in each step, retweets included.")]
    retweets: list[int]
    earlier: Annotated[int, Meta(description="Posts before the first step.")]
    later: int
    first_at: Annotated[datetime, Meta(description="The time of the first post, even a stray one.")]
    last_at: datetime
    peak: Peak


def read_activity(db: Database, wanted: Filter) -> Activity | None:
    """Returns None if no post passes the filter. A topic's total names nobody, so it counts every account."""
    counted = wanted if wanted.account else structs.replace(wanted, public=False)
    posts = db.table(f"SELECT created_at, is_retweet FROM posts WHERE {db.where_posts(counted)}")
    if not posts.num_rows:
        return None
    times, is_retweet = posts["created_at"].to_numpy(), posts["is_retweet"].to_numpy()
    return activity_of(times, is_retweet, wanted, from_start=False)


def activity_of(times: Ints, is_retweet: Mask, window: Filter, *, from_start: bool = True) -> Activity:
    """A story's quiet start is what a reader looks for. A topic's is mostly old originals."""
    first_at, last_at = int(times.min()), int(times.max())
    if window.has_window:
        first = window.since or first_at
        last = window.until - 1 if window.until <= FOREVER else last_at
    else:
        first, last = _period_from_start(times) if from_start else _busy_period(times)
        if abs(now() - last_at) < DAY:  # On a live stream the newest posts matter, however few they are.
            last = last_at
    step = _step_for(last - first)
    start = first - first % step
    steps = last // step - first // step + 1
    if not window.has_window:
        steps = max(steps, _MIN_STEPS)
    places = (times - start) // step
    is_shown = (places >= 0) & (places < steps)
    return Activity(
        start=to_datetime(start),
        step_seconds=step // 1000,
        posts=np.bincount(places[is_shown], minlength=steps).tolist(),
        retweets=np.bincount(places[is_shown & is_retweet], minlength=steps).tolist(),
        earlier=int((places < 0).sum()),
        later=int((places >= steps).sum()),
        first_at=to_datetime(first_at),
        last_at=to_datetime(last_at),
        peak=_peak(times, is_retweet, min(step, DAY)),
    )


def _peak(times: Ints, is_retweet: Mask, step: int) -> Peak:
    places = times // step
    distinct, counts = np.unique(places, return_counts=True)
    busiest = int(distinct[counts.argmax()])
    retweets = int(np.count_nonzero(is_retweet & (places == busiest)))
    return Peak(to_datetime(busiest * step), step // 1000, int(counts.max()), retweets)


def _period_from_start(times: Ints) -> tuple[int, int]:
    """The last few posts are cut off if they take up over half of the period.

    The first post is cut off only if it is an old one, beside which all the others would be one bar.
    """
    first, last = int(times.min()), int(times.max())
    second = int(times[times > first].min(initial=last))
    if second - first > max(_OLD, MAX_STEPS * (last - second)) and second < last:
        first = second
    end = max(_busy_period(times)[1], int(np.quantile(times, 1 - _LATE_SHARE, method="higher")))
    return first, end if 2 * (end - first) < last - first else last


def _busy_period(times: Ints) -> tuple[int, int]:
    """The first and last time to draw.

    Quiet ends are cut off if they take up over half of the period and hold less than half of the posts.
    """
    busy = times
    while True:
        narrower = _without_quiet_ends(busy)
        if len(narrower) < len(times) / 2 or np.ptp(narrower) >= 0.9 * np.ptp(busy):
            break
        busy = narrower
    shown = busy if 2 * np.ptp(busy) < np.ptp(times) else times
    return int(shown.min()), int(shown.max())


def _without_quiet_ends(times: Ints) -> Ints:
    places = (times - times.min()) // (np.ptp(times) // MAX_STEPS + 1)
    counts = np.bincount(places)
    busy = np.flatnonzero(counts > max(_QUIET_POSTS, _QUIET_SHARE * counts.max()))
    if not len(busy):
        return times
    margin = (busy[-1] - busy[0]) // 10 + 1
    return times.compress((places >= busy[0] - margin) & (places <= busy[-1] + margin))


def _step_for(period: int) -> int:
    least = period // (MAX_STEPS - 1) + 1
    return next((each for each in _STEPS if each >= least), -(-least // _STEPS[-1]) * _STEPS[-1])
