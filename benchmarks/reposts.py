"""Whether repost counts stay exact, within the request limit, over days of Bluesky at 500 events a second.

    python -m benchmarks.reposts [--hours 48] [--one-in 100] [--events-per-second 2000]

Real: the Bluesky source with its WebSocket and HTTP clients, the bus, ingest and a SQLite store.
Made up: the events, and the loopback Jetstream and AppView that serve them. There is no scorer.
Simulated: the clock. Events carry simulated times, and each of the source's periods is shortened to match.
One in --one-in of the network's events is sent, and the request limit is cut by the same share, so that
each event has as many requests as it would have in earnest. With --one-in 1 all 86.4 million pass.
If the machine cannot keep pace, the clock runs on, and the result shows more hours than were asked for.

Of the events 35 % are posts, of which 70 % are on the topic; 60 % are reposts, of posts of any age; and 5 %
undo a repost. The connection is cut every few simulated hours, and the AppView reports the true counts.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from credstream.core.fields import HOUR, now
from credstream.sources.bluesky.timing import Timing
from credstream.sources.live.options import BlueskyOptions
from credstream.store.live_sources import read_state
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, POSTS
from tests.made_up.streams import sky_post, sky_repost, sky_undo, uri
from tests.support.fake_servers import RESET, FakeAppView
from tests.support.live_harness import LiveHarness, Running

NETWORK_RATE = 500
EVENTS_PER_ACCOUNT = 20
CUTS = 12
STEP = 250
MAX_AHEAD = 20_000
PERIODS = ("profile_life", "sweep", "round", "round_pause", "confirm")


@dataclass
class Outcome:
    events: int
    posts: int
    reposts: int
    undone: int
    wrong_counts: int
    without_profile: int
    requests: int
    allowed_requests: int
    simulated_hours: float
    real_seconds: float


class Network:
    """Makes up events, and keeps the true count of each post on the topic."""

    def __init__(self, api: FakeAppView, events: int) -> None:
        self.counts: Counter[str] = Counter()
        self.undone = 0
        self._api = api
        self._random = random.Random(1)
        self._accounts = events // EVENTS_PER_ACCOUNT
        self._posts: list[str] = []
        self._reposts: list[tuple[int, int, str]] = []
        api.reposts = self.counts

    def event(self, number: int, at: int) -> dict[str, object]:
        kind, author = self._random.random(), self._random.randrange(self._accounts)
        if kind < 0.05 and self._reposts:
            return self._undo(at)
        if kind < 0.65 and self._posts:
            original = self._posts[-1 - int(len(self._posts) * self._random.random() ** 4)]
            self._reposts.append((number, author, original))
            if original in self.counts:
                self.counts[original] += 1
            return sky_repost(number, author, original, at)
        self._posts.append(post := uri(number, author))
        if self._random.random() < 0.3:
            return sky_post(number, "coffee at noon", author, at=at)
        self.counts[post], self._api.indexed_at[post] = 0, at
        return sky_post(number, "tea at noon", author, at=at)

    def _undo(self, at: int) -> dict[str, object]:
        reposts, place = self._reposts, self._random.randrange(len(self._reposts))
        reposts[place], reposts[-1] = reposts[-1], reposts[place]
        number, author, original = reposts.pop()
        if original in self.counts:
            self.counts[original] -= 1
            self.undone += 1
        return sky_undo(number, author, at)


def simulate(location: str, hours: float, one_in: int, events_per_second: float) -> Outcome:
    events = round(hours * 3600 * NETWORK_RATE / one_in)
    speed = events_per_second * one_in / NETWORK_RATE
    limit = BlueskyOptions.requests_per_second / one_in * speed
    usual = Timing()
    timing = replace(usual, speed=speed, **{name: getattr(usual, name) / speed for name in PERIODS})
    timing = replace(timing, checkpoint=0.25, ingest_lag=0)
    bench = LiveHarness(location, caplog=None)
    network, start = Network(bench.appview, events), now() - round(hours * HOUR)
    made = (network.event(number, start + number * one_in * 1000 // NETWORK_RATE) for number in range(events))
    with (
        bench.jetstream,
        bench.appview,
        bench.follow_bluesky(timing=vars(timing), requests_per_second=limit) as run,
    ):
        started = time.monotonic()
        play(bench, run, made, events, events_per_second)
        seconds = time.monotonic() - started
        requests = len(bench.appview.requests)
        # The last authors' profiles are still on their way.
        deadline = time.monotonic() + 30
        while (without_profile := count_without_profile(location)) and time.monotonic() < deadline:
            time.sleep(0.2)
    with open_store(location) as store:
        stored = {
            post.id: post.retweets
            for posts in store.scan(POSTS)
            for post in posts
            if post.is_live and not post.retweet_of
        }
    wrong = sum(
        stored.get(post) != network.counts.get(post) for post in stored.keys() | network.counts.keys()
    )
    return Outcome(
        events=events,
        posts=len(network.counts),
        reposts=network.counts.total(),
        undone=network.undone,
        wrong_counts=wrong,
        without_profile=without_profile,
        requests=requests,
        allowed_requests=int(limit * seconds) + 1,
        simulated_hours=round(seconds * speed / 3600, 2),
        real_seconds=round(seconds),
    )


def play(
    bench: LiveHarness, run: Running, made: Iterator[dict[str, object]], events: int, rate: float
) -> None:
    """Returns when all are stored. The server forgets what is, so that its log takes little memory."""
    server, started, forgotten = bench.jetstream, time.monotonic(), 0
    server.faults = {events * cut // (CUTS + 1): RESET for cut in range(1, CUTS + 1)}
    with open_store(bench.settings.store) as store:

        def wait_until_stored(seq: int) -> None:
            nonlocal forgotten
            run.wait_for(lambda: (read_state(store, "bluesky").seq or 0) >= seq)
            for place in range(forgotten, seq - 1):
                server.log[place] = None
            forgotten = max(forgotten, seq - 1)

        for number, event in enumerate(made):
            server.add(event)
            if number % STEP == 0:
                wait_until_stored(number - MAX_AHEAD)
                time.sleep(max(started + number / rate - time.monotonic(), 0))
        wait_until_stored(events)


def count_without_profile(location: str) -> int:
    with open_store(location) as store:
        return sum(each.is_shown and not each.profile for page in store.scan(ACCOUNTS) for each in page)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--hours", type=float, default=48)
    parser.add_argument("--one-in", type=int, default=100)
    parser.add_argument("--events-per-second", type=float, default=2000, help="by the real clock")
    with tempfile.TemporaryDirectory() as folder:
        outcome = simulate(f"{folder}/store.db", **vars(parser.parse_args()))
    for name, value in vars(outcome).items():
        print(f"{name.replace('_', ' '):<18}{value:>12,}")
    sys.exit(
        bool(outcome.wrong_counts or outcome.without_profile or outcome.requests > outcome.allowed_requests)
    )


if __name__ == "__main__":
    main()
