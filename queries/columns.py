"""A cache of a few columns of every post and account, for the queries that do not use `Database`."""

from functools import cached_property

import pyarrow as pa

from ..store import standings
from ..store.analyses import post_table
from ..store.base import Store
from ..store.ratings import Ratings, read_ratings
from ..store.standings import Standings
from .accounts import reach
from .accounts.credits import read_credits
from .arrays import FILTERED_BY


class Columns:
    def __init__(self, store: Store) -> None:
        self.store = store

    @cached_property
    def accounts(self) -> Standings:
        return standings.read(self.store)

    @cached_property
    def ratings(self) -> Ratings:
        return read_ratings(self.store)

    @cached_property
    def posts(self) -> pa.Table:
        names = *reach.COLUMNS, *FILTERED_BY, *(["domains"] if self.ratings else [])
        return post_table.read(self.store, names)

    @cached_property
    def credits(self) -> pa.Table | None:
        return read_credits(self.store)
