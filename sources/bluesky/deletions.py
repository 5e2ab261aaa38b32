"""Finds the posts and accounts that go without a delete event: by a takedown, or by an account's resync."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import ClassVar, NamedTuple

from msgspec import structs

from ...core.events import AccountRemoval, Deletion, RetweetCount
from ...core.fields import FOREVER, now
from ...core.items import Item, ParsedPost
from ...core.post import Post
from ...core.records import StoredPost
from ...core.source_state import Check, SourceState
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError
from ...store.base import Store
from ...store.live_sources import accounts_after, posts_after, posts_by
from ..formats.bluesky import author_of
from ..formats.times import time_if_readable
from ..formats.values import count
from ..live.source import Scope, paginate, read_scope
from .appview import BATCH, AppView, has_bluesky_id
from .profiles import Outbox
from .timing import Timing

_CONTROL_POSTS = 3
_MAX_MISSING = 50_000
_TURNS_YIELDED = 6


class StreamProgress:
    """What the stream's thread tells the scans: since when it has missed nothing, and its recent posts."""

    def __init__(self) -> None:
        self.unbroken_since: int | None = None
        self._posts: deque[tuple[float, str]] = deque(maxlen=300)

    def add_post(self, uri: str) -> None:
        self._posts.append((time.monotonic(), uri))

    def control_posts(self, after: float) -> list[str]:
        """A few posts seen after that time. They are far apart, as one may be deleted or not yet indexed."""
        later = [uri for at, uri in self._posts.copy() if at > after]
        return later[:: len(later) // _CONTROL_POSTS + 1]


class _Missing(NamedTuple):
    """An id that the API has omitted once."""

    id: str
    missed_at: float
    after: str
    """The id after which a restarted scan must resume, to meet this id again."""


class TakedownScan(ABC):
    """Finds what Bluesky took down by label. No event says so, but the API omits it.

    So each round asks the API for every collected id. But the API also omits what it has not indexed yet, and
    a broken API may omit anything. So an id counts as gone only if it is missing again much later, while the
    API does show a control post: a post that came on the stream after the id was first missed.

    Other threads may only read `check`.
    """

    kind: ClassVar[str]

    def __init__(
        self,
        api: AppView,
        stream: StreamProgress,
        outbox: Outbox,
        timing: Timing,
        heartbeat: Heartbeat,
        with_archives: bool,
    ) -> None:
        self.check = Check()
        self._with_archives = with_archives
        self._api = api
        self._stream = stream
        self._outbox = outbox
        self._timing = timing
        self._heartbeat = heartbeat
        self._missing: deque[_Missing] = deque()
        self._confirm_at = 0.0

    def run(self, store: Store, should_yield: Callable[[], bool]) -> None:
        """Loops until stopped. While `should_yield` is true, it leaves most requests to the profiles."""
        while True:
            metrics.DELETIONS_CHECKED.labels("bluesky", self.kind).set(self.check.covered / 1000)
            self._heartbeat.sleep(self._timing.round_pause)
            if now() >= self.check.covered + 1000 * self._timing.round:
                self._round(store, should_yield)

    def _round(self, store: Store, should_yield: Callable[[], bool]) -> None:
        covered, begun, last_id = self.check.covered, self.check.begun or now(), self.check.last_id
        scope = self._heartbeat.retry(read_scope, store, self._with_archives)
        ids = self._stored_ids(store, scope, last_id)
        while batch := list(islice(ids, BATCH)):
            if should_yield():
                self._heartbeat.sleep(_TURNS_YIELDED * self._api.limiter.interval)
            shown = self._fetch_with_retries(batch)
            for each in batch:
                if each not in shown:
                    self._missing.append(_Missing(each, time.monotonic(), last_id))
            self._confirm(leaving=_MAX_MISSING)
            last_id = batch[-1]
            self.check = Check(covered, begun, last_id=self._missing[0].after if self._missing else last_id)
        self._confirm(leaving=0)
        self.check = Check(covered=begun)

    def _fetch_with_retries(self, ids: Sequence[str]) -> set[str]:
        while True:
            with suppress(RetryableError):
                shown = self._fetch(ids)
                return set(ids) if shown is None else shown

    def _confirm(self, leaving: int) -> None:
        """Rechecks the missing ids that are due, and waits for more until at most `leaving` remain."""
        while True:
            missing = self._due_for_recheck()
            if not missing:
                if len(self._missing) <= leaving:
                    return
                self._heartbeat.sleep(self._timing.confirm / 1000)
                continue
            with suppress(RetryableError):
                control_posts = self._stream.control_posts(after=missing[-1].missed_at)
                shown = self._recheck([each.id for each in missing], control_posts) if control_posts else None
                if shown is None:
                    self._confirm_at = time.monotonic() + self._timing.confirm / 10
                    continue
                gone = [self._removal_of(each.id) for each in missing if each.id not in shown]
                self._outbox.add(gone, self._heartbeat)
                for _ in missing:
                    self._missing.popleft()

    def _due_for_recheck(self) -> list[_Missing]:
        """Waits until the oldest id is a quarter overdue, so that later ids can share its request."""
        moment, wait = time.monotonic(), self._timing.confirm
        if not self._missing or moment < max(self._confirm_at, self._missing[0].missed_at + 1.25 * wait):
            return []
        due = takewhile(lambda each: each.missed_at + wait <= moment, self._missing)
        return list(islice(due, BATCH - _CONTROL_POSTS))

    @abstractmethod
    def _stored_ids(self, store: Store, scope: Scope, after: str) -> Iterator[str]: ...

    @abstractmethod
    def _fetch(self, ids: Sequence[str]) -> set[str] | None:
        """The ids that the API shows, or None if it refuses. Fresh counts and profiles go to the outbox."""

    @abstractmethod
    def _recheck(self, ids: list[str], control_posts: list[str]) -> set[str] | None:
        """The ids that the API shows, or None if it shows no control post, so that nothing is proven."""

    @abstractmethod
    def _removal_of(self, gone: str) -> Item: ...


class PostScan(TakedownScan):
    kind = "posts"

    def _stored_ids(self, store: Store, scope: Scope, after: str) -> Iterator[str]:
        for page in paginate(partial(posts_after, store), self._heartbeat, after):
            for post in page:
                if post.is_live and not post.retweet_of and scope.covers(post) and has_bluesky_id(post):
                    yield post.id

    def _fetch(self, ids: Sequence[str]) -> set[str] | None:
        answer = self._api.posts(ids)
        if answer is None:
            return None
        shown, views = answer
        # A fetched count never falls again, so it is taken only where the stream may have missed reposts.
        counts = []
        for view in views:
            indexed_at, reposts = time_if_readable(view.indexed_at) or FOREVER, count(view.repost_count)
            if reposts is not None and indexed_at < (self._stream.unbroken_since or 0):
                counts.append(RetweetCount(view.uri, author_of(view.uri), reposts, now()))
        self._outbox.add(counts, self._heartbeat)
        return shown

    def _recheck(self, ids: list[str], control_posts: list[str]) -> set[str] | None:
        answer = self._api.posts(ids + control_posts)
        return answer[0] if answer and answer[0].intersection(control_posts) else None

    def _removal_of(self, gone: str) -> Item:
        return Deletion(gone, author_of(gone), only_if_stored=True, may_return=True)


class AccountScan(TakedownScan):
    """Also refreshes every profile, including whether the account asks not to be shown."""

    kind = "accounts"

    def _stored_ids(self, store: Store, scope: Scope, after: str) -> Iterator[str]:
        for page in paginate(partial(accounts_after, store), self._heartbeat, after):
            for account in page:
                if account.is_shown and scope.covers_part_of(account) and has_bluesky_id(account):
                    yield account.id

    def _fetch(self, ids: Sequence[str]) -> set[str] | None:
        answer = self._api.profiles(ids)
        if answer is None:
            return None
        shown, profiles = answer
        self._outbox.add(profiles, self._heartbeat)
        return shown

    def _recheck(self, ids: list[str], control_posts: list[str]) -> set[str] | None:
        """A control post proves that the index is current, and its author that profiles are being served."""
        posts = self._api.posts(control_posts)
        authors = [author_of(uri) for uri in control_posts if posts and uri in posts[0]]
        answer = self._api.profiles(ids + authors) if authors else None
        return answer[0] if answer and answer[0].intersection(authors) else None

    def _removal_of(self, gone: str) -> Item:
        return AccountRemoval(gone, until=now(), only_if_stored=True)


@dataclass
class _Resync:
    before: SourceState
    """The cursor just before the event."""
    at: int
    seconds_left: float
    """How much longer the stream must be read before a post that has not come again counts as deleted."""
    resent: dict[str, Post] = field(default_factory=dict)
    stored: list[StoredPost] | None = None


class Resyncs:
    """Handles `#sync` events, which void an account's records. Those that still exist are then resent.

    Only the collected posts that do not come again are deleted. Deleting all would lose the others' reposts.
    `read_store` runs on a background thread, and the rest on the stream's.
    """

    def __init__(self, wait: float, with_archives: bool) -> None:
        self._with_archives = with_archives
        self._wait = wait
        self._open: dict[str, _Resync] = {}

    def __contains__(self, did: str) -> bool:
        return did in self._open

    @property
    def resume_from(self) -> SourceState | None:
        """Where a restart must resume, to see every open `#sync` and the records that follow it again."""
        return next((each.before for each in self._open.values()), None)

    def begin(self, did: str, at: int, before: SourceState) -> None:
        before = self._open[did].before if did in self._open else before
        self._open[did] = _Resync(before, at, self._wait)

    def on_post(self, post: Post) -> None:
        if resync := self._open.get(post.author_id):
            resync.resent[post.id] = post

    def count_down(self, seconds: float) -> None:
        """Counts only time spent reading, because no post can be resent while the stream or bus is down."""
        for resync in self._open.values():
            resync.seconds_left -= seconds

    def read_store(self, store: Store) -> None:
        for did, resync in self._open.copy().items():
            if resync.stored is None and resync.seconds_left <= 0:
                scope = read_scope(store, self._with_archives)
                resync.stored = list(filter(scope.covers, posts_by(store, did)))

    def finish_due(self) -> Iterator[Item]:
        """Ends the resyncs whose wait is over. Yields deletions, and edits for posts that have changed."""
        for did, resync in self._open.copy().items():
            if resync.stored is None:
                continue
            for stored in resync.stored:
                resent_post = resync.resent.get(stored.id)
                if resent_post is None and stored.created_at <= resync.at:
                    # The post may only be late, so it may return. As on the stream, a repost's deletion has
                    # no author.
                    author_id = None if stored.retweet_of else did
                    yield Deletion(stored.id, author_id, only_if_stored=True, may_return=True)
                elif resent_post and not resent_post.retweet_of and resent_post.content != stored.content:
                    yield ParsedPost(structs.replace(resent_post, edit=max(resync.at, resent_post.edit)))
            del self._open[did]
