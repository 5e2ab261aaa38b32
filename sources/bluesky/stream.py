"""Reads Jetstream onto the bus, and advances the saved cursor only past events that are safely stored."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future

from msgspec import structs
from websockets.sync.client import ClientConnection

from ...core.errors import CredstreamError
from ...core.fields import now
from ...core.items import Entry, Item
from ...runtime.retry import Backoff, RetryableError
from ..formats import jetstream
from ..formats.values import PARSE_ERRORS, damaged
from ..live.source import Sender, SourceStatus, raise_if_failed
from .jetstream import CatchingUp, Cursor, Refused, connection
from .lookups import Lookups
from .timing import RETRY, Timing

_ORIGIN = "Bluesky stream"
_TICK_SECONDS = 0.1
# What is sent between two checkpoints must fit well into what the bus takes without waiting.
_CHECKPOINT_BYTES = 8 * 2**20
_CHECKPOINT_ITEMS = 2000


class BlueskyStream:
    def __init__(
        self, cursor: Cursor, lookups: Lookups, status: SourceStatus, sender: Sender, timing: Timing
    ) -> None:
        self.durable = structs.replace(cursor.state(), checks=lookups.mark(cursor.state()))
        """The state as of the last checkpoint, which is safe to save and to resume from."""
        self.threads: tuple[Future[None], ...] = ()
        self._cursor = cursor
        self._catching_up = CatchingUp(cursor.time)
        self._lookups = lookups
        self._status = status
        self._sender = sender
        self._timing = timing
        self._backoff = Backoff()
        self._stopping = status.heartbeat.stopping
        self._checkpoint_at = 0.0
        self._unsecured_bytes = 0

    def run(self) -> CredstreamError | None:
        """Reads until a stop or --max-posts. If Jetstream refuses the subscription, returns that error."""
        while not (self._stopping.is_set() or self._sender.has_max_posts):
            try:
                with connection(self._cursor) as socket:
                    self._status.opened()
                    self._read(socket)
            except RetryableError as failure:
                self._back_off(failure)
            except Refused as refusal:
                return refusal
        self._status.closed()
        return None

    def idle_until(self, condition: Callable[[], bool]) -> None:
        while not condition() and not self._stopping.wait(_TICK_SECONDS / 5):
            if time.monotonic() >= self._checkpoint_at:
                self.checkpoint()

    def checkpoint(self) -> None:
        """Sends what the outbox holds, waits until all that was sent is safe, and updates `durable`."""
        raise_if_failed(*self.threads)
        cursor = self._cursor.state()
        # Before `collect`, so that no progress is saved ahead of its results.
        checks = self._lookups.mark(cursor)
        self._send_all(self._lookups.outbox.collect())
        self._sender.flush()
        self.durable = structs.replace(self._lookups.resyncs.held_cursor or cursor, checks=checks)
        self._checkpoint_at, self._unsecured_bytes = time.monotonic() + self._timing.checkpoint, 0

    def _send_all(self, items: Iterable[Item]) -> None:
        for number, item in enumerate(items, 1):
            self._sender.send(Entry(item, _ORIGIN))
            if number % _CHECKPOINT_ITEMS == 0:
                self._sender.flush()

    def _back_off(self, failure: RetryableError) -> None:
        wait = self._backoff.after(failure)
        self._status.failed(failure, wait)
        until = time.monotonic() + wait / self._timing.speed
        self.idle_until(lambda: time.monotonic() >= until)

    def _read(self, socket: ClientConnection) -> None:
        opened_at = read_since = time.monotonic()
        silent_for, resyncs = 0.0, self._lookups.resyncs
        while not (self._stopping.is_set() or self._sender.has_max_posts):
            try:
                raw = socket.recv(_TICK_SECONDS, decode=False)
            except TimeoutError:
                if (silent_for := silent_for + _TICK_SECONDS) >= self._timing.stall:
                    raise RetryableError("stall", "Jetstream has gone silent.", RETRY) from None
            else:
                silent_for = 0
                self._take(raw)
            if time.monotonic() >= self._checkpoint_at or self._unsecured_bytes > _CHECKPOINT_BYTES:
                resyncs.count_reading(time.monotonic() - read_since)
                self._send_all(resyncs.settle())
                self.checkpoint()
                self._catching_up.note(self._cursor.time)
                read_since = time.monotonic()
                if read_since - silent_for - opened_at >= self._timing.steady:
                    self._backoff.reset()

    def _take(self, raw: bytes) -> None:
        try:
            frame = jetstream.decode(raw)
        except PARSE_ERRORS as error:
            frame = jetstream.Frame(damaged(error))
        if self._cursor.repeats(frame):
            return
        self._unsecured_bytes += len(raw) + 200
        self._lookups.saw(frame.item, is_on_topic=self._sender.send(Entry(frame.item, _ORIGIN, raw=raw)))
        if frame.resync:
            at = frame.time_us // 1000 if frame.time_us else now()
            self._lookups.resyncs.begin(frame.resync, at, before=self._cursor.state())
        for gap in self._cursor.advance(frame):
            self._sender.send(Entry(gap, _ORIGIN))
        if frame.error:
            said = ": ".join(filter(None, (frame.error, frame.message)))[:300]
            raise RetryableError("error_frame", f"Jetstream ended the stream ({said}).", RETRY)
