"""Recognises a JSON record's format by its keys, and reads it. What holds no posts is named, for messages."""

import re
from collections.abc import Callable, Collection, Iterable, Set
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec
from msgspec import Raw

from ...core.fields import Network
from ...core.items import Damaged, Item, Notice
from ...core.post import Profile
from . import bluesky, compliance, gnip, graphql, jetstream, mastodon, repairs, scrapers, snscrape, v1, v2
from .posts import Page
from .values import PARSE_ERRORS, Records, Unrecognised, damaged

Read = Callable[[bytes], Item | Page]

_WRAPPERS = ("_source", "source", "post", "data", "tweet")
_PAGES = ("statuses", "results", "tweets", "posts", "feed")
_NESTED = ("user", "author", "entities", "account")
_V2_KEYS = {"author_id", "in_reply_to_user_id"}
_AUTHOR_COLUMN = re.compile(r"user|author|screen_?name|handle", re.IGNORECASE)
_COLUMN = re.compile(r"user|author|name|handle|follow|count|like|retweet", re.IGNORECASE)
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(Records).decode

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


class NotJson(Exception):
    """These bytes are not exactly one JSON value."""


class ReadsRecords(Protocol):
    """A `RecordReader`, or the reader of a format whose records need other files."""

    def read(self, raw: bytes) -> Item | Page: ...


def _read_sdk_view(raw: bytes) -> Item:
    return bluesky.read_view(repairs.from_bluesky_sdk(raw))


def _read_feed_item(raw: bytes) -> Item:
    return bluesky.read_feed_item(repairs.from_bluesky_sdk(raw) if b'"py_type"' in raw else raw)


def _read_captured_status(raw: bytes) -> Item:
    return mastodon.read(bytes(_decode_fields(raw).get("data", Raw(b"null"))))


# The first format whose keys are all present is used. `user.` means that `user` is an object, and
# `author.id` that `author` has the key `id`.
_FORMATS: tuple[tuple[set[str], Read], ...] = (
    ({"id", "action", "reason"}, compliance.read),
    ({"id", "content", "created_at", "account.id", "account.acct"}, mastodon.read),
    ({"author_id"}, v2.read_flattened),
    ({"user.", "created_at"}, v1.read),
    ({"user.", "date"}, snscrape.read),
    ({"verb"}, gnip.read),
    ({"actor", "body"}, gnip.read),
    ({"kind", "time_us"}, jetstream.read),
    ({"$type", "payload"}, jetstream.read),
    ({"$type", "error"}, jetstream.read),
    ({"uri", "author.", "record", "indexed_at"}, _read_sdk_view),
    ({"uri", "author.", "record"}, bluesky.read_view),
    ({"post", "reason"}, _read_feed_item),
    ({"id", "type", "record"}, jetstream.read_tap),
    ({"id", "createdAt", "author.userName"}, scrapers.read),
    ({"id", "createdAt", "author.screenName"}, scrapers.read),
    ({"id", "createdAt", "author.username"}, scrapers.read),
    ({"author.id", "text", "id"}, v2.read_flattened),
    ({"edit_history_tweet_ids"}, v2.read_flattened),
    ({"user.", "text"}, v1.read),
    ({"entities.", "id", "text"}, v1.read),
    ({"entities.", "id_str", "text"}, v1.read),
    ({"entities.", "id_str", "full_text"}, v1.read),
)


class RecordReader:
    """Tries the format of the last post first, so a file in one format pays for recognition once."""

    def __init__(self, last: Read = v1.read) -> None:
        self.format = last
        self._notices = v1.NoticeReader()

    @property
    def reads_posts(self) -> bool:
        """Whether a new reader with the same `format` would read the next record alike, as blocks require."""
        return True

    def read(self, raw: bytes) -> Item | Page:
        """Reads one record. An unusable record is returned as Damaged; the only error raised is NotJson."""
        try:
            result = v1.read_delete(raw) if raw.startswith(v1.DELETE_START) else self.format(raw)
            first = result[0][0] if isinstance(result, list) else result
            if not isinstance(first, Damaged):
                return result
        except PARSE_ERRORS:
            pass
        try:
            return self._recognise(raw)
        except PARSE_ERRORS as error:
            return damaged(error)

    def _recognise(self, raw: bytes) -> Item | Page:
        """Reads a record whose format is not the last one's. Raises NotJson, or one of PARSE_ERRORS."""
        plain = repairs.from_extended_json(raw)
        try:
            fields = _decode_fields(plain)
        except msgspec.ValidationError:
            if not _is_json(plain):
                raise NotJson from None
            if plain.startswith(b'"{'):
                return self._encoded_twice(plain)
            return Unrecognised("JSON values that are not objects")
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            repaired = repairs.without_nan(repairs.unescape_lone_surrogates(raw))
            if repaired == raw:
                raise NotJson from None
            return self._recognise(repaired)

        if read := _format_of(fields):
            self.format = read if plain == raw else _FromMongo(read)
            return read(plain)
        if posts := list(graphql.posts_in(plain)):
            return self._page(posts)
        if "data" in fields and b'"instructions"' in plain and b'"entryId"' in plain:
            return Notice("no posts")  # the end of a timeline
        if what := describe_keys(fields) or describe_keys(_data_keys(fields)):
            return Unrecognised(what)
        for key in _PAGES:
            if _starts_with(fields.get(key), b"["):
                return self._page(_decode_list(fields[key]))
        if kind := v1.notice_kind(fields.keys()):
            return self._notices.read(kind, plain)
        if _is_own_post(fields):
            return Unrecognised(
                "posts of X's download of one's own account, which name no author: replay the whole download"
            )
        for key in _WRAPPERS:
            if _starts_with(fields.get(key), b"{"):
                return self.read(bytes(fields[key]))
        return Unrecognised(f"JSON of another kind (keys: {some_keys(fields)})")

    def _encoded_twice(self, raw: bytes) -> Item | Page:
        """Reads a JSON string that holds a record: the result of `json.dumps` on a line of JSON."""
        try:
            return self.read(msgspec.json.decode(raw, type=str).encode())
        except NotJson:
            return Damaged("the record is a JSON string, and what it holds is not JSON")

    def _page(self, records: Iterable[Raw | bytes]) -> Page:
        page: Page = []
        for raw in map(bytes, records):
            page += as_page(self.read(raw), raw)
        return page


