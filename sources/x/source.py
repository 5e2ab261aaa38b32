"""Starts the threads of the X source. One reads the stream into the spool, and the caller's forwards it."""

import logging
import re
from concurrent.futures import Future, wait
from functools import partial

from ...core.errors import CredstreamError
from ...core.fields import now
from ...core.source_state import SourceState
from ...runtime.heartbeat import Heartbeat
from ...runtime.retry import RetryableError
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.base import Store
from ..live.options import LiveOptions, checked_url
from ..live.source import LiveSource, Sender, SourceStatus
from .budget import Budget
from .client import Client
from .compliance import KINDS, Compliance
from .coverage import Coverage
from .forwarding import drain, forward
from .jobs import Jobs
from .receiver import Receiver
from .rules import Rules
from .search import SEARCH_WINDOW_MS, Search, search_queries
from .spool import Spool, spool_folder
from .stream import XStream
from .timing import Timing

log = logging.getLogger(__name__)

_SYNC_SECONDS = 1.0
_HANG_UP_SECONDS = 0.5


class XSource(LiveSource):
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
            coverage = Coverage(
                list(search_queries(self.settings.topics)), state.covered, now() - SEARCH_WINDOW_MS
            )
            receiver = Receiver(spool, budget, coverage, state, self.live.max_posts)
            rules, client = Rules(self.settings.topics, store_id), self._client()
            stream = XStream(client, rules, receiver, status, self._timing)

            with self.saving_state(receiver.state) as saver:
                threads = (saver, *self._start_threads(stream, rules, receiver, store_id))
                reading = in_background("x-stream", lambda: self._read(stream, status))
                try:
                    forward(receiver, sender, status.heartbeat, reading, threads)
                finally:
                    receiver.ending.set()
                    client.session.hang_up()
                    wait([reading], _HANG_UP_SECONDS)
                drain(receiver, sender)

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

        def comply(kind: str, store: Store, heartbeat: Heartbeat) -> None:
            jobs = Jobs(self._client(), f"credstream-{store_id}", self._url, self._timing.stall)
            with_archives = self.live.check_archives
            Compliance(kind, jobs, receiver, self._timing, store, heartbeat, with_archives).run()

        threads = [in_background("x-spool", sync_spool), in_background("x-rules", check_rules)]
        if self.live.x.fill_gaps or self.live.since is not None:
            search = Search(self._client(), self.settings.topics, receiver, self._timing)
            stream.on_gap_closed = search.add
            threads.append(self.start_thread("x-search", receiver.ending, run_search))
        for kind in KINDS if self.live.x.compliance else ():
            threads.append(self.start_thread(f"x-compliance-{kind}", receiver.ending, partial(comply, kind)))
        return threads
