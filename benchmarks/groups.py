"""How well groups are found, and at what cost.

`python -m benchmarks.groups [real] [planted] [audiences] [speed]`

Set QUT to the `compute_networks` command of coordination-network-toolkit, to run it on the same posts.
"""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from credstream.consumers.analyses.groups import Grouping
from credstream.core.arrays import components
from credstream.core.coordination.finder import GroupFinder, SliceInfo
from credstream.core.coordination.groups import Groups
from credstream.core.post import UNKNOWN_POST
from credstream.core.records import StoredPost
from credstream.daemon.jobs.corpus import from_archives
from credstream.store.analyses.groups import ACTS
from credstream.store.slices import MAX_POSTS, SHORTEST
from credstream.store.table.rows import key_of, post_rows

from .campaigns import AUDIENCES, HELD_OUT, KINDS, audience, plant
from .inputs import STOCKNET, TWEETS, enlarged
from .measuring import heading, show

ARCHIVES = {
    "PHEME": [*sorted((TWEETS / "pheme").glob("*.zst")), TWEETS / "pheme-retweets.jsonl.zst"],
    "StockNet": [STOCKNET],
    "Tamaulipas": [TWEETS / "tamaulipas-2023.csv.zst"],
    "IRA, all of one operation": [TWEETS.parent / "coordination" / "ira-2017-03.csv.zst"],
}
HELD_OUT_SEEDS = (901, 902, 903)
QUT = os.environ.get("QUT") or shutil.which("compute_networks")


def real() -> None:
    heading("Real accounts in a group", "accounts", *_finders())
    for name in ARCHIVES:
        accounts = len({post.author_id for post in read(name)})
        found = [len(find(read(name))) for find in _finders().values()]
        show(name, accounts, *(f"{count} ({count / accounts:.2%})" for count in found))


def planted() -> None:
    counts: Counter[tuple[str, str]] = Counter()
    finders = _finders()
    for posts in read("PHEME"), read("StockNet"):
        for seed in HELD_OUT_SEEDS:
            campaigns = plant(posts, HELD_OUT, seed, KINDS)
            mixed = [*posts, *(post for each in campaigns for post in each.posts)]
            flagged = {name: find(mixed) for name, find in finders.items()}
            for each in campaigns:
                size = "under 10 members" if len(each.members) < 10 else "10 members or more"
                for row in f"{each.kind}, {each.pace}", each.pace, size, "all":
                    counts[row, ""] += len(each.members)
                    counts.update({(row, name): len(flagged[name] & {*each.members}) for name in finders})
    heading("Planted members found", "members", *finders)
    for row in sorted({row for row, _ in counts}, key=lambda row: ("," not in row, row == "all", row)):
        show(row, counts[row, ""], *(f"{counts[row, name] / counts[row, '']:.1%}" for name in finders))


def audiences() -> None:
    chances = 0.05, 0.1, 0.2, 0.3, 0.4
    heading("Independent followers in a group", *(f"chance {each:.0%}" for each in chances))
    for habit in AUDIENCES:
        shares = []
        for chance in chances:
            found = followers = 0
            for seed in HELD_OUT_SEEDS:
                posts = audience(habit, chance, seed)
                followers += len({post.author_id for post in posts if post.author_id.startswith("follower")})
                found += len(in_groups(posts))
            shares.append(f"{found / followers:.2%}")
        show(habit, *shares)


def speed() -> None:
    """On the stream of `make bench`. Reading and writing the store are not in these times."""
    slices = _slices(list(from_archives(enlarged(5)).posts.values()))
    posts, finder = sum(map(len, slices.values())), GroupFinder()
    heading(f"{posts:,} stored posts", "CPU ms", "µs a post")

    def report(step: str, started: float) -> None:
        seconds = time.process_time() - started
        show(step, round(1000 * seconds), f"{1e6 * seconds / posts:.1f}")

    started = time.process_time()
    acts = _acts(slices)
    report("analysing every slice", started)
    newest = max(acts)
    for step, rows in ("the first join", acts[newest][:-100]), ("a join after 100 more posts", acts[newest]):
        started = time.process_time()
        _join(finder, acts | {newest: rows})
        report(step, started)


@cache
def read(name: str) -> list[StoredPost]:
    return sorted(from_archives(ARCHIVES[name]).posts.values(), key=lambda post: (post.created_at, post.id))


def in_groups(posts: Sequence[StoredPost]) -> set[str]:
    """The ids of the accounts that an analyst would put in a group."""
    members = set(_join(GroupFinder(), _acts(_slices(posts))).accounts["author"].to_pylist())
    return {author for author in {post.author_id for post in posts} if key_of(author) in members}


def _finders() -> dict:
    return {"credstream": in_groups} | ({"QUT": in_qut_components} if QUT else {})


def _slices(posts: Sequence[StoredPost]) -> dict[int, pa.Table]:
    """The posts of each slice that a store would have, by the slice's start."""
    rows = post_rows(posts, [0] * len(posts)).select(Grouping.columns)
    rows = rows.sort_by([("created_at", "ascending"), ("key", "ascending")])
    times, slices, waiting = rows["created_at"].to_numpy(), {}, [(0, SHORTEST * 2**38)]
    while waiting:
        start, end = waiting.pop()
        first, last = times.searchsorted([start, end])
        if last - first > MAX_POSTS and end - start > SHORTEST:
            waiting += [((start + end) // 2, end), (start, (start + end) // 2)]
        elif last > first:
            slices[start] = rows[first:last].combine_chunks()
    return slices


def _acts(slices: dict[int, pa.Table]) -> dict[int, pa.Table]:
    return {start: Grouping().analyse(posts)[ACTS.name] for start, posts in slices.items()}


def _join(finder: GroupFinder, acts: dict[int, pa.Table]) -> Groups:
    def read_acts(some: Sequence[SliceInfo]) -> pa.Table:
        return pa.concat_tables([ACTS.schema.empty_table(), *(acts[each.start] for each in some)])

    return finder.find([SliceInfo(start, len(rows), 0) for start, rows in acts.items()], read_acts)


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
            # The toolkit would take all unknown originals for one post, so it compares their texts instead.
            original = None if post.retweet_of == UNKNOWN_POST else post.retweet_of
            does = original, said.reply_to_post, said.text
            writer.writerow([post.id, author, author, *does, post.created_at // 1000, " ".join(said.links)])
    subprocess.run([QUT, database, "preprocess", "--format", "csv", table], check=True, capture_output=True)


def _compute(database: Path, network: str) -> None:
    settings = "--time_window", "60", "--min_edge_weight", "2", "--n_cpus", "1"
    subprocess.run([QUT, database, "compute", network, *settings], check=True, capture_output=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, planted, audiences, speed)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
