"""Fetches the profiles that Jetstream's events lack, in the background, so that posts never wait for them."""

import threading
import time
from collections import OrderedDict, deque
from collections.abc import Iterable
from functools import partial
from itertools import islice, takewhile

from ...core.events import ProfileSeen
from ...core.items import Item
from ...core.post import Post
from ...core.records import Account
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError
from ...store.base import Store
from ...store.live_sources import accounts_after, stored_posts
from ..live.source import paginate, read_scope
from .appview import BATCH, AppView, has_bluesky_id
from .timing import Timing

_MAX_UNCOLLECTED = 5000
_MAX_REMOVED = 100_000

_MAX_WAITING = 100_000
"""The length of the queue. An account that does not fit is found by the next `sweep`."""
_MAX_REMEMBERED = 200_000
_IDLE_SECONDS = 0.05
_LAST_ATTEMPTS = 3
_LAST_WAIT_SECONDS = 10


class Outbox:
    """Holds what the background threads have fetched, until the stream's thread sends it to the bus.

    Any thread may `add`. The other methods are for the stream's thread only.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._items: list[Item] = []
        self._removed: OrderedDict[str, None] = OrderedDict()

    def add(self, items: Iterable[Item], heartbeat: Heartbeat) -> None:
        """Blocks while the outbox is full, as it is when the bus is down."""
        while len(self._items) > _MAX_UNCOLLECTED:
            heartbeat.sleep(0.05)
        with self._lock:
            self._items += items

    def collect(self) -> list[Item]:
        """Takes out all items, and drops the profiles of accounts that were removed in the meantime."""
        with self._lock:
            items, self._items = self._items, []
        return [
            each for each in items if not (isinstance(each, ProfileSeen) and each.account_id in self._removed)
        ]

    def note_removal(self, did: str) -> None:
        """The API's cache may outlast an account, and a late answer must not bring its profile back."""
        self._removed[did] = None
        if len(self._removed) > _MAX_REMOVED:
            self._removed.popitem(last=False)

    def note_activity(self, did: str) -> None:
        self._removed.pop(did, None)


class ProfileFetcher:
    """A queue of accounts, by DID. `fetch`, `sweep` and `check_reposts` each run on a background thread."""

    def __init__(self, api: AppView, outbox: Outbox, timing: Timing, with_archives: bool) -> None:
        self._with_archives = with_archives
        self._api = api
        self._outbox = outbox
        self._timing = timing
        self._lock = threading.Lock()
        self._waiting: OrderedDict[str, float] = OrderedDict()
        self._fetched_at: OrderedDict[str, float] = OrderedDict()
        self._reposts: deque[tuple[float, str, str]] = deque()
        self._failures = 0
        self._is_finishing = False

    @property
    def is_behind(self) -> bool:
        return len(self._waiting) > BATCH

    @property
    def is_done(self) -> bool:
        """Whether a run that is finishing may end: the queue is empty, or the API keeps failing."""
        with self._lock:
            is_idle = not (self._reposts or self._waiting)
        return (
            is_idle or self._failures >= _LAST_ATTEMPTS or self._api.limiter.paused_for > _LAST_WAIT_SECONDS
        )

    def finish(self) -> None:
        """From here on, requests go out at once, without waiting for a full batch."""
        self._is_finishing = True

    def enqueue(self, did: str, *, is_missing: bool = False) -> None:
        """Queues the account, unless it was fetched recently. `is_missing` queues it even then."""
        now = time.time()
        with self._lock:
            is_cached = not is_missing and self._fetched_at.get(did, 0) > now - self._timing.profile_life
            if not is_cached and len(self._waiting) < _MAX_WAITING:
                self._waiting.setdefault(did, now)

    def enqueue_reposter(self, repost: Post) -> None:
        """Leaves the reposter to `check_reposts`, since few reposts are of stored posts."""
        with self._lock:
            if repost.retweet_of and len(self._reposts) < _MAX_WAITING:
                self._reposts.append((time.monotonic(), repost.retweet_of, repost.author_id))

    def forget(self, did: str) -> None:
        with self._lock:
            self._waiting.pop(did, None)
            self._fetched_at.pop(did, None)

    def fetch(self, heartbeat: Heartbeat) -> None:
        """Loops until stopped: fetches the queued profiles in batches, and puts them in the outbox."""
        while True:
            dids = self._next_batch()
            if not dids:
                heartbeat.sleep(_IDLE_SECONDS)
                continue
            try:
                _, profiles = self._api.profiles(dids) or ((), [])
            except RetryableError:
                self._failures += 1
            else:
                self._failures = 0
                self._outbox.add(profiles, heartbeat)
                self._note_fetched(dids)

    def check_reposts(self, store: Store) -> None:
        """Queues those who reposted a stored post. It runs a little late, to let the original be stored."""
        until = time.monotonic() - (0 if self._is_finishing else self._timing.ingest_lag)
        with self._lock:
            reposts = list(takewhile(lambda each: each[0] <= until, self._reposts))
        originals = stored_posts(store, {original for _, original, _ in reposts})
        for _, original, did in reposts:
            if original in originals and originals[original].is_live:
                self.enqueue(did)
        with self._lock:
            for _ in reposts:
                self._reposts.popleft()

    def sweep(self, store: Store, heartbeat: Heartbeat) -> None:
        """Regularly queues collected accounts that lack a profile, after a restart, outage or full queue."""
        while True:
            scope = heartbeat.retry(read_scope, store, self._with_archives)
            for accounts in paginate(partial(accounts_after, store), heartbeat):
                while len(self._waiting) > _MAX_WAITING // 2:
                    heartbeat.sleep(1)
                for account in filter(_lacks_profile, accounts):
                    if scope.covers_part_of(account):
                        self.enqueue(account.id, is_missing=True)
            heartbeat.sleep(self._timing.sweep)

    def _next_batch(self) -> list[str]:
        with self._lock:
            batch = list(islice(self._waiting, BATCH))
            has_lingered = batch and self._waiting[batch[0]] + self._timing.linger <= time.time()
        return batch if len(batch) == BATCH or has_lingered or self._is_finishing else []

    def _note_fetched(self, dids: list[str]) -> None:
        with self._lock:
            for did in dids:
                if self._waiting.pop(did, None) is not None:
                    self._fetched_at[did] = time.time()
                    self._fetched_at.move_to_end(did)
            while len(self._fetched_at) > _MAX_REMEMBERED:
                self._fetched_at.popitem(last=False)


def _lacks_profile(account: Account) -> bool:
    is_missing = account.profile is None or account.profile.followers is None
    return is_missing and account.is_shown and has_bluesky_id(account)
