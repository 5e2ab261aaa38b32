"""How well groups are found, and at what cost.

`python -m benchmarks.groups [accuracy] [alone] [speed] [stocknet]`

Set QUT to the `compute_networks` command of coordination-network-toolkit, to run it on the same posts.
"""

import csv
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import structs

from credstream.consumers.analyses.analyst import ANALYSES, Analyst
from credstream.consumers.analyses.base import Analysis
from credstream.consumers.analyses.groups import Grouping
from credstream.consumers.analyses.post_table import Tabulation
from credstream.consumers.analyses.stories import Stories
from credstream.consumers.followers import enrol_followers
from credstream.consumers.following import Loop
from credstream.core.arrays import components
from credstream.core.changes import Changes, PostRef
from credstream.core.coordination.records import KINDS
from credstream.core.fields import DAY
from credstream.core.post import Profile
from credstream.core.records import Account, StoredPost, Totals
from credstream.daemon.jobs.corpus import from_archives
from credstream.daemon.views.groups import print_group, print_groups
from credstream.queries.exports.coactions import coactions
from credstream.queries.filters import Filter
from credstream.queries.groups import rows as groups
from credstream.queries.groups.explanation import explain_group
from credstream.runtime.process import collect_garbage_rarely
from credstream.store import log
from credstream.store.analyses.groups import read_group_totals
from credstream.store.base import Store
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS
from deploy.services import MongoDB

from .campaigns import HELD_OUT, plant
from .inputs import STOCKNET, TWEETS
from .measuring import heading, show

PHEME = [*sorted((TWEETS / "pheme").glob("*.zst")), TWEETS / "pheme-retweets.jsonl.zst"]
HELD_OUT_SEEDS = (301, 302, 303, 304)
QUT = os.environ.get("QUT") or shutil.which("compute_networks")
_BATCH, _TRANSACTION = 12_000, 2000


class Timed(Grouping):
    """Counts the CPU time of the analysis alone: the posts are read once for all analyses."""

    seconds = 0.0

    def apply(self, update):
        write = self._timed(lambda: Grouping.apply(self, update))
        return lambda: self._timed(write)

    def _timed(self, work):
        started = time.process_time()
        result = work()
        Timed.seconds += time.process_time() - started
        return result


def accuracy() -> None:
    streams = {"PHEME": read(PHEME), "StockNet": read([STOCKNET])}
    finders = {"credstream": in_groups} | ({"QUT": in_qut_components} if QUT else {})
    heading("Real accounts in a group", "accounts", *finders)
    for name, posts in streams.items():
        accounts = len({post.author_id for post in posts})
        found = [len(find(posts)) for find in finders.values()]
        show(name, accounts, *(f"{count} ({count / accounts:.2%})" for count in found))

    counts: Counter[tuple[str, str]] = Counter()
    for posts in streams.values():
        for seed in HELD_OUT_SEEDS:
            campaigns = plant(posts, HELD_OUT, seed)
            mixed = arriving([*posts, *(post for each in campaigns for post in each.posts)], seed)
            flagged = {name: find(mixed) for name, find in finders.items()}
            for each in campaigns:
                size = "under 10 members" if len(each.members) < 10 else "10 members or more"
                for row in f"{each.kind}, {each.pace}", each.pace, size, "all":
                    counts[row, ""] += len(each.members)
                    counts.update({(row, name): len(flagged[name] & {*each.members}) for name in finders})
    heading("Planted members found", "members", *finders)
    for row in sorted({row for row, _ in counts}, key=lambda row: ("," not in row, row == "all", row)):
        show(row, counts[row, ""], *(f"{counts[row, name] / counts[row, '']:.1%}" for name in finders))


def alone() -> None:
    """Times the analyses and QUT, each on one core from a filled database. QUT runs a process per network."""
    posts = arriving(read([*PHEME, STOCKNET]), 0)
    taken = {}
    for name, analyses in ("stories and groups", (Stories, Grouping)), ("with the post table", ANALYSES):
        with TemporaryDirectory() as folder, open_store(f"{folder}/alone.db", create=True) as store:
            enrol_followers(store)
            _store(store, posts)
            taken[name] = _milliseconds(Loop(Analyst(store, analyses)).catch_up)
    if QUT:
        with _filled_qut(posts) as networks:
            taken["QUT, four networks"] = _milliseconds(lambda: [_compute(*each) for each in networks])
    heading(f"{len(posts):,} stored posts", "Posts/s", "CPU µs a post")
    for name, (elapsed, used) in taken.items():
        show(name, 1000 * len(posts) / elapsed, f"{1000 * used / len(posts):.1f}")


