"""The change log and its loop, through a follower that is made for the test. All posts are made up."""

from functools import partial

from credstream.consumers import followers, following
from credstream.consumers.following import Follower, Loop
from credstream.store import log
from credstream.store.schema import LOG, POSTS, Position, Table
from tests.made_up.tweets import delete, retweet, stream, tweet, user
from tests.support.pipeline import Pipeline

LENGTHS = Table("lengths", Position)


class Lengths(Follower):
    name = "lengths"
    tables = (LENGTHS,)
    forgotten = 0

    def apply(self, changes, entries):
        posts = self.store.get(POSTS, [post.id for post in changes.added + changes.edited]).values()
        return partial(
            self.store.put, LENGTHS, [Position(p.id, len(p.content.text)) for p in posts if p.is_live]
        )

    def erase(self, changes):
        self.store.delete(LENGTHS, [post.id for post in changes.deleted])

    def forget(self):
        self.forgotten += 1


def test_an_entry_says_what_was_added_changed_and_deleted(tmp_store):
    pipeline = Pipeline(tmp_store).store_only(tweet(1), tweet(2), tweet(3, user(3)))
    pipeline.store_only(
        retweet(4, user(4), tweet(1, retweets=5)), tweet(2, text="tea today, whole"), delete(3, 3)
    )
    changes = log.changes_in(tmp_store.all(LOG)[-1:])
    named = [
        [post.id for post in each]
        for each in (changes.added, changes.edited, changes.recounted, changes.deleted)
    ]
    assert (named, sorted(changes.accounts)) == ([["4"], ["2"], ["1"], ["3"]], ["1", "3", "4"])


def test_a_new_follower_rebuilds_itself_then_follows_and_holds_the_log_back(store, monkeypatch):
    Pipeline(store).feed(*stream(1)).settle()
    assert store.all(LOG) == []
    monkeypatch.setattr(followers, "ALL", (*followers.ALL, Lengths))
    monkeypatch.setattr(following, "REBUILD_POSTS", 40)
    pipeline = Pipeline(store)
    Loop(Lengths(store)).step()  # and a crash
    pipeline.feed(tweet(1), delete(1000), delete(1100)).settle()
    assert store.all(LOG) != []
    Loop(Lengths(store)).catch_up()
    assert {each.id for each in store.all(LENGTHS)} == pipeline.posts().keys()
    pipeline.settle()
    assert store.all(LOG) == []


def test_a_follower_drops_its_cache_only_when_another_loop_has_worked(tmp_store, monkeypatch):
    monkeypatch.setattr(followers, "ALL", (*followers.ALL, Lengths))
    pipeline, follower = Pipeline(tmp_store), Lengths(tmp_store)
    loop, forgotten = Loop(follower), []
    for number, which in enumerate([loop, loop, Loop(Lengths(tmp_store)), loop, loop], 1):
        pipeline.feed(tweet(number))
        which.step()
        forgotten.append(follower.forgotten)
    assert forgotten == [1, 1, 1, 2, 2]
