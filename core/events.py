"""What travels on the bus. Applying an event twice, or in another order, gives the same totals."""

import hashlib

from .fields import FOREVER, Count, Id, Millis, Network, ShortText, TopicName, now
from .ledger import Ledger
from .post import Post, Profile
from .values import Value

MAX_REJECT_BYTES = 256 * 1024


class Sighting(Value, tag="post"):
    """A post was seen, by itself or embedded in another."""

    post: Post
    topics: tuple[TopicName, ...]
    top_level: bool = False


class ProfileSeen(Value, tag="profile"):
    """A profile that was fetched, not carried by a post."""

    account_id: Id
    profile: Profile
    network: Network = "bluesky"


class RetweetCount(Value, tag="retweet_count"):
    """A retweet count that was fetched for a stored post."""

    post_id: Id
    author_id: Id
    count: Count
    as_of: Millis


class Deletion(Value, tag="delete"):
    post_id: Id
    author_id: Id | None = None
    """Used only to choose the partition."""
    only_if_stored: bool = False
    """Leave no tombstone if the post is unknown.

    This suits a stream that sends all of a network's deletes.
    """
    may_return: bool = False
    """Leave no tombstone, because the post may come back, as after a suspension."""
    only_if_collected: bool = False
    """Spare a post that an archive holds. A live source sets this, since the user did not name the post."""


class AccountRemoval(Value, tag="remove_account"):
    """Deletes the account's profile and posts up to a time."""

    account_id: Id
    until: Millis = FOREVER
    only_if_stored: bool = False
    only_if_collected: bool = False


class Gap(Value, tag="gap"):
    """A period in which posts were missed. A later gap with the same id replaces it."""

    id: Id
    network: Network | None
    """None if the posts were lost on the bus."""
    start: Millis
    end: Millis
    reason: ShortText
    filled: bool = False


class Reject(Value, tag="reject"):
    """A record that could not be used, kept so that it can be looked at and fed in again."""

    id: Id
    origin: str
    line: Count
    reason: str
    at: Millis
    raw: bytes
    cut_short: bool = False
    options: str = ""
    """The options for tables with which it was read, as JSON, so that a retry reads it alike."""


def rejected(origin: str, line: int, reason: str, raw: bytes, options: str = "") -> Reject:
    """Makes a reject.

    Its id depends on the record and its place, so a second replay does not list it twice.
    """
    origin, reason = (text[:1000].encode(errors="backslashreplace").decode() for text in (origin, reason))
    kept = bytes(raw[:MAX_REJECT_BYTES])
    digest = hashlib.sha256(f"{origin}:{line}:".encode() + kept).hexdigest()[:16]
    return Reject(digest, origin, line, reason, now(), kept, len(raw) > len(kept), options)


class SourceCounts(Value, tag="counts"):
    """The part of the ledger that only the source can count."""

    counts: Ledger


Event = Sighting | ProfileSeen | RetweetCount | Deletion | AccountRemoval | Gap | Reject | SourceCounts
