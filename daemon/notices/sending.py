"""Takes the outbox's notices to one receiver, through apprise.

An address is a secret, so messages name a receiver by its place among the options, and by its service.
"""

import hashlib
import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import apprise

from ...core.errors import CredstreamError
from ...core.fields import HOUR, now
from ...core.plurals import counted
from ...queries.database import open_database
from ...runtime import metrics
from ...runtime.retry import Schedule
from ...store import notices as outbox
from ...store.base import Store
from ...store.notices import Notice, Receiver
from .messages import Message, MessageBuilder, as_markdown

log = logging.getLogger(__name__)

SINGLE_MESSAGES = 3
"""How many messages an hour go out at once. After those, notices are collected into digests."""
DIGEST_PAUSES = Schedule(15, 900)
"""The pause before a digest doubles with each further message of the past hour."""
RETRY = Schedule(1, 30)
ANSWER_SECONDS, SEND_SECONDS = 15, 20
CLAIM_MILLIS = 30_000
"""Other senders leave a receiver alone for this long after one has begun a message."""
_MOST_IN_A_DIGEST, _LEAST_IN_A_DIGEST, _CHARACTERS_EACH = 25, 5, 400


@dataclass(frozen=True)
class Service:
    """One --notify address."""

    number: int
    plugin: apprise.NotifyBase
    id_source: bytes

    def __repr__(self) -> str:
        return f"receiver {self.number} ({self.plugin.service_name})"

    def receiver_id(self, store_id: str) -> str:
        """The hash is slow, because the address may hold a password that could be guessed."""
        return hashlib.scrypt(self.id_source, salt=store_id.encode(), n=2**14, r=8, p=1, dklen=12).hex()

    def send(self, message: Message) -> str | None:
        """Returns None if the message was taken, and otherwise why not, without apprise's own words."""
        body, form = message.body, apprise.NotifyFormat.TEXT
        if self.plugin.resolve_format(form) == apprise.NotifyFormat.MARKDOWN:
            # apprise would escape the links, and then they could not be clicked.
            body, form = as_markdown(body), apprise.NotifyFormat.MARKDOWN
        result = apprise.Apprise(self.plugin).notify(
            body, message.title, body_format=form, timeout=SEND_SECONDS
        )
        if result:
            return None
        status = re.search(r"error=(\d{3})\b", " ".join(each.message for each in result.logs()))
        if status:
            return f"it answered with HTTP {status[1]}"
        return "it cannot be reached, or refused the login"


def load_services(addresses: Sequence[str]) -> list[Service]:
    for name in "apprise", "urllib3":  # Both would log addresses.
        logging.getLogger(name).propagate = False
    services = []
    for number, address in enumerate(dict.fromkeys(map(str.strip, addresses)), 1):
        try:
            plugin = apprise.Apprise.instantiate(address)
        except ValueError:
            plugin = None
        if plugin is None:
            raise CredstreamError(
                f"apprise cannot use --notify address {number}. Write it like json://HOST:PORT/PATH or "
                "mailto://USER:PASSWORD@HOST, or paste a Slack or Discord webhook's address."
            )
        if plugin.overflow_mode == apprise.OverflowMode.UPSTREAM:
            # The service would refuse a long message each time, and all later ones would wait behind it.
            plugin.overflow_mode = apprise.OverflowMode.SPLIT
        # With apprise's 4 s, a slow receiver would get the same message for ever.
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, ANSWER_SECONDS)
        services.append(Service(number, plugin, address.encode(errors="replace")))
    return services


class Sender:
    """Several senders may serve one receiver. Each needs a thread and a store connection of its own."""

    def __init__(self, store: Store, service: Service, receiver_id: str, builder: MessageBuilder) -> None:
        self._store = store
        self._service = service
        self._id = receiver_id
        self._builder = builder
        self._digest_size = min(
            max(service.plugin.body_maxlen // _CHARACTERS_EACH, _LEAST_IN_A_DIGEST), _MOST_IN_A_DIGEST
        )
        self._retry_at = 0.0
        self._outcome: Callable[[Receiver], bool] | None = None
        """Of the last attempt, until the store has it. An outage must not make it send that message again."""
        self._failures = 0

    def waiting(self) -> int:
        waiting = outbox.last_number(self._store) - outbox.read_receiver(self._store, self._id).sent
        metrics.NOTICES_WAITING.labels(self._service.number).set(waiting)
        return waiting

    def step(self, *, at_once: bool = False) -> bool:
        """Sends the next message if it is due, and returns whether it did. `at_once` waits for no digest."""
        self._record_outcome()
        if time.monotonic() < self._retry_at or not self.waiting():
            return False
        receiver = outbox.change_receiver(self._store, self._id, partial(_claim, at_once=at_once))
        if receiver is None:
            return False
        waiting = outbox.notices_after(self._store, receiver.sent)
        is_quiet = len(receiver.sent_at) + len(_first_events(waiting, SINGLE_MESSAGES + 1)) <= SINGLE_MESSAGES
        events = _first_events(waiting, 1 if is_quiet else self._digest_size)
        taken = [notice for event in events for notice in event]
        with open_database(self._store) as db:
            message = self._builder.message(db, events)
        is_sent = message is None or self._deliver(message)
        sent = max((each.number for each in taken), default=0)
        # The rest of a digest that was too long follows without a pause.
        is_counted = message is not None and (is_quiet or len(taken) == len(waiting))
        self._outcome = partial(_note_sent, sent=sent, is_counted=is_counted) if is_sent else _note_failure
        self._record_outcome()
        return is_sent

    def _record_outcome(self) -> None:
        if self._outcome:
            outbox.change_receiver(self._store, self._id, self._outcome)
            self._outcome = None

    def _deliver(self, message: Message) -> bool:
        refusal = self._service.send(message)
        metrics.NOTICE_MESSAGES.labels(self._service.number, "failed" if refusal else "sent").inc()
        if refusal is None:
            log.info("Sent %s to %r.", counted(message.notices, "notice"), self._service)
            self._failures = 0
            return True
        if not self._failures:
            log.warning("Cannot send to %r: %s. Its notices wait in the store.", self._service, refusal)
        self._retry_at = time.monotonic() + RETRY.wait(self._failures)
        self._failures += 1
        return False


def _claim(receiver: Receiver, at_once: bool) -> bool:
    moment = now()
    receiver.sent_at = tuple(at for at in receiver.sent_at if moment - HOUR < at <= moment)
    digests = len(receiver.sent_at) - SINGLE_MESSAGES
    if digests >= 0 and not at_once:
        due = receiver.sent_at[-1] + 1000 * DIGEST_PAUSES.wait(digests)
        if moment < due:
            return False
    if abs(moment - receiver.claimed_at) < CLAIM_MILLIS:
        return False
    receiver.claimed_at = receiver.tried_at = moment
    return True


def _note_failure(receiver: Receiver) -> bool:
    receiver.failed_at, receiver.claimed_at = now(), 0
    return True


def _note_sent(receiver: Receiver, sent: int, is_counted: bool) -> bool:
    receiver.sent, receiver.claimed_at = max(receiver.sent, sent), 0
    if is_counted:
        receiver.sent_at += (now(),)
    return True


def _first_events(notices: Sequence[Notice], most: int) -> list[list[Notice]]:
    """The leading notices that make up at most so many events. All notices of one watch make one."""
    events: dict[str, list[Notice]] = {}
    for notice in notices:
        name = notice.watch or notice.id
        if name not in events and len(events) == most:
            break
        events.setdefault(name, []).append(notice)
    return list(events.values())
