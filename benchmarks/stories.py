"""Measures stories.

python -m benchmarks.stories quality       B-cubed on labelled claims and events
python -m benchmarks.stories order         posts that change story when the input is shuffled
python -m benchmarks.stories top [--by posts] [--show N]    the largest stories' members, to read
python -m benchmarks.stories cost [--copies N]              CPU time of the analysis and of queries
"""

import argparse
import csv
import random
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import zstandard

from credstream.consumers.analyses.stories import Stories
from credstream.core.fields import DAY, to_millis
from credstream.core.stories.ids import parse_story_id
from credstream.core.stories.joining import Joiner, SliceTables
from credstream.core.stories.slices import CUT, find_stories
from credstream.queries.database import open_database
from credstream.queries.filters import Filter
from credstream.queries.stories.explanation import explain_story
from credstream.queries.stories.members import add_story_members, members_of
from credstream.queries.stories.ranking import rank_stories
from credstream.queries.stories.trace import trace
from credstream.runtime.terminal import printable
from credstream.store.opening import open_store

from .inputs import STOCKNET, TWEETS, enlarged, lines
from .measuring import heading, measure, show

LABELS = TWEETS.parent / "labels"
FERGUSON = TWEETS / "pheme" / "ferguson.jsonl.zst"
STREAMS = {
    "debate": [TWEETS / "gop-debate-2015.csv.zst", "--column", "id="],
    "Tamaulipas": [TWEETS / "tamaulipas-2023.csv.zst"],
    "Ferguson": [FERGUSON],
    "$AAPL": [STOCKNET, "--topic", "aapl=$aapl"],
}
CUTS = np.arange(0.06, 0.15, 0.005).round(3).tolist()
PRECISION = 0.85
_SNOWFLAKE_EPOCH = 1_288_834_974_657


def quality():
    """Each event's posts are clustered alone, as its follower would have them. Labelled ones are scored."""
    rows = read_labels("claims/pheme.csv.zst")
    truth = {int(row["post_id"]): row["claim"] for row in rows if row["claim"]}
    events = {}
    for row in rows:
        at = to_millis(datetime.fromisoformat(row["created_at"]))
        events.setdefault(row["subject"], []).append((at, int(row["post_id"]), row["text"]))
    found = {(name, cut): _stories(posts, cut) for name, posts in events.items() for cut in {*CUTS, CUT}}

    def together(names, cut):
        return {key: story for name in names for key, story in found[name, cut].items()}

    heading("PHEME events", "Method", "B-cubed precision", "Recall", "F1")
    # The fourth event has few claims, each made in many unlike ways.
    for names in sorted(events)[:3], sorted(events):
        left_out = {}
        for name in names:
            others = [each for each in names if each != name]
            cut = next(cut for cut in CUTS if b_cubed(together(others, cut), truth)[0] >= PRECISION)
            left_out |= found[name, cut]
        for method, stories in {
            "cut chosen on the other events": left_out,
            "the shipped cut": together(names, CUT),
            "every post alone": {key: key for key in left_out},
        }.items():
            show(", ".join(names), method, *(f"{each:.3f}" for each in b_cubed(stories, truth)))

    # The archives add replies and retweet counts, and span several slices.
    archived = {}
    for name in sorted(events)[:3]:
        with _replayed([TWEETS / "pheme" / f"{name}.jsonl.zst"]) as db:
            archived |= {row["key"]: row["story"] for row in db.rows("SELECT key, story FROM story_members")}
    show("the first three", "their archives, replayed", *(f"{each:.3f}" for each in b_cubed(archived, truth)))

    rows = read_labels("veracity/mide22-en.csv.zst")
    truth = {int(row["id"]): row["event"] for row in rows if _is_unseen(row)}
    heading("MiDe22, unseen events", "Method", "B-cubed precision", "Recall", "F1")
    for name, stream in ("alone", filter(_is_unseen, rows)), ("among the others", rows):
        posts = [((int(row["id"]) >> 22) + _SNOWFLAKE_EPOCH, int(row["id"]), row["text"]) for row in stream]
        for method, stories in {
            "stories": _stories(posts, CUT),
            "exact copies": {key: text for _, key, text in posts},
        }.items():
            show(name, method, *(f"{each:.3f}" for each in b_cubed(stories, truth, is_rest_wrong=True)))


def b_cubed(stories, truth, is_rest_wrong=False):
    """Averaged over the labelled posts. Unless `is_rest_wrong`, the other posts are ignored."""
    keys = [key for key in stories if key in truth]
    pairs, claims = Counter((stories[key], truth[key]) for key in keys), Counter(truth[key] for key in keys)
    sizes = Counter(stories[key] for key in (stories if is_rest_wrong else keys))
    precision = sum(n * n / sizes[story] for (story, _), n in pairs.items()) / len(keys)
    recall = sum(n * n / claims[claim] for (_, claim), n in pairs.items()) / len(keys)
    return precision, recall, 2 * precision * recall / (precision + recall)


