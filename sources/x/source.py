"""The X source. One thread reads the stream into the spool, and the caller's sends the spool to the bus."""

import logging
import re
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial

from msgspec import structs

from ...core.errors import CredstreamError
from ...core.fields import now
from ...core.items import Entry, Item, ParsedPost
from ...core.source_state import SourceState
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.base import Store
from ..formats import compliance, v2
from ..formats.values import PARSE_ERRORS, damaged
from ..live.options import LiveOptions, checked_url
from ..live.source import LiveSource, Sender, SourceStatus, raise_if_failed
from .client import Client
from .compliance import KINDS, Compliance, JobsApi
from .receiver import Budget, Coverage, Receiver
from .rules import Rules, topics_by_query
from .search import MAX_QUERY_LENGTH, SEARCH_WINDOW_MS, Search
from .spool import Record, Spool, spool_folder
from .stream import XStream
from .timing import Timing

log = logging.getLogger(__name__)

_SYNC_SECONDS = 1.0
_CLOSE_SECONDS = 0.5

_STREAM, _RESULTS = "X stream", "X compliance job"
_IDLE_SECONDS = 0.02
_DRAIN_SECONDS = 2.0


class XSource(LiveSource):
    """The constructor raises CredstreamError for a bad address or token, or if there is no topic."""

    def __init__(self, settings: Settings, live: LiveOptions, timing: Timing | None = None) -> None:
        super().__init__(settings, live)
        self._timing = timing or Timing()
        self._url = checked_url(live.x.api_url, "--x-api-url", ("https", "http"))
        self._token = (live.x.bearer_token or "").strip().removeprefix("Bearer ")
        if not self._token:
            raise CredstreamError(
                "X needs an app's bearer token in CREDSTREAM_X_BEARER_TOKEN. --source bluesky needs no key."
            )
        if not re.fullmatch(r"[!-~]+", self._token):
            raise CredstreamError("The X bearer token has a space or a character that no token has.")
        if not settings.topics:
            raise CredstreamError("X sends only posts that match a rule. Give a --topic or a --rule.")

    def follow(self, store_id: str, state: SourceState, status: SourceStatus, sender: Sender) -> None:
        options = self.live.x
        folder = spool_folder(self.settings.store, store_id, options.spool_dir)
        with Spool(folder, int(options.spool_megabytes * 2**20)) as spool:
            budget = Budget(options.daily_budget or None)
            queries = list(topics_by_query(self.settings.topics, MAX_QUERY_LENGTH))
            coverage = Coverage(queries, state.covered, now() - SEARCH_WINDOW_MS)
            receiver = Receiver(spool, budget, coverage, state, self.live.max_posts)
            rules, client = Rules(self.settings.topics, store_id), self._client()
            stream = XStream(client, rules, receiver, status, self._timing)

            with self.saving_state(receiver.state) as saver:
                threads = (saver, *self._start_threads(stream, rules, receiver, store_id))
                reading = in_background("x-stream", self._read, stream, status)
                try:
                    _forward(receiver, sender, status.heartbeat, reading, threads)
                finally:
                    receiver.ending.set()
                    client.session.close_stream()
                    wait([reading], _CLOSE_SECONDS)
                _drain(receiver, sender)

    def _client(self) -> Client:
        return Client(self._url, self._token, self._timing.stall)

    def _read(self, stream: XStream, status: SourceStatus) -> None:
        try:
            stream.run()
        except CredstreamError as error:
            self.failure = error
            if status.heartbeat.waiting_for in ("bus", "store"):
                log.error("%s Ending once the spool is empty.", error)

    def _start_threads(
        self, stream: XStream, rules: Rules, receiver: Receiver, store_id: str
    ) -> list[Future[None]]:
        def sync_spool() -> None:
            while not receiver.ending.wait(_SYNC_SECONDS):
                receiver.spool.sync()

        def check_rules() -> None:
            """If another program deleted our rules, the stream would fall quiet without any error."""
            client = self._client()
            while not receiver.ending.wait(self._timing.rule_check):
                try:
                    if stream.has_rules:
                        rules.sync(client)
                except (RetryableError, CredstreamError) as error:
                    log.warning("Could not check the X rules. %s", error)

        def run_search(store: Store, _: Heartbeat) -> None:
            if self.live.since is not None:
                search.fetch_since(self.live.since, store)
            if self.live.x.fill_gaps:
                search.fill_gaps()

        def run_compliance_jobs(kind: str, store: Store, heartbeat: Heartbeat) -> None:
            jobs = JobsApi(self._client(), f"credstream-{store_id}", self._url, self._timing.stall)
            with_archives = self.live.check_archives
            Compliance(kind, jobs, receiver, self._timing, store, heartbeat, with_archives).run()

        threads = [in_background("x-spool", sync_spool), in_background("x-rules", check_rules)]
        if self.live.x.fill_gaps or self.live.since is not None:
            search = Search(self._client(), self.settings.topics, receiver, self._timing)
            stream.on_gap_closed = search.add
            threads.append(self.start_thread("x-search", receiver.ending, run_search))
        if self.live.x.compliance:
            for kind in KINDS:
                work = partial(run_compliance_jobs, kind)
                threads.append(self.start_thread(f"x-compliance-{kind}", receiver.ending, work))
        return threads


