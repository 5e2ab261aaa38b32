"""Random histories of posts, deletions, topics, labels, merges and backups, against a simple model."""

import random
import re
from collections import Counter
from datetime import UTC, datetime

import pytest

import credstream
from credstream.consumers.purging import purge
from credstream.core.events import AccountRemoval, Deletion
from credstream.core.fields import DAY, now
from credstream.core.items import ParsedPost
from credstream.core.post import Mention, Post, Profile
from credstream.core.topics import parse_topic
from credstream.daemon.jobs.copying import copy_store
from credstream.daemon.jobs.topics import apply_topic_changes
from credstream.queries.labels import set_label
from credstream.queries.resolving import posts_by_topic
from credstream.sources.archives import read_bytes
from credstream.store.counters import read_volume
from credstream.store.opening import open_store
from tests.support.pipeline import Pipeline, assert_tables_equal_documents, exported_posts
from tests.support.raw_store import count_records, everything_at
from tests.support.reference_store import FOR_GOOD, PROFILE_FIELDS, Kept, Reference

pytestmark = pytest.mark.slow

WORDS = ("tea", "rain", "snow", "news")
START = now() // 1000 * 1000 - 400 * DAY
ORIGINALS, AUTHORS = 24, 7
OUTLETS = 3
"""The first authors never retweet, and always write on tea, so no change of topics touches their profiles."""
IN_TABLES = [number for number in range(ORIGINALS) if number % AUTHORS < OUTLETS and number % 3]
"""The posts that `RT @name:` rows repeat. They are never edited."""


def moment(step):
    return START + 4 * DAY * step


def make_versions(rng, number):
    words = [rng.sample(WORDS, 2) for _ in range(2 if number % 3 == 0 else 1)]
    if number % AUTHORS < OUTLETS:
        words = [["tea", second] for _, second in words]
    return [f"{' '.join(each)} secret{number}v{version}x" for version, each in enumerate(words)]


