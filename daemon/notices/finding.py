"""Finds the events that deserve a notice and have not had one, and puts them into the outbox.

The id of a story or a group can change as it grows. So a notice remembers some of the posts or accounts, and
whichever story or group holds those now counts as notified.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from ...core.fields import DAY, HOUR, now
from ...queries.database import Database, open_database
from ...queries.filters import Filter
from ...queries.groups.members import add_group_members
from ...queries.groups.rows import Evidence
from ...queries.search import Search
from ...queries.stories.members import annotated_stories, members_between, members_with
from ...queries.stories.rows import factchecks
from ...store.base import Store
from ...store.notices import Notice, add_notices, expire_notices, notices_after
from ...store.slices import NotAnalysed

RECENT_MILLIS = 6 * HOUR
"""Older posts raise nothing, so an archive stays silent."""
SURGE_ACCOUNTS, SURGE_FACTOR, SURGE_SHARE = 20, 3, 0.05
"""A surge is an hour in which a story has this many accounts, this many times the posts of the hour before,
and this share of a topic's posts."""
SURGE_ACCOUNTS_WITH_REPLIES = 60
"""Any large account gets 20 replies in an hour, so it takes more accounts if most of them only reply."""
FACTCHECK_ACCOUNTS = 3
AGAIN_AFTER = DAY
"""How soon a story can surge again, or a fact check be sent for another story."""
_SAMPLE = 50
_MAX_KEYS = 100_000
"""For one notice, which must fit into a record. A watch's further posts go into the next."""


def hashed(words: str) -> str:
    return xxh3_64_hexdigest(" ".join(words.lower().split()).encode(errors="replace"))


def keys_in(notices: Iterable[Notice]) -> pa.Array:
    return pa.array(np.frombuffer(b"".join(each.keys for each in notices), "<i8"))


def _packed(keys: Sequence[int]) -> bytes:
    return np.array(keys[:_MAX_KEYS], "<i8").tobytes()


