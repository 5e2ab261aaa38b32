"""What a source reads: an archive or a live stream is a sequence of entries."""

from collections import deque

from msgspec import field

from .events import AccountRemoval, Deletion, Gap, ProfileSeen, RetweetCount
from .ledger import Ledger
from .post import Post, Value
from .thinning import Thinning


class Delivery(Value):
    """A top-level post, with the retweeted and quoted posts that came along with their authors."""

    post: Post
    embedded: tuple[Post, ...] = ()
    topics: tuple[str, ...] = ()
    """Topics that the source itself matched, such as X's rule tags."""


class Notice(Value):
    """An understood record that changes nothing in the store."""

    kind: str
    withheld: int = 0
    """Posts that the stream left out since its last such notice."""


class Damaged(Value):
    reason: str


class Parcel(Value):
    """Many items, ready for the bus."""

    events: deque[tuple[int | None, bytes]] = field(default_factory=deque)
    """Each is encoded, and has the hash that picks its partition, or None if it goes to all."""
    counts: Ledger = field(default_factory=Ledger)
    thinning: Thinning = field(default_factory=Thinning)

    def add(self, other: "Parcel") -> None:
        self.events += other.events
        self.counts += other.counts
        self.thinning.add(other.thinning)


Item = Delivery | Notice | Damaged | Parcel | Deletion | AccountRemoval | ProfileSeen | RetweetCount | Gap
"""The last three are our own observations. The ledger counts the others."""


class Entry(Value):
    item: Item
    origin: str
    """The file (`outer.tar/inner.json.bz2` for a member) or stream."""
    line: int = 0
    raw: bytes = b""
    """The record as it was read, in a form that can be read again by itself. Kept if it is rejected."""
