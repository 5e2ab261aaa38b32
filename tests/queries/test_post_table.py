"""What is computed from the post table, against plain passes over the raw records."""

import random
import re
from collections import Counter, defaultdict
from statistics import fmean

import msgspec
import pytest

from credstream.queries.accounts.ranking import Order, rankings
from credstream.queries.database import open_database
from credstream.queries.filters import Filter, parse_moment
from credstream.queries.links import LinkOrder
from credstream.queries.posts.lists import posts_page
from credstream.store.ratings import add_ratings
from tests.made_up.tweets import START, TOPIC_SPECS, TOPICS, stream
from tests.support.oracle import Oracle
from tests.support.pipeline import Pipeline, exported

SPELLINGS = {
    "https://www.a.example/1?utm_source=x": "https://a.example/1",
    "http://a.example/1/": "https://a.example/1",
    "https://news.a.example/2": "https://news.a.example/2",
    "https://b.example/?p=3&fbclid=z": "https://b.example?p=3",
    "https://nota.example/4": "https://nota.example/4",
}
RATINGS = {"a.example": 0.25, "b.example": 1.0}
RATING_OF = {"https://a.example/1": 0.25, "https://news.a.example/2": 0.25, "https://b.example?p=3": 1.0}
SECONDS = range(350, 385)
WINDOW = Filter().during(*(parse_moment(START) + 1000 * at for at in (SECONDS.start, SECONDS.stop)))


