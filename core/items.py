"""What a source reads. An archive or a live stream is a sequence of entries, and each holds one item."""

from collections import deque

from msgspec import field

from .events import AccountRemoval, Deletion, Gap, ProfileSeen, RetweetCount
from .ledger import Ledger, MissingFields
from .post import Post
from .values import Value


class ParsedPost(Value):
    """A top-level post, with the retweeted and quoted posts that came along with their authors."""

    post: Post
    embedded: tuple[Post, ...] = ()
    topics: tuple[str, ...] = ()
    """Topics that the source itself matched, such as X's rule tags."""


class Notice(Value):
    """A record of a known kind that changes nothing in the store, such as a stream's limit notice."""

    kind: str
    withheld: int = 0
    """Posts that the stream left out since its last such notice."""


class Damaged(Value):
    """A record that cannot be used, and becomes a reject."""

    reason: str


KeyedEvent = tuple[int | None, bytes]
"""The hash that picks an event's partition (None for all partitions), and the encoded event."""


class PackedItems(Value):
    """Many items that a `Packer` has already encoded and counted."""

    events: deque[KeyedEvent] = field(default_factory=deque)
    counts: Ledger = field(default_factory=Ledger)
    missing_fields: MissingFields = field(default_factory=MissingFields)

    def add(self, other: "PackedItems") -> None:
        self.events += other.events
        self.counts += other.counts
        self.missing_fields.add(other.missing_fields)


Item = (
    ParsedPost | Notice | Damaged | PackedItems | Deletion | AccountRemoval | ProfileSeen | RetweetCount | Gap
)
"""The ledger counts every item but `ProfileSeen`, `RetweetCount` and `Gap`, which a source makes itself."""


class Entry(Value):
    """An item, and where it was read."""

    item: Item
    origin: str
    """The file (`outer.tar/inner.json.bz2` for a member) or stream."""
    line: int = 0
    raw: bytes = b""
    """The record as it was read, in a form that can be read again by itself. A reject keeps these bytes."""
    options: str = ""
    """The options for tables with which it was read. A reject keeps these too."""
