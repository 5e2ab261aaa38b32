"""The topics' totals. They name no account and no post, so they need the token least often."""

from typing import Annotated

from fastapi import APIRouter, Response
from msgspec.structs import replace

from ...queries.filters import Filter
from ...queries.summaries.activity import Activity, read_activity
from ...queries.summaries.topics import TopicOverview, overviews
from ..api_schemas import responses
from .parameters import Runner, filtered

router = APIRouter()

_NAMING = ("topic", "search", "story", "group", "account", "link", "lang")
"""These routes need no token, so they take no filter that could single out a post or an account."""


@router.get("/topics", responses=responses(list[TopicOverview]))
def topics(runner: Runner, window: Annotated[Filter, filtered(without=(*_NAMING, "network"))]) -> Response:
    """Every topic that has posts, once for each network."""
    return runner.ask(lambda db: overviews(db, window))


@router.get("/topics/{topic}/activity", responses=responses(Activity | None))
def topic_activity(
    runner: Runner, wanted: Annotated[Filter, filtered(without=_NAMING)], topic: str
) -> Response:
    """A topic's posts over time. Null if it has none."""
    return runner.ask(lambda db: read_activity(db, replace(wanted, topics=(topic,))))
