"""Field types with their limits, and conversions of time.

Decoding a message enforces the limits, so every store can hold whatever passes.
"""

import re
import time
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from .errors import CredstreamError

MAX_TEXT_LENGTH = 100_000
HOUR = 3_600_000
DAY = 24 * HOUR
FOREVER = 253_402_300_799_999  # the last millisecond of the year 9999
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
LOCAL_BUS = "local-"
"""The prefix of an in-process bus's identity. Its offsets are useless once its command has ended."""
_ID = re.compile(r"[!-~]*")
_TOPIC_NAME = re.compile(r"[^/\x00-\x1f]+")  # a name becomes part of the keys of counters

# The characters of ids and topic names are checked in `core/message.py`. A `pattern` here would run once
# for each field, which doubles the time to decode an event.
Id = Annotated[str, Meta(min_length=1, max_length=512)]
ShortText = Annotated[str, Meta(max_length=1024)]
TopicName = Annotated[str, Meta(max_length=1024)]
Text = Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)]
Count = Annotated[int, Meta(ge=0, le=10**12)]
Millis = Annotated[int, Meta(ge=0, le=FOREVER)]
"""Milliseconds since 1970, UTC."""

Network = Annotated[str, Meta(min_length=1, max_length=64)]
"""A name from `network_named`, such as `x`, `bluesky` or `mastodon`."""
LIVE_NETWORKS = ("x", "bluesky")
"""The networks that have a live source. Posts of any other come from files."""
_NETWORK_NAME = re.compile(r"(?!(?:at|did)$)[a-z0-9][a-z0-9.-]{0,63}")  # `at:` and `did:` start Bluesky's ids
_OTHER_NAMES = {
    "twitter": "x",
    "x-twitter": "x",
    "twitter-x": "x",
    "bsky": "bluesky",
    "truth-social": "truthsocial",
}


def is_network_name(name: str) -> bool:
    return name in LIVE_NETWORKS or _NETWORK_NAME.fullmatch(name) is not None


def network_named(typed: str) -> Network:
    """The stored name of a network, such as `x` for `Twitter`. Raises CredstreamError."""
    name = re.sub(r"[\s_/()]+", "-", typed.lower()).strip("-")
    if not is_network_name(name):
        raise CredstreamError(
            f"{typed[:80]!r} cannot name a network. Use up to 64 ASCII letters, digits, dots and hyphens."
        )
    return _OTHER_NAMES.get(name, name)


def network_in_format_1(account_id: str) -> Network:
    """Format 1 did not name the network. It had only X's numbers and Bluesky's DIDs."""
    return "bluesky" if account_id.startswith("did:") else "x"


def has_only_id_characters(text: str) -> bool:
    """A stored id is printable ASCII without spaces, so that stores can sort and join ids."""
    return text.encode().isalnum() or _ID.fullmatch(text) is not None  # X's ids are digits


def is_topic_name(name: str) -> bool:
    return _TOPIC_NAME.fullmatch(name) is not None


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(millis: int) -> datetime:
    return EPOCH + _MILLISECOND * millis


def to_millis(moment: datetime) -> int:
    """A time without a zone is taken as UTC."""
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)
