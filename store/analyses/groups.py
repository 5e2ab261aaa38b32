"""The tables that the search for groups writes. `author` and `source` are keys of accounts."""

import pyarrow as pa

from ...core.coordination.acts import ACTS_SCHEMA
from ..slices import ResultTable

_KEY = pa.int64()

ACTS = ResultTable("acts", ACTS_SCHEMA)
"""A row for each post of a slice, with hashes of what it does. The tables below are of the whole store."""

MEMBERS = ResultTable(
    "group_accounts",
    pa.schema({"group_key": _KEY, "author": _KEY, "network": pa.string(), "strength": pa.float64()}),
)
SHARED_ACTS = ResultTable(
    "group_acts",
    pa.schema(
        {
            "group_key": _KEY,
            "act": _KEY,
            "kind": pa.int8(),
            "key": _KEY,
            "author": _KEY,
            "created_at": pa.int64(),
            "source": _KEY,
        }
    ),
)
ALIASES = ResultTable("group_aliases", pa.schema({"alias": _KEY, "group_key": _KEY}))
TOTALS = ResultTable(
    "group_totals",
    pa.schema({"network": pa.string(), "groups": pa.int64(), "accounts": pa.int64(), "formed": pa.int64()}),
)
"""For the metrics. `formed` counts the groups that were new when found, so only it depends on the past."""
