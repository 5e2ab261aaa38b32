"""Recognises a JSON record by its keys, in any order, and reads it."""

import re
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec import Raw

from ...core.items import Damaged, Item, Notice
from . import (
    bluesky,
    compliance,
    foreign,
    gnip,
    graphql,
    jetstream,
    mastodon,
    mongo,
    notices,
    repairs,
    scrapers,
    snscrape,
    timelines,
    v1,
    v2,
)
from .posts import Page
from .values import UNREADABLE, Foreign, Records, damaged

Read = Callable[[bytes], Item | Page]

_WRAPPERS = ("_source", "source", "post", "data", "tweet")
_PAGES = ("statuses", "results", "tweets", "posts", "feed")
_NESTED = ("user", "author", "entities", "account")
_V2_KEYS = {"author_id", "in_reply_to_user_id"}
_AUTHOR_COLUMN = re.compile(r"user|author|screen_?name|handle", re.IGNORECASE)
_COLUMN = re.compile(r"user|author|name|handle|follow|count|like|retweet", re.IGNORECASE)
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_list = msgspec.json.Decoder(Records).decode


class NotJson(Exception):
    """These bytes are not exactly one JSON value."""


class ReadsRecords(Protocol):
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
        self._notices = notices.Notices()

    @property
    def reads_posts(self) -> bool:
        """Whether a new reader with the same `format` would read the next record alike, as blocks require."""
        return True

    def read(self, raw: bytes) -> Item | Page:
        """Reads one record. An unusable record is returned as Damaged; the only error raised is NotJson."""
        try:
            result = notices.read_delete(raw) if raw.startswith(notices.DELETE) else self.format(raw)
            if not isinstance(result[0][0] if isinstance(result, list) else result, Damaged):
                return result
        except UNREADABLE:
            pass
        try:
            return self._recognise(raw)
        except UNREADABLE as error:
            return damaged(error)

    def _recognise(self, raw: bytes) -> Item | Page:
        plain = mongo.from_extended_json(raw)
        try:
            fields = _decode_fields(plain)
        except msgspec.ValidationError:
            if not _is_json(plain):
                raise NotJson from None
            if plain.startswith(b'"{'):
                return self._encoded_twice(plain)
            return Foreign("JSON values that are not objects")
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            repaired = repairs.without_nan(repairs.bare_lone_surrogates(raw))
            if repaired == raw:
                raise NotJson from None
            return self._recognise(repaired)

        if read := _format_of(fields):
            self.format = read if plain == raw else _FromMongo(read)
            return read(plain)
        if posts := list(timelines.posts_in(plain)):
            return self._page(posts)
        if "data" in fields and b'"instructions"' in plain and b'"entryId"' in plain:
            return Notice("no posts")  # the end of a timeline
        if what := foreign.by_keys(fields) or foreign.by_keys(_data_keys(fields)):
            return Foreign(what)
        for key in _PAGES:
            if _starts(fields.get(key), b"["):
                return self._page(_decode_list(fields[key]))
        if kind := notices.kind_of(fields.keys()):
            return self._notices.read(kind, plain)
        if _is_own_post(fields):
            return Foreign(
                "posts of X's download of one's own account, which name no author: replay the whole download"
            )
        for key in _WRAPPERS:
            if _starts(fields.get(key), b"{"):
                return self.read(bytes(fields[key]))
        return Foreign(f"JSON of another kind (keys: {foreign.sample_of(fields)})")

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
    if timelines.is_post(fields):
        return graphql.read
    present = set(keys)
    for key in _NESTED:
        if _starts(fields.get(key), b"{"):
            present |= {f"{key}.{inner}" for inner in ("", *_decode_fields(fields[key]))}
    read = next((read for needed, read in _FORMATS if needed <= present), None)
    return None if _is_row(read, present) else read


def _is_row(read: Read | None, keys: Set[str]) -> bool:
    """Whether a flat object only resembles the API's format. Read as that, it would lose its own columns."""
    if read is v1.read and "user." not in keys:
        return any(_AUTHOR_COLUMN.match(key) for key in keys - {"user"})
    if read is v2.read_flattened and "author." not in keys:
        return any(_COLUMN.search(key) for key in keys - _V2_KEYS if not key.startswith("entities."))
    return False


def _is_own_post(fields: dict[str, Raw]) -> bool:
    if len(fields) != 1 or not _starts(fields.get("tweet"), b"{"):
        return False
    keys = _decode_fields(fields["tweet"]).keys()
    return "full_text" in keys and "user" not in keys


def _data_keys(fields: dict[str, Raw]) -> Set[str]:
    """The keys of a v2 response's object, or of the first few in its list."""
    data = fields.get("data", Raw())
    objects = _decode_list(data)[:5] if _starts(data, b"[") else [data]
    return {key for each in objects if _starts(each, b"{") for key in _decode_fields(each)}


def _starts(value: Raw | None, bracket: bytes) -> bool:
    return value is not None and memoryview(value)[:1] == bracket


def _is_json(raw: bytes) -> bool:
    try:
        msgspec.json.decode(raw, type=Raw)
    except UNREADABLE:
        return False
    return True


@dataclass(frozen=True)
class _FromMongo:
    """A format's reader, for records in MongoDB's extended JSON."""

    read: Read

    def __call__(self, raw: bytes) -> Item | Page:
        return self.read(mongo.from_extended_json(raw))
