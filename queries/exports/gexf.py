"""Edges as a GEXF 1.3 graph, for Gephi and networkx, with the accounts' rows on its nodes."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

import pyarrow as pa
from msgspec import Struct, structs

from ..rows import Rows

_TYPES = {pa.int64(): "long", pa.float64(): "double", pa.bool_(): "boolean"}
_NOT_ATTRIBUTES = {"account_id", "source", "target", "weight", "source_handle", "target_handle"}
# Gephi and networkx keep a node's name under "label".
_RENAMED = {"label": "verdict"}
_ESCAPES = {ord(each): f"&#{ord(each)};" for each in '&<>"\t\n\r'}
_UNSAFE = re.compile('[&<>"\x00-\x1f\x7f-\x9f\ufffe\uffff]')


def write_gexf(edges: Rows, file: IO[bytes]) -> None:
    """The nodes come first in the file, so the edges are held in memory."""
    assert edges.nodes
    listed: list[Any] = [edge for batch in edges.as_structs() for edge in batch]
    labels = {
        getattr(edge, end): getattr(edge, f"{end}_handle", None)
        for edge in listed
        for end in ("source", "target")
    }
    nodes = _main_rows(edges.nodes, labels)
    file.writelines(f"{line}\n".encode() for line in _lines(edges, listed, labels, nodes))


def _main_rows(accounts: Rows, ids: dict[str, Any]) -> dict[str, Struct]:
    """One row for each of these accounts: that of the topic on which it has the most posts."""
    main: dict[str, Any] = {}
    rows: Iterable[Any] = (row for batch in accounts.as_structs() for row in batch)
    for row in rows:
        if row.account_id in ids:
            other = main.setdefault(row.account_id, row)
            if getattr(row, "posts", 0) > getattr(other, "posts", 0):
                main[row.account_id] = row
    return main


def _lines(edges: Rows, listed: list[Any], labels: dict[str, Any], nodes: dict[str, Struct]) -> Iterator[str]:
    assert edges.nodes
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<gexf xmlns="http://gexf.net/1.3" version="1.3">'
    yield '<graph defaultedgetype="directed">'
    for owner, rows in (("node", edges.nodes), ("edge", edges)):
        yield f'<attributes class="{owner}">'
        for field in rows.schema:
            if _is_attribute(field.name):
                kind = _TYPES.get(field.type, "string")
                name = _RENAMED.get(field.name, field.name)
                yield f'<attribute id="{name}" title="{name}" type="{kind}"/>'
        yield "</attributes>"
    yield "<nodes>"
    for key, label in labels.items():
        values = _values(nodes[key]) if key in nodes else ""
        yield f'<node id="{_text(key)}" label="{_text(label or key)}">{values}</node>'
    yield "</nodes>\n<edges>"
    for number, edge in enumerate(listed):
        ends = f'source="{_text(edge.source)}" target="{_text(edge.target)}"'
        yield f'<edge id="{number}" {ends} kind="{edge.kind}" weight="{edge.weight}">{_values(edge)}</edge>'
    yield "</edges>\n</graph>\n</gexf>"


def _is_attribute(name: str) -> bool:
    return name not in _NOT_ATTRIBUTES and not name.endswith("_reason")


def _values(row: Struct) -> str:
    values = ""
    for name, value in structs.asdict(row).items():
        if value is not None and _is_attribute(name):
            values += f'<attvalue for="{_RENAMED.get(name, name)}" value="{_text(value)}"/>'
    return f"<attvalues>{values}</attvalues>"


def _text(value: object) -> str:
    if isinstance(value, str):  # XML has no way to write the other controls.
        return _UNSAFE.sub(lambda found: _ESCAPES.get(ord(found[0]), "\ufffd"), value)
    return value.isoformat() if isinstance(value, datetime) else str(value).lower()
