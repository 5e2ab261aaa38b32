"""Events per second that each live source takes from a loopback server and makes durable.

    python -m benchmarks.streams [--events 100000]

The real command runs against the tests' protocol servers, which send as fast as it reads. Every event is a
made-up post on the topic. The clock runs from the connection until the last event is in Kafka (`stream`) or
in SQLite (`run`, with the scorer at work beside it).
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import psutil

from credstream.core.source_state import SourceState
from credstream.sources.formats import v2
from credstream.sources.x.receiver import cost_of
from credstream.store.live_sources import read_state
from credstream.store.opening import open_store
from tests.made_up.archives import v2_user
from tests.made_up.streams import NOON, sky_post, x_id, x_post
from tests.support.fake_servers import STREAM, TOKEN, FakeAppView, FakeJetstream, FakeX

from .measuring import CREDSTREAM, BackEnd, back_ends, heading, show

AUTHORS = 20_000
TEXT = "A pot of green tea, left to cool by the window while the rain keeps on, is still worth drinking"
PATIENCE_SECONDS = 600


def x_line(number: int) -> dict[str, object]:
    """About 2 kB, with the fields that the source asks for. Every other post is a retweet."""

    def post(number: int, **fields: object) -> dict[str, object]:
        counts = {"retweet_count": 3, "reply_count": 0, "like_count": 9, "quote_count": 0}
        entities = {"hashtags": [{"start": 0, "end": 4, "tag": "tea"}], "urls": [{"url": TEXT * 2}]}
        usual = {"lang": "en", "conversation_id": x_id(number), "edit_history_tweet_ids": [x_id(number)]}
        fields |= usual | {"public_metrics": counts, "entities": entities}
        return x_post(number, f"{TEXT} {number}", number % AUTHORS + 1, **fields)

    def user(number: int) -> dict[str, object]:
        image = "https://images.example/profile_images/1/heron_normal.jpg"
        return v2_user(number % AUTHORS + 1, description=TEXT * 2, created_at=NOON, profile_image_url=image)

    if number % 2 == 0:
        return {"data": post(number), "includes": {"users": [user(number)], "tweets": [post(number)]}}
    original = number // 20 * 2
    retweet = post(number, referenced_tweets=[{"type": "retweeted", "id": x_id(original)}])
    return {
        "data": retweet,
        "includes": {"users": [user(number), user(original)], "tweets": [post(original)]},
    }


def measure(command: list[str], source: str, back_end: BackEnd, events: int) -> tuple[float, float]:
    """By the clock, and by the CPU time of the process that has the source."""
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeX() as x,
        FakeJetstream() as jetstream,
        FakeAppView() as api,
    ):
        location, cost = back_end.new_store(), None
        if source == "x":
            x.add_rule("tea")
            x.scripts.append(lines := [x.encoded(x_line(number)) for number in range(events)])
            cost = sum(cost_of(v2.decode(line)) for line in lines)
        else:
            jetstream.add(
                *(sky_post(number, f"{TEXT} {number}", number % AUTHORS) for number in range(events))
            )

        def is_durable(state: SourceState) -> bool:
            is_read = state.spent == cost or state.seq == events
            return is_read and not any(map(holds_records, Path(folder).glob("*/spool.db")))

        options = {
            "source": source,
            "topic": "tea=tea",
            "x-spool-dir": folder,
            "x-bearer-token": TOKEN,
            "x-api-url": x.url,
            "x-daily-budget": 0,
            "bluesky-jetstream-url": jetstream.url,
            "bluesky-api-url": api.url,
        }
        arguments = [
            *command,
            *back_end.options(location),
            *(f"--{name}={value}" for name, value in options.items()),
        ]
        clean = {name: value for name, value in os.environ.items() if not name.startswith("CREDSTREAM_")}
        with psutil.Popen(
            [CREDSTREAM, *arguments], stdout=subprocess.DEVNULL, env=clean, cwd=folder
        ) as process:
            try:
                wait_for(lambda: bool(x.to(STREAM) or jetstream.queries), process)
                started, cpu_before = time.monotonic(), sum(process.cpu_times()[:2])
                with open_store(location) as store:
                    wait_for(lambda: is_durable(read_state(store, source)), process)
                seconds, cpu = time.monotonic() - started, sum(process.cpu_times()[:2]) - cpu_before
            finally:
                process.terminate()
    return events / seconds, events / cpu


def holds_records(spool: Path) -> bool:
    with closing(sqlite3.connect(spool)) as db:
        return bool(db.execute("SELECT 1 FROM records LIMIT 1").fetchone())


def wait_for(condition: Callable[[], bool], process: psutil.Popen) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if process.poll() is not None or time.monotonic() > deadline:
            sys.exit("credstream ended or hangs.")
        time.sleep(0.02)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, default=100_000)
    events = parser.parse_args().events
    heading("Command", "Events/s", "Per CPU second")
    with back_ends() as (embedded, deployed):
        for command, back_end in ((["stream"], deployed), (["run", "--port", "0"], embedded)):
            for source in ("x", "bluesky"):
                show(f"`{command[0]} --source {source}`", *measure(command, source, back_end, events))


if __name__ == "__main__":
    main()
