"""Posts: in lists, one by one, and in their threads."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from ...queries.database import Database
from ...queries.filter_options import FILTER_OPTIONS
from ...queries.filters import POST_ORDERS, Filter
from ...queries.posts import lists
from ...queries.posts.explanation import PostExplanation, explain_post
from ...queries.posts.rows import PostRow, posts_by_key
from ...queries.posts.suggestions import worth_labelling
from ...queries.posts.threads import Thread, read_thread
from ...queries.rows import Rows
from ...queries.score_meanings import LOW_TRUST
from ...store.table.rows import key_of
from ..api_schemas import responses
from .parameters import EVERY_ROW, Csv, Limit, Offset, Recent, Runner, filtered

router = APIRouter()

Post = Annotated[str, Path(max_length=2048, description="An id, or a link to the post.")]
Posts = Annotated[Filter, filtered("posts")]
Responses = Annotated[Filter, filtered()]


@router.get("/posts", responses=responses(lists.PostPage))
def posts(
    runner: Runner,
    wanted: Posts,
    domain: Annotated[str | None, Query(max_length=256, description="Without its subdomains.")] = None,
    by: Annotated[str, Query(json_schema_extra={"enum": list(POST_ORDERS)})] = "created_at",
    ascending: bool = False,
    fold: Annotated[bool, Query(description="One row for a post and its retweets.")] = False,
    cursor: str | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """Posts, by default newest first."""

    def order() -> lists.PostOrder:
        return lists.PostOrder(by=by, ascending=ascending, fold=fold, domain=domain)

    if csv:
        return runner.download("posts", lambda db: lists.listed_posts(db, wanted, order()))
    return runner.ask(lambda db: lists.posts_page(db, wanted, cursor, limit, order(), offset))


@router.get("/posts/{post:path}", responses=responses(PostExplanation))
def post(runner: Runner, wanted: Responses, post: Post, recent: Recent = 10) -> Response:
    """A post's scores, its author, what it refers to, and the responses to it."""
    return runner.ask(lambda db: explain_post(db, post, wanted, recent))


@router.get("/lookup", responses=responses(list[PostRow]))
def lookup(
    runner: Runner,
    reader: Annotated[Filter, filtered(without=FILTER_OPTIONS)],
    post: Annotated[tuple[str, ...], Query(max_length=100, description="An id. It can be repeated.")],
) -> Response:
    """Those of these posts that are stored."""
    return runner.ask(lambda db: posts_by_key(db, list(map(key_of, post)), public=reader.public))


@router.get("/threads/{post:path}", responses=responses(Thread))
def thread(
    runner: Runner, wanted: Responses, post: Post, offset: Offset = 0, limit: Limit = 50, csv: Csv = False
) -> Response:
    """The posts that a post answers, and the replies and quotes below it."""

    def every_row(db: Database) -> Rows:
        return Rows(PostRow, [[each.post for each in read_thread(db, post, wanted, 0, EVERY_ROW).replies]])

    if csv:
        return runner.download("replies", every_row)
    return runner.ask(lambda db: read_thread(db, post, wanted, offset, limit))


@router.get("/suggestions", responses=responses(list[PostRow]))
def suggestions(runner: Runner, wanted: Posts, limit: Limit = 20, csv: Csv = False) -> Response:
    """The posts whose labels would teach `text_trust` most."""
    if csv:
        return runner.download("posts", lambda db: Rows(PostRow, [worth_labelling(db, wanted, limit)]))
    return runner.ask(lambda db: worth_labelling(db, wanted, limit))


@router.get("/spreading", responses=responses(list[lists.Spreading]))
def spreading(
    runner: Runner,
    wanted: Posts,
    below: Annotated[float, Query(ge=0, le=1, description="`text_trust` is under this.")] = LOW_TRUST,
    min_retweets: Annotated[int, Query(ge=1, le=10**12)] = 2,
    limit: Limit = 20,
) -> Response:
    """Posts of low text trust whose retweet count rose, the latest rise first."""
    return runner.ask(lambda db: lists.spreading(db, wanted, below, min_retweets, limit))
