"""Where the accounts of a ranking's page stand in their whole topic, whatever the page was filtered by."""

from typing import Annotated

import numpy as np
from msgspec import Meta, structs

from .columns import Columns
from .filters import Filter
from .rankings import Order, Ranking, ranking_of

_ROUNDING = 1e-12  # numpy's arithmetic may differ from Python's in the last digit


class RankedAccounts(Ranking):
    ranks: Annotated[
        list[int | None],
        Meta(description="Of each, among all accounts on the topic. Ties share one; null if unknown."),
    ]


def ranked_accounts(columns: Columns, wanted: Filter, order: Order) -> RankedAccounts:
    page, sign = ranking_of(columns, wanted, order), 1 if order.ascending else -1
    known = [row for row in page.accounts if getattr(row, page.by) is not None]
    unknown = [row for row in page.accounts if getattr(row, page.by) is None]
    # During ingest the rows are newer than the columns that chose them.
    known.sort(key=lambda row: sign * getattr(row, page.by))
    page.accounts, ranks = known + unknown, []
    if known and (topic := (within := columns.within(wanted)).snapshot.topic(page.network, page.topic)):
        everyone = np.sort(sign * within.of(topic).numbers(page.by))
        values = np.array([sign * getattr(row, page.by) for row in known], np.float64)
        better = values - _ROUNDING * np.maximum(abs(values), 1)
        ranks = (np.maximum(everyone.searchsorted(better), values.searchsorted(better)) + 1).tolist()
    return RankedAccounts(**structs.asdict(page), ranks=ranks + [None] * len(unknown))
