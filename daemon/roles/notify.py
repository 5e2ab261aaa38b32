"""The role that queues and sends notices. It has a process of its own, so no receiver can slow the others."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager

from ...core.fields import now
from ...core.plurals import counted
from ...runtime.heartbeat import Heartbeat, Stopped
from ...runtime.settings import Settings
from ...runtime.threads import in_background
from ...store.base import Store
from ...store.info import read_info
from ...store.log import Cursors
from ...store.notices import open_outbox, read_receiver
from ...store.opening import open_store
from ...store.slices import read_joined
from ..notices.finding import Finder
from ..notices.messages import MessageBuilder
from ..notices.sending import Sender, Service, load_services

log = logging.getLogger(__name__)

FIND_PAUSE, SEND_PAUSE = 2.0, 0.5
PAUSE_FACTOR, LONGEST_PAUSE = 10, 60.0
"""The finder pauses this many times as long as its last search took."""
IDLE_SECONDS = 15.0
"""With no new posts or analyses, it still looks this often, since fact checks are matched a little later."""
FINAL_RETRY_MILLIS = 2000
"""A command that ends gives up on a receiver at the first failure after this long."""


def run(settings: Settings, heartbeat: Heartbeat) -> None:
    with heartbeat.retry(open_store, settings.store) as store:
        senders = []
        for service, receiver_id in heartbeat.retry(_register_receivers, store, settings):
            name, own_heartbeat = f"notify-{service.number}", Heartbeat(heartbeat.stopping)
            senders.append(in_background(name, _keep_sending, settings, service, receiver_id, own_heartbeat))
        try:
            _keep_finding(store, settings, heartbeat)
        finally:
            heartbeat.stopping.set()
            wait(senders)  # A message that is cut off now would be sent again.


def finish(settings: Settings, heartbeat: Heartbeat) -> None:
    """Queues and sends the last notices of a command that ends. It gives up on a receiver that is down."""
    with heartbeat.retry(open_store, settings.store) as store:
        receivers = heartbeat.retry(_register_receivers, store, settings)
        heartbeat.retry(Finder(store, settings.watches).queue_notices)
        for service, receiver_id in receivers:
            sender = Sender(store, service, receiver_id, MessageBuilder(settings))
            until = now() + FINAL_RETRY_MILLIS
            while waiting := heartbeat.retry(sender.waiting):
                if heartbeat.retry(read_receiver, store, receiver_id).failed_at > until:
                    break
                if not heartbeat.retry(sender.step, at_once=True):
                    heartbeat.sleep(0.1)
            if waiting:
                log.warning(
                    "%s did not reach %r. The next command with this store and --notify sends them.",
                    counted(waiting, "notice"),
                    service,
                )


def _register_receivers(store: Store, settings: Settings) -> list[tuple[Service, str]]:
    store_id = read_info(store).store_id
    receivers = [(service, service.receiver_id(store_id)) for service in load_services(settings.notify)]
    open_outbox(store, [receiver_id for _, receiver_id in receivers])
    return receivers


def _keep_finding(store: Store, settings: Settings, heartbeat: Heartbeat) -> None:
    finder = Finder(store, settings.watches)
    seen, looked_at = None, 0.0
    while True:
        state = heartbeat.retry(Cursors, store).revision, heartbeat.retry(read_joined, store)
        started = time.monotonic()
        if state != seen or started > looked_at + IDLE_SECONDS:
            with _logging_failures("look for new notices", heartbeat):
                heartbeat.retry(finder.queue_notices)
            seen, looked_at = state, time.monotonic()
        pause = max(PAUSE_FACTOR * (time.monotonic() - started), FIND_PAUSE)
        _pause(heartbeat, min(pause, LONGEST_PAUSE))


def _keep_sending(settings: Settings, service: Service, receiver_id: str, heartbeat: Heartbeat) -> None:
    while True:
        with (
            _logging_failures(f"send to {service!r}", heartbeat),
            heartbeat.retry(open_store, settings.store) as store,
        ):
            sender = Sender(store, service, receiver_id, MessageBuilder(settings))
            while True:
                has_sent = heartbeat.retry(sender.step)
                heartbeat.sleep(0 if has_sent else SEND_PAUSE)


@contextmanager
def _logging_failures(doing: str, heartbeat: Heartbeat) -> Iterator[None]:
    """A role that keeps failing would end the whole command, and notices are not worth that."""
    try:
        yield
    except Stopped:
        raise
    except Exception:
        log.exception("Cannot %s. Trying again in a minute.", doing)
        _pause(heartbeat, 60)


def _pause(heartbeat: Heartbeat, seconds: float) -> None:
    """It beats meanwhile, or a long pause would count as a hang."""
    until = time.monotonic() + seconds
    heartbeat.wait_until(lambda: time.monotonic() >= until, 0.25)
