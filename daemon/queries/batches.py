"""Reading two tables that share their ids side by side."""

from collections.abc import Sequence

from ...backends.schema import R, Record, Table
from ...backends.store import Store

BATCH = 5000


def beside(store: Store, table: Table[R], records: Sequence[Record]) -> dict[str, R]:
    """The table's records for one batch of a scan: a range is cheaper to read than a list of ids."""
    if len(records) > BATCH // 2:
        found = store.between(table, records[0].id, records[-1].id + "\x01", 2 * BATCH)
        if len(found) < 2 * BATCH:  # or else a writer has filled the range since
            return {record.id: record for record in found}
    return store.get(table, [record.id for record in records])
