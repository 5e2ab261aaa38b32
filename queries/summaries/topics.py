"""Each topic at a glance: its volume over time, its distributions, and what the collector missed."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ...core.equations import Terms
from ...core.events import Gap
from ...core.fields import HOUR, Network, to_datetime
from ...store.counters import read_volume
from ...store.info import read_info
from ...store.positions import read_gaps
from ..accounts.windows import Window
from ..database import Database
from ..filters import Filter

MAX_STEPS = 120
MAX_GAPS = 100
_STEP_HOURS = (1, 3, 6, 12, 24, 48, 7 * 24, 28 * 24)
_YEAR_HOURS = 365 * 24

Histogram = Annotated[list[int], Meta(description="Accounts in equal steps from 0 to 1.")]
Classes = Annotated[list[int], Meta(description="Accounts in class 1 to 5.")]


class Volume(Struct):
    """Posts by the time of their creation, in equal steps."""

    start: datetime
    step_hours: int
    posts: list[int]


class Missed(Struct):
    """A period in which posts were missed."""

    start: datetime
    end: datetime
    reason: str
    filled: Annotated[bool, Meta(description="Whether they were fetched later.")]


class TopicOverview(Struct):
    """A topic on one network."""

    topic: str
    network: Network
    terms: Annotated[tuple[str, ...], Meta(description="Its terms, or its rule in X's syntax.")]
    posts: int
    accounts: int
    scorable: Annotated[int, Meta(description="Accounts that have a credibility.")]
    means: Terms | None
    classes: Classes
    predicted_classes: Classes
    credibility_histogram: Histogram
    authenticity_histogram: Histogram
    volume: Volume | None
    gap_count: int
    gaps: Annotated[list[Missed], Meta(description=f"The newest {MAX_GAPS}, newest first.")]
    taken_at: Annotated[datetime, Meta(description="When the counts and means were taken.")]


def overviews(db: Database, window: Filter) -> list[TopicOverview]:
    """The volume includes every hour that the window touches."""
    store, snapshot = db.store, Window(db, window).snapshot
    terms = {topic.name: (topic.rule,) if topic.rule else topic.terms for topic in read_info(store).topics}
    all_gaps = [gap for gap in read_gaps(store)[::-1] if gap.end >= window.since and gap.start < window.until]
    found = []
    for topic in snapshot.topics:
        gaps = [gap for gap in all_gaps if gap.network in (None, topic.network)]
        hours = read_volume(store, topic.network, topic.topic)
        found.append(
            TopicOverview(
                topic=topic.topic,
                network=topic.network,
                terms=terms.get(topic.topic, ()),
                posts=topic.posts,
                accounts=topic.accounts,
                scorable=topic.scorable,
                means=topic.means,
                classes=topic.classes,
                predicted_classes=topic.predicted_classes,
                credibility_histogram=topic.credibility_histogram,
                authenticity_histogram=topic.authenticity_histogram,
                volume=_volume([each for each in hours if window.since - HOUR < each[0] < window.until]),
                gap_count=len(gaps),
                gaps=list(map(_missed, gaps[:MAX_GAPS])),
                taken_at=to_datetime(snapshot.taken_at),
            )
        )
    return found


def _missed(gap: Gap) -> Missed:
    return Missed(to_datetime(gap.start), to_datetime(gap.end), gap.reason, gap.filled)


def _volume(hours: list[tuple[int, int]]) -> Volume | None:
    if not hours:
        return None
    first, last = hours[0][0], hours[-1][0]
    needed = (last - first) / HOUR / (MAX_STEPS - 1)
    years = int(needed // _YEAR_HOURS) + 1
    step = HOUR * next((each for each in _STEP_HOURS if each >= needed), years * _YEAR_HOURS)
    start = first - first % step
    posts = [0] * ((last - start) // step + 1)
    for hour, number in hours:
        posts[(hour - start) // step] += number
    return Volume(to_datetime(start), step // HOUR, posts)
