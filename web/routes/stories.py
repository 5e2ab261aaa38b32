"""Stories: ranked, and one by one."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from msgspec import Struct
from msgspec.structs import replace

from ...queries.columns import Columns
from ...queries.exports.rows import Rows
from ...queries.filters import CONDITION_FIELDS
from ...queries.resolving import require_topics
from ...queries.stories.explanation import Spreader, Story, StoryLink, explain_story
from ...queries.stories.ranking import By, StoryRanking, rank_stories
from ...queries.stories.rows import StoryRow
from ..api_schemas import responses
from .parameters import EVERY_ROW, Conditions, Csv, Limit, Narrowed, Offset, Runner, Words

router = APIRouter()

_LISTS: dict[str, type[Struct]] = {"spreaders": Spreader, "links": StoryLink}


@router.get("/stories", responses=responses(StoryRanking))
def stories(
    runner: Runner,
    wanted: Narrowed,
    by: By = "posts",
    search: Words = "",
    where: Conditions = (),
    offset: Offset = 0,
    limit: Limit = 20,
    csv: Csv = False,
) -> Response:
    """Posts that make the same claim, with their retweets, quotes and replies."""

    def ranked(columns: Columns, offset: int, limit: int) -> StoryRanking:
        require_topics(columns.store, wanted.topics)
        searching = replace(wanted, search=search.strip()).where(where, CONDITION_FIELDS["stories"])
        return rank_stories(columns.store, searching, by=by, offset=offset, limit=limit)

    if csv:
        return runner.csv("stories", lambda columns: Rows(StoryRow, [ranked(columns, 0, EVERY_ROW).stories]))
    return runner.json(lambda columns: ranked(columns, offset, limit))


@router.get("/stories/{story_id}", responses=responses(Story))
def story(
    runner: Runner,
    wanted: Narrowed,
    story_id: Annotated[str, Path(max_length=64)],
    limit: Limit = 10,
    csv: Annotated[Literal["spreaders", "links"] | None, Query(description="Download all of these.")] = None,
) -> Response:
    """A story's first post, curve, main spreaders, top posts, denying and asking replies, and links."""

    def explained(columns: Columns, limit: int) -> Story:
        require_topics(columns.store, wanted.topics)
        return explain_story(columns.store, story_id, wanted, limit)

    if csv:
        return runner.csv(
            csv, lambda columns: Rows(_LISTS[csv], [getattr(explained(columns, EVERY_ROW), csv)])
        )
    return runner.json(lambda columns: explained(columns, limit))
