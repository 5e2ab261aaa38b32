"""Names what a file or record appears to be when it is not posts, for error messages."""

import re
from collections.abc import Collection

_BY_KEYS = (
    ({"tweet_count", "start"}, "counts of posts over time"),
    ({"member_count"}, "lists"),
    ({"owner_id", "name"}, "lists"),
    ({"id", "value"}, "stream rules"),
    ({"account_id", "credibility"}, "credstream's export of accounts"),
    ({"indexes"}, "mongodump's description of a collection"),
    ({"source_platform"}, "a Zeeschuimer capture of a site other than X, Truth Social and Gab"),
)
_TEXT_KEYS = {"text", "full_text", "tweet", "content"}
_PROFILE_KEYS = {"screen_name", "username", "handle", "followers_count"}
_BY_START = (
    (rb"\ASQLite format 3", "a SQLite database"),
    (rb"\A7z\xbc\xaf|\ARar!", "a 7z or RAR archive, which must be unpacked first"),
    (rb"\A\xd0\xcf\x11\xe0", "an Excel workbook, which must be saved as CSV first"),
    (rb"\A%PDF", "a PDF document"),
    (rb"\A(?:[ -~]\x00){8}|\A(?:\x00[ -~]){8}", "UTF-16 without a byte order mark: save it as UTF-8"),
    (rb"[\x00-\x08]", "binary data"),
    (rb"\A\s*<", "HTML or XML"),
    (rb"\A\s*\[?\{u?'", "printed Python objects, not JSON: write them with json.dumps"),
    (rb"\A(?:\s*\d{5,20}\s){2}", "a list of ids without their posts"),
    (rb"(?i)permission is hereby granted|\A\s*(?:\w+ ){0,3}licen[cs]e\b", "a licence"),
)


def by_keys(keys: Collection[str]) -> str | None:
    """Judges by the keys of an object or the columns of a table."""
    present = set(keys)
    if present & _TEXT_KEYS:
        return None
    known = next((what for needed, what in _BY_KEYS if needed <= present), None)
    return known or ("user profiles" if present & _PROFILE_KEYS else None)


def by_start(start: bytes) -> str | None:
    return next((what for pattern, what in _BY_START if re.search(pattern, start[:1024])), None)


def sample_of(names: Collection[str]) -> str:
    """The first few names from a file, made safe to print."""
    shown = ", ".join(repr(name[:30])[1:-1] for name in list(names)[:6])
    return shown + ", ..." if len(names) > 6 else shown or "none"
