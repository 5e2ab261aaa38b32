"""The topics' totals. They name no account and no post, so they need the token least often."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from msgspec.structs import replace

from ...queries.filter_options import FILTER_OPTIONS
from ...queries.filters import Filter
from ...queries.summaries.activity import Activity, read_activity
from ...queries.summaries.topics import TopicOverview, overviews
from ..api_schemas import responses
from .parameters import Runner, filtered

router = APIRouter()

_BUT_THE_WINDOW = FILTER_OPTIONS.keys() - {"since", "until"}
OnOneTopic = Annotated[Filter, filtered(without=("topic",))]


async def _guarded(request: Request, wanted: OnOneTopic) -> Filter:
    """Most filters could single out a post or an account, so they need what those routes need."""
    if wanted.during(None, None).narrows_posts:
        await request.app.state.guard.accounts_and_posts(request, None)
    return wanted


@router.get("/topics", responses=responses(list[TopicOverview]))
def topics(runner: Runner, window: Annotated[Filter, filtered(without=_BUT_THE_WINDOW)]) -> Response:
    """Every topic that has posts, once for each network."""
    return runner.ask(lambda db: overviews(db, window))


@router.get("/topics/{topic}/activity", responses=responses(Activity | None))
def topic_activity(runner: Runner, wanted: Annotated[Filter, Depends(_guarded)], topic: str) -> Response:
    """A topic's posts over time. Null if it has none. Any filter but a window or network needs the token."""
    return runner.ask(lambda db: read_activity(db, replace(wanted, topics=(topic,))))
