"""The ledger accounts for every top-level item that a source read."""

from msgspec import Struct, structs

from .fields import Count

OUTCOMES = ("stored", "duplicate", "off_topic", "notices", "rejected")


class Ledger(Struct):
    """Counts by outcome: read = stored + duplicate + off_topic + notices + rejected.

    A source cannot tell whether a post will be stored or is a duplicate, so it counts the post as
    `published`.
    """

    read: Count = 0
    published: Count = 0
    stored: Count = 0
    duplicate: Count = 0
    off_topic: Count = 0
    notices: Count = 0
    rejected: Count = 0
    withheld: Count = 0
    """Posts that the stream says it left out. They were never read."""

    def __add__(self, other: "Ledger") -> "Ledger":
        return Ledger(*(a + b for a, b in zip(structs.astuple(self), structs.astuple(other), strict=True)))
