"""What a source counts as it reads: what became of each item, and which fields its posts lack."""

from msgspec import Struct, field, structs

from .fields import Count
from .post import Post
from .values import Value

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


MISSING_FIELD_WARNINGS = {
    "followers": "no follower count: credibility and authenticity need one for each account",
    "retweet_count": "no retweet count: retweet_rate and credibility miss their retweets",
    "links": "only shortened links: domains and link_rating do not see where they lead",
}


class MissingFields(Value):
    """Lets a replay say which scores suffer from what an archive lacks."""

    posts: int = 0
    lacking: dict[str, int] = field(default_factory=lambda: dict.fromkeys(MISSING_FIELD_WARNINGS, 0))

    def add(self, other: "MissingFields") -> None:
        self.posts += other.posts
        for what, posts in other.lacking.items():
            self.lacking[what] += posts

    def count(self, post: Post) -> None:
        self.posts += 1
        if post.profile is None or post.profile.followers is None:
            self.lacking["followers"] += 1
        if post.retweet_of:  # a retweet has no counts or links of its own
            return
        if post.retweet_count is None:
            self.lacking["retweet_count"] += 1
        if post.links and "://t.co/" in post.links[0] and all("://t.co/" in link for link in post.links):
            self.lacking["links"] += 1
