"""Stories in the order of their size, their rise, or how much they are worth checking."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Literal

import numpy as np
from msgspec import Struct

from ...core.fields import to_datetime
from ...store.base import Store
from ..filters import Filter
from ..search import Search
from .figures import StoryFigures
from .member_table import Counts, MemberTable
from .rows import StoryRow, story_rows
from .search import matching

By = Literal["posts", "rise", "checkworthy"]
_BATCH = 5000


class StoryRanking(Struct):
    by: By
    total: int | None
    """None where a search stopped before its last match."""
    offset: int
    as_of: datetime | None
    """The time of the newest post, up to which `rise` is measured."""
    stories: list[StoryRow]


def rank_stories(
    store: Store, wanted: Filter, *, by: By = "posts", offset: int = 0, limit: int = 20
) -> StoryRanking:
    """A page of stories. `rise` lists only rising stories, and `checkworthy` only scored ones."""
    search = Search(wanted.search) if wanted.search else None
    table = MemberTable(store, wanted)
    ranked = _ranked(table, by)
    total: int | None = len(ranked)
    if search:
        ranked = np.fromiter(islice(matching(table, ranked, search), offset + limit + 1), np.intp)
        total = len(ranked) if len(ranked) <= offset + limit else None
    as_of = None if table.clock is None else to_datetime(table.clock)
    return StoryRanking(by, total, offset, as_of, story_rows(table, ranked[offset : offset + limit]))


def all_stories(store: Store, wanted: Filter, by: By = "posts") -> Iterator[list[StoryRow]]:
    """Every story that `rank_stories` would list, in batches."""
    search = Search(wanted.search) if wanted.search else None
    table = MemberTable(store, wanted)
    ranked = _ranked(table, by)
    if search:
        ranked = np.fromiter(matching(table, ranked, search), np.intp)
    for start in range(0, len(ranked), _BATCH):
        yield story_rows(table, ranked[start : start + _BATCH])


def _ranked(table: MemberTable, by: By) -> Counts:
    """The places in `table.stories` of the stories that meet the conditions, in order. Size breaks ties."""
    ranked = np.argsort(-table.sizes, kind="stable")
    for condition in table.wanted.conditions:
        ranked = ranked[condition.holds(getattr(StoryFigures(table, ranked), condition.field))]
    if by == "rise":
        rises = table.rises[ranked]
        return ranked[np.argsort(-rises, kind="stable")[: np.count_nonzero(rises > 0)]]
    if by == "checkworthy":
        selected = StoryFigures(table, ranked)
        # Without the logarithm, popular chatter would outweigh any claim. A one-account story gets 0.
        worth = selected.checkworthy * np.log(selected.accounts)
        return ranked[np.argsort(-worth, kind="stable")[: np.count_nonzero(~np.isnan(worth))]]
    return ranked
