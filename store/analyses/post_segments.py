"""The tables that hold the post table, and whether it is complete.

These are apart from `post_table`, so that a caller need not load numpy and Arrow to ask.
"""

from ..base import Store
from ..log import ANALYST
from ..schema import FOLLOWERS, Blob, Manifest, SegmentTables, Table
from ..slices import NotAnalysed as NotAnalysed

MANIFEST = Table("post_manifest", Manifest)
BLOBS = Table("post_columns", Blob, page=16, is_binary=True)
POST_SEGMENTS = SegmentTables(MANIFEST, BLOBS, span_of="created_at")


def is_analysed(store: Store) -> bool:
    """Whether the analyses cover every stored post, apart from the changes that wait in the log."""
    enrolment = store.one(FOLLOWERS, ANALYST)
    return enrolment is not None and not enrolment.rebuilding_after