def order():
    heading("Stream", "Posts", "Changed story")
    for path in FERGUSON, STOCKNET:
        with TemporaryDirectory() as folder:
            shuffled = list(lines([path]))
            random.Random(0).shuffle(shuffled)
            Path(folder, "shuffled.jsonl").write_text("".join(shuffled))
            found = []
            for source in path, Path(folder, "shuffled.jsonl"):
                with _replayed([source]) as db:
                    found.append(set(map(str, db.rows("SELECT key, story FROM story_members"))))
        show(path.name, len(found[0]), len(found[0] - found[1]))


def top(by, shown):
    """Prints each headline, and a sample of the other posts that open a thread, with the threads' sizes."""
    with TemporaryDirectory() as folder:
        for name, arguments in STREAMS.items():
            measure(["replay", *arguments, "--store", f"{folder}/{name}"])
            measure(["copy", f"{folder}/{name}", f"{folder}/all in one"])
        for name in *STREAMS, "all in one":
            print(f"\n== {name}")
            with open_store(f"{folder}/{name}") as store, open_database(store) as db:
                for row in rank_stories(db, Filter(), by=by).stories:
                    _print_members(db, row, shown)


def _print_members(db, row, shown):
    members = members_of(db, [parse_story_id(row.story_id)])
    openers = db.rows(f"""
        SELECT id, text, (
            SELECT count(*) FROM {members} JOIN posts below USING (key)
            WHERE opener.key IN (retweet_of_key, reply_to_post_key, quote_of_key)
        ) AS reactions
        FROM {members} JOIN posts opener USING (key) WHERE weight > 0 ORDER BY reactions DESC, hash(key)
    """)
    print(f"{row.posts} posts, {len(openers)} threads: {_line(row.text)}")
    for each in [each for each in openers if each["id"] != row.headline_post_id][:shown]:
        print(f"    +{each['reactions']} {_line(each['text'])}")


def cost(copies):
    with _replayed(enlarged(copies)) as db:
        analysing, tables, posts = 0.0, [], 0
        for each in db.results.slices:
            rows = db.table(f"""
                SELECT key, created_at, {", ".join(Stories.columns)} FROM posts
                WHERE created_at >= {each.start} AND created_at < {each.end} ORDER BY created_at, key
            """).combine_chunks()
            started = time.process_time()
            found = find_stories(rows)
            analysing, posts = analysing + time.process_time() - started, posts + len(rows)
            tables.append(SliceTables(each.id, *(lambda table=table: table for table in found[:3])))
        joiner = Joiner()
        joining = _cpu_seconds(joiner.join, tables)
        again = _cpu_seconds(joiner.join, [*tables[:-1], tables[-1]._replace(version="changed")])
        heading("Posts", "Analyse, CPU µs a post", "Join", "Join after the last slice changed, CPU ms")
        show(posts, 1e6 * analysing / posts, 1e6 * joining / posts, 1000 * again)

        largest = rank_stories(db, Filter(), by="posts").stories[0]
        day = Filter(since=to_millis(largest.first_at), until=to_millis(largest.first_at) + DAY)
        heading("Query", "CPU ms")
        for name, query in {
            "stories": lambda: rank_stories(db, Filter()),
            "by rise": lambda: rank_stories(db, Filter(), by="rise"),
            "by checkworthy": lambda: rank_stories(db, Filter(), by="checkworthy"),
            "on a topic": lambda: rank_stories(db, Filter(topics=("all",))),
            "in a day": lambda: rank_stories(db, day),
            "the largest story": lambda: explain_story(db, largest.story_id, Filter()),
            "trace": lambda: trace(db, "hostages in a kosher grocery in Paris", Filter()),
        }.items():
            show(name, 1000 * _cpu_seconds(query))


def _cpu_seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


@contextmanager
def _replayed(paths):
    with TemporaryDirectory() as folder:
        measure(["replay", *paths, "--store", f"{folder}/db"])
        with open_store(f"{folder}/db") as store, open_database(store) as db:
            add_story_members(db)
            yield db


def _stories(posts, cut):
    """Each post's story. Each is a time, a key and a text, by an author of its own. They fill one slice."""
    times, keys, texts = zip(*sorted(posts), strict=True)
    columns = dict.fromkeys(Stories.columns, pa.nulls(len(keys), pa.int64()))
    columns |= {"created_at": times, "key": keys, "author": keys, "text": texts, "reposts": [0] * len(keys)}
    columns["top_level"] = [True] * len(keys)
    return dict(zip(keys, find_stories(pa.table(columns), cut).posts["part"].to_pylist(), strict=True))


def read_labels(name):
    with zstandard.open(LABELS / name, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _is_unseen(row):
    """MiDe22's odd-numbered events served for tuning."""
    return int(row["event"][-2:]) % 2 == 0


def _line(text):
    return printable(" ".join((text or "").split()))[:140]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["quality", "order", "top", "cost"])
    parser.add_argument("--by", choices=["spread", "posts"], default="spread")
    parser.add_argument("--show", type=int, default=8)
    parser.add_argument("--copies", type=int, default=1)
    given = parser.parse_args()
    if given.what == "top":
        top(given.by, given.show)
    elif given.what == "cost":
        cost(given.copies)
    else:
        {"quality": quality, "order": order}[given.what]()
