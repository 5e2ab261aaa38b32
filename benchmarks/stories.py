"""Measures stories: their quality, their share of a stream of one subject, and their cost.

    python -m benchmarks.stories quality [--held-out]
    python -m benchmarks.stories streams [--show N]
    python -m benchmarks.stories scale [--mongodb] [--posts N]

CPU time is this process's alone, so MongoDB's own work shows only in the wall clock.
"""

import argparse
import csv
import statistics
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import zstandard
from msgspec import structs

from credstream.bus.inprocess import InProcessBus
from credstream.consumers.analyses.base import Records, Update
from credstream.consumers.analyses.stories import Stories
from credstream.consumers.ingest import Ingest
from credstream.core.changes import Changes
from credstream.core.fields import DAY
from credstream.core.post_columns import PostColumns
from credstream.core.records import StoredPost
from credstream.core.stories.clustering import Clustering
from credstream.core.stories.words import words_of
from credstream.core.topics import parse_topic
from credstream.daemon.connecting import prepare_to_write
from credstream.queries.filters import Filter
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.ids import story_ids
from credstream.queries.stories.ranking import all_stories, rank_stories
from credstream.queries.stories.surge import read_surge
from credstream.runtime.process import collect_garbage_rarely
from credstream.runtime.settings import Settings
from credstream.runtime.terminal import printable
from credstream.sources.archives import Archives
from credstream.sources.publisher import Publisher
from credstream.store.opening import open_store
from credstream.store.schema import POSTS
from deploy.services import MongoDB

from .inputs import STOCKNET, TWEETS, real_archives
from .measuring import heading, show

MIDE = TWEETS.parent / "labels" / "veracity" / "mide22-en.csv.zst"
BATCH = 12_000
_SNOWFLAKE_EPOCH = 1_288_834_974_657


def quality(held_out):
    """The odd-numbered events are for tuning, and the even-numbered ones are held out."""
    with zstandard.open(MIDE, "rt", encoding="utf-8", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["id"]))
    scored = sorted({row["event"] for row in rows if int(row["event"][-2:]) % 2 != held_out})
    streams = {"all 40 events": rows} if held_out else {}
    for events in scored, scored[::2], scored[1::2]:
        name = f"{len(events)} events from {events[0]}"
        streams[name] = [row for row in rows if row["event"] in events]
    heading("Stream", "Method", "B-cubed precision", "Recall", "F1")
    for name, stream in streams.items():
        events, times = [row["event"] for row in stream], [_time_of(row) for row in stream]
        order = np.random.default_rng(0).permutation(len(stream))
        shuffled = _clustered([stream[at] for at in order], range(0, 60_000 * len(stream), 60_000), BATCH)
        for method, labels in {
            "in one batch": _clustered(stream, times, BATCH),
            "shuffled, a minute apart": np.array(shuffled)[np.argsort(order)].tolist(),
            "2,000 posts at a time": _clustered(stream, times, 2000),
            "50 posts at a time": _clustered(stream, times, 50),
            "exact copies": [row["text"] for row in stream],
        }.items():
            show(name, method, *(f"{each:.3f}" for each in b_cubed(labels, events, set(scored))))


def _time_of(row):
    return (int(row["id"]) >> 22) + _SNOWFLAKE_EPOCH


def _clustered(rows, times, batch):
    clustering, labels = Clustering(), []
    for start in range(0, len(rows), batch):
        some, at = rows[start : start + batch], np.array(times[start : start + batch])
        keys = np.array([int(row["id"]) for row in some], np.uint64)
        words, languages = words_of([row["text"] for row in some]), [row["lang"] for row in some]
        clustering.count(at)
        labels += clustering.assign(words, languages, at, keys, np.ones_like(at)).tolist()
    return labels


def b_cubed(labels, events, scored):
    """Averaged over the posts of the scored events. Any other post in their stories counts against them."""
    pairs, stories, truths = Counter(zip(labels, events, strict=True)), Counter(labels), Counter(events)
    cells = [(label, event, n) for (label, event), n in pairs.items() if event in scored]
    total = sum(truths[event] for event in scored)
    precision = sum(n * n / stories[label] for label, _, n in cells) / total
    recall = sum(n * n / truths[event] for _, event, n in cells) / total
    return precision, recall, 2 * precision * recall / (precision + recall)


def streams(shown):
    inputs = [(path.name.split(".")[0], path, ()) for path in sorted((TWEETS / "pheme").iterdir())]
    inputs += [
        ("$AAPL", STOCKNET, ("aapl=$aapl",)),
        ("StockNet", STOCKNET, ()),
        ("streamgrab", TWEETS / "streamgrab", ()),
    ]
    heading("Stream", "Posts", "Stories", "Largest share of the posts that are not retweets", "CPU µs a post")
    for name, path, topics in inputs:
        with ingested([path], topics) as (store, posts):
            seconds = analyse(Stories(store), posts)
            rows = [row for batch in all_stories(store, Filter()) for row in batch]
            share = max(row.posts - row.retweets for row in rows) / sum(not post.retweet_of for post in posts)
            show(name, len(posts), len(rows), f"{share:.1%}", 1e6 * seconds / len(posts))
            for row in rows[:shown]:
                days = (row.last_at - row.first_at).days
                print(
                    f"  {row.posts} posts, {row.retweets} retweets, {days} days:",
                    printable(row.text or "")[:110],
                )