class Plain(Oracle):
    def __init__(self, records):
        self.tweets = {}
        super().__init__(records, TOPICS)
        self.everything = self.posts

    def _see(self, tweet, dated):
        self.tweets[tweet["id_str"]] = tweet
        super()._see(tweet, dated)

    def narrow(self, seconds):
        self.posts = {key: post for key, post in self.everything.items() if int(key) // 3 in seconds}

    def referred(self, key, how):
        return self.tweets[key].get(how, {}).get("id_str")

    def shown(self, key):
        original = self.referred(key, "retweeted_status") or key
        return (
            self.tweets[original] if original in self.everything else {"text": "", "entities": {"urls": []}}
        )

    def links(self, key):
        return {SPELLINGS[each["expanded_url"]] for each in self.shown(key)["entities"]["urls"]}

    def listed(self):
        """Each account with the topics on which it posted or was retweeted."""
        found = set()
        for key, post in self.posts.items():
            original = self.everything.get(self.referred(key, "retweeted_status"), post)
            found |= {(each["author"], topic) for each in (post, original) for topic in post["topics"]}
        return found

    def reach(self, account, topic, authenticity):
        own = [
            key for key, post in self.posts.items() if post["author"] == account and topic in post["topics"]
        ]
        received, retweeters = 0, set()
        for key, post in self.everything.items():
            if not (post["own"] and post["author"] == account and topic in post["topics"]):
                continue
            by = [p["author"] for k, p in self.posts.items() if self.referred(k, "retweeted_status") == key]
            received += len(by) if len(self.posts) < len(self.everything) else max(post["count"], len(by))
            retweeters.update(by)
        low = [authenticity[each] < 0.5 for each in retweeters if authenticity[each] is not None]
        rated = [[RATING_OF[link] for link in self.links(key) if link in RATING_OF] for key in own]
        lowest = [min(each) for each in rated if each]
        return [received, len(retweeters), fmean(low) if low else None, fmean(lowest) if lowest else None]

    def edges(self):
        found = Counter()
        for key, post in self.posts.items():
            tweet, source = self.tweets[key], post["author"]
            if not post["own"]:
                found[source, tweet["retweeted_status"]["user"]["id_str"], "retweet"] += 1
                continue
            if self.referred(key, "quoted_status") in self.everything:
                found[source, tweet["quoted_status"]["user"]["id_str"], "quote"] += 1
            if target := tweet.get("in_reply_to_user_id_str"):
                found[source, target, "reply"] += 1
            found.update({(source, each["id_str"], "mention") for each in tweet["entities"]["user_mentions"]})
        return found


def enriched(tweet):
    """With links and replies that depend on the id alone, and some accounts that look automated."""
    if "delete" in tweet:
        return tweet
    rng, author = random.Random(tweet["id_str"]), tweet["user"]
    more = {key: enriched(tweet[key]) for key in ("retweeted_status", "quoted_status") if key in tweet}
    urls = [] if "retweeted_status" in tweet else rng.choices(list(SPELLINGS), k=rng.randint(0, 2))
    if not more and rng.random() < 0.3:
        more["in_reply_to_user_id_str"] = str(rng.randint(1, 20))
    if int(author["id_str"]) % 3 == 0:
        more["user"] = author | {"favourites_count": 0}
    entities = tweet["entities"] | {"urls": [{"url": "https://t.co/a", "expanded_url": url} for url in urls]}
    return tweet | more | {"entities": entities}


def check_accounts(store, plain, wanted):
    rows = exported(store, "accounts", wanted)
    assert plain.disagreements([row for row in rows if row["posts"]]) == []
    assert {(row["account_id"], row["topic"]) for row in rows} == plain.listed()
    authenticity = {row["account_id"]: row["authenticity"] for row in exported(store, "accounts")}
    fields = "retweets_received", "retweeters", "inauthentic_retweeters", "link_rating"
    for row in rows:
        assert [row[name] for name in fields] == pytest.approx(
            plain.reach(row["account_id"], row["topic"], authenticity)
        )
    for by in ("credibility", *fields):
        with open_database(store) as db:
            found = rankings(db, wanted, Order(by=by, limit=100))
        for ranking in found:
            known = sorted(
                (row[by] for row in rows if row["topic"] == ranking.topic and row[by] is not None),
                reverse=True,
            )
            assert [getattr(row, by) for row in ranking.accounts][: len(known)] == pytest.approx(known)


def check_links(store, plain, wanted):
    for field, name_of in (("link", str), ("domain", lambda link: re.split("[/?]", link)[2])):
        shares = defaultdict(list)
        for key, post in plain.posts.items():
            for name in set(map(name_of, plain.links(key))):
                shares[name].append(post)
        rows = exported(store, "links", wanted, links=LinkOrder(domains=field == "domain"))
        assert [row["accounts"] for row in rows] == sorted((row["accounts"] for row in rows), reverse=True)
        assert {row[field] for row in rows} == shares.keys() != set()
        for row in rows:
            posts = shares[row[field]]
            authors = Counter(post["author"] for post in posts)
            assert (row["posts"], row["accounts"]) == (len(posts), len(authors))
            assert row["retweets"] == sum(not post["own"] for post in posts)
            assert authors[row["top_accounts"][0].removeprefix("made_up_")] == max(authors.values())


def check_search(store, plain, wanted):
    for typed, phrases in {
        "RAIN tea": ["rain", "tea"],
        '"earl grey"': ["earl grey"],
        "$acme": [r"\$acme"],
    }.items():
        expected = {
            key
            for key in plain.posts
            if all(re.search(rf"(?<!\w){each}(?!\w)", plain.shown(key)["text"], re.I) for each in phrases)
        }
        searching = msgspec.structs.replace(wanted, search=typed)
        assert [row["post_id"] for row in exported(store, "posts", searching)] == sorted(expected)
        with open_database(store) as db:
            pages = [posts_page(db, searching, None, 7)]
            while pages[-1].next_cursor:
                pages.append(posts_page(db, searching, pages[-1].next_cursor, 7))
        assert [row.post_id for page in pages for row in page.posts] == sorted(expected, reverse=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("store_location", "is_behind"),
    [("mongodb", False), ("sqlite", True)],
    ids=["analysed", "the last changes still in the log"],
    indirect=["store_location"],
)
def test_reach_links_windows_search_and_edges_equal_a_batch_computation(store, is_behind):
    records, pipeline = list(map(enriched, stream(5, 200))), Pipeline(store, TOPIC_SPECS)
    for start in range(0, len(records), 25):
        pipeline.analyse().feed(*records[start : start + 25])
        if start == 100:
            pipeline.score().maintenance.refresh()
    pipeline.score() if is_behind else pipeline.settle()
    add_ratings(store, RATINGS)
    plain = Plain(records)
    for wanted, seconds in ((Filter(), range(10**6)), (WINDOW, SECONDS)):
        plain.narrow(seconds)
        check_accounts(store, plain, wanted)
        check_links(store, plain, wanted)
        check_search(store, plain, wanted)
        edges = exported(store, "edges", wanted)
        assert {(row["source"], row["target"], row["kind"]): row["weight"] for row in edges} == plain.edges()
    for row in exported(store, "posts", Filter()):
        rated = [RATING_OF[link] for link in plain.links(row["post_id"]) if link in RATING_OF]
        assert row["link_rating"] == min(rated, default=None)
    inside = [row for row in exported(store, "posts", Filter()) if row["post_id"] in plain.posts]
    assert exported(store, "posts", WINDOW) == inside != []
