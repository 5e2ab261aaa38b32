"""The JSON form of an event on the bus."""

import msgspec

from .errors import refuse_newer_format
from .events import Event
from .fields import Id, Millis

MESSAGE_FORMAT = 1
MAX_MESSAGE_BYTES = 900_000  # Kafka's default limit is 1 MiB


class Message(msgspec.Struct, gc=False):
    credstream: int
    """The format version, under a key that no foreign message has by chance."""
    run: Id
    sent_at: Millis
    event: Event


class _AnyVersion(msgspec.Struct):
    credstream: int


class BadMessage(Exception):
    """These bytes can never be used."""


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)


def encode(event: Event, run: str, sent_at: int) -> bytes:
    """Also checks the field limits, while the source still knows the file and line to blame."""
    try:
        data = _encode(Message(MESSAGE_FORMAT, run, sent_at, event))
        _decode(data)
    except _UNREADABLE as error:
        raise BadMessage(str(error).replace("$.event.", "")) from error
    if len(data) > MAX_MESSAGE_BYTES:
        raise BadMessage(f"the post is larger than {MAX_MESSAGE_BYTES:,} bytes")
    return data


def decode(data: bytes) -> Message:
    """A newer format is not a bad message: it stops the consumer, so that an upgraded one can read it."""
    try:
        message = _decode(data)
    except _UNREADABLE as error:
        refuse_newer_format("A message on the bus", _version_of(data), MESSAGE_FORMAT)
        raise BadMessage(f"not a credstream message: {error}") from error
    refuse_newer_format("A message on the bus", message.credstream, MESSAGE_FORMAT)
    return message


def _version_of(data: bytes) -> int:
    try:
        return msgspec.json.decode(data, type=_AnyVersion).credstream
    except _UNREADABLE:
        return 0