class Finder:
    """Any number of finders can work on one store. It caches the earlier notices, which never change."""

    def __init__(self, store: Store, watches: Sequence[str]) -> None:
        self._store = store
        self._watches = {hashed(words): Search(words) for words in watches}
        self._earlier: list[Notice] = []
        self._expired_at = 0

    def queue_notices(self) -> None:
        while True:
            with open_database(self._store) as db:
                while page := notices_after(self._store, self._last_number):
                    self._earlier += page
                found = self._find(db, now() - RECENT_MILLIS)
            if not found or add_notices(self._store, found, after=self._last_number):
                break
        if now() > self._expired_at + HOUR:
            expired = expire_notices(self._store, self._earlier)
            self._earlier = [each for each in self._earlier if each.id not in expired]
            self._expired_at = now()

    @property
    def _last_number(self) -> int:
        return self._earlier[-1].number if self._earlier else 0

    def _find(self, db: Database, since: int) -> list[Notice]:
        # A surge is compared with the hour before it.
        admitted = db.where_posts(Filter(since=since - 2 * HOUR, public=True))
        posts = db.keep(f"""
            SELECT key, author, created_at, topics, retweet_of_key,
                reply_to_post_key IS NOT NULL AND NOT is_retweet AS is_reply
            FROM posts WHERE {admitted}
        """)
        if not db.value(f"SELECT count(*) FROM {posts} WHERE created_at >= {since:d}"):
            return []
        found: list[Notice] = []
        with suppress(NotAnalysed):
            stories = members_between(db, since - 2 * HOUR)
            members = db.keep(f"SELECT post.*, story FROM {posts} post LEFT JOIN {stories} USING (key)")
            found += self._surges(db, members, since)
            found += self._factchecks(db, members, since)
            found += self._groups(db, posts, since)
        if self._watches:
            found += self._watched(db, posts, since)
        return found

    def _surges(self, db: Database, members: str, since: int) -> Iterator[Notice]:
        this_hour = f"ORDER BY created_at RANGE BETWEEN {HOUR - 1} PRECEDING AND CURRENT ROW"
        hour_before = f"ORDER BY created_at RANGE BETWEEN {2 * HOUR - 1} PRECEDING AND {HOUR} PRECEDING"
        surges = db.rows(f"""
            WITH by_topic AS (
                SELECT story, author, created_at, topic, if(is_reply, NULL, author) AS spreader,
                    count(*) OVER (PARTITION BY topic {this_hour}) AS all_posts,
                    count(*) OVER (PARTITION BY topic {hour_before}) AS all_earlier
                FROM (SELECT *, unnest(topics) AS topic FROM {members})
            ), large AS (
                SELECT story FROM {members} JOIN story_sizes USING (story) WHERE NOT is_stuffed
                GROUP BY story HAVING count(DISTINCT author) >= {SURGE_ACCOUNTS}
            ), hours AS (
                SELECT story, created_at AS until, all_posts, all_earlier,
                    count(*) OVER (PARTITION BY story, topic {this_hour}) AS posts,
                    count(DISTINCT author) OVER (PARTITION BY story, topic {this_hour}) AS accounts,
                    count(DISTINCT spreader) OVER (PARTITION BY story, topic {this_hour}) AS spreaders,
                    count(*) OVER (PARTITION BY story, topic {hour_before}) AS earlier
                FROM by_topic JOIN large USING (story)
            )
            SELECT story, until, posts, accounts, if(all_earlier > 0, earlier, NULL) AS earlier_posts
            FROM hours
            WHERE until >= {since:d}
                AND (spreaders >= {SURGE_ACCOUNTS} OR accounts >= {SURGE_ACCOUNTS_WITH_REPLIES})
                AND posts >= {SURGE_FACTOR} * earlier AND posts >= {SURGE_SHARE} * all_posts
            QUALIFY row_number() OVER (PARTITION BY story ORDER BY accounts DESC, until DESC) = 1
            ORDER BY accounts DESC, story
        """)
        if not surges:
            return
        recent = [each for each in self._of_kind("surge") if each.raised_at > now() - AGAIN_AFTER]
        notified = _stories_holding(db, recent)
        for surge in surges:
            story = surge.pop("story")
            if story not in notified:
                yield Notice("surge", _sample(db, members, story), **surge)

    def _factchecks(self, db: Database, members: str, since: int) -> Iterator[Notice]:
        matched = db.rows(f"""
            SELECT story, claim FROM {members} JOIN {factchecks(db)} USING (story)
            SEMI JOIN story_sizes USING (story) WHERE created_at >= {since:d}
            GROUP BY ALL HAVING count(DISTINCT author) >= {FACTCHECK_ACCOUNTS} ORDER BY count(*) DESC, story
        """)
        if not matched:
            return
        earlier = self._of_kind("factcheck")
        notified = _stories_holding(db, earlier) | annotated_stories(db).hidden
        # A claim about the people in the news is near many of the day's stories. The largest stands for them.
        claims = {each.claim for each in earlier if each.raised_at > now() - AGAIN_AFTER}
        for match in matched:
            claim = hashed(match["claim"])
            if match["story"] not in notified and claim not in claims:
                claims.add(claim)
                yield Notice("factcheck", _sample(db, members, match["story"]), claim=claim)

    def _groups(self, db: Database, posts: str, since: int) -> Iterator[Notice]:
        add_group_members(db, public=True)
        notified = db.add_unnamed(pa.table({"key": keys_in(self._of_kind("group"))}))
        # One account may well be in two groups in turn, so it takes two to recognise a group.
        unnotified = db.rows(f"""
            SELECT group_id, list(author) AS keys FROM group_members GROUP BY group_id
            HAVING count(*) FILTER (author IN (FROM {notified})) < 2
                AND bool_or(author IN (SELECT author FROM {posts}))
        """)
        members = {group["group_id"]: group["keys"] for group in unnotified}
        if members:
            for group in Evidence(db, Filter(since=since, public=True)).ranked("accounts", least_posts=2):
                if group["group_id"] in members:
                    yield Notice("group", _packed(members[group["group_id"]]))

    def _watched(self, db: Database, posts: str, since: int) -> Iterator[Notice]:
        """A post and its retweets are one event, under the original's key."""
        retweeted = db.table(f"SELECT DISTINCT retweet_of_key FROM {posts} WHERE created_at >= {since:d}")
        texts = f"""(
            SELECT coalesce(nullif(retweet_of_key, 0), key) AS key, text FROM posts
            WHERE created_at >= {since:d} AND {db.shown_to(True)}
            UNION ALL
            SELECT key, text FROM {db.posts_with("key", retweeted[0])}
            WHERE created_at < {since:d} AND {db.shown_to(True)}
        )"""
        for watch, search in self._watches.items():
            notified = keys_in(each for each in self._of_kind("watch") if each.watch == watch)
            notified_table = db.add_unnamed(pa.table({"key": notified}))
            rows = db.rows(f"""
                SELECT key, text FROM {texts} ANTI JOIN {notified_table} USING (key)
                WHERE regexp_matches(text, {db.bind(search.rough_pattern)})
            """)
            if keys := {row["key"] for row in rows if search.matches(row["text"])}:
                yield Notice("watch", _packed(sorted(keys)), watch)

    def _of_kind(self, kind: str) -> list[Notice]:
        return [each for each in self._earlier if each.kind == kind]


def _sample(db: Database, members: str, story: int) -> bytes:
    keys = db.table(f"SELECT key FROM {members} WHERE story = {story:d} ORDER BY hash(key) LIMIT {_SAMPLE}")
    return _packed(keys["key"].to_pylist())


def _stories_holding(db: Database, notices: Sequence[Notice]) -> set[int]:
    """The stories of these notices. A stray post that has moved to another story does not count."""
    numbers = np.repeat(np.arange(len(notices)), [len(each.keys) // 8 for each in notices])
    notified = pa.table({"notice": numbers, "key": keys_in(notices)})
    found = db.table(f"""
        SELECT story FROM {db.add_unnamed(notified)} JOIN {members_with(db, notified["key"])} USING (key)
        SEMI JOIN story_sizes USING (story) GROUP BY notice, story
        QUALIFY 10 * count(*) >= sum(count(*)) OVER (PARTITION BY notice)
    """)
    return set(found["story"].to_pylist())
