"""Turns what some tools write, MongoDB's extended JSON and BSON among it, into the JSON that the API sent.

A pattern that begins with a whole quoted key cannot match inside a string, where its quotes would be escaped.
"""

import re

import msgspec

from .values import BadRecord

_ESCAPE = re.compile(rb"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u([dD][89a-fA-F][0-9a-fA-F]{2})")
_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity', re.DOTALL)
_LISTS = rb'("(?:hashtags|mentions|urls|referenced_tweets|media_keys|edit_history_tweet_ids)"\s*:\s*)'
_MISSING_OR_UNBOXED = re.compile(_LISTS + rb'(?:\{\s*\}|("[\d_]+"))')
_NULL = rb'"(?!(?:description|url|location)")[\w$]+":null'  # in these three, v1.1 means "none" by it
_LATER_NULL, _FIRST_NULL = re.compile(b"," + _NULL), re.compile(rb"\{%b,?" % _NULL)
_SDK_NAME = re.compile(
    rb'"(py_type|(?:created|indexed)_at|display_name|byte_(?:start|end)|(?:trusted_verifier|verified)_status'
    rb'|(?:repost|like|reply|quote|followers|follows|posts)_count)"(?=\s*:)'
)

# No JSON string can hold this: its quotes would be escaped.
_TYPED_VALUE = re.compile(rb'\{\s*"\$(?:number(?:Long|Int|Double)|date)"\s*:\s*("[^"]*"|-?\d+)\s*\}')
_ARCHIVE_HEADERS = ({"concurrent_collections", "tool_version"}, {"db", "collection"})
_encode = msgspec.json.Encoder(enc_hook=lambda value: int(value) if isinstance(value, int) else None).encode


def unescape_lone_surrogates(raw: bytes) -> bytes:
    """An escaped lone surrogate fails a whole page. As bytes, it fails only its own string."""

    def unescaped(escape: re.Match[bytes]) -> bytes:
        return chr(int(escape[1], 16)).encode(errors="surrogatepass") if escape[1] else escape[0]

    return _ESCAPE.sub(unescaped, raw)


def without_nan(raw: bytes) -> bytes:
    """Replaces NaN and Infinity with null. Python's `json` writes them for pandas' missing values."""
    if b"NaN" not in raw and b"Infinity" not in raw:
        return raw
    return _STRING_OR_NAN.sub(lambda m: m[1] or b"null", raw)


def without_padding(raw: bytes) -> bytes:
    """Removes null keys from compact JSON. Parquet and data frames pad each object with the others' keys."""
    return _FIRST_NULL.sub(b"{", _LATER_NULL.sub(b"", raw))


def from_r(raw: bytes) -> bytes:
    """Restores the lists that R's jsonlite wrote as `{}` when missing, or as a bare id when single."""
    return _MISSING_OR_UNBOXED.sub(rb"\1[\2]", raw)


def from_bluesky_sdk(raw: bytes) -> bytes:
    """Restores the API's camel case, where the atproto package for Python wrote snake case."""
    return _SDK_NAME.sub(_camel_case, raw)


def _camel_case(key: re.Match[bytes]) -> bytes:
    if key[1] == b"py_type":
        return b'"$type"'
    first, *others = key[1].split(b"_")
    return b'"%b%b"' % (first, b"".join(map(bytes.capitalize, others)))


def from_extended_json(raw: bytes) -> bytes:
    """Unwraps typed values such as `{"$numberLong": "7"}`. A date nests two, so it takes a second pass."""
    if b"$" not in raw:
        return raw
    plain = b"".join(_TYPED_VALUE.split(raw))
    return b"".join(_TYPED_VALUE.split(plain)) if b'"$date"' in plain else plain


def from_bson(raw: bytes) -> bytes | None:
    """Returns the document as JSON, or None for a header of `mongodump --archive`. Raises BadRecord."""
    import bson

    try:
        document = bson.decode(raw)
    except bson.errors.BSONError as error:
        raise BadRecord(f"the BSON document is damaged: {str(error)[:100]}") from None
    if "_id" not in document and any(keys <= document.keys() for keys in _ARCHIVE_HEADERS):
        return None
    return _encode(document)
