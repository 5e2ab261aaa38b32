"""The scores as small documents, behind MongoDB's views `post_scores` and `account_scores`.

Those views are for users' own tools, which cannot read compressed columns. credstream never reads them.
"""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from ..base import LAST_ID, Store
from ..schema import ROWS_PER_SCORE_PAGE, SCORE_PAGES, ScorePage, SegmentInfo
from .rows import ColumnTable


def put(store: Store, table: ColumnTable, segment: SegmentInfo, rows: pa.Table) -> None:
    """Stores the scores among a segment's rows, in place of any that it had."""
    if store.has_score_views and "model" in rows.schema.names:
        store.put(SCORE_PAGES[table.name], pages_of(table, segment, rows))


def pages_of(table: ColumnTable, segment: SegmentInfo, rows: pa.Table) -> list[ScorePage]:
    scored = rows.select(["row", *table.scores.names]).filter(rows["model"].is_valid())
    numbers, starts = np.unique(scored["row"].to_numpy() // ROWS_PER_SCORE_PAGE, return_index=True)
    columns = {name: scored[name].to_pylist() for name in scored.schema.names}
    pages = []
    for number, (start, end) in zip(numbers.tolist(), pairwise([*starts, scored.num_rows]), strict=True):
        values = {name: column[start:end] for name, column in columns.items()}
        pages.append(ScorePage(f"{segment.id}/{number}", number, values))
    return pages


def remove(store: Store, table: ColumnTable, segment: SegmentInfo) -> None:
    if store.has_score_views:
        store.delete_between(SCORE_PAGES[table.name], f"{segment.id}/", f"{segment.id}/{LAST_ID}")
