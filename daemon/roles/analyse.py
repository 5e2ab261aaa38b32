"""The role that finds stories and groups. A thread beside it matches the stories to fact checks."""

import logging
import time
from concurrent.futures import wait

from ...consumers.analyses import ANALYSES
from ...consumers.analyses.factchecks import FactCheckMatcher
from ...consumers.analyst import Analyst, Schedule
from ...runtime.heartbeat import Heartbeat, Stopped
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.analyses.factchecks import read_catalogue
from ...store.opening import open_store
from ...store.slices import read_joined
from .pace import Pace

log = logging.getLogger(__name__)

PAUSE = 0.25
"""The least time from one step to the next. A larger step costs less for each post."""
MATCHER_PAUSE = 2.0
MATCHER_REST_FACTOR = 10
"""The matcher rests at least this many times as long as its last upkeep took."""


def run(settings: Settings, heartbeat: Heartbeat) -> None:
    """Several analysts share the work."""
    matcher = in_background("match", lambda: _run_matcher(settings, Heartbeat(heartbeat.stopping)))
    try:
        with heartbeat.retry(lambda: open_store(settings.store)) as store:
            schedule = Schedule(Analyst(store, ANALYSES), lambda _: heartbeat.beat())
            pace = Pace(PAUSE)
            while True:
                started = time.monotonic()
                pace.note(heartbeat.retry(schedule.step))
                heartbeat.sleep(max(started + pace.seconds - time.monotonic(), 0))
    except Stopped:
        wait([matcher])  # Python can abort if it exits while a thread is inside ONNX Runtime.
        raise


def _run_matcher(settings: Settings, heartbeat: Heartbeat) -> None:
    """Matches whenever the stories or the fact checks have changed. A failure does not stop the analyst."""
    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        matcher, matched, rest = FactCheckMatcher(store, heartbeat), None, 0.0
        while True:
            heartbeat.sleep(max(rest, MATCHER_PAUSE))
            try:
                state = heartbeat.retry(lambda: (read_catalogue(store), read_joined(store)))
                if state != matched:
                    heartbeat.retry(matcher.catch_up)
                    matched, rest = state, MATCHER_REST_FACTOR * matcher.upkeep_seconds
            except Stopped:
                return
            except Exception:
                log.exception("Cannot match stories to fact checks. Trying again in a minute.")
                rest = 60
