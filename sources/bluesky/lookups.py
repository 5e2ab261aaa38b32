"""Connects the stream to its background work: fetching profiles, finding takedowns, and resyncs."""

import threading
from collections.abc import Callable
from functools import partial

from ...core.events import AccountRemoval
from ...core.items import Delivery, Item
from ...core.source_state import Check, SourceState
from ...runtime.heartbeat import Heartbeat
from ...store.base import Store
from .appview import AppView, RequestLimit
from .outbox import Outbox
from .profiles import ProfileFetcher
from .resyncs import Resyncs
from .takedowns import AccountScan, PostScan, StreamProgress, TakedownScan
from .timing import Timing


class Lookups:
    """The stream's thread calls the methods. Each of the `tasks` must be run on a thread of its own."""

    def __init__(
        self, api_url: str, limit: RequestLimit, state: SourceState, timing: Timing, with_archives: bool
    ) -> None:
        self.ending = threading.Event()
        heartbeat = Heartbeat(self.ending)
        new_api = partial(AppView, api_url, limit, heartbeat)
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

    def saw(self, item: Item, *, is_on_topic: bool) -> None:
        """Passes an item of the stream on to the background work that it concerns."""
        if isinstance(item, Delivery):
            post = item.post
            self.outbox.note_activity(post.author_id)
            self.resyncs.saw(post)
            if post.retweet_of:
                self.profiles.want_if_kept(post)
            elif is_on_topic:
                self.profiles.want(post.author_id)
            # An edited or resent post may have been indexed long ago, so it cannot be a control post.
            if not (post.retweet_of or post.edit or post.author_id in self.resyncs):
                self._newest_post = post.id
        elif isinstance(item, AccountRemoval):
            self.outbox.note_removal(item.account_id)
            self.profiles.forget(item.account_id)

    def mark(self, cursor: SourceState) -> dict[str, Check]:
        """Tells the takedown scans how far the stream has come, and returns their own progress."""
        self._stream.unbroken_since = cursor.unbroken_since
        if self._newest_post:
            self._stream.saw(self._newest_post)
            self._newest_post = None
        return {scan.kind: scan.check for scan in self._scans}

    def _read_store(self, store: Store, heartbeat: Heartbeat) -> None:
        while True:
            heartbeat.retry(lambda: self.profiles.check_reposts(store))
            heartbeat.retry(lambda: self.resyncs.read_store(store))
            heartbeat.sleep(self._timing.checkpoint / 2)

    def _run_scan(self, scan: TakedownScan, store: Store, _: Heartbeat) -> None:
        scan.run(store, should_yield=lambda: self.profiles.is_behind)
