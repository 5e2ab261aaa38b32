"""The Bluesky source: reads Jetstream onto the bus, and runs the background work that its events call for.

It needs no spool, as Jetstream replays from a cursor.
"""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial

from msgspec import structs
from websockets.sync.client import ClientConnection

from ...core.errors import CredstreamError
from ...core.events import AccountRemoval
from ...core.fields import now
from ...core.items import Entry, Item, ParsedPost
from ...core.source_state import Check, SourceState
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import Backoff, RetryableError
from ...runtime.settings import Settings
from ...store.base import Store
from ..formats import jetstream
from ..formats.values import PARSE_ERRORS, damaged
from ..live.options import LiveOptions, checked_url
from ..live.source import LiveSource, Sender, SourceStatus, raise_if_failed
from .appview import AppView, RateLimiter
from .deletions import AccountScan, PostScan, Resyncs, StreamProgress, TakedownScan
from .jetstream import CatchUpLog, Cursor, Refused, connection
from .profiles import Outbox, ProfileFetcher
from .timing import RETRY, Timing

_ORIGIN = "Bluesky stream"
_TICK_SECONDS = 0.1
# What is sent between two checkpoints must fit well into what the bus takes without waiting.
_CHECKPOINT_BYTES = 8 * 2**20
_CHECKPOINT_ITEMS = 2000


class BackgroundWork:
    """Fetches profiles, finds takedowns, and finishes resyncs.

    The stream's thread calls the methods. Each of the `tasks` must be run on a thread of its own.
    """

    def __init__(
        self, api_url: str, limiter: RateLimiter, state: SourceState, timing: Timing, with_archives: bool
    ) -> None:
        self.ending = threading.Event()
        heartbeat = Heartbeat(self.ending)
        new_api = partial(AppView, api_url, limiter, heartbeat)
        self.outbox = Outbox()
        self.profiles = ProfileFetcher(new_api(), self.outbox, timing, with_archives)
        self.resyncs = Resyncs(timing.resync, with_archives)
        self._timing = timing
        self._stream = StreamProgress()
        self._newest_post: str | None = None
        self._scans: list[TakedownScan] = [
            kind(new_api(), self._stream, self.outbox, timing, heartbeat, with_archives)
            for kind in (PostScan, AccountScan)
        ]
        for scan in self._scans:
            scan.check = state.checks.get(scan.kind, Check())

    def tasks(self) -> dict[str, Callable[[Store, Heartbeat], None]]:
        return {
            "bluesky-profiles": lambda _, heartbeat: self.profiles.fetch(heartbeat),
            "bluesky-sweep": self.profiles.sweep,
            "bluesky-store": self._read_store,
            **{f"bluesky-{scan.kind}": partial(self._run_scan, scan) for scan in self._scans},
        }

    def on_item(self, item: Item, *, is_on_topic: bool) -> None:
        """Passes an item of the stream on to the background work that it concerns."""
        if isinstance(item, ParsedPost):
            post = item.post
            self.outbox.note_activity(post.author_id)
            self.resyncs.on_post(post)
            if post.retweet_of:
                self.profiles.enqueue_reposter(post)
            elif is_on_topic:
                self.profiles.enqueue(post.author_id)
            # An edited or resent post may have been indexed long ago, so it cannot be a control post.
            if not (post.retweet_of or post.edit or post.author_id in self.resyncs):
                self._newest_post = post.id
        elif isinstance(item, AccountRemoval):
            self.outbox.note_removal(item.account_id)
            self.profiles.forget(item.account_id)

    def exchange_progress(self, cursor: SourceState) -> dict[str, Check]:
        """Tells the takedown scans how far the stream has come, and returns their own progress."""
        self._stream.unbroken_since = cursor.unbroken_since
        if self._newest_post:
            self._stream.add_post(self._newest_post)
            self._newest_post = None
        return {scan.kind: scan.check for scan in self._scans}

    def _read_store(self, store: Store, heartbeat: Heartbeat) -> None:
        while True:
            heartbeat.retry(self.profiles.check_reposts, store)
            heartbeat.retry(self.resyncs.read_store, store)
            heartbeat.sleep(self._timing.checkpoint / 2)

    def _run_scan(self, scan: TakedownScan, store: Store, _: Heartbeat) -> None:
        scan.run(store, should_yield=lambda: self.profiles.is_behind)


