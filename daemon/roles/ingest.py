"""The role that stores what comes over the bus. One ingest consumer also runs maintenance, on a thread."""

import logging
import time
from contextlib import closing

from ...bus.base import Bus
from ...consumers.analyst_watch import AnalystWatch, drop_analyses
from ...consumers.ingest import BATCH_SECONDS, LARGE_BATCH, Ingest
from ...consumers.maintenance.steps import Maintenance
from ...runtime import metrics
from ...runtime.heartbeat import Heartbeat
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.log import read_backlog
from ...store.opening import open_store
from ..connecting import open_bus
from .pace import Pace

log = logging.getLogger(__name__)

MAINTENANCE_PAUSE = 1.0
REFRESH_SECONDS, REFRESH_SECONDS_WHEN_BEHIND = 5.0, 30.0
REFRESH_PAUSE_FACTOR = 4
"""A refresh waits at least this many times as long as the last one took.

At full load, refreshing needs a tenth of the time. With longer pauses, its backlog would grow without end.
"""
DROP_ANALYSES_AFTER = 3600.0
"""If work has waited this many seconds for an analyst, the deployment is taken to run none."""


def run(settings: Settings, heartbeat: Heartbeat, shared_bus: Bus | None = None) -> None:
    """The in-process bus cannot be opened twice, so it is handed in as `shared_bus`."""
    with heartbeat.retry(open_store, settings.store) as store:
        bus = shared_bus or heartbeat.retry(open_bus, store, settings)

        def connect() -> Ingest:
            return Ingest(
                store, bus, accept_loss=settings.accept_loss, retention_days=settings.retention_days
            )

        with closing(heartbeat.retry(connect)) as ingest:
            own_heartbeat = Heartbeat(heartbeat.stopping)
            maintenance = in_background("maintenance", _maintain, settings, own_heartbeat, ingest)
            pace = Pace(BATCH_SECONDS)
            while not heartbeat.stopping.is_set():
                pace.note(heartbeat.retry(ingest.step, pace.seconds))
                if maintenance.done():
                    maintenance.result()  # raises what ended it


def _maintain(settings: Settings, heartbeat: Heartbeat, ingest: Ingest) -> None:
    with heartbeat.retry(open_store, settings.store) as store:
        maintenance = Maintenance(store, settings.retention_days)
        schedule = _RefreshSchedule()
        analyst = heartbeat.retry(AnalystWatch, store)
        is_busy = False
        while not heartbeat.stopping.wait(0 if is_busy else MAINTENANCE_PAUSE):
            is_busy = ingest.runs_maintenance and heartbeat.retry(maintenance.step)
            if not ingest.runs_maintenance:
                continue
            is_behind = ingest.is_behind or heartbeat.retry(read_backlog, store) > LARGE_BATCH
            if schedule.is_due(is_behind):
                with metrics.BATCH_SECONDS.labels("snapshot").time():
                    heartbeat.retry(maintenance.refresh)
                schedule.done()
                if heartbeat.retry(analyst.stalled_for) > DROP_ANALYSES_AFTER:
                    log.warning("No `consume analyse` runs. The analyses are dropped until one does.")
                    heartbeat.retry(drop_analyses, store)


class _RefreshSchedule:
    """When to refresh the snapshot: often if there is time, and seldom during a backlog."""

    def __init__(self) -> None:
        self._asked_at = self._refreshed_at = time.monotonic()
        self._behind_at = self._took = 0.0

    def is_due(self, is_behind: bool) -> bool:
        self._asked_at = now = time.monotonic()
        if is_behind:
            self._behind_at = now
        since_refresh = now - self._refreshed_at
        if since_refresh <= max(REFRESH_SECONDS, REFRESH_PAUSE_FACTOR * self._took):
            return False
        # Waiting after a backlog leaves the last refresh of a replay to the replay, which ends with one.
        return now - self._behind_at > REFRESH_SECONDS or since_refresh > REFRESH_SECONDS_WHEN_BEHIND

    def done(self) -> None:
        self._refreshed_at = time.monotonic()
        self._took = self._refreshed_at - self._asked_at
