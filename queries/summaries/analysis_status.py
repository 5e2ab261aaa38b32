"""The groups and the fastest-rising story, for the metrics. It is apart from `Status`, as it needs numpy."""

from typing import Self

from msgspec import Struct

from ...store.base import Store
from ...store.slices import NotAnalysed
from ..database import open_database
from ..groups.members import GroupTotals, read_group_totals
from ..stories.members import add_story_members
from ..stories.rise import Surge, read_surge


class AnalysisStatus(Struct):
    groups: list[GroupTotals]
    surge: Surge | None

    @classmethod
    def read(cls, store: Store) -> Self | None:
        """Returns None if the store is not analysed yet."""
        try:
            with open_database(store) as db:
                add_story_members(db)
                return cls(read_group_totals(store), read_surge(db))
        except NotAnalysed:
            return None
