"""The analysis that keeps the post table, from which reach, links, search, windows and edges are computed."""

from functools import partial

from ...core.changes import Changes
from ...store.analyses.post_segments import BLOBS, MANIFEST, POST_SEGMENTS
from ...store.analyses.post_table import Writer, to_counts, to_rows
from ...store.base import Store
from ...store.reading import read_live
from ..following import Write
from .base import Analysis, Update


class Tabulation(Analysis):
    tables = (MANIFEST, BLOBS)
    segmented = (POST_SEGMENTS,)

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._writer = Writer(store)

    def apply(self, update: Update) -> Write | None:
        if not (update.posts or update.recounted):
            return None
        return partial(self._writer.put, to_rows(update.posts), to_counts(update.recounted))

    def erase(self, changes: Changes) -> None:
        deleted = {post.id for post in changes.deleted}
        if gone := deleted - read_live(self.store, deleted).keys():
            self._writer.hide(gone)
