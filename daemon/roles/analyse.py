"""The role that finds stories and groups. A thread beside it matches the stories to fact checks."""

import logging
import threading
import time
from concurrent.futures import wait

from ...consumers import analyst as slices
from ...consumers.analyses import ANALYSES
from ...consumers.analyses.analyst import Analyst, StallDetector
from ...consumers.analyses.factchecks import Matcher
from ...consumers.followers import enrol_followers
from ...consumers.following import Loop
from ...runtime.heartbeat import Heartbeat, Stopped
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.analyses.factchecks import read_catalogue
from ...store.analyses.post_segments import is_analysed
from ...store.base import Store
from ...store.opening import open_store
from ...store.slices import read_joined
from .pace import IDLE_PAUSE, Pace

log = logging.getLogger(__name__)

PAUSE = 0.25
"""The least time from one batch to the next. A larger batch costs less for each post."""
TAKE_OVER_AFTER = 5.0
"""An analyst that stands by takes over when work has waited this many seconds for the other."""
MATCHER_PAUSE = 2.0
MATCHER_REST_FACTOR = 10
"""The matcher rests at least this many times as long as its last scan of the stories took."""


def run(settings: Settings, heartbeat: Heartbeat) -> None:
    """Only one analyst works at a time. One that finds another at work stands by until that one stalls."""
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
    loop, pace = Loop(analyst), Pace(PAUSE)
    schedule = slices.Schedule(slices.Analyst(analyst.store, ANALYSES))
    heartbeat.retry(lambda: enrol_followers(analyst.store))
    while not heartbeat.retry(lambda: analyst.is_overtaken):
        started = time.monotonic()
        pace.note(heartbeat.retry(loop.step))
        pace.note(heartbeat.retry(schedule.step))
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
    """Matches whenever the stories or the fact checks have changed. A failure does not stop the analyst."""
    with heartbeat.retry(lambda: open_store(settings.store)) as store:
        matcher, matched, rest = Matcher(store, heartbeat), None, 0.0
        while True:
            heartbeat.sleep(max(rest, MATCHER_PAUSE))
            try:
                state = heartbeat.retry(lambda: (read_catalogue(store), read_joined(store)))
                if is_working.is_set() and state != matched:
                    heartbeat.retry(matcher.catch_up)
                    matched, rest = state, MATCHER_REST_FACTOR * matcher.scan_seconds
            except Stopped:
                return
            except Exception:
                log.exception("Cannot match stories to fact checks. Trying again in a minute.")
                rest = 60
