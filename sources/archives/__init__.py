"""Reads archives of posts as a stream, in any container and format. Start at `Archives` in `reader.py`.

| Step | Modules |
|---|---|
| find the files | `inputs`, and `objects` for data in Python's memory |
| unpack them | `containers`, with `compression` and `tar_zip` |
| tell how each is framed | `content`; `companions` and `folders` for formats that span several files |
| cut JSON into records | `json_values`, with `cursor` and `json_extent`; `lines` for blocks of JSON lines |
| cut other files into records or rows | `tables` (CSV), `workbooks`, `binary` (BSON, Parquet), `flat_json` |
| skip files that hold no posts | `triage` |

Records then go to `sources/formats`, and rows to `sources/tables`.
"""

from ..tables.settings import TableSettings
from .reader import Archives, read_bytes

__all__ = ["Archives", "TableSettings", "read_bytes"]