class History:
    """Does each step to a store and to its model."""

    def __init__(self, store, location, rng, versions, topics):
        self.store, self.location, self.rng, self.versions = store, location, rng, versions
        self.reference = Reference(topics)
        self.read, self.retention_days = 0, None
        self.restart()

    def restart(self):
        specs = [f"{name}={word}" for name, word in self.reference.topics.items()]
        self.pipeline = Pipeline(self.store, specs, retention_days=self.retention_days)

    def profile(self, author):
        """Fetched after any cut-off, with some fields missing. Each value tells when it was fetched."""
        tick = self.rng.randrange(1, 1000)
        values = {"followers": tick, "friends": 1000 - tick, "description": f"as of {tick}"}
        known = {name: value for name, value in values.items() if self.rng.random() < 0.5}
        return Profile(moment(50) + tick, f"user{author}", **known)

    def original(self, number, version):
        text, author = self.versions[number][version], str(number % AUTHORS)
        post = Post(f"1{number:02}", author, moment(number), text, self.profile(author))
        post.links, post.retweet_count = (f"https://example.org/{text.split()[-1]}",), self.rng.randrange(9)
        post.edit, post.later_ids = version, (f"2{number:02}",) * version
        return post

    def tell_model(self, post):
        kept = Kept(
            post.id, post.author_id, post.created_at, post.text, edit=post.edit, count=post.retweet_count
        )
        self.reference.see(kept, post.later_ids[0] if post.later_ids else None, post.profile)

    def new_retweet(self, prefix, number):
        which = self.rng.randrange(3)
        author = OUTLETS + (number + which) % (AUTHORS - OUTLETS)
        kept = Kept(f"{prefix}{number:02}{which}", str(author), moment(number + 3 * which) + 1000)
        kept.original, kept.original_author = f"1{number:02}", str(number % AUTHORS)
        return kept

    def send_original(self):
        number = self.rng.randrange(ORIGINALS)
        post = self.original(number, self.rng.randrange(len(self.versions[number])))
        self.tell_model(post)
        return ParsedPost(post)

    def send_retweet(self):
        number = self.rng.randrange(ORIGINALS)
        original, kept = self.original(number, len(self.versions[number]) - 1), self.new_retweet(3, number)
        post = Post(kept.id, kept.author, kept.at, original.text, retweet_of=original.id)
        post.links, post.mentions = original.links, (Mention(None, original.author_id),)
        is_embedded = self.rng.random() < 0.5
        if is_embedded:
            self.tell_model(original)
        else:
            kept.text = original.text
        self.reference.see(kept, text_to_match=original.text)
        return ParsedPost(post, (original,) * is_embedded)

    def send_table_row(self):
        number = self.rng.choice(IN_TABLES)
        kept = self.new_retweet(4, number)
        kept.text, kept.is_by_text = f"RT @user{kept.original_author}: {self.versions[number][0]}", True
        self.reference.see(kept)
        date = datetime.fromtimestamp(kept.at // 1000, UTC).isoformat()
        row = f"{kept.id},{kept.author},{date},{kept.text}"
        [entry] = read_bytes(f"tweet_id,user_id,created_at,text\n{row}\n".encode(), "made-up.csv")
        return entry.item

    def send_deletion(self):
        post_id = self.any_post_id()
        self.reference.delete(post_id)
        return Deletion(post_id)

    def send_suspension(self):
        author, until = str(self.rng.randrange(AUTHORS)), moment(self.rng.randrange(ORIGINALS))
        self.reference.remove(author, until)
        return AccountRemoval(author, until)

    def any_post_id(self):
        number = self.rng.randrange(ORIGINALS)
        return self.rng.choice([f"1{number:02}", f"2{number:02}", f"3{number:02}1"])

    def send_some(self):
        rng = self.rng
        senders = {self.send_original: 38, self.send_retweet: 36, self.send_table_row: 14}
        senders |= {self.send_deletion: 10, self.send_suspension: 2}
        items = [send() for send in rng.choices(list(senders), senders.values(), k=rng.randint(1, 12))]
        self.read += len(items)
        self.pipeline.store_only(*items, batch_bytes=rng.choice([1, 2000, 2**20]))
        rng.choice([self.pipeline.maintenance.step, self.pipeline.score, lambda: None, lambda: None])()

    def label(self):
        originals = [post for post in self.reference.posts.values() if not post.original]
        for post in self.rng.sample(originals, min(len(originals), 3)):
            note = f"note{self.rng.randrange(10**9)}x"
            set_label(self.store, post.id, "untrusted", note)
            self.reference.label(post, note)

    def purge_post(self):
        post_id = self.any_post_id()
        purge(self.store, [Deletion(post_id)])
        self.reference.delete(post_id, is_purge=True)

    def purge_account(self):
        author = str(self.rng.randrange(AUTHORS))
        purge(self.store, [AccountRemoval(author)])
        self.reference.remove(author, FOR_GOOD)

    def purge_before(self):
        self.pipeline.maintenance.clean_up()
        cutoff = moment(self.rng.randrange(6)) + 2 * DAY
        purge(self.store, before=cutoff)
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
        before, asked = set(self.reference.posts), []
        apply_topic_changes(self.store, {name: word and parse_topic(f"{name}={word}")}, asked.append)
        self.reference.set_topic(name, word)
        assert number_in(asked, "of the stored posts") == len(before - self.reference.posts.keys())
        self.restart()

    def merge(self):
        """Merges in a store with a short history of its own, on topics that partly differ."""
        rng, location = self.rng, f"other-{self.rng.randrange(10**9)}.db"
        name = rng.choice(["rain", "extra"])
        topics = {"tea": "tea", name: self.reference.topics.get(name) or rng.choice(WORDS)}
        with open_store(location, create=True) as store:
            other = History(store, location, rng, self.versions, topics)
            for step in rng.choices(["send_some", "label", "purge_post", "purge_before"], [6, 2, 1, 1], k=5):
                getattr(other, step)()
            other.pipeline.maintenance.clean_up()
        self.pipeline.maintenance.clean_up()
        before, asked = set(self.reference.posts), []
        copy_store(location, self.location, asked.append)
        self.reference.absorb(other.reference)
        assert number_in(asked, "post") == len(before - self.reference.posts.keys())
        self.read += other.read
        self.reference.expire()
        self.restart()
        self.pipeline.maintenance.clean_up()

    def back_up(self):
        self.pipeline.maintenance.clean_up()
        assert copy_store(self.location, "backup.db", pytest.fail).startswith("Copied")
        with open_store("backup.db") as backup:
            self.check_posts(backup)
        self.check_labels("backup.db")

    def check_posts(self, store):
        rows, reference = exported_posts(store), self.reference
        shown = {key: (row["text"], set(row["topics"]), row["retweet_count"]) for key, row in rows.items()}
        assert shown == {key: (reference.text_of(p), p.topics, p.count) for key, p in reference.posts.items()}
        for key, post in reference.posts.items():
            holder = post.original if post.original in reference.posts and not post.is_by_text else key
            assert rows[key]["label_note"] == reference.labels.get(holder)

    def check_labels(self, location):
        reference = self.reference
        stored = {row["post_id"]: row["note"] for row in credstream.read(location).labels().to_pylist()}
        assert stored.items() >= reference.sure_labels().items()
        for post in map(reference.labelled.get, stored.keys() - reference.kept_labels().keys()):
            assert not reference.must_lose_label(post)
            assert post.author in reference.removed  # It cannot tell a deletion from the suspension.

    def check_accounts(self):
        reference = self.reference
        rows = [row for row in self.pipeline.accounts() if row["posts"]]
        on_topics = Counter(
            (post.author, topic) for post in reference.posts.values() for topic in post.topics
        )
        assert {(row["account_id"], row["topic"]): row["posts"] for row in rows} == on_topics
        for row in rows:
            if row["account_id"] not in reference.unsure_profiles:
                for name in PROFILE_FIELDS:
                    assert row[name] == reference.profiles.get((row["account_id"], name), (0, None))[1]

    def check_all(self):
        self.pipeline.feed().settle()
        self.check_posts(self.store)
        self.check_labels(self.location)
        self.check_accounts()
        posts = self.reference.posts.values()
        for topic in "tea", "rain", "extra":
            count = sum(topic in post.topics for post in posts)
            assert posts_by_topic(self.store).get(topic, 0) == count
            assert sum(n for _, n in read_volume(self.store, "x", topic)) == count
        assert all(row["model"] for row in self.pipeline.posts().values())
        assert_tables_equal_documents(self.store)
        if self.store.has_score_views:
            assert count_records(self.location)["post_scores"] == len(posts)
        assert credstream.read(self.location).ledger.read == self.read
        held = {post.text.rpartition(" ")[2] for post in (*posts, *self.reference.waiting.values())}
        found = re.findall(rb"secret\d+v\dx", everything_at(self.location))
        assert {secret.decode() for secret in found} == held - {""}


def number_in(questions, noun):
    """How many the user was told would go."""
    found = re.search(rf"(\d+) {noun}", " ".join(questions))
    return int(found[1]) if found else 0


def live_through(store, location, seed):
    rng = random.Random(seed)
    versions = [make_versions(rng, number) for number in range(ORIGINALS)]
    history = History(store, location, rng, versions, {"tea": "tea", "rain": "rain"})
    weights = {"send_some": 22, "label": 4, "purge_post": 2, "purge_account": 0.5, "purge_before": 0.7}
    weights |= {"switch_retention": 2, "change_topic": 2, "merge": 0.7}
    for _ in range(2):
        steps = [*rng.choices(list(weights), weights.values(), k=17), "merge", "back_up"]
        rng.shuffle(steps)
        for step in "send_some", *steps:
            getattr(history, step)()
        history.check_all()
    assert history.read > 60


@pytest.mark.parametrize(
    ("store_location", "seed"),
    [*(("sqlite", n) for n in range(4)), *(("mongodb", n) for n in range(4, 7))],
    indirect=["store_location"],
)
def test_the_store_equals_the_reference_after_a_random_history(store, store_location, seed):
    live_through(store, store_location, seed)