def as_page(result: Item | Page, raw: bytes) -> Page:
    """The result of reading a record as a list, whether that held one item or several."""
    return result if isinstance(result, list) else [(result, raw)]


def _format_of(fields: dict[str, Raw]) -> Read | None:
    keys = fields.keys()
    if "data" in keys:
        inner = _data_keys(fields)
        if "source_platform" in keys:
            if inner >= {"account", "content"}:
                return _read_captured_status
            return graphql.read_capture if inner & {"legacy", "rest_id", "tweet"} else None
        if inner & {"text", "author_id"} or (not inner and keys & {"meta", "includes"}):
            return v2.read
    if graphql.is_post(fields):
        return graphql.read
    present = set(keys)
    for key in _NESTED:
        if _starts_with(fields.get(key), b"{"):
            present |= {f"{key}.{inner}" for inner in ("", *_decode_fields(fields[key]))}
    for needed, read in _FORMATS:
        if needed <= present:
            return None if _is_table_row(read, present) else read
    return None


def _is_table_row(read: Read, keys: Set[str]) -> bool:
    """Whether a flat object only resembles the API's format. Read as that, it would lose its own columns."""
    if read is v1.read and "user." not in keys:
        return any(_AUTHOR_COLUMN.match(key) for key in keys - {"user"})
    if read is v2.read_flattened and "author." not in keys:
        return any(_COLUMN.search(key) for key in keys - _V2_KEYS if not key.startswith("entities."))
    return False


def _is_own_post(fields: dict[str, Raw]) -> bool:
    if len(fields) != 1 or not _starts_with(fields.get("tweet"), b"{"):
        return False
    keys = _decode_fields(fields["tweet"]).keys()
    return "full_text" in keys and "user" not in keys


def _data_keys(fields: dict[str, Raw]) -> Set[str]:
    """The keys of a v2 response's object, or of the first few in its list."""
    data = fields.get("data", Raw())
    objects = _decode_list(data)[:5] if _starts_with(data, b"[") else [data]
    return {key for each in objects if _starts_with(each, b"{") for key in _decode_fields(each)}


def _starts_with(value: Raw | None, bracket: bytes) -> bool:
    return value is not None and memoryview(value)[:1] == bracket


def _is_json(raw: bytes) -> bool:
    try:
        msgspec.json.decode(raw, type=Raw)
    except PARSE_ERRORS:
        return False
    return True


@dataclass(frozen=True)
class _FromMongo:
    """A format's reader, for records in MongoDB's extended JSON."""

    read: Read

    def __call__(self, raw: bytes) -> Item | Page:
        return self.read(repairs.from_extended_json(raw))


def read_profile(record: dict[str, Any], as_of: int) -> tuple[Network, Profile | None] | None:
    """Reads a user object of X or Bluesky that comes without a post. None for any other record.

    Raises one of PARSE_ERRORS.
    """
    keys = record.keys()
    if keys & {"text", "full_text"}:
        return None
    if keys >= {"id_str", "screen_name", "followers_count"}:
        return "x", v1.profile(msgspec.convert(record, v1.User, strict=False), as_of)
    if keys >= {"username", "public_metrics"}:
        return "x", v2.profile(msgspec.convert(record, v2.User, strict=False), as_of)
    if "rest_id" in keys and keys & {"legacy", "relationship_counts"}:
        user = msgspec.convert(record, graphql.User, strict=False)
        return "x", v1.profile(graphql.as_v1_user(user, user.rest_id), as_of)
    if keys >= {"did", "followersCount"}:
        return "bluesky", bluesky.profile(msgspec.convert(record, bluesky.ProfileView, strict=False), as_of)
    return None


def describe_keys(keys: Collection[str]) -> str | None:
    """Names what an object or a table with these keys appears to be, if it is known to hold no posts."""
    present = set(keys)
    if present & _TEXT_KEYS:
        return None
    for needed, what in _BY_KEYS:
        if needed <= present:
            return what
    return "user profiles" if present & _PROFILE_KEYS else None


def describe_start(start: bytes) -> str | None:
    """Names what a file that starts with these bytes appears to be, if it is known to hold no posts."""
    for pattern, what in _BY_START:
        if re.search(pattern, start[:1024]):
            return what
    return None


def some_keys(names: Collection[str]) -> str:
    """The first few names from a file, made safe to print."""
    shown = ", ".join(repr(name[:30])[1:-1] for name in list(names)[:6])
    return shown + ", ..." if len(names) > 6 else shown or "none"
