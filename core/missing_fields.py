"""Counts the fields that an archive's posts lack, so that a replay can say which scores suffer."""

from msgspec import field

from .post import Post
from .values import Value

COSTS = {
    "followers": "no follower count: credibility and authenticity need one for each account",
    "retweet_count": "no retweet count: retweet_rate and credibility miss their retweets",
    "links": "only shortened links: domains and link_rating do not see where they lead",
}


class MissingFields(Value):
    posts: int = 0
    lacking: dict[str, int] = field(default_factory=lambda: dict.fromkeys(COSTS, 0))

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
