"""Start-up times, the time from arrival to a stored score, and the cost of waiting."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from credstream.store.base import Store
from credstream.store.opening import open_store
from credstream.store.schema import POSTS
from credstream.store.table import segments
from credstream.store.table.rows import POST_TABLE

from .inputs import CACHE, STOCKNET, lines, real_archives
from .measuring import CREDSTREAM, BackEnd, back_ends, heading, measure, show, total

RATE, SECONDS, TICKS_PER_SECOND, IDLE_SECONDS = 5000, 30, 50, 30


@contextmanager
def waiting_daemon(back_end: BackEnd) -> Iterator[tuple[subprocess.Popen, Store]]:
    """Every role and the web port, fed through stdin."""
    location = back_end.new_store()
    arguments = [CREDSTREAM, "replay", "-", "--port", "0", *back_end.options(location)]
    with (
        open_store(location, create=True) as store,
        subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as command,
    ):
        yield command, store


def scored(store: Store, post_ids: list[str]) -> Iterator[str]:
    """The scorer takes a segment as a whole, so it is enough to look at its last row."""
    rows = {post.id: post.row for post in store.get(POSTS, post_ids).values()}
    while rows:
        with store.snapshot():
            first = min(rows.values())
            found = segments.overlapping(store, POST_TABLE, first, first + 1)
            read = segments.read(store, POST_TABLE, found, ["model"])
        end = found[0].end if found else first + 1
        for post_id in [post_id for post_id, row in rows.items() if row < end]:
            del rows[post_id]
            if read and read[0]["model"][-1].is_valid:
                yield post_id


def latencies(command: subprocess.Popen, store: Store, posts: Iterator[str], seconds: int) -> list[float]:
    """Of the first post of each tick, from the time it was due, until its score can be read."""
    waiting, found, started = {}, [], time.perf_counter()
    tick = 0
    while waiting or tick < seconds * TICKS_PER_SECOND:
        due = started + tick / TICKS_PER_SECOND
        time.sleep(max(due - time.perf_counter(), 0))
        if tick < seconds * TICKS_PER_SECOND:
            batch = list(islice(posts, RATE // TICKS_PER_SECOND))
            waiting[json.loads(batch[0])["id_str"]] = due
            command.stdin.writelines(batch)
            command.stdin.flush()
        found += [time.perf_counter() - waiting.pop(key) for key in scored(store, list(waiting))]
        tick += 1
    return found


def idle_share(command: subprocess.Popen) -> float:
    def cpu_seconds() -> float:
        return total(command, lambda process: sum(process.cpu_times()[:2]))

    time.sleep(15)  # for the last snapshot
    before = cpu_seconds()
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds() - before) / IDLE_SECONDS


def main() -> None:
    with back_ends() as both:
        small = CACHE / "hundred.jsonl"
        small.write_text("".join(islice(lines([STOCKNET]), 100)))
        print(f"--help: {statistics.median(measure(['--help']).seconds for _ in range(9)):.2f} s")
        heading("", "Replay of 100 posts", f"Latency at {RATE:,}/s, median", "p99", "Idle, of one core")
        for each in both:
            replays = [measure(["replay", small, *each.options(each.new_store())]).seconds for _ in range(5)]
            with waiting_daemon(each) as (command, store):
                posts = iter(list(lines(real_archives())))
                latencies(command, store, posts, seconds=1)  # until every role has started
                percentiles = statistics.quantiles(latencies(command, store, posts, SECONDS), n=100)
                times = statistics.median(replays), percentiles[49], percentiles[98]
                show(each.name, *(f"{seconds:.2f} s" for seconds in times), f"{idle_share(command):.1%}")


if __name__ == "__main__":
    main()
