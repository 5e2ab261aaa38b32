"""Parses a list or a dictionary in a cell, written as JSON or as Python prints it."""

import ast
import re
import warnings

import msgspec

from ..formats.values import BadRecord

_DATETIME = re.compile(r"datetime\.datetime\(((?:\d+, ){4,6}\d+), tzinfo=[\w.]*utc\)")
_MAX_LENGTH = 200_000


def parse_cell(cell: str) -> object:
    try:
        return msgspec.json.decode(_as_json(cell))
    except (ValueError, RecursionError):
        return parse_python(_DATETIME.sub(_as_iso, cell))


def parse_python(cell: str) -> object:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of an unknown escape
            return ast.literal_eval(cell[:_MAX_LENGTH])
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        raise BadRecord("the cell is not a whole list or dictionary") from None


def _as_json(cell: str) -> str:
    """Rewrites a Python literal as JSON where that is safe, since Python's parser is ten times slower.

    It is safe if the cell has no `"` and no escaped quote: then every `'` starts or ends a string.
    """
    if '"' in cell or "\0" in cell or "\\'" in cell:
        return cell
    parts = cell.split("'")
    between = "\0".join(parts[::2]).replace("None", "null").replace("True", "true").replace("False", "false")
    parts[::2] = between.split("\0")
    return '"'.join(parts)


def _as_iso(found: re.Match[str]) -> str:
    return "'{}-{:0>2}-{:0>2} {:0>2}:{:0>2}:{:0>2}'".format(*found[1].split(", "), 0)
