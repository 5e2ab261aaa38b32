"""Real posts, dated now, flow through a store with retention on: does its size stay flat?"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import msgspec
import pymongo

from credstream.queries.resolving import stored_posts
from credstream.store.opening import open_store
from tests.support.raw_store import count_records

from .inputs import enlarged, lines
from .measuring import CREDSTREAM, BackEnd, back_ends, heading, show

PERIODS = 10


def dated_now(records: Iterator[str], count: int) -> bytes:
    """With a delete notice for every fiftieth, so that tombstones must expire too."""
    moment, dated = f"{datetime.now(UTC):%a %b %d %H:%M:%S +0000 %Y}", []
    for number, tweet in enumerate(map(msgspec.json.decode, islice(records, count))):
        for each in filter(None, (tweet, tweet.get("retweeted_status"), tweet.get("quoted_status"))):
            each["created_at"] = moment
        dated.append(tweet)
        if number % 50 == 0:
            dated.append({"delete": {"status": {"id_str": tweet["id_str"]}}})
    return msgspec.json.Encoder().encode_lines(dated)


def megabytes(location: str) -> float:
    """SQLite's file; or MongoDB's documents, whose files change only at its checkpoints."""
    if "://" not in location:
        return Path(location).stat().st_size / 1e6
    with pymongo.MongoClient(location) as client:
        return client.get_default_database().command("dbStats")["dataSize"] / 1e6


def soak(back_end: BackEnd, seconds: int, rate: int) -> None:
    location, records = back_end.new_store(), lines(enlarged(1 + PERIODS * seconds * rate // 220_000))
    arguments = ["replay", "-", "--retention-days", str(seconds / 86_400), *back_end.options(location)]
    samples = []
    with (
        open_store(location, create=True) as store,
        subprocess.Popen(
            [CREDSTREAM, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        ) as replay,
    ):
        started = time.monotonic()
        for second in range(1, PERIODS * seconds + 1):
            replay.stdin.write(dated_now(records, rate))
            replay.stdin.flush()
            time.sleep(max(started + second - time.monotonic(), 0))
            if second % seconds == 0:
                samples.append(
                    (stored_posts(store), sum(count_records(location).values()), megabytes(location))
                )
    heading(f"{back_end.name}, after retention period", *map(str, range(1, PERIODS + 1)))
    for name, values in zip(("Posts", "All records", "MB"), zip(*samples, strict=True), strict=True):
        show(name, *values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=20, help="the retention period")
    parser.add_argument("--rate", type=int, default=1000, help="posts a second")
    options = parser.parse_args()
    with back_ends() as both:
        for back_end in both:
            soak(back_end, options.seconds, options.rate)


if __name__ == "__main__":
    main()
