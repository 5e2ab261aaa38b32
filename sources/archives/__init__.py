"""Reads archives of posts as a stream, in any container and format. Start at `Archives` in `reader.py`.

| Step | Module |
|---|---|
| find the files | `reader`, and `objects` for data in Python's memory |
| unpack them, each to a `stream` | `containers` |
| detect JSON, CSV, BSON or Parquet | `content`, and `companions` for formats that span several files |
| split JSON into records | `json_values`, and `blocks` to parse JSON lines in other processes |
| split CSV, workbooks and flat JSON into rows | `tables` |

Records then go to `sources/formats/`, and rows to `sources/tables/`.
"""

from ..tables.settings import TableSettings
from .reader import Archives, paced, read_bytes

__all__ = ["Archives", "TableSettings", "paced", "read_bytes"]
