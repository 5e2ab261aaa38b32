"""The analysis that puts each post in a story."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from ...store.analyses.stories import CLUSTERS, CORRECTIONS, HEIRS, MOVES, PARTS, SIZES, STORY_POSTS
from ...store.slices import ResultReader
from ..analyst import Analysis

if TYPE_CHECKING:  # SciPy is slow to import, and most commands need only the tables' names.
    from ...core.stories.joining import Joiner

_OF_SLICE = (STORY_POSTS, PARTS, CLUSTERS, CORRECTIONS)
_JOINED = (MOVES, SIZES, HEIRS)


class Stories(Analysis):
    version = 5
    columns = (
        *("text", "author", "written_by_key", "retweet_count", "reposts", "top_level"),
        *("retweet_of_key", "reply_to_post_key", "quote_of_key"),
    )
    tables = (*_OF_SLICE, *_JOINED)

    def __init__(self) -> None:
        self._joiner: Joiner | None = None

    def analyse(self, posts: pa.Table) -> Mapping[str, pa.Table]:
        from ...core.stories.slices import find_stories

        return {table.name: rows for table, rows in zip(_OF_SLICE, find_stories(posts), strict=True)}

    def join(self, results: ResultReader) -> Mapping[str, pa.Table]:
        from ...core.stories.joining import Joiner, SliceTables

        if not results.slices:
            return {table.name: table.schema.empty_table() for table in _JOINED}
        slices = []
        for each in results.slices:
            assert each.results
            read = partial(results.read, within=[each])
            posts = partial(read, STORY_POSTS, ["key", "part"])
            slices.append(SliceTables(each.results.id, posts, partial(read, PARTS), partial(read, CLUSTERS)))
        self._joiner = self._joiner or Joiner()
        joined = self._joiner.join(slices, results.read(HEIRS))
        return {table.name: rows for table, rows in zip(_JOINED, joined, strict=True)}
