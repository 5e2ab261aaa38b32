"""Stories: ranked, one by one, and traced from some words or a link."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from msgspec import Struct

from ...queries.filters import Filter
from ...queries.rows import Rows
from ...queries.stories.explanation import Spreader, Story, StoryLink, explain_story
from ...queries.stories.ranking import By, StoryRanking, all_stories, rank_stories
from ...queries.stories.rows import StoryRow
from ...queries.stories.trace import MAX_LENGTH, Trace, trace
from ..api_schemas import responses
from .parameters import EVERY_ROW, Csv, Limit, Offset, Runner, filtered

router = APIRouter()

_LISTS: dict[str, type[Struct]] = {"spreaders": Spreader, "links": StoryLink}
_Period = Annotated[str | None, Query(max_length=32, description="The time that `rise` covers, such as 6h.")]
_List = Annotated[Literal["spreaders", "links"] | None, Query(description="Download all of these.")]


@router.get("/stories", responses=responses(StoryRanking))
def stories(
    runner: Runner,
    wanted: Annotated[Filter, filtered("stories")],
    by: By = "spread",
    period: _Period = None,
    offset: Offset = 0,
    limit: Limit = 20,
    csv: Csv = False,
) -> Response:
    """Posts that make one claim, with their retweets, quotes and replies."""
    if csv:
        return runner.download("stories", lambda db: Rows(StoryRow, all_stories(db, wanted, by, period)))
    return runner.ask(lambda db: rank_stories(db, wanted, by=by, period=period, offset=offset, limit=limit))


@router.get("/stories/{story_id}", responses=responses(Story))
def story(
    runner: Runner,
    wanted: Annotated[Filter, filtered(without=("story",))],
    story_id: Annotated[str, Path(max_length=64)],
    period: _Period = None,
    limit: Limit = 10,
    csv: _List = None,
) -> Response:
    """A story's first post, curve, main spreaders, top posts, corrections, links and related stories."""
    if csv:
        return runner.download(
            csv, lambda db: Rows(_LISTS[csv], [getattr(explain_story(db, story_id, wanted, EVERY_ROW), csv)])
        )
    return runner.ask(lambda db: explain_story(db, story_id, wanted, limit, period))


@router.get("/trace", responses=responses(Trace))
def traced(
    runner: Runner,
    wanted: Annotated[Filter, filtered()],
    text: Annotated[str, Query(max_length=MAX_LENGTH, description="A claim, some words or a link.")],
    limit: Limit = 10,
    csv: _List = None,
) -> Response:
    """The posts that make a claim or carry a link: the earliest, their spread, corrections and stories."""
    if csv:
        return runner.download(
            csv, lambda db: Rows(_LISTS[csv], [getattr(trace(db, text, wanted, EVERY_ROW), csv)])
        )
    return runner.ask(lambda db: trace(db, text, wanted, limit))