def _forward(
    receiver: Receiver,
    sender: Sender,
    heartbeat: Heartbeat,
    reading: Future[None],
    threads: Sequence[Future[None]],
) -> None:
    """Runs until a stop, until --max-posts, or until `reading` has ended and the spool is empty."""
    while not (heartbeat.stopping.is_set() or sender.has_max_posts):
        heartbeat.beat()
        has_ended = reading.done()
        raise_if_failed(reading, *threads)
        if not receiver.spool.is_empty:
            _forward_oldest(receiver, sender)
        elif has_ended:
            return
        else:
            time.sleep(_IDLE_SECONDS)


def _drain(receiver: Receiver, sender: Sender) -> None:
    """Forwards for a few more seconds at the end of a run. The rest stays in the spool for the next run."""
    deadline = time.monotonic() + _DRAIN_SECONDS
    while not (receiver.spool.is_empty or sender.has_max_posts) and time.monotonic() < deadline:
        _forward_oldest(receiver, sender)


def _forward_oldest(receiver: Receiver, sender: Sender) -> None:
    """Forwards one batch. If --max-posts is reached before its last post, the batch stays in the spool."""
    records = receiver.spool.oldest()
    for number, record in enumerate(records, 1):
        before = sender.new_posts
        for item in _items(record):
            sender.send(Entry(item, _RESULTS if record.result_of else _STREAM, raw=record.raw))
        if record.is_candidate and sender.new_posts == before:
            receiver.unusable += 1
        if sender.has_max_posts and any(later.is_candidate for later in records[number:]):
            return
    sender.flush()
    receiver.spool.drop_oldest()


def _items(record: Record) -> list[Item]:
    if record.gap:
        return [record.gap]
    if not record.raw:  # purged while it waited
        return []
    if record.result_of:
        return [compliance.item(record.raw, record.result_of)]
    try:
        items = [item for item, _ in v2.page(v2.decode(record.raw))]
    except PARSE_ERRORS as error:
        return [damaged(error)]
    return [_with_topics(item, record.topics) if isinstance(item, ParsedPost) else item for item in items]


def _with_topics(parsed: ParsedPost, topics: tuple[str, ...] | None) -> ParsedPost:
    if topics == () and not parsed.post.edit:
        # Only another program's rule matched. Without its text the post counts as off topic.
        # An edit keeps its text, since it may replace that of a stored post.
        return ParsedPost(structs.replace(parsed.post, text=""))
    parsed.topics = topics or ()
    return parsed
