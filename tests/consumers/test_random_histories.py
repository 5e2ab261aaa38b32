"""Random sequences of posts, deletions, purges and topic changes, checked against a simple model."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest

from credstream.consumers.maintenance.relabelling import change_topics
from credstream.consumers.purging import complete, purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import DAY, FOREVER, now
from credstream.core.items import Delivery
from credstream.core.post import Mention, Post, Profile
from credstream.core.topics import parse_topic
from credstream.store.counters import read_ledger, read_sums, read_volume
from credstream.store.schema import POST_SCORES
from tests.support.pipeline import Pipeline, assert_score_columns_are_whole
from tests.support.raw_store import everything_at

pytestmark = pytest.mark.slow

WORDS = ("tea", "rain", "snow", "news")
START = now() - 400 * DAY
ORIGINALS, AUTHORS = 24, 7


def moment(step):
    return START + 4 * DAY * step


@dataclass
class Kept:
    author: str
    at: int
    topics: set
    text: str = ""
    edit: int = 0
    count: int | None = None
    original: str | None = None
    original_author: str | None = None
    erased: bool = False


class Reference:
    """One post at a time, in dictionaries. It shares no logic with the product."""

    def __init__(self):
        self.topics = {"tea": "tea", "rain": "rain"}
        self.posts, self.waiting, self.first_ids = {}, {}, {}
        self.dead, self.removed = set(), {}
        self.purged_before = self.expired_before = 0

    def matching(self, text):
        return {name for name, word in self.topics.items() if word in text.split()}

    def deliver(self, delivery):
        post = delivery.post
        for original in delivery.embedded:
            self.see(original, original.text, self.matching(original.text))
        self.see(post, "" if delivery.embedded else post.text, self.matching(post.text))

    def see(self, post, text, topics):
        cutoff = max(self.purged_before, self.expired_before)
        if post.later_ids and post.created_at >= cutoff:
            self.first_ids[post.later_ids[0]] = post.id, post.created_at
            if post.later_ids[0] in self.dead:
                self.delete(post.id)
        is_removed = post.created_at <= self.removed.get(post.author_id, -1)
        if is_removed or post.created_at < cutoff:
            if topics and not post.retweet_of and (is_removed or post.created_at < self.purged_before):
                self.delete(post.id)
        elif post.id not in self.dead and (topics or post.edit):
            mentioned = post.mentions[0].account_id if post.mentions else None
            new = Kept(post.author_id, post.created_at, set(), "", 0, None, post.retweet_of, mentioned)
            kept = self.posts.get(post.id) or self.waiting.pop(post.id, new)
            kept.topics |= topics
            if post.edit >= kept.edit:
                kept.text, kept.edit = text or kept.text, post.edit
            if not post.retweet_of:
                kept.count = max(kept.count or 0, post.retweet_count)
            (self.posts if kept.topics else self.waiting)[post.id] = kept
            self.erase_copies()

    def delete(self, post_id):
        post_id = self.first_ids.get(post_id, [post_id])[0]
        self.dead.add(post_id)
        self.posts.pop(post_id, None)
        self.waiting.pop(post_id, None)
        self.erase_copies()

    def remove(self, author, until):
        self.removed[author] = max(until, self.removed.get(author, -1))
        for post_id, post in (self.posts | self.waiting).items():
            if post.author == author and post.at <= until:
                self.delete(post_id)
        self.erase_copies()

    def expire(self):
        cutoff = max(self.purged_before, self.expired_before)
        old = {post_id: post for post_id, post in self.posts.items() if post.at < cutoff}
        for post_id, post in old.items():
            del self.posts[post_id]
            if post.at < self.purged_before and not post.original:
                self.dead.add(post_id)
        self.waiting = {key: post for key, post in self.waiting.items() if post.at >= cutoff}
        self.first_ids = {key: first for key, first in self.first_ids.items() if first[1] >= cutoff}
        self.erase_copies(old)

    def erase_copies(self, also_of=()):
        for post in self.posts.values():
            is_gone = post.original in self.dead or post.original in also_of
            if (
                post.original
                and post.text
                and (is_gone or post.at <= self.removed.get(post.original_author, -1))
            ):
                post.erased = True
            post.text = "" if post.erased else post.text

    def set_topic(self, name, word):
        texts = {post_id: self.text_of(post) for post_id, post in self.posts.items()}
        self.topics = {key: each for key, each in (self.topics | {name: word}).items() if each}
        for post_id, text in texts.items():
            post = self.posts[post_id]
            if text or not word:
                post.topics = post.topics - {name} | (self.matching(text or "") & {name})
            if not post.topics:
                del self.posts[post_id]

    def text_of(self, post):
        if post.original in self.dead:
            return None
        return self.posts.get(post.original, post).text or None


class History:
    def __init__(self, store, seed):
        self.store, self.rng, self.reference = store, random.Random(seed), Reference()
        self.secrets, self.read, self.retention_days = set(), 0, None
        self.versions = [self.make_versions(number) for number in range(ORIGINALS)]
        self.restart()

    def restart(self):
        specs = [f"{name}={word}" for name, word in self.reference.topics.items()]
        self.pipeline = Pipeline(self.store, specs, retention_days=self.retention_days)

    def make_versions(self, number):
        texts = [
            f"{' '.join(self.rng.sample(WORDS, 2))} secret{number}v{v}x" for v in range(1 + (number % 3 == 0))
        ]
        self.secrets |= {text.split()[-1] for text in texts}
        return texts

    def original(self, number, version=None):
        version = self.rng.randrange(len(self.versions[number])) if version is None else version
        text, at = self.versions[number][version], moment(number)
        post = Post(f"1{number:02}", str(number % AUTHORS), at, text, Profile(at, None, None, 10 + number, 5))
        post.links, post.retweet_count = (f"https://example.org/{text.split()[-1]}",), self.rng.randrange(9)
        post.edit, post.later_ids = version, (f"2{number:02}",) * version
        return post

    def retweet(self, *, with_original):
        number, which = self.rng.randrange(ORIGINALS), self.rng.randrange(3)
        original, at = (
            self.original(number, version=len(self.versions[number]) - 1),
            moment(number + 3 * which) + 1,
        )
        post = Post(f"3{number:02}{which}", str((number + which + 1) % AUTHORS), at, original.text)
        post.retweet_of, post.links, post.mentions = (
            original.id,
            original.links,
            (Mention(None, original.author_id),),
        )
        return Delivery(post, (original,) * with_original)

    def any_post_id(self):
        number = self.rng.randrange(ORIGINALS)
        return self.rng.choice([f"1{number:02}", f"2{number:02}", f"3{number:02}1"])

    def send_some(self):
        rng, items = self.rng, []
        for _ in range(rng.randint(1, 12)):
            kind = rng.random()
            if kind < 0.88:
                item = Delivery(self.original(rng.randrange(ORIGINALS)))
                items.append(item if kind < 0.45 else self.retweet(with_original=kind < 0.65))
                self.reference.deliver(items[-1])
            elif kind < 0.98:
                items.append(Deletion(self.any_post_id()))
                self.reference.delete(items[-1].post_id)
            else:
                items.append(AccountRemoval(str(rng.randrange(AUTHORS)), moment(rng.randrange(ORIGINALS))))
                self.reference.remove(items[-1].account_id, items[-1].until)
        self.read += len(items)
        self.pipeline.store_only(*items, batch_bytes=rng.choice([1, 2000, 2**20]))
        rng.choice([self.pipeline.maintenance.step, self.pipeline.score, lambda: None, lambda: None])()

    def purge_post(self):
        purge(self.store, [Deletion(post_id := self.any_post_id())])
        self.reference.delete(post_id)

    def purge_account(self):
        purge(self.store, [AccountRemoval(author := str(self.rng.randrange(AUTHORS)))])
        self.reference.remove(author, FOREVER)

    def purge_before(self):
        self.pipeline.maintenance.clean_up()
        purge(self.store, before=(cutoff := moment(self.rng.randrange(6)) + 2 * DAY))
        self.reference.purged_before = max(cutoff, self.reference.purged_before)
        self.reference.expire()

    def switch_retention(self):
        self.pipeline.maintenance.clean_up()
        cutoff = 0 if self.retention_days else moment(self.rng.randrange(12)) + 2 * DAY
        self.reference.expired_before, self.retention_days = cutoff, cutoff and (now() - cutoff) / DAY
        self.reference.expire()
        self.restart()
        self.pipeline.maintenance.clean_up()

    def change_topic(self):
        self.pipeline.maintenance.clean_up()
        name, word = self.rng.choice(["rain", "extra"]), self.rng.choice([*WORDS, None])
        change_topics(self.store, {name: word and parse_topic(f"{name}={word}")})
        complete(self.store, self.pipeline.maintenance)
        self.reference.set_topic(name, word)
        self.restart()

    def check_posts(self):
        reference = self.reference
        shown = {
            key: (row["text"], set(row["topics"]), row["retweet_count"])
            for key, row in self.pipeline.posts().items()
        }
        assert shown == {key: (reference.text_of(p), p.topics, p.count) for key, p in reference.posts.items()}

    def check_all(self, location):
        self.pipeline.feed().settle()
        self.check_posts()
        posts = self.reference.posts.values()
        on_topics = Counter((post.author, topic) for post in posts for topic in post.topics)
        assert {
            (row["account_id"], row["topic"]): row["posts"] for row in self.pipeline.accounts()
        } == on_topics
        for topic in "tea", "rain", "extra":
            count = sum(topic in post.topics for post in posts)
            assert read_sums(self.store)["x", topic].posts == count
            assert sum(n for _, n in read_volume(self.store, "x", topic)) == count
        assert {score.id for score in self.store.all(POST_SCORES)} == self.reference.posts.keys()
        assert_score_columns_are_whole(self.store)
        assert read_ledger(self.store).read == self.read
        held = {post.text.rpartition(" ")[2] for post in (*posts, *self.reference.waiting.values())}
        everything = everything_at(location)
        assert {secret for secret in self.secrets if secret.encode() in everything} == held - {""}


def live_through(store, location, seed):
    history = History(store, seed)
    weights = {"send_some": 24, "purge_post": 2, "purge_account": 0.5, "purge_before": 0.7}
    weights |= {"switch_retention": 2, "change_topic": 2}
    for number, step in enumerate(history.rng.choices(list(weights), weights.values(), k=40), 1):
        getattr(history, step)()
        if number % 20 == 0:
            history.check_all(location)
    assert history.read > 100


@pytest.mark.parametrize(
    ("store_location", "seed"),
    [*(("sqlite", n) for n in range(8)), ("mongodb", 8)],
    indirect=["store_location"],
)
def test_the_store_equals_the_reference_after_a_random_history(store, store_location, seed):
    live_through(store, store_location, seed)