def speed() -> None:
    real = arriving(read([*PHEME, STOCKNET]), 0)
    heading("One post's retweets", "µs of CPU a post")
    for count in 10_000, 100_000:
        viral = [
            StoredPost(str(n), f"a{n}", n, topics=("all",), network="x", retweet_of="p") for n in range(count)
        ]
        with analysed(viral):
            show(count, f"{1e6 * Timed.seconds / count:.1f}")
    with TemporaryDirectory() as folder, MongoDB(Path(folder, "mongodb")) as mongodb:
        for name, location in ("SQLite", f"{folder}/million.db"), ("MongoDB", mongodb.url("million")):
            with open_store(location, create=True) as store:
                _measure(name, store, real)


def stocknet() -> None:
    corpus = from_archives([STOCKNET])
    with analysed(arriving(corpus.posts.values(), 0)) as store:
        store.atomically(lambda: store.put(ACCOUNTS, corpus.accounts.values()))
        print_groups(page := groups.group_page(store, Filter()))
        for row in page.groups:
            print_group(explain_group(store, row.group_id, Filter(), limit=2))


def read(paths: Sequence[Path]) -> list[StoredPost]:
    return sorted(from_archives(paths).posts.values(), key=lambda post: (post.created_at, post.id))


def arriving(posts: Iterable[StoredPost], seed: int) -> list[StoredPost]:
    """Sorts the posts by time, except that one post in ten is up to a day late."""
    rng = random.Random(seed)
    return sorted(posts, key=lambda post: post.created_at + (rng.random() < 0.1) * rng.randrange(DAY))


def feed(store: Store, loop: Loop, posts: Sequence[StoredPost]) -> float:
    """Stores the posts batch by batch, and returns the CPU time that the loop takes to follow."""
    seconds = 0.0
    for at in range(0, len(posts), _BATCH):
        _store(store, posts[at : at + _BATCH])
        started = time.process_time()
        loop.catch_up()
        seconds += time.process_time() - started
    return seconds


def _store(store: Store, posts: Sequence[StoredPost]) -> None:
    """Writes the posts, their authors and the log's entries, as ingest would."""

    def write(batch: Sequence[StoredPost]) -> None:
        authors = list({post.author_id for post in batch})
        store.insert(POSTS, batch)
        store.put(ACCOUNTS, [Account(key, 1, Profile(0, key), "x", totals=Totals(1)) for key in authors])
        added = [PostRef(post.id, post.author_id, post.created_at) for post in batch]
        log.append(store, log.DIRECT_LANE, Changes(added, accounts=authors))

    for start in range(0, len(posts), _TRANSACTION):
        store.atomically(partial(write, posts[start : start + _TRANSACTION]))


@contextmanager
def analysed(posts: Sequence[StoredPost]) -> Iterator[Store]:
    with TemporaryDirectory() as folder, open_store(f"{folder}/groups.db", create=True) as store:
        feed(store, _start(store), posts)
        yield store


def in_groups(posts: Sequence[StoredPost]) -> set[str]:
    with analysed(posts) as store:
        return {
            key for rows in groups.group_batches(store, Filter()) for row in rows for key in row.account_ids
        }


def in_qut_components(posts: Sequence[StoredPost]) -> set[str]:
    """The accounts in components of three or more, in QUT's four exact networks joined (60 s, weight 2)."""
    edges = []
    with _filled_qut(posts) as networks:
        for database, network in networks:
            _compute(database, network)
            with closing(sqlite3.connect(database)) as db:
                edges += db.execute(f"SELECT user_1, user_2 FROM {network}_network WHERE user_1 != user_2")
    accounts, ends = np.unique(np.array(edges, str), return_inverse=True)
    roots = components(len(accounts), *ends.reshape(-1, 2).T)
    return set(accounts[np.bincount(roots)[roots] >= 3].tolist())


@contextmanager
def _filled_qut(posts: Sequence[StoredPost]) -> Iterator[list[tuple[Path, str]]]:
    """Yields a filled database and the name of each of QUT's exact networks."""
    with TemporaryDirectory() as folder:
        # The toolkit takes an empty cell for a link, or a text, that all such posts share.
        worded, linking = Path(folder, "worded.db"), Path(folder, "linking.db")
        _preprocess(worded, [post for post in posts if post.retweet_of or post.content.text])
        _preprocess(linking, [post for post in posts if post.content.links])
        yield [(worded, "co_retweet"), (worded, "co_tweet"), (worded, "co_reply"), (linking, "co_link")]


