"""The consumers as roles: each opens its own connections and runs until it is told to stop."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from contextlib import closing

from ..bus.base import Bus
from ..consumers.analyst import Analyst, StallDetector, read_revision
from ..consumers.factchecks import Matcher
from ..consumers.followers import dismiss_analyst, enrol_followers
from ..consumers.following import Loop
from ..consumers.ingest import BATCH_SECONDS, LARGE_BATCH, Ingest
from ..consumers.maintenance import Maintenance
from ..consumers.scoring import Scorer
from ..runtime import metrics
from ..runtime.heartbeat import Heartbeat, Stopped
from ..runtime.settings import Settings
from ..runtime.threads import in_background
from ..store.base import Store
from ..store.factchecks import read_catalogue
from ..store.log import read_backlog
from ..store.opening import open_store
from ..store.post_segments import is_analysed
from .connecting import open_bus

log = logging.getLogger(__name__)

SCORER_PAUSE, IDLE_PAUSE, IDLE_AFTER = 0.1, 0.45, 3.0
MAINTENANCE_PAUSE = 1.0
MATCHER_PAUSE = 2.0
REFRESH_SECONDS, REFRESH_SECONDS_WHEN_BEHIND = 5.0, 30.0
REFRESH_REST_FACTOR = 10
"""A refresh waits at least this many times as long as the last one took."""
ANALYST_PAUSE = 0.25
"""The least time from one batch to the next, since a larger one costs less for each post."""
TAKE_OVER_AFTER, DISMISS_AFTER = 5.0, 3600.0
"""Seconds for which work waits for the analyst before a second one steps in, and before it is given up."""


class _Pace:
    """How long to wait for work. Longer once there has been none for a while, so that idling is cheap."""

    def __init__(self, while_busy: float) -> None:
        self._while_busy = while_busy
        self._worked_at = time.monotonic()

    @property
    def seconds(self) -> float:
        return IDLE_PAUSE if time.monotonic() - self._worked_at > IDLE_AFTER else self._while_busy

    def note(self, work: int) -> int:
        if work:
            self._worked_at = time.monotonic()
        return work


def run_ingest(settings: Settings, heartbeat: Heartbeat, shared_bus: Bus | None = None) -> None:
    """The in-process bus cannot be opened twice, so that one is handed in."""
    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        bus = shared_bus or heartbeat.retry(lambda: open_bus(store, settings))

        def connect() -> Ingest:
            return Ingest(
                store, bus, accept_loss=settings.accept_loss, retention_days=settings.retention_days
            )

        with closing(heartbeat.retry(connect)) as ingest:
            own_heartbeat = Heartbeat(heartbeat.stopping)
            maintenance: Future[None] = in_background(
                "maintenance", lambda: _run_maintenance(settings, own_heartbeat, ingest)
            )
            pace = _Pace(BATCH_SECONDS)
            while not heartbeat.stopping.is_set():
                pace.note(heartbeat.retry(lambda: ingest.step(pace.seconds)))
                if maintenance.done():
                    maintenance.result()


def run_scorer(settings: Settings, heartbeat: Heartbeat) -> None:
    from ..consumers.bundles import StoreModels

    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        bus = heartbeat.retry(lambda: open_bus(store, settings))
        with closing(heartbeat.retry(lambda: bus.subscribe("score"))) as subscription:
            models = StoreModels(store, settings.bundle)
            loop, pace = Loop(Scorer(store, models), subscription), _Pace(SCORER_PAUSE)
            while not heartbeat.stopping.is_set():
                heartbeat.retry(models)
                if not pace.note(heartbeat.retry(loop.step)):
                    heartbeat.stopping.wait(pace.seconds)


def run_analyst(settings: Settings, heartbeat: Heartbeat) -> None:
    """Of several, the one that is overtaken stands by until the other stalls."""
    is_working = threading.Event()
    matcher = in_background(
        "match", lambda: _run_matcher(settings, Heartbeat(heartbeat.stopping), is_working)
    )
    try:
        with heartbeat.retry(lambda: open_store(settings.store)) as store:
            while True:
                is_working.set()
                _analyse_until_overtaken(Analyst(store), heartbeat)
                is_working.clear()
                _stand_by(store, heartbeat)
    except Stopped:
        wait([matcher])  # Python can abort if it exits while a thread is inside ONNX Runtime.
        raise


def _analyse_until_overtaken(analyst: Analyst, heartbeat: Heartbeat) -> None:
    loop, pace = Loop(analyst), _Pace(ANALYST_PAUSE)
    heartbeat.retry(lambda: enrol_followers(analyst.store))
    while not heartbeat.retry(lambda: analyst.is_overtaken):
        started = time.monotonic()
        pace.note(heartbeat.retry(loop.step))
        is_rebuilding = not heartbeat.retry(lambda: is_analysed(analyst.store))
        if is_rebuilding:
            heartbeat.retry(lambda: enrol_followers(analyst.store))  # It may have been dismissed.
        heartbeat.sleep(0 if is_rebuilding else max(started + pace.seconds - time.monotonic(), 0))


def _stand_by(store: Store, heartbeat: Heartbeat) -> None:
    watch = heartbeat.retry(lambda: StallDetector(store))

    def is_needed() -> bool:
        enrol_followers(store)
        return watch.stalled_for() > TAKE_OVER_AFTER

    heartbeat.wait_until(is_needed, IDLE_PAUSE)


def _run_matcher(settings: Settings, heartbeat: Heartbeat, is_working: threading.Event) -> None:
    """Beside the analyst, which neither waits for it nor fails with it."""
    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        matcher, matched, rest = Matcher(store, heartbeat), None, 0.0
        while True:
            heartbeat.sleep(max(rest, MATCHER_PAUSE))
            try:
                state = heartbeat.retry(lambda: (read_catalogue(store), read_revision(store)))
                if is_working.is_set() and state != matched:
                    heartbeat.retry(matcher.catch_up)
                    matched, rest = state, REFRESH_REST_FACTOR * matcher.scan_seconds
            except Stopped:
                return
            except Exception:
                log.exception("Cannot match stories to fact checks. Trying again in a minute.")
                rest = 60


def _run_maintenance(settings: Settings, heartbeat: Heartbeat, ingest: Ingest) -> None:
    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        maintenance = Maintenance(store, settings.retention_days)
        analyst = heartbeat.retry(lambda: StallDetector(store))
        is_busy, refreshed_at, behind_at, took = False, time.monotonic(), 0.0, 0.0
        while not heartbeat.stopping.wait(0 if is_busy else MAINTENANCE_PAUSE):
            is_busy = ingest.leads and heartbeat.retry(maintenance.step)
            started = time.monotonic()
            if ingest.leads and (
                ingest.is_behind or heartbeat.retry(lambda: read_backlog(store)) > LARGE_BATCH
            ):
                behind_at = started
            # Counting from the end of a backlog leaves the last refresh of a replay to the replay.
            due = min(
                refreshed_at + REFRESH_SECONDS_WHEN_BEHIND, max(refreshed_at, behind_at) + REFRESH_SECONDS
            )
            if ingest.leads and started > max(due, refreshed_at + REFRESH_REST_FACTOR * took):
                with metrics.BATCH_SECONDS.labels("snapshot").time():
                    heartbeat.retry(maintenance.refresh)
                refreshed_at = time.monotonic()
                took = refreshed_at - started
                if heartbeat.retry(analyst.stalled_for) > DISMISS_AFTER:
                    log.warning("No `consume analyse` runs. The analyses are dropped until one does.")
                    heartbeat.retry(lambda: dismiss_analyst(store))


CONSUMERS = {"ingest": run_ingest, "score": run_scorer, "analyse": run_analyst}
