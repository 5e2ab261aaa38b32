"""The topics' totals. They name no account and no post, so they need the token least often."""

from fastapi import APIRouter, Response
from msgspec.structs import replace

from ...core.fields import Network
from ...queries.summaries.activity import Activity, read_activity
from ...queries.summaries.topics import TopicOverview, overviews
from ..api_schemas import responses
from .parameters import Runner, Window

router = APIRouter()


@router.get("/topics", responses=responses(list[TopicOverview]))
def topics(runner: Runner, window: Window) -> Response:
    """Every topic that has posts, once for each network."""
    return runner.json(lambda columns: overviews(columns.store, columns.within(window).snapshot, window))


@router.get("/topics/{topic}/activity", responses=responses(Activity | None))
def topic_activity(runner: Runner, window: Window, topic: str, network: Network | None = None) -> Response:
    """A topic's posts over time. Null if it has none."""
    wanted = replace(window, topics=(topic,), network=network)
    return runner.json(lambda columns: read_activity(columns, wanted))