def _preprocess(database: Path, posts: Sequence[StoredPost]) -> None:
    with (table := database.with_suffix(".csv")).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow("message_id user_id username repost_id reply_id message timestamp urls".split())  # noqa: SIM905
        for post in posts:
            said, author = post.content, post.author_id
            does = post.retweet_of, said.reply_to_post, said.text
            writer.writerow([post.id, author, author, *does, post.created_at // 1000, " ".join(said.links)])
    subprocess.run([QUT, database, "preprocess", "--format", "csv", table], check=True, capture_output=True)


def _compute(database: Path, network: str) -> None:
    settings = "--time_window", "60", "--min_edge_weight", "2", "--n_cpus", "1"
    subprocess.run([QUT, database, "compute", network, *settings], check=True, capture_output=True)


def _start(store: Store, *others: type[Analysis]) -> Loop:
    enrol_followers(store)
    store.create_tables(Grouping.tables)
    Timed.seconds = 0
    return Loop(Analyst(store, (Timed, *others)))


def _measure(name: str, store: Store, real: list[StoredPost]) -> None:
    heading(f"{name}: posts so far", "groups, µs of CPU a post", "with reading posts, and the post table")
    loop, total = _start(store, Tabulation), 0
    for copy in range(5):
        planted = [post for seed in range(4) for each in plant(real, HELD_OUT, seed) for post in each.posts]
        posts = [_copied(post, copy) for post in arriving([*real, *planted], copy)][: 1_000_000 - total]
        if not posts:
            break
        Timed.seconds, total = 0, total + len(posts)
        seconds = feed(store, loop, posts)
        show(total, f"{1e6 * Timed.seconds / len(posts):.1f}", f"{1e6 * seconds / len(posts):.1f}")

    page, public = groups.group_page(store, Filter(), limit=1000), Filter(public=True)
    busiest = max(page.groups, key=lambda row: row.shared_acts)
    accounts = [key for row in page.groups for key in row.account_ids]
    at = real[len(real) // 2].created_at
    few = iter([[_copied(post, 9) for post in real[start : start + 100]] for start in range(0, 500, 100)])
    cases: dict[str, Callable[[], object]] = {
        "a page of groups, public": lambda: groups.group_page(store, public, limit=50),
        "those of one week": lambda: groups.group_page(store, Filter(since=at, until=at + 7 * DAY)),
        "the largest group's evidence": lambda: explain_group(store, page.groups[0].group_id, public),
        "the busiest group's evidence": lambda: explain_group(store, busiest.group_id, public),
        "the group ids of 500 members": lambda: groups.group_ids(store, accounts[::5][:500], public=True),
        "all rows": lambda: list(groups.group_batches(store, Filter())),
        "the totals": lambda: read_group_totals(store),
        "storing and analysing 100 more posts": lambda: feed(store, loop, next(few)),
    }
    heading(f"{name}: {page.total} groups of {len(accounts)} accounts", "ms, median of 5", "of CPU")
    for label, query in cases.items():
        show(label, *map(median, zip(*(_milliseconds(query) for _ in range(5)), strict=True)))
    for kind in KINDS:
        show(f"all {kind} edges, once", *_milliseconds(lambda: list(coactions(store, kind, Filter(), 60, 2))))  # noqa: B023


def _copied(post: StoredPost, copy: int) -> StoredPost:
    """A copy of the post with new ids, by another account and years later."""

    def renamed(key: str | None) -> str | None:
        return key and f"{copy}{key}"

    return structs.replace(
        post,
        id=renamed(post.id),
        author_id=renamed(post.author_id),
        created_at=post.created_at + copy * 1000 * DAY,
        retweet_of=renamed(post.retweet_of),
        content=structs.replace(post.content, reply_to_post=renamed(post.content.reply_to_post)),
    )


def _milliseconds(work: Callable[[], object]) -> tuple[float, float]:
    """The wall time and the CPU time of the work, with the CPU time of child processes."""
    started, used = time.perf_counter(), _cpu_seconds()
    work()
    return 1000 * (time.perf_counter() - started), 1000 * (_cpu_seconds() - used)


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


if __name__ == "__main__":
    collect_garbage_rarely()
    parts = {part.__name__: part for part in (accuracy, alone, speed, stocknet)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
