"""Gives an export the ids that the sources had, so that its rows can be joined to the user's files.

A store keeps an id of another network behind that network's name (`core.post.stored_id`).
"""

import pyarrow as pa
import pyarrow.compute as pc

from ...core.post import given_id
from ..rows import Rows

_IDS = (
    *("post_id", "account_id", "retweet_of", "reply_to_post", "quote_of", "mentions", "source", "target"),
    *("first_post_id", "first_account_id", "account_ids", "example_post_ids", "top_accounts"),
)
_PREFIX, _BLUESKYS_OWN = "^[a-z0-9.-]+:", "^(at|did):"


def with_given_ids(rows: Rows) -> Rows:
    fields = [field for field in rows.schema if field.name in _IDS]
    query = rows.query and f"SELECT * REPLACE ({', '.join(map(_given_in_sql, fields))}) FROM ({rows.query})"
    return rows._replace(batches=map(_given_in_batch, rows.as_arrow()), query=query)


def _given_in_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [_given(batch[name]) if name in _IDS else batch[name] for name in batch.schema.names]
    return pa.record_batch(columns, schema=batch.schema)


def _given(ids: pa.Array) -> pa.Array:
    if pa.types.is_list(ids.type):
        items = _given(ids.values)
        return ids if items.equals(ids.values) else pa.ListArray.from_arrays(ids.offsets, items)
    if not pc.any(pc.match_substring(ids, ":")).as_py():
        return ids
    is_own = pc.match_substring_regex(ids, _BLUESKYS_OWN)
    has_prefix = pc.and_not(pc.match_substring_regex(ids, _PREFIX), is_own).fill_null(False)
    given = pa.array(map(given_id, ids.filter(has_prefix).to_pylist()), pa.string())
    return pc.replace_with_mask(ids, has_prefix, given)


def _given_in_sql(field: pa.Field) -> str:
    is_list = pa.types.is_list(field.type)
    value = "each" if is_list else field.name
    given = f"""if(
        regexp_matches({value}, '{_PREFIX}') AND NOT regexp_matches({value}, '{_BLUESKYS_OWN}'),
        url_decode(regexp_replace({value}, '{_PREFIX}', '')),
        {value}
    )"""
    return f"[{given} FOR each IN {field.name}] AS {field.name}" if is_list else f"{given} AS {field.name}"
