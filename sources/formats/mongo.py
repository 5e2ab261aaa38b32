"""Turns MongoDB's extended JSON and BSON into plain JSON, which may then be in any format."""

import re

import msgspec

from .values import BadRecord

# No JSON string can hold this: its quotes would be escaped.
_TYPED_VALUE = re.compile(rb'\{\s*"\$(?:number(?:Long|Int|Double)|date)"\s*:\s*("[^"]*"|-?\d+)\s*\}')
_ARCHIVE_HEADERS = ({"concurrent_collections", "tool_version"}, {"db", "collection"})
_encode = msgspec.json.Encoder(enc_hook=lambda value: int(value) if isinstance(value, int) else None).encode


def from_extended_json(raw: bytes) -> bytes:
    """Unwraps typed values such as `{"$numberLong": "7"}`. A date nests two, so it takes a second pass."""
    if b"$" not in raw:
        return raw
    plain = b"".join(_TYPED_VALUE.split(raw))
    return b"".join(_TYPED_VALUE.split(plain)) if b'"$date"' in plain else plain


def from_bson(raw: bytes) -> bytes | None:
    """Returns the document as JSON, or None for the headers that `mongodump --archive` adds."""
    import bson

    try:
        document = bson.decode(raw)
    except bson.errors.BSONError as error:
        raise BadRecord(f"the BSON document is damaged: {str(error)[:100]}") from None
    if "_id" not in document and any(keys <= document.keys() for keys in _ARCHIVE_HEADERS):
        return None
    return _encode(document)
