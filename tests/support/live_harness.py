"""Runs the real X and Bluesky sources against the fake servers, with their waits shortened."""

import re
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from msgspec import structs

from credstream.consumers.ingest import Ingest
from credstream.consumers.maintenance.steps import Maintenance
from credstream.core.topics import parse_topic
from credstream.daemon.pipeline import open_pipeline
from credstream.daemon.supervision.supervisor import ThreadRole
from credstream.runtime.heartbeat import Heartbeat, Stopped
from credstream.runtime.settings import Settings
from credstream.runtime.threads import in_background
from credstream.sources.bluesky import timing as bluesky_timing
from credstream.sources.bluesky.source import BlueskySource
from credstream.sources.live.options import BlueskyOptions, LiveOptions, XOptions
from credstream.sources.x import timing as x_timing
from credstream.sources.x.source import XSource
from credstream.store.counters import read_ledger
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS, GAPS, POSTS, REJECTS, SOURCES
from tests.support.fake_servers import TOKEN, FakeAppView, FakeJetstream, FakeJobs, FakeX
from tests.support.waiting import eventually

QUICK_X = x_timing.Timing(stall=5, search_delay=0, speed=10_000)
QUICK_BLUESKY = bluesky_timing.Timing(checkpoint=0.05, linger=0.05, ingest_lag=0, resync=0.3, speed=1000)


class Running:
    """A live source that runs on a thread."""

    def __init__(self, source, publisher):
        self.source, self.publisher, self.heartbeat = source, publisher, Heartbeat()
        self.outcome = in_background("source", lambda: source(publisher, self.heartbeat))

    def wait_for(self, condition):
        """Like `eventually`, but fails at once if the source has ended."""

        def check():
            has_ended, result = self.outcome.done(), condition()
            assert result or not has_ended, self.outcome.exception() or self.source.failure
            return result

        return eventually(check, 30, 0.02)

    def wait_for_end(self):
        """Returns the error that ended the source, or None."""
        self.outcome.result(30)
        return self.source.failure


class LiveHarness:
    """A store and the fake servers. The `follow_*` methods run a source and ingest, but no scorer."""

    def __init__(self, location, caplog):
        self.settings = Settings(store=location, topics=(parse_topic("tea=tea"),))
        self.x, self.jetstream, self.appview = FakeX(), FakeJetstream(), FakeAppView()
        self.jobs = self.x.jobs = FakeJobs()
        self.caplog = caplog

    def use(self, **settings):
        """Changes the settings of later runs."""
        self.settings = structs.replace(self.settings, **settings)

    def follow_x(self, max_posts=None, timing=None, ingest=True, check_archives=False, since=None, **options):
        x = XOptions(**{"bearer_token": TOKEN, "api_url": self.x.url, "compliance": False} | options)
        live = LiveOptions("x", since=since, max_posts=max_posts, check_archives=check_archives, x=x)
        return self._running(XSource(self.settings, live, replace(QUICK_X, **timing or {})), ingest)

    def follow_bluesky(
        self, max_posts=None, timing=None, ingest=True, check_archives=False, since=None, **options
    ):
        loopback = {"jetstream_url": self.jetstream.url, "api_url": self.appview.url}
        bluesky = BlueskyOptions(**loopback | {"requests_per_second": 1000} | options)
        live = LiveOptions(
            "bluesky", since=since, max_posts=max_posts, check_archives=check_archives, bluesky=bluesky
        )
        return self._running(
            BlueskySource(self.settings, live, replace(QUICK_BLUESKY, **timing or {})), ingest
        )

    @contextmanager
    def _running(self, source, ingest):
        with open_pipeline(self.settings) as pipeline:
            if ingest:
                pipeline.supervisor.add(ThreadRole("ingest", partial(self._ingest, pipeline.bus)))
            self.running = running = Running(source, pipeline.new_publisher())
            try:
                yield running
            finally:
                running.heartbeat.stopping.set()
                error = running.outcome.exception(10)
            if error and not isinstance(error, Stopped):
                raise error

    def _ingest(self, bus, heartbeat):
        """Ingests in short batches, which makes the tests quicker."""
        with open_store(self.settings.store) as store, closing(Ingest(store, bus)) as ingest:
            maintenance = Maintenance(store, None)
            while not heartbeat.stopping.is_set():
                heartbeat.retry(lambda: ingest.step(0.02))
                heartbeat.retry(maintenance.step)

    def read(self, query):
        with open_store(self.settings.store) as store:
            return query(store)

    def records(self, table):
        return {record.id: record for record in self.read(lambda store: store.all(table))}

    def posts(self):
        return {post_id: post for post_id, post in self.records(POSTS).items() if post.is_live}

    def reposts(self):
        """Maps each original post to its repost count."""
        return {post.id: post.retweets for post in self.posts().values() if not post.retweet_of}

    def has(self, ids):
        """A condition for `wait_for`: all these posts are stored."""
        return lambda: set(self.posts()) >= set(ids)

    def profiles(self):
        return {name: account.profile for name, account in self.records(ACCOUNTS).items() if account.profile}

    def gaps(self):
        return sorted(self.records(GAPS).values(), key=lambda gap: gap.start)

    def rejects(self):
        return list(self.records(REJECTS).values())

    def state(self, source):
        return self.records(SOURCES).get(source)

    def ledger(self):
        return self.read(lambda store: read_ledger(store, self.running.publisher.run))

    def waits(self):
        """The delays before each retry, in seconds, as the source logged them."""
        return [float(seconds) for seconds in re.findall(r"again in ([\d.]+) s", self.caplog.text)]
