"""The groups and the fastest-rising story, for the metrics. It is apart from `Status`, as it needs numpy."""

from typing import Self

from msgspec import Struct

from ...store.analyses.post_segments import NotAnalysed, is_analysed
from ...store.base import Store
from ..filters import Filter
from ..groups.members import GroupTotals, read_group_totals
from ..stories.member_table import MemberTable
from ..stories.surge import Surge, read_surge


class AnalysisStatus(Struct):
    groups: list[GroupTotals]
    surge: Surge | None
    all_earlier_posts: int | None
    """All posts in the surge's earlier period, to tell a surge from a stream that has just started."""

    @classmethod
    def read(cls, store: Store) -> Self | None:
        """Returns None during a rebuild, which would report old groups and old surges as new."""
        if not is_analysed(store):
            return None
        surge = read_surge(store)
        try:
            status = cls(read_group_totals(store), surge, _earlier_posts(store, surge) if surge else None)
        except NotAnalysed:
            return None
        return status if is_analysed(store) else None  # They may have been dropped meanwhile.


def _earlier_posts(store: Store, surge: Surge) -> int:
    period, end = round(surge.period_seconds * 1000), surge.as_of + 1
    return len(MemberTable(store, Filter(since=end - 2 * period, until=end - period)).rows["at"])
