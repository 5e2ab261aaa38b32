"""Puts the roles of one command together: a source, the consumers and the web port, or any of them."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from msgspec import structs

from ..bus.base import Bus, Offsets
from ..consumers.analyses.factchecks import FactCheckMatcher
from ..consumers.maintenance.steps import Maintenance
from ..consumers.scoring.scorer import Scorer
from ..core.errors import Unavailable
from ..core.ledger import Ledger
from ..core.routing import Selection
from ..runtime.heartbeat import Heartbeat
from ..runtime.settings import Settings
from ..sources.publisher import Publisher
from ..store.base import Store
from ..store.counters import forget_run, read_ledger, read_too_old
from ..store.log import Cursors
from ..store.opening import open_store
from ..store.positions import forget_bus, stored_offsets
from ..store.slices import read_requests, request_results
from ..web.open_pages import OpenPages
from .connecting import open_bus, prepare_to_write
from .roles import ingest
from .supervision.supervisor import ChildRole, Supervisor, ThreadRole

log = logging.getLogger(__name__)

Source = Callable[[Publisher, Heartbeat], None]
"""Publishes until it has no more, or until the heartbeat is stopping."""

_CHECK_SECONDS = 0.03


@dataclass
class Pipeline:
    settings: Settings
    store: Store
    bus: Bus
    supervisor: Supervisor
    topics_revision: int
    page_port: int | None = None
    """Set once this command serves the page."""

    def new_publisher(self, selection: Selection | None = None) -> Publisher:
        return Publisher(self.bus, self.settings.topics, selection, self.topics_revision)

    def start_consumers(self, count: int = 1) -> None:
        """Starts `count` ingest consumers and scorers, and one analyst.

        Without Kafka there is one of each.
        """
        self.supervisor.add(ChildRole("score", self.settings))
        self.supervisor.add(ChildRole("analyse", self.settings))
        self.start_notices()
        if not self.settings.kafka:
            self.supervisor.add(ThreadRole("ingest", partial(ingest.run, self.settings, shared_bus=self.bus)))
            return
        self.supervisor.add(ChildRole("ingest", self.settings))
        for number in range(2, min(count, self.bus.partition_count()) + 1):
            self.supervisor.add(ChildRole("score", self.settings, number))
            self.supervisor.add(ChildRole("ingest", self.settings, number))

    def start_notices(self) -> None:
        """Does nothing without --notify. Call it after `start_web`, since notices link to the page."""
        if self.settings.notify:
            from .notices.options import page_url

            self.settings = structs.replace(self.settings, page_url=page_url(self.settings, self.page_port))
            self.supervisor.add(ChildRole("notify", self.settings))

    def start_web(self, *, with_data: bool, open_pages: OpenPages | None = None) -> None:
        """Serves metrics and health if a port is set, and `with_data` also the API and the pages."""
        if self.settings.port is not None:
            from ..web.server import web_role

            def note_port(port: int) -> None:
                self.page_port = port if with_data else None

            statuses = self.supervisor.statuses
            work = web_role(
                self.settings, statuses, with_data=with_data, open_pages=open_pages, on_bound=note_port
            )
            self.supervisor.add(ThreadRole("web", work, may_wait=True))

    def publish(self, source: Source, publisher: Publisher, *, may_wait: bool = False) -> bool:
        """Runs the source to its end, or until a signal.

        Returns whether all that it read is safely on the bus.
        """
        flushed = False

        def work(heartbeat: Heartbeat) -> None:
            nonlocal flushed
            source(publisher, heartbeat)
            while not publisher.flush(seconds=1):
                heartbeat.beat()
            flushed = True

        role = self.supervisor.add(ThreadRole("source", work, may_wait=may_wait))
        if not self.supervisor.watch(lambda: role.finished, every=0.1):
            role.ask_to_stop()
            self.supervisor.watch(lambda: role.finished, draining=True)
        return flushed

    def wait_for_consumers(self, ends: Offsets, run: str) -> Ledger | None:
        """Waits until the messages up to `ends` are stored, scored and analysed, and saves a snapshot.

        Returns the ledger of `run`, or None if a signal came first.
        """
        ledger = None

        def work(heartbeat: Heartbeat) -> None:
            nonlocal ledger
            with heartbeat.retry(open_store, self.settings.store) as store:
                self._wait_until_stored(store, ends, heartbeat)
                self._wait_until_analysed(store, heartbeat)
                ledger = heartbeat.retry(self._close_run, store, run)

        role = self.supervisor.add(ThreadRole("settle", work, may_wait=True))
        self.supervisor.watch(lambda: role.finished, draining=True, every=_CHECK_SECONDS)
        return ledger

    def run(
        self, source: Source, publisher: Publisher, *, may_wait: bool = False, consumers: int = 1
    ) -> Ledger | None:
        """The whole flow, with consumers. Returns the run's ledger, or None if it had to stop early."""
        self.start_consumers(consumers)
        if not self.publish(source, publisher, may_wait=may_wait):
            return None
        ledger = self.wait_for_consumers(self.bus.published(), publisher.run)
        if self.settings.notify and not self.supervisor.signal:  # After a stop, the next start sends them.
            from .roles.notify import finish

            role = self.supervisor.add(
                ThreadRole("last-notices", partial(finish, self.settings), may_wait=True)
            )
            self.supervisor.watch(lambda: role.finished)
        return ledger

    def _wait_until_stored(self, store: Store, ends: Offsets, heartbeat: Heartbeat) -> None:
        identity = heartbeat.retry(self.bus.identity)
        started = time.monotonic()
        while not _reached(heartbeat.retry(stored_offsets, store, identity), ends):
            # The longer the wait, the less a late look matters.
            heartbeat.sleep(min(_CHECK_SECONDS + (time.monotonic() - started) / 100, 0.5))

    def _wait_until_analysed(self, store: Store, heartbeat: Heartbeat) -> None:
        """Waits for the scorer and the analyst, and does the last maintenance meanwhile."""
        maintenance = Maintenance(store, self.settings.retention_days)
        heartbeat.retry(maintenance.clean_up)
        logged = heartbeat.retry(Cursors, store)
        request = heartbeat.retry(request_results, store)
        heartbeat.wait_until(partial(Scorer.has_reached, store, logged), _CHECK_SECONDS)
        heartbeat.retry(maintenance.refresh)  # on the core that the analyst leaves free
        heartbeat.wait_until(lambda: read_requests(store).answered >= request, _CHECK_SECONDS)
        if not self.supervisor.signal:  # A stop does not wait for it. The next start goes on.
            heartbeat.retry(FactCheckMatcher(store, heartbeat).catch_up)
        heartbeat.retry(maintenance.finish)

    def _close_run(self, store: Store, run: str) -> Ledger:
        ledger = read_ledger(store, run)
        if too_old := read_too_old(store, run):
            log.warning(
                "%s posts are older than --retention-days or an earlier `purge --before`. "
                "They were not stored, and count as off topic.",
                f"{too_old:,}",
            )
        with suppress(Unavailable):  # Maintenance does it later.
            forget_run(store, run)
        return ledger


def _reached(offsets: Offsets, ends: Offsets) -> bool:
    return all(offsets.get(partition, 0) >= end for partition, end in ends.items())


@contextmanager
def open_pipeline(settings: Settings) -> Iterator[Pipeline]:
    """Opens the store and the bus. A server that is down now is an error; a later outage is waited out."""
    with open_store(settings.store, create=True) as store:
        info = prepare_to_write(store, settings)
        with open_bus(store, settings) as bus:
            with Supervisor(settings.hang_timeout) as supervisor:
                yield Pipeline(settings, store, bus, supervisor, info.topics_revision)
            if settings.kafka is None and not supervisor.signal:
                forget_bus(store, bus.identity())