@contextmanager
def ingested(paths, topics=()):
    """A store with the archives' posts, and those in order of time."""
    with TemporaryDirectory() as folder, open_store(f"{folder}/db", create=True) as store:
        topics, bus = tuple(map(parse_topic, topics)), InProcessBus()
        info = prepare_to_write(store, Settings(topics=topics))
        store.create_tables(Stories.tables)
        publisher, ingest = Publisher(bus, topics, None, info.topics_revision), Ingest(store, bus)
        entries = iter(Archives(paths))
        while some := list(islice(entries, 2000)):
            for entry in some:
                publisher.publish(entry)
            while not publisher.flush(0):
                ingest.step(0, 2**23)
        live = (post for post in store.all(POSTS) if post.is_live)
        yield store, sorted(live, key=lambda post: post.created_at)


def analyse(stories, posts):
    """CPU seconds, with the reads and writes of the analysis, but not the analyst's reading of the batch."""
    started = time.process_time()
    for start in range(0, len(posts), BATCH):
        stories.store.atomically(stories.apply(_update(stories.store, posts[start : start + BATCH])))
    return time.process_time() - started


def _update(store, posts):
    return Update(PostColumns.of(posts), PostColumns.of([]), Records(store), Changes())


def scale(total, on_mongodb):
    """The real posts, then copies with new ids at the same times, so each copy lands among the others."""
    with ingested(real_archives()) as (_, real):
        pass
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        location = stack.enter_context(MongoDB(Path(folder))).url("stories") if on_mongodb else f"{folder}/db"
        store = stack.enter_context(open_store(location, create=True))
        prepare_to_write(store, Settings())
        store.create_tables(Stories.tables)
        store.drop_indexes(POSTS)  # Stories use none, and the store fills sooner.
        stories, stored = Stories(store), 0
        heading("Stored posts", "CPU µs a post")
        for number in count():
            posts = [_copy(post, number) for post in real[: total - stored]]
            show(stored := stored + len(posts), 1e6 * _add(stories, posts) / len(posts))
            if stored == total:
                break
        _time_queries(store, real)
        heading("Retweets of one post", "CPU µs each")
        for size in 10_000, 100_000:
            original = structs.replace(
                real[-1], id=f"viral-{size}", created_at=real[-1].created_at + size * DAY // 1000
            )
            retweets = [
                StoredPost(
                    f"{size}-{n}",
                    str(n),
                    original.created_at + n,
                    topics=("all",),
                    network="x",
                    retweet_of=original.id,
                )
                for n in range(size)
            ]
            show(size, 1e6 * _add(stories, [original, *retweets]) / size)


def _add(stories, posts):
    store, seconds = stories.store, 0
    for start in range(0, len(posts), BATCH):
        some = posts[start : start + BATCH]
        store.atomically(lambda some=some: store.insert(POSTS, some))
        seconds += analyse(stories, some)
    return seconds


def _copy(post, number):
    def renamed(name):
        return name and f"{number}{name}"

    content = post.content
    content = structs.replace(
        content, reply_to_post=renamed(content.reply_to_post), quote_of=renamed(content.quote_of)
    )
    names = {field: renamed(getattr(post, field)) for field in ("id", "author_id", "retweet_of")}
    return structs.replace(post, content=content, **names)


def _time_queries(store, real):
    everything, middle = Filter(), real[len(real) // 2].created_at
    largest = rank_stories(store, everything).stories[0].story_id
    page = store.between(POSTS, "1", "2", 5000)
    heading("Query", "Wall ms", "CPU ms")
    for name, query in {
        "stories": lambda: rank_stories(store, everything),
        "by rise": lambda: rank_stories(store, everything, by="rise"),
        "in 30 days": lambda: rank_stories(store, Filter(since=middle, until=middle + 30 * DAY)),
        "search, a common word": lambda: rank_stories(store, Filter(search="police")),
        "search, an absent word": lambda: rank_stories(store, Filter(search="zanzibar")),
        "the largest story": lambda: explain_story(store, largest, everything),
        "story ids of 5,000 posts": lambda: story_ids(store, page),
        "surge": lambda: read_surge(store),
        "all stories": lambda: list(all_stories(store, everything)),
        "restart": lambda: Stories(store).apply(_update(store, [])),
    }.items():
        timings = []
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            query()
            timings.append((time.perf_counter() - wall, time.process_time() - cpu))
        show(name, *(1000 * statistics.median(each) for each in zip(*timings, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["quality", "streams", "scale"])
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--show", type=int, default=0)
    parser.add_argument("--mongodb", action="store_true")
    parser.add_argument("--posts", type=int, default=1_000_000)
    given = parser.parse_args()
    collect_garbage_rarely()
    if given.what == "quality":
        quality(given.held_out)
    elif given.what == "streams":
        streams(given.show)
    else:
        scale(given.posts, given.mongodb)


if __name__ == "__main__":
    main()
