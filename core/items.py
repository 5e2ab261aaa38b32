"""What a source reads: an archive or a live stream is a sequence of entries."""

from .events import AccountRemoval, Deletion, Gap, ProfileSeen, RetweetCount
from .post import Post, Value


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


Item = Delivery | Notice | Damaged | Deletion | AccountRemoval | ProfileSeen | RetweetCount | Gap
"""The last three are our own observations. The ledger counts the others."""


class Entry(Value):
    item: Item
    origin: str
    """The file (`outer.tar/inner.json.bz2` for a member) or stream."""
    line: int = 0
    raw: bytes = b""
    """The record as it was read, in a form that can be read again by itself. Kept if it is rejected."""
