"""Frames of Bluesky's Jetstream, v1 and v2, and the events of its sibling Tap."""

import msgspec
from msgspec import Raw, field

from ...core.events import AccountRemoval, Deletion
from ...core.items import Item, Notice, ParsedPost
from ...core.values import Value
from . import bluesky
from .times import read_time
from .values import PARSE_ERRORS, BadRecord, Wire, damaged

_GONE = (None, "deleted", "deactivated", "takendown", "suspended")


class Account(Wire):
    active: bool = True
    status: str | None = None


class Payload(Wire):
    """A v2 payload. v1's `commit` and Tap's `record` have some of the same fields."""

    type: str = field(name="$type", default="")
    seq: int | None = None
    did: str | None = None
    time: str | None = None
    operation: str | None = None
    action: str | None = None
    collection: str | None = None
    rkey: str = ""
    record: Raw = Raw()
    account: Account | None = None
    name: str | None = None
    message: str | None = None


class WireFrame(Wire):
    type: str | None = field(name="$type", default=None)
    payload: Payload | None = None
    error: str | None = None
    message: str | None = None
    did: str | None = None
    time_us: int | None = None
    kind: str | None = None
    commit: Payload | None = None
    account: Account | None = None


class TapEvent(Wire):
    record: Payload


class Frame(Value):
    item: Item
    """The frame's post, repost, deletion or removed account. Otherwise a Notice, or Damaged if unusable."""
    seq: int | None = None
    """v2's cursor."""
    time_us: int | None = None
    """v1's cursor. For v2, the event's time, to the millisecond."""
    info: str | None = None
    """The name of an `#info` frame, such as OutdatedCursor."""
    error: str | None = None
    """The name of an error frame, such as ConsumerTooSlow. The server closes the socket after it."""
    message: str | None = None
    resync: str | None = None
    """The account of a `#sync` event, which voids its earlier records. Those that survive are sent again."""


_decode = msgspec.json.Decoder(WireFrame, strict=False).decode
_decode_tap = msgspec.json.Decoder(TapEvent).decode


def decode(raw: bytes | str, *, live: bool = True) -> Frame:
    """Decodes one frame. Raises one of `values.PARSE_ERRORS` for bytes that are not a frame.

    A live stream is in order and carries the whole network's deletes, so its deletes leave no tombstone for
    an unknown post. Recordings may be replayed in any order, so their deletes do.
    """
    wire = _decode(raw)
    if wire.type == "error":
        return Frame(Notice("error"), error=wire.error or "error", message=wire.message)
    if payload := wire.payload:
        kind, did, account = payload.type.rpartition("#")[2], payload.did, payload.account
        if kind == "info":
            return Frame(Notice(kind), info=payload.name, message=payload.message)
        time_us = read_time(payload.time) * 1000 if payload.time else None
    elif wire.kind and wire.time_us is not None:
        kind, did, account, payload, time_us = wire.kind, wire.did, wire.account, wire.commit, wire.time_us
    else:
        raise BadRecord("not a Jetstream frame")

    at = None if time_us is None else time_us // 1000
    frame = Frame(Notice(kind), payload.seq if payload else None, time_us)
    try:
        if kind == "commit" and payload:
            frame.item = _commit(did, payload, at, live)
        elif kind == "sync":
            frame.resync = bluesky.account_id(did)
        elif account and not account.active and account.status in _GONE and at is not None:
            frame.item = AccountRemoval(bluesky.account_id(did), at, only_if_stored=live)
    except PARSE_ERRORS as error:
        frame.item = damaged(error)
    return frame


def read(raw: bytes) -> Item:
    return decode(raw, live=False).item


def read_tap(raw: bytes) -> Item:
    commit = _decode_tap(raw).record
    if commit.collection is None:
        raise BadRecord("the event names no collection")
    return _commit(commit.did, commit, None, live=False)


def _commit(did: str | None, commit: Payload, at: int | None, live: bool) -> Item:
    if commit.collection not in (bluesky.POSTS, bluesky.REPOSTS):
        return Notice("other collection")
    uri, is_repost = f"at://{did}/{commit.collection}/{commit.rkey}", commit.collection == bluesky.REPOSTS
    operation = commit.operation or commit.action
    if operation == "delete" and is_repost:
        bluesky.reposter_of(uri)  # refuses an address that could not be stored
        return Deletion(uri, only_if_stored=live)
    if operation == "delete":
        return Deletion(uri, bluesky.author_of(uri), only_if_stored=live)
    if not commit.record:
        raise BadRecord("the commit has no record")
    if is_repost:
        repost = bluesky.repost(uri, bluesky.decode_repost(commit.record), at)
        return ParsedPost(repost) if repost else Notice("other collection")
    post = bluesky.post(uri, bluesky.decode_record(commit.record), at)
    if operation == "update":
        post.edit = at or 1
    elif live:  # its reposts will follow on the stream. A recording may have left them out
        post.retweet_count = 0
    return ParsedPost(post)
