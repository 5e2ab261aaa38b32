"""Turns what some tools write into the JSON that the API sent.

A pattern that begins with a whole quoted key cannot match inside a string, where its quotes would be escaped.
"""

import re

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


def bare_lone_surrogates(raw: bytes) -> bytes:
    """Unescapes lone surrogates. Escaped, one fails a whole page; as bytes, it fails only its own string."""
    return _ESCAPE.sub(lambda m: chr(int(m[1], 16)).encode(errors="surrogatepass") if m[1] else m[0], raw)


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
    return _SDK_NAME.sub(lambda m: b'"%b"' % _camel_case(m[1]), raw)


def _camel_case(name: bytes) -> bytes:
    first, *others = name.split(b"_")
    return b"$type" if name == b"py_type" else first + b"".join(map(bytes.capitalize, others))
