"""The JSON messages on the bus. One message holds many events, because sending has a fixed cost."""

from collections.abc import Iterable
from functools import lru_cache
from typing import get_args

import msgspec

from .errors import refuse_newer_format
from .events import Event, Sighting
from .fields import (
    Count,
    Id,
    Millis,
    has_only_id_characters,
    is_network_name,
    is_topic_name,
    network_in_format_1,
)
from .origins import ARCHIVED, EARLIER, Origin
from .values import converted, with_names

MESSAGE_FORMAT = 3
"""Format 2 is a subset: it had two networks, and no address, advert mark or user's columns on a post."""
MAX_EVENT_BYTES = 900_000  # Kafka's default limit is 1 MiB


class Message(msgspec.Struct, gc=False):
    credstream: int
    """The format version, under a key that no foreign message has by chance."""
    run: Id
    sent_at: Millis
    events: list[Event]
    topics_revision: Count = 0
    """The revision of the store's topics that the source matched the posts against."""
    origin: Origin = EARLIER
    """How the source came by the posts and profiles."""


class _AnyVersion(msgspec.Struct):
    credstream: int


class _Format1(_AnyVersion):
    run: Id
    sent_at: Millis
    event: with_names(Event)  # type: ignore[valid-type]


class BadMessage(Exception):
    """An event or a message is invalid, so retrying cannot help. The text of the error is the reason."""


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode
_decode_event = msgspec.json.Decoder(Event).decode
_decode_format_1 = msgspec.json.Decoder(_Format1).decode
_KINDS_IN_FORMAT_1 = {with_names(kind): kind for kind in get_args(Event)}
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
_BAD_ID = "an id has a space, or a character that is not printable ASCII"


def encode_event(event: Event) -> bytes:
    """Also checks the field limits, at a point where the source can still name the file and line at fault."""
    try:
        data = _encode(event)
        _decode_event(data)
    except _UNREADABLE as error:
        raise BadMessage(_reason(event, error)) from error
    _check_characters(event)
    if len(data) > MAX_EVENT_BYTES:
        raise BadMessage(f"the post is larger than {MAX_EVENT_BYTES:,} bytes")
    return data


def _reason(event: Event, error: Exception) -> str:
    """Checks the event again with field names, so that a reject says `followers` and not `[3]`."""
    try:
        converted(event, with_names(type(event)))
    except _UNREADABLE as named:
        error = named
    return str(error).replace("`$.", "`")


def encode(
    events: Iterable[bytes], run: str, sent_at: int, topics_revision: int = 0, origin: Origin = ARCHIVED
) -> bytes:
    """Joins the results of `encode_event` into one message."""
    raw = [msgspec.Raw(b",".join(events))]
    return _encode(Message(MESSAGE_FORMAT, run, sent_at, raw, topics_revision, origin))  # type: ignore[arg-type]


def decode(data: bytes) -> Message:
    """Raises BadMessage for damaged or foreign bytes.

    A newer format raises CredstreamError instead. That stops the consumer, and leaves the message unread.
    """
    is_format_1 = _version_of(data) == 1
    try:
        message = _upgraded(_decode_format_1(data)) if is_format_1 else _decode(data)
        if not has_only_id_characters(message.run):
            raise BadMessage(_BAD_ID)
        for event in message.events:
            _check_characters(event)
    except (*_UNREADABLE, BadMessage) as error:
        raise BadMessage(f"not a credstream message: {error}") from error
    return message


def _check_characters(event: Event) -> None:
    """Checks the event's topic names and network, and all of its ids at once."""
    if type(event) is Sighting:
        _check_topic_names(event.topics)
        post, network = event.post, event.post.network
        ids = f"{post.id}{post.author_id}{post.retweet_of or ''}{post.quote_of or ''}"
        if post.reply_to or post.reply_to_post or post.later_ids:
            ids = "".join((ids, post.reply_to or "", post.reply_to_post or "", *post.later_ids))
        for mention in post.mentions:
            ids += mention.account_id or ""
    else:
        ids = "".join([getattr(event, name) or "" for name in event.__struct_fields__ if name.endswith("id")])
        network = getattr(event, "network", None) or "x"
    if not has_only_id_characters(ids):
        raise BadMessage(_BAD_ID)
    if not is_network_name(network):
        raise BadMessage("a network's name has only lower-case letters, digits, dots and hyphens")


@lru_cache(maxsize=256)
def _check_topic_names(names: tuple[str, ...]) -> None:
    if not all(map(is_topic_name, names)):
        raise BadMessage("an empty name, a / or a control character cannot name a topic")


def _version_of(data: bytes) -> int:
    """The format version of a message, or 0 for foreign bytes."""
    if data.startswith(b'{"credstream":%d,' % MESSAGE_FORMAT):
        return MESSAGE_FORMAT
    try:
        version = msgspec.json.decode(data, type=_AnyVersion).credstream
    except _UNREADABLE:
        return 0
    refuse_newer_format("A message on the bus", version, MESSAGE_FORMAT)
    return version


def _upgraded(old: _Format1) -> Message:
    event = converted(old.event, _KINDS_IN_FORMAT_1[type(old.event)])
    if isinstance(event, Sighting):
        event.post.network = network_in_format_1(event.post.author_id)
    return Message(MESSAGE_FORMAT, old.run, old.sent_at, [event])
