"""Finds the posts and accounts that Bluesky took down by label. No event says so, but the API omits them.

So each round of a scan asks the API for every collected id. But the API also omits what it has not indexed
yet, and a broken API may omit anything. So an id counts as gone only if it is missing again much later,
while the API does show a control post: a post that came on the stream after the id was first missed.
"""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, takewhile
from typing import ClassVar, NamedTuple

from ...core.events import AccountRemoval, Deletion, RetweetCount
from ...core.fields import FOREVER, now
from ...core.items import Item
from ...core.source_state import Check
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError
from ...store.base import Store
from ...store.live_sources import accounts_after, posts_after
from ..formats.bluesky import author_of
from ..formats.times import time_if_readable
from ..formats.values import count
from ..live.source import Scope, paginate, read_scope
from .appview import BATCH, AppView, can_ask_for
from .outbox import Outbox
from .timing import Timing

_CONTROL_POSTS = 3
_MAX_MISSING = 50_000
_TURNS_YIELDED = 6


class StreamProgress:
    """What the stream's thread tells the scans: since when it has missed nothing, and its recent posts."""

    def __init__(self) -> None:
        self.unbroken_since: int | None = None
        self._posts: deque[tuple[float, str]] = deque(maxlen=300)

    def saw(self, uri: str) -> None:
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
    """Checks the collected posts, or accounts, round after round. Other threads may only read `check`."""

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
        scope = self._heartbeat.retry(partial(read_scope, store, self._with_archives))
        ids = self._stored_ids(store, scope, last_id)
        while batch := list(islice(ids, BATCH)):
            if should_yield():
                self._heartbeat.sleep(_TURNS_YIELDED * self._api.limit.interval)
            shown = self._shown(batch)
            self._missing += (
                _Missing(each, time.monotonic(), last_id) for each in batch if each not in shown
            )
            self._confirm(leaving=_MAX_MISSING)
            last_id = batch[-1]
            self.check = Check(covered, begun, last_id=self._missing[0].after if self._missing else last_id)
        self._confirm(leaving=0)
        self.check = Check(covered=begun)

    def _shown(self, ids: Sequence[str]) -> set[str]:
        while True:
            with suppress(RetryableError):
                shown = self._ask(ids)
                return set(ids) if shown is None else shown

    def _confirm(self, leaving: int) -> None:
        """Rechecks the missing ids that are due, and waits for more until at most `leaving` remain."""
        while (missing := self._due_for_recheck()) or len(self._missing) > leaving:
            if not missing:
                self._heartbeat.sleep(self._timing.confirm / 1000)
                continue
            with suppress(RetryableError):
                control_posts = self._stream.control_posts(after=missing[-1].missed_at)
                shown = self._recheck([each.id for each in missing], control_posts) if control_posts else None
                if shown is None:
                    self._confirm_at = time.monotonic() + self._timing.confirm / 10
                    continue
                gone = [self._removal(each.id) for each in missing if each.id not in shown]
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
    def _ask(self, ids: Sequence[str]) -> set[str] | None:
        """The ids that the API shows, or None if it refuses. Fresh counts and profiles go to the outbox."""

    @abstractmethod
    def _recheck(self, ids: list[str], control_posts: list[str]) -> set[str] | None:
        """The ids that the API shows, or None if it shows no control post, so that nothing is proven."""

    @abstractmethod
    def _removal(self, gone: str) -> Item: ...


class PostScan(TakedownScan):
    kind = "posts"

    def _stored_ids(self, store: Store, scope: Scope, after: str) -> Iterator[str]:
        for page in paginate(partial(posts_after, store), self._heartbeat, after):
            for post in page:
                if post.is_live and not post.retweet_of and scope.covers(post) and can_ask_for(post):
                    yield post.id

    def _ask(self, ids: Sequence[str]) -> set[str] | None:
        if (answer := self._api.posts(ids)) is None:
            return None
        shown, views = answer
        # A fetched count never falls again, so it is taken only where the stream may have missed reposts.
        counts = [
            RetweetCount(view.uri, author_of(view.uri), reposts, now())
            for view in views
            if (time_if_readable(view.indexed_at) or FOREVER) < (self._stream.unbroken_since or 0)
            and (reposts := count(view.repost_count)) is not None
        ]
        self._outbox.add(counts, self._heartbeat)
        return shown

    def _recheck(self, ids: list[str], control_posts: list[str]) -> set[str] | None:
        answer = self._api.posts(ids + control_posts)
        return answer[0] if answer and answer[0].intersection(control_posts) else None

    def _removal(self, gone: str) -> Item:
        return Deletion(gone, author_of(gone), only_if_stored=True, may_return=True)


class AccountScan(TakedownScan):
    """Also refreshes every profile, including whether the account asks not to be shown."""

    kind = "accounts"

    def _stored_ids(self, store: Store, scope: Scope, after: str) -> Iterator[str]:
        for page in paginate(partial(accounts_after, store), self._heartbeat, after):
            for account in page:
                if account.is_shown and scope.covers_part_of(account) and can_ask_for(account):
                    yield account.id

    def _ask(self, ids: Sequence[str]) -> set[str] | None:
        if (answer := self._api.profiles(ids)) is None:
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

    def _removal(self, gone: str) -> Item:
        return AccountRemoval(gone, until=now(), only_if_stored=True)
