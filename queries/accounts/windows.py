"""The accounts' totals and the topics' snapshot, as they would be with only the posts of one period."""

from functools import cached_property

from msgspec import structs

from ...core.equations import IS_SCORABLE
from ...core.predicted_class import STANDING_COLUMNS
from ...core.scores import ACCOUNT_COLUMNS
from ...core.snapshot import Snapshot
from ...core.sums import RATE_SCALE, WHOLE_NETWORK, RunningSums, Sums
from ...store.snapshots import summarise
from ..database import Database
from ..filters import Filter

TOTALS = """count(*) AS posts, count(*) FILTER (NOT is_retweet) AS originals,
    coalesce(sum(retweets) FILTER (NOT is_retweet), 0)::BIGINT AS retweets"""
"""The fields of `Totals`, for a group of rows of `posts`."""


class Window:
    """The period of a filter, which may be all time. Each part is worked out when it is first needed."""

    def __init__(self, db: Database, wanted: Filter) -> None:
        self.db, self._window = db, Filter(since=wanted.since, until=wanted.until)
        names = {each.topic for each in db.snapshot.topics}
        self.only_topic = names.pop() if len(names) == 1 else None
        """Most stores have one topic. Then no query has to read the posts' topics."""

    @cached_property
    def snapshot(self) -> Snapshot:
        """The means and distributions of the topics that have a post in the window."""
        whole = self.db.snapshot
        if not self._window.has_window:
            return whole
        topics = summarise(self.db, f"FROM {self._in_window}", self._sums_in_window(), whole.weights)
        return structs.replace(whole, topics=topics)

    @cached_property
    def totals(self) -> str:
        """The name of a table with the totals of each account `key` on each `topic` that it posted on."""
        db = self.db
        posts = f"posts WHERE {db.where_posts(self._window)}"
        in_all = "posts AS all_posts, originals AS all_originals, retweets AS all_retweets"
        if self.only_topic:
            topic = db.bind(self.only_topic)
            totals = f"SELECT author AS key, {TOTALS} FROM {posts} GROUP BY author"
            return db.keep(f"SELECT *, {topic} AS topic, {in_all} FROM ({totals})")
        return db.keep(f"""
            WITH post AS MATERIALIZED (SELECT author AS key, topics, is_retweet, retweets FROM {posts})
            FROM (
                SELECT key, topic, {TOTALS} FROM (SELECT *, unnest(topics) AS topic FROM post)
                GROUP BY key, topic
            ) JOIN (SELECT key, {in_all} FROM (SELECT key, {TOTALS} FROM post GROUP BY key)) USING (key)
        """)

    @cached_property
    def _in_window(self) -> str:
        """The window's totals, with the few columns of their accounts that a snapshot needs."""
        profiles = self.db.profiles_with(self.db.table(f"SELECT key FROM {self.totals}")["key"])
        names = ", ".join(
            ("network", "followers", "friends", "verified", *ACCOUNT_COLUMNS, *STANDING_COLUMNS)
        )
        return self.db.keep(f"SELECT totals.*, {names} FROM {profiles} JOIN {self.totals} totals USING (key)")

    def _sums_in_window(self) -> RunningSums:
        """What `RunningSums.count` would give for the window's accounts."""
        sums = RunningSums()
        for row in self.db.rows(f"""
            SELECT network, topic, count(*) AS accounts, sum(posts) AS all_posts,
                count(*) FILTER {IS_SCORABLE} AS scorable,
                sum(posts) FILTER {IS_SCORABLE} AS scorable_posts,
                sum(followers) FILTER {IS_SCORABLE} AS all_followers,
                sum(friends) FILTER {IS_SCORABLE} AS all_friends,
                sum(retweets::HUGEINT * {RATE_SCALE} // greatest(originals, 1)) FILTER {IS_SCORABLE} AS rate
            FROM (
                SELECT network, topic, followers, friends, posts, originals, retweets FROM {self._in_window}
                UNION ALL SELECT network, '{WHOLE_NETWORK}', followers, friends, all_posts, 0, 0
                FROM (SELECT DISTINCT key, network, followers, friends, all_posts FROM {self._in_window})
            ) GROUP BY network, topic
        """):
            network, topic, *numbers = row.values()
            sums[network, topic] = Sums(*(int(number or 0) for number in numbers))
        return sums
