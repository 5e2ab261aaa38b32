"""The JSON form of events on the bus. A message holds many, since each costs the same to send."""

from collections.abc import Iterable

import msgspec

from .errors import refuse_newer_format
from .events import Event, Sighting
from .fields import Count, Id, Millis, network_in_format_1

MESSAGE_FORMAT = 2
MAX_EVENT_BYTES = 900_000  # Kafka's default limit is 1 MiB


class Message(msgspec.Struct, gc=False):
    credstream: int
    """The format version, under a key that no foreign message has by chance."""
    run: Id
    sent_at: Millis
    events: list[Event]
    topics_revision: Count = 0
    """That of the store when the source took its topics."""


class _AnyVersion(msgspec.Struct):
    credstream: int


class _Format1(_AnyVersion):
    run: Id
    sent_at: Millis
    event: Event


class BadMessage(Exception):
    """These bytes can never be used."""


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode
_decode_event = msgspec.json.Decoder(Event).decode
_decode_format_1 = msgspec.json.Decoder(_Format1).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)


def encode_event(event: Event) -> bytes:
    """Also checks the field limits, while the source still knows the file and line to blame."""
    try:
        data = _encode(event)
        _decode_event(data)
    except _UNREADABLE as error:
        raise BadMessage(str(error).replace("`$.", "`")) from error
    if len(data) > MAX_EVENT_BYTES:
        raise BadMessage(f"the post is larger than {MAX_EVENT_BYTES:,} bytes")
    return data


def encode(events: Iterable[bytes], run: str, sent_at: int, topics_revision: int = 0) -> bytes:
    """`events` come from `encode_event`."""
    raw = [msgspec.Raw(b",".join(events))]
    return _encode(Message(MESSAGE_FORMAT, run, sent_at, raw, topics_revision))  # type: ignore[arg-type]


def decode(data: bytes) -> Message:
    """A newer format is not a bad message: it stops the consumer, so that an upgraded one can read it."""
    is_format_1 = _version_of(data) == 1
    try:
        message = _upgraded(_decode_format_1(data)) if is_format_1 else _decode(data)
    except _UNREADABLE as error:
        raise BadMessage(f"not a credstream message: {error}") from error
    return message


def _version_of(data: bytes) -> int:
    if data.startswith(b'{"credstream":%d,' % MESSAGE_FORMAT):
        return MESSAGE_FORMAT
    try:
        version = msgspec.json.decode(data, type=_AnyVersion).credstream
    except _UNREADABLE:
        return 0
    refuse_newer_format("A message on the bus", version, MESSAGE_FORMAT)
    return version


def _upgraded(old: _Format1) -> Message:
    if isinstance(old.event, Sighting):
        old.event.post.network = network_in_format_1(old.event.post.author_id)
    return Message(MESSAGE_FORMAT, old.run, old.sent_at, [old.event])
