"""Writes data frames and other Python objects as JSON records, so that the readers of files can read them.

pandas, Polars and the API clients are recognised by their objects' methods, so none of them is imported.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from ...core.errors import CredstreamError
from ..tables.fields import FIELDS, meanings
from ..tables.ids import AccountIds, PostIds
from ..tables.rows import BATCH_ROWS, MISSING, unique_headings
from ..tables.settings import TableSettings
from .reader import InputFile

_EXACT_IN_A_FLOAT = 2**53
_JSON_OBJECT = re.compile(r'\{\s*"')


def name_of(data: object) -> str:
    return type(data).__name__


def is_frame(data: object) -> bool:
    return any(hasattr(type(data), name) for name in ("itertuples", "columns", "read_all"))


def parts_of(data: Any) -> list[Any]:
    """Splits what a caller passed into inputs. Each input is a path, a frame or a sequence of records."""
    if is_frame(data):
        return [data]
    items = items_of(data)
    start = list(islice(items, 1))
    if any(_is_path(each) or is_frame(each) for each in start):
        return [*start, *items]
    # What was taken from a generator must be put back.
    return [(each for each in chain(start, items)) if isinstance(data, Iterator) else data]


def _is_path(item: object) -> bool:
    return isinstance(item, PathLike) or (isinstance(item, str) and not _JSON_OBJECT.match(item))


def items_of(data: Any) -> Iterator[Any]:
    """The rows of a frame as dictionaries, or else the items of a column, a list or a generator."""
    if hasattr(type(data), "collect"):  # a lazy frame of Polars
        data = data.collect()
    if hasattr(data, "itertuples"):
        yield from _pandas_rows(data)
    elif hasattr(data, "iter_rows"):
        dates = [name for name, kind in data.schema.items() if kind.is_temporal()]
        yield from data.cast(dict.fromkeys(dates, str)).iter_rows(named=True)  # Python has no year 0
    elif getattr(data, "ndim", 0):  # a column of pandas or NumPy
        yield from data.tolist()
    elif hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        yield from _arrow_items(data)
    elif isinstance(data, str | Mapping) or hasattr(data, "_asdict") or not isinstance(data, Iterable):
        yield data
    else:
        yield from data


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    headings = unique_headings(list(map(str, frame.columns)))
    for start in range(0, len(frame), BATCH_ROWS):
        columns = [column.tolist() for _, column in frame.iloc[start : start + BATCH_ROWS].items()]
        yield from (dict(zip(headings, row, strict=True)) for row in zip(*columns, strict=True))


def _arrow_items(data: Any) -> Iterator[Any]:
    import pyarrow

    items = pyarrow.chunked_array(data) if hasattr(data, "__arrow_c_stream__") else pyarrow.array(data)
    for start in range(0, len(items), BATCH_ROWS):
        yield from items.slice(start, BATCH_ROWS).to_pylist()


def _to_json_types(value: Any) -> Any:
    """Converts another library's object to JSON's types. The encoder calls this again for its members."""
    if hasattr(value, "_json"):  # Tweepy's objects of the API v1.1
        return value._json
    if isinstance(getattr(value, "data", None), dict):  # and of v2
        return value.data
    if hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(value, "model_dump"):  # Pydantic's, such as those of the atproto package
        return value.model_dump()
    if hasattr(value, "keys"):
        return dict(value)
    if isinstance(value, list):
        return list(value)
    if hasattr(value, "tolist") and value.dtype.kind != "M":  # NumPy makes a bare number of a date
        return value.tolist()
    return None if str(value) in MISSING else str(value)


_encode = msgspec.json.Encoder(enc_hook=_to_json_types).encode
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode


def _as_json(item: Any, origin: str, row: int) -> bytes:
    """Encodes one item as JSON. NaN, NaT and NA become null."""
    if hasattr(item, "_asdict"):  # which would pass for a list
        item = item._asdict()
    if type(item) is dict and bytes in map(type, item.values()):
        item = {key: _decoded(each) for key, each in item.items()}
    try:
        try:
            return _encode(_decoded(item))
        except UnicodeError:  # half of a character, which JSON can only escape
            return json.dumps(item, default=_to_json_types, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise CredstreamError(f"{origin}, row {row}: it is not plain data ({error}).") from error


def _decoded(value: object) -> object:
    """Turns bytes into text, which the encoder would otherwise write as Base64."""
    return value.decode(errors="replace") if type(value) is bytes else value


def as_records(data: Any, bare: str | None = None) -> list[dict[str, Any]]:
    """Returns the items as dictionaries of JSON's types. A single value gets the key `bare`."""
    if isinstance(data, Mapping) and all(isinstance(each, list) for each in data.values()):
        raise CredstreamError("A dictionary is taken for one record. Make a data frame of these columns.")
    origin, records = name_of(data), []
    for row, item in enumerate(items_of(data)):
        value = item if type(item) is str else _decode(_as_json(item, origin, row).decode())
        if type(value) is dict:
            records.append(value)
        elif bare and type(value) is not list:
            records.append({bare: value})
        elif value is None:
            records.append({})
        else:
            wanted = f"a single {bare} or a record" if bare else "a record with named fields"
            raise CredstreamError(f"{origin}, row {row}: it is a {name_of(item)}, and must be {wanted}.")
    return records


def save(data: Any, path: Path, settings: TableSettings) -> InputFile:
    """Writes one JSON line for each item. Raises CredstreamError if an item is not data, or has a rounded id.

    Saving first means that a generator runs on its caller's thread, and that a failure stores nothing.
    """
    origin, is_table, given = name_of(data), is_frame(data), tuple(settings.columns.items())
    rounded: dict[str, int] = {}
    with path.open("wb") as file:
        for row, item in enumerate(items_of(data)):
            if type(item) is dict:
                kinds = set(map(type, item.values()))
                is_table &= dict not in kinds
                if float in kinds:
                    for heading in _rounded_ids(item, given):
                        rounded.setdefault(heading, row)
            file.write(_as_json(item, origin, row) + b"\n")
    if rounded:
        places = ", ".join(f"`{heading}` (first in row {row})" for heading, row in rounded.items())
        raise CredstreamError(
            f"{origin}: ids became floats, and their last digits are lost, in {places}. Load the data again "
            "with ids as text (in pandas, `dtype=str` for CSV and `dtype=False` for JSON), or drop these "
            "columns to go without them."
        )
    return InputFile(path, path.stat().st_size, origin, from_python="table" if is_table else "records")


def _rounded_ids(record: dict[Any, Any], given: tuple[tuple[str, str], ...]) -> Iterator[str]:
    """Yields the headings of ids that lost digits as floats, unless another column has the id whole.

    pandas turns any column of integers with a missing value into floats.
    """
    for headings in _id_headings(tuple(record), given):
        floats = [each for each in headings if type(record[each]) is float]
        if floats and not any(isinstance(record[each], str | int) for each in headings):
            yield from (each for each in floats if record[each] >= _EXACT_IN_A_FLOAT)


@lru_cache(maxsize=256)
def _id_headings(headings: tuple[Any, ...], given: tuple[tuple[str, str], ...]) -> list[list[str]]:
    """For each field that is an id, the columns that may hold it."""
    found: dict[str, list[str]] = {}
    for heading in headings:
        best_field = next(iter(meanings(str(heading))), "")
        found.setdefault(best_field, []).append(heading)
    for name, heading in given:
        found[name] = [heading] if heading in headings else []
    found["id"] = found.get("id", []) + found.get("url", [])
    return [each for name, each in found.items() if name and FIELDS[name].kind in (PostIds, AccountIds)]
