"""What a drawing of a group needs: how closely its members are tied, and who took part in which act when."""

from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from ...core.coordination.acts import kinds_of
from ...core.coordination.evidence import SharedActs
from ...core.coordination.records import KINDS, Kind
from ...core.fields import to_datetime
from ...store.analyses.groups import read_evidence
from ...store.base import Store
from ..filters import Filter
from .rows import require_group, rows_of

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


def draw_group(store: Store, group_id: str, wanted: Filter) -> GroupDrawing:
    (group,) = rows_of(store, [require_group(store, group_id, public=wanted.public)])
    shared = SharedActs(read_evidence(store, group.account_ids))
    rows = np.flatnonzero((shared.time >= wanted.since) & (shared.time < wanted.until))
    numbers = {key: number for number, key in enumerate(group.account_ids)}
    authors = np.array([numbers[each.account_id] for each in shared.cited(rows)], np.intp)
    drawn = np.argsort(-np.bincount(authors, minlength=len(numbers)), stable=True)[:MAX_MEMBERS]
    places = np.full(len(numbers), -1)
    places[drawn] = np.arange(len(drawn))
    is_drawn = places[authors] >= 0
    rows, members = rows[is_drawn], places[authors][is_drawn]

    took_part = np.zeros((len(drawn), len(shared.accounts)), np.int64)
    took_part[members, shared.act[rows]] = 1
    acts = np.flatnonzero(took_part.sum(axis=0) > 1)
    chosen = acts[np.linspace(0, len(acts) - 1, min(len(acts), MAX_ACTS)).astype(np.intp)]

    def drawn_act(act: int) -> DrawnAct:
        parts = np.flatnonzero(shared.act[rows] == act)
        parts = parts[np.sort(np.unique(members[parts], return_index=True)[1])]  # each member's first post
        kind = kinds_of(shared.key[rows[parts]])[0]
        times = shared.time[rows[parts]].tolist()
        return DrawnAct(KINDS[kind], members[parts].tolist(), list(map(to_datetime, times)))

    return GroupDrawing(
        [
            DrawnMember(group.account_ids[number], group.handles[number] or None, ties)
            for number, ties in zip(drawn.tolist(), (took_part @ took_part.T).tolist(), strict=True)
        ],
        list(map(drawn_act, chosen.tolist())),
    )