class BlueskyStream:
    """Sends Jetstream's events to the bus, and advances the saved cursor only past those that are safe."""

    def __init__(
        self, cursor: Cursor, background: BackgroundWork, status: SourceStatus, sender: Sender, timing: Timing
    ) -> None:
        self.durable = structs.replace(cursor.state(), checks=background.exchange_progress(cursor.state()))
        """The state as of the last checkpoint, which is safe to save and to resume from."""
        self.threads: list[Future[None]] = []
        """The background threads, whose errors `checkpoint` raises."""
        self._cursor = cursor
        self._catch_up_log = CatchUpLog(cursor.time)
        self._background = background
        self._status = status
        self._sender = sender
        self._timing = timing
        self._backoff = Backoff()
        self._stopping = status.heartbeat.stopping
        self._checkpoint_at = 0.0
        self._unflushed_bytes = 0

    def run(self) -> CredstreamError | None:
        """Reads until a stop or --max-posts. If Jetstream refuses the subscription, returns that error."""
        while not (self._stopping.is_set() or self._sender.has_max_posts):
            try:
                with connection(self._cursor) as socket:
                    self._status.opened()
                    self._read(socket)
            except RetryableError as failure:
                self._back_off(failure)
            except Refused as refusal:
                return refusal
        self._status.closed()
        return None

    def idle_until(self, condition: Callable[[], bool]) -> None:
        while not condition() and not self._stopping.wait(_TICK_SECONDS / 5):
            if time.monotonic() >= self._checkpoint_at:
                self.checkpoint()

    def checkpoint(self) -> None:
        """Sends what the outbox holds, waits until all that was sent is safe, and updates `durable`."""
        raise_if_failed(*self.threads)
        cursor = self._cursor.state()
        # Before `collect`, so that no progress is saved ahead of its results.
        checks = self._background.exchange_progress(cursor)
        self._send_all(self._background.outbox.collect())
        self._sender.flush()
        self.durable = structs.replace(self._background.resyncs.resume_from or cursor, checks=checks)
        self._checkpoint_at, self._unflushed_bytes = time.monotonic() + self._timing.checkpoint, 0

    def _send_all(self, items: Iterable[Item]) -> None:
        for number, item in enumerate(items, 1):
            self._sender.send(Entry(item, _ORIGIN))
            if number % _CHECKPOINT_ITEMS == 0:
                self._sender.flush()

    def _back_off(self, failure: RetryableError) -> None:
        wait = self._backoff.after(failure)
        self._status.failed(failure, wait)
        until = time.monotonic() + wait / self._timing.speed
        self.idle_until(lambda: time.monotonic() >= until)

    def _read(self, socket: ClientConnection) -> None:
        opened_at = read_since = time.monotonic()
        silent_for, resyncs = 0.0, self._background.resyncs
        while not (self._stopping.is_set() or self._sender.has_max_posts):
            try:
                raw = socket.recv(_TICK_SECONDS, decode=False)
            except TimeoutError:
                silent_for += _TICK_SECONDS
                if silent_for >= self._timing.stall:
                    raise RetryableError("stall", "Jetstream has gone silent.", RETRY) from None
            else:
                silent_for = 0
                self._on_frame(raw)
            if time.monotonic() >= self._checkpoint_at or self._unflushed_bytes > _CHECKPOINT_BYTES:
                resyncs.count_down(time.monotonic() - read_since)
                self._send_all(resyncs.finish_due())
                self.checkpoint()
                self._catch_up_log.update(self._cursor.time)
                read_since = time.monotonic()
                if read_since - silent_for - opened_at >= self._timing.steady:
                    self._backoff.reset()

    def _on_frame(self, raw: bytes) -> None:
        try:
            frame = jetstream.decode(raw)
        except PARSE_ERRORS as error:
            frame = jetstream.Frame(damaged(error))
        if self._cursor.is_duplicate(frame):
            return
        self._unflushed_bytes += len(raw) + 200
        is_on_topic = self._sender.send(Entry(frame.item, _ORIGIN, raw=raw))
        self._background.on_item(frame.item, is_on_topic=is_on_topic)
        if frame.resync:
            at = frame.time_us // 1000 if frame.time_us else now()
            self._background.resyncs.begin(frame.resync, at, before=self._cursor.state())
        for gap in self._cursor.advance(frame):
            self._sender.send(Entry(gap, _ORIGIN))
        if frame.error:
            message = ": ".join(filter(None, (frame.error, frame.message)))[:300]
            raise RetryableError("error_frame", f"Jetstream ended the stream ({message}).", RETRY)


class BlueskySource(LiveSource):
    """The constructor raises CredstreamError for a bad address, or for a --rule."""

    def __init__(self, settings: Settings, live: LiveOptions, timing: Timing | None = None) -> None:
        super().__init__(settings, live)
        self._timing = timing or Timing()
        self._url = checked_url(live.bluesky.jetstream_url, "--bluesky-jetstream-url", ("wss", "ws"))
        self._api_url = checked_url(live.bluesky.api_url, "--bluesky-api-url", ("https", "http"))
        if live.rules:
            raise CredstreamError("Only X understands --rule. For Bluesky, use --topic NAME=TERM,TERM.")

    def follow(self, store_id: str, state: SourceState, status: SourceStatus, sender: Sender) -> None:
        limiter = RateLimiter(self.live.bluesky.requests_per_second, self._timing.speed)
        background = BackgroundWork(self._api_url, limiter, state, self._timing, self.live.check_archives)
        cursor = Cursor(self._url, state, self.settings.topics, self.live.since)
        stream = BlueskyStream(cursor, background, status, sender, self._timing)
        with self.saving_state(lambda: stream.durable) as saver:
            stream.threads.append(saver)
            for name, work in background.tasks().items():
                stream.threads.append(self.start_thread(name, background.ending, work))
            try:
                self.failure = stream.run()
                stream.checkpoint()
                if sender.has_max_posts:
                    background.profiles.finish()
                    stream.idle_until(lambda: background.profiles.is_done)
                    stream.checkpoint()
            finally:
                background.ending.set()
