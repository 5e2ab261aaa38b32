"""Groups: ranked, and one by one with their evidence."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from msgspec import structs

from ...core.coordination.records import ORDERS
from ...queries.database import Database
from ...queries.filters import Filter
from ...queries.groups.drawing import GroupDrawing, draw_group
from ...queries.groups.explanation import CitedPost, GroupDetail, GroupMember, explain_group
from ...queries.groups.rows import GroupPage, GroupRow, group_batches, group_page
from ...queries.rows import Rows
from ..api_schemas import responses
from .parameters import EVERY_ROW, Csv, Limit, Offset, Runner, filtered

router = APIRouter()

GroupId = Annotated[str, Path(max_length=100)]
OfOneGroup = Annotated[Filter, filtered(without=("group",))]


class EvidenceRow(CitedPost, kw_only=True):
    """A post's part in a shared act. A table cannot nest the posts in their acts."""

    act: int
    kind: str
    subject: str


@router.get("/groups", responses=responses(GroupPage))
def groups(
    runner: Runner,
    wanted: Annotated[Filter, filtered("groups")],
    by: Annotated[str, Query(json_schema_extra={"enum": list(ORDERS)})] = "accounts",
    offset: Offset = 0,
    limit: Limit = 50,
    csv: Csv = False,
) -> Response:
    """Accounts that act together far more often than chance allows."""
    if csv:
        return runner.download("groups", lambda db: Rows(GroupRow, group_batches(db, wanted, by)))
    return runner.ask(lambda db: group_page(db, wanted, by, offset, limit))


@router.get("/groups/{group_id}", responses=responses(GroupDetail))
def group(
    runner: Runner,
    wanted: OfOneGroup,
    group_id: GroupId,
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=0, le=200)] = 20,
    csv: Annotated[Literal["members", "evidence"] | None, Query(description="Download all of these.")] = None,
) -> Response:
    """A group's members, whom and what it pushes, and a page of the shared acts that made it."""

    def members(db: Database) -> Rows:
        return Rows(GroupMember, [explain_group(db, group_id, wanted, limit=0).members])

    def evidence(db: Database) -> Rows:
        acts = explain_group(db, group_id, wanted, limit=EVERY_ROW, posts_per_act=EVERY_ROW).evidence
        rows = [
            EvidenceRow(**structs.asdict(post), act=number, kind=act.kind, subject=act.subject)
            for number, act in enumerate(acts, 1)
            for post in act.posts
        ]
        return Rows(EvidenceRow, [rows])

    if csv:
        return runner.download(csv, members if csv == "members" else evidence)
    return runner.ask(lambda db: explain_group(db, group_id, wanted, offset, limit))


@router.get("/groups/{group_id}/drawing", responses=responses(GroupDrawing))
def drawing(runner: Runner, wanted: OfOneGroup, group_id: GroupId) -> Response:
    """How closely a group's most active members are tied, and when each took part in its acts."""
    return runner.ask(lambda db: draw_group(db, group_id, wanted))
