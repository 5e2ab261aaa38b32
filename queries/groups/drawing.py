"""What a drawing of a group needs: how closely its members are tied, and who took part in which act when."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from ...core.coordination.records import KINDS, Kind
from ...core.fields import to_datetime
from ..database import Database
from ..filters import Filter
from .explanation import evidence_of

MAX_MEMBERS, MAX_ACTS = 24, 200


class DrawnMember(Struct):
    account_id: str
    handle: str | None
    ties: Annotated[list[int], Meta(description="The acts that it shares with each member, itself included.")]


class DrawnAct(Struct):
    kind: Kind
    members: Annotated[list[int], Meta(description="Places in the drawing's `members`, in order of time.")]
    times: list[datetime]


class GroupDrawing(Struct):
    members: Annotated[list[DrawnMember], Meta(description=f"The {MAX_MEMBERS} most active.")]
    acts: Annotated[list[DrawnAct], Meta(description=f"Up to {MAX_ACTS} of theirs, evenly chosen.")]


def draw_group(db: Database, group_id: str, wanted: Filter) -> GroupDrawing:
    evidence = evidence_of(db, group_id, wanted)
    drawn = db.keep(f"""
        SELECT author, member.id, handle, row_number() OVER (ORDER BY count(act) DESC, member.id) - 1 AS place
        FROM {evidence.members} member LEFT JOIN (FROM {evidence.posts} WHERE passes) USING (author)
        GROUP BY author, member.id, handle QUALIFY place < {MAX_MEMBERS}
    """)
    parts = db.keep(f"""
        SELECT act, kind, place, created_at FROM {evidence.posts} JOIN {drawn} USING (author) WHERE passes
    """)

    names = db.rows(f"FROM {drawn} ORDER BY place")
    members = [DrawnMember(each["id"], each["handle"], [0] * len(names)) for each in names]
    for tie in db.rows(f"""
        SELECT one.place AS one, other.place AS other, count(*) AS acts
        FROM {parts} one JOIN {parts} other USING (act) GROUP BY ALL
    """):
        members[tie["one"]].ties[tie["other"]] = tie["acts"]

    # Spreads the acts over MAX_ACTS runs, in order of time, and keeps the first of each run.
    found = db.rows(f"""
        SELECT DISTINCT ON (run) * FROM (
            SELECT act, kind, list(place ORDER BY created_at, place) AS places,
                list(created_at ORDER BY created_at) AS times,
                ntile({MAX_ACTS}) OVER (ORDER BY min(created_at), act) AS run
            FROM {parts} GROUP BY act, kind HAVING count(*) > 1
        ) ORDER BY run, times[1], act
    """)
    acts = [
        DrawnAct(KINDS[each["kind"]], each["places"], [*map(to_datetime, each["times"])]) for each in found
    ]
    return GroupDrawing(members, acts)
