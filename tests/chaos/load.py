"""The input of a chaos run, and the check at its end."""

import json
import random

import zstandard

from credstream.queries.database import open_database
from credstream.queries.stories.members import add_story_members
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from credstream.store.schema import REJECTS
from credstream.store.table.rows import key_of
from tests.made_up.tweets import delete, tweet, user
from tests.support.commands import export
from tests.support.oracle import Oracle
from tests.support.pipeline import assert_tables_equal_documents, scored_ids

PROLIFIC = 29_999_999_999
REMOVAL = {"id": str(PROLIFIC), "action": "delete", "reason": "deleted", "created_at": "2012-01-01T00:00:00Z"}
"""As X's compliance job reports it."""


def read_archives(paths):
    for path in paths:
        with zstandard.open(path, "rt", encoding="utf-8", newline="\n") as lines:
            yield from map(json.loads, filter(str.strip, lines))


class Load:
    """Hands out posts in bursts, with repeats mixed in, and deletes that come before or after their post."""

    def __init__(self, posts, seed):
        self._posts = iter(posts)
        self._rng = random.Random(seed)
        self._seen = []
        self.records = []
        self.doomed = 0

    def burst(self, size):
        fresh = [_trimmed(post) for _, post in zip(range(size), self._posts, strict=False)]
        assert fresh, "the input ran out before the faults did"
        self._seen += fresh
        doomed = self._rng.choices(self._seen[-3 * size :], k=size // 50)
        burst = [*fresh, *self._rng.choices(self._seen, k=size // 10)]
        for post in doomed:
            burst.insert(self._rng.randrange(len(burst)), delete(post["id_str"], post["user"]["id_str"]))
        self.records += burst
        return burst

    def prolific_account(self, posts):
        """Made-up posts of one account. They are not among the records, because it is to be removed."""
        self.doomed += posts
        return [tweet(10**17 + number, user(PROLIFIC), second=number) for number in range(posts)]

    def verify(self, location):
        oracle = Oracle(self.records)
        accounts = export("accounts", location)
        problems = oracle.disagreements(accounts)
        assert not problems, problems[:10]
        assert all(row["predicted_class"] for row in accounts)
        with open_store(location) as store:
            scored = scored_ids(store)
            assert scored == sorted(oracle.posts), set(scored) ^ oracle.posts.keys()
            assert_tables_equal_documents(store)
            with open_database(store) as db:
                add_story_members(db)
                in_stories = db.table("SELECT key FROM story_members")[0].to_pylist()
            assert sorted(in_stories) == sorted(map(key_of, oracle.posts))
            assert (read_backlog(store), store.all(REJECTS)) == (0, [])
        return (
            f"{len(accounts):,} accounts equal the batch computation, "
            f"and each of {len(oracle.posts):,} posts has exactly one score, one row and one story."
        )


_POST_FIELDS = ("id_str", "created_at", "text", "lang", "retweet_count", "entities")
_USER_FIELDS = ("id_str", "screen_name", "followers_count", "friends_count", "statuses_count", "verified")


def _trimmed(post):
    """Every record is kept for the check, so the unused fields go."""
    embedded = {key: _trimmed(post[key]) for key in ("retweeted_status", "quoted_status") if post.get(key)}
    user = {key: post["user"][key] for key in _USER_FIELDS}
    return {key: post.get(key) for key in _POST_FIELDS} | {"user": user} | embedded
