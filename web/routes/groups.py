"""Groups: ranked, and one by one with their evidence."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from msgspec import structs

from ...queries.columns import Columns
from ...queries.exports.rows import Rows
from ...queries.groups.drawing import GroupDrawing, draw_group
from ...queries.groups.explanation import CitedPost, GroupDetail, GroupMember, explain_group
from ...queries.groups.rows import ORDERS, GroupPage, GroupRow, group_page
from ..api_schemas import responses
from .parameters import EVERY_ROW, Csv, Limit, Narrowed, Offset, Runner, Window

router = APIRouter()

GroupId = Annotated[str, Path(max_length=100)]


class EvidenceRow(CitedPost):
    """A post's part in a shared act. A table cannot nest the posts in their acts."""

    act: int
    kind: str
    subject: str


@router.get("/groups", responses=responses(GroupPage))
def groups(
    runner: Runner,
    wanted: Narrowed,
    by: Annotated[str, Query(json_schema_extra={"enum": list(ORDERS)})] = "accounts",
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """Accounts that act together far more often than chance allows."""
    if csv:
        return runner.csv(
            "groups",
            lambda columns: Rows(GroupRow, [group_page(columns.store, wanted, by, 0, EVERY_ROW).groups]),
        )
    return runner.json(lambda columns: group_page(columns.store, wanted, by, offset, limit))


@router.get("/groups/{group_id}", responses=responses(GroupDetail))
def group(
    runner: Runner,
    wanted: Narrowed,
    group_id: GroupId,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=0, le=200)] = 20,
    csv: Annotated[Literal["members", "evidence"] | None, Query(description="Download all of these.")] = None,
) -> Response:
    """A group's members, and a page of the shared acts that made it."""

    def members(columns: Columns) -> Rows:
        return Rows(GroupMember, [explain_group(columns.store, group_id, wanted, limit=0).members])

    def evidence(columns: Columns) -> Rows:
        acts = explain_group(columns.store, group_id, wanted, limit=EVERY_ROW).evidence
        rows = [
            EvidenceRow(**structs.asdict(post), act=number, kind=act.kind, subject=act.subject)
            for number, act in enumerate(acts, 1)
            for post in act.posts
        ]
        return Rows(EvidenceRow, [rows])

    if csv:
        return runner.csv(csv, members if csv == "members" else evidence)
    return runner.json(lambda columns: explain_group(columns.store, group_id, wanted, offset, limit))


@router.get("/groups/{group_id}/drawing", responses=responses(GroupDrawing))
def drawing(runner: Runner, window: Window, group_id: GroupId) -> Response:
    """How closely a group's most active members are tied, and when each took part in its acts."""
    return runner.json(lambda columns: draw_group(columns.store, group_id, window))
