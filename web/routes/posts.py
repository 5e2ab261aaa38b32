"""Posts: in lists, one by one, and in their threads."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from msgspec.structs import replace

from ...queries.columns import Columns
from ...queries.exports.rows import Rows
from ...queries.filters import POST_FIELDS, Filter
from ...queries.posts import lists
from ...queries.posts.explanation import PostExplanation, explain_post
from ...queries.posts.rows import PostRow
from ...queries.posts.suggestions import worth_labelling
from ...queries.posts.threads import Thread, read_thread
from ...queries.resolving import require_topics
from ...queries.score_meanings import LOW_TRUST
from ..api_schemas import responses
from .parameters import (
    EVERY_ROW,
    Conditions,
    Csv,
    Limit,
    Narrowed,
    Offset,
    OneAccount,
    Recent,
    Runner,
    Window,
    Words,
)

router = APIRouter()

Post = Annotated[str, Path(max_length=2048, description="An id, or a link to the post.")]


@router.get("/posts", responses=responses(lists.PostPage))
def posts(
    runner: Runner,
    narrowed: Narrowed,
    search: Words = "",
    account: OneAccount = None,
    story: Annotated[str | None, Query(max_length=64)] = None,
    link: Annotated[str | None, Query(max_length=4096, description="In any of its spellings.")] = None,
    domain: Annotated[str | None, Query(max_length=256, description="Without its subdomains.")] = None,
    where: Conditions = (),
    cursor: str | None = None,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """Posts, newest first. If few meet the conditions, a page may be short although more follow."""
    choice = lists.PostChoice(story=story, link=link, domain=domain)

    def wanted() -> Filter:
        return replace(narrowed, search=search.strip(), account=account).where(where, POST_FIELDS)

    if csv:
        return runner.csv(
            "posts", lambda columns: Rows(PostRow, lists.post_batches(columns.store, wanted(), choice))
        )
    return runner.json(lambda columns: lists.posts_page(columns.store, wanted(), cursor, limit, choice))


@router.get("/posts/{post:path}", responses=responses(PostExplanation))
def post(runner: Runner, window: Window, post: Post, recent: Recent = 10) -> Response:
    """A post's scores, its author, what it refers to, and the responses to it."""
    return runner.json(lambda columns: explain_post(columns, post, window, recent))


@router.get("/threads/{post:path}", responses=responses(Thread))
def thread(
    runner: Runner, window: Window, post: Post, offset: Offset = 0, limit: Limit = 50, csv: Csv = False
) -> Response:
    """The posts that a post answers, and the replies and quotes below it."""

    def every_row(columns: Columns) -> Rows:
        return Rows(
            PostRow, [[each.post for each in read_thread(columns, post, window, 0, EVERY_ROW).replies]]
        )

    if csv:
        return runner.csv("replies", every_row)
    return runner.json(lambda columns: read_thread(columns, post, window, offset, limit))


@router.get("/suggestions", responses=responses(list[PostRow]))
def suggestions(runner: Runner, wanted: Narrowed, limit: Limit = 20, csv: Csv = False) -> Response:
    """The posts whose labels would teach `text_trust` most."""
    if csv:
        return runner.csv(
            "posts", lambda columns: Rows(PostRow, [worth_labelling(columns.store, wanted, limit)])
        )
    return runner.json(lambda columns: worth_labelling(columns.store, wanted, limit))


@router.get("/spreading", responses=responses(list[lists.Spreading]))
def spreading(
    runner: Runner,
    wanted: Narrowed,
    below: Annotated[float, Query(ge=0, le=1, description="`text_trust` is under this.")] = LOW_TRUST,
    min_retweets: Annotated[int, Query(ge=1)] = 2,
    limit: Limit = 20,
) -> Response:
    """Posts of low text trust among the last 3,000 whose retweet count rose, the latest rise first."""

    def query(columns: Columns) -> list[lists.Spreading]:
        require_topics(columns.store, wanted.topics)
        return lists.spreading(columns.store, wanted, below, min_retweets, limit)

    return runner.json(query)
