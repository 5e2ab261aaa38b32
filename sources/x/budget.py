"""The daily spending limit. Costs are in units of one post's price, and X's billing day is the UTC day."""

import threading
from collections.abc import Callable, Iterable
from math import inf

import msgspec

from ...core.fields import DAY, now, to_datetime
from ..formats.v2 import Envelope, Includes
from ..formats.values import PARSE_ERRORS, Wire, WireId

POST, USER = 1, 2
"""The cost of a post and of a user: $0.005 and $0.010."""
COUNT_REQUEST = 1


class _Resource(Wire):
    id: WireId = None


_decode_resource = msgspec.json.Decoder(_Resource).decode


def cost_of(envelope: Envelope) -> int:
    """The most that X may charge for a line or a page: it only "normally" waives repeats within a day."""
    included = envelope.includes or Includes()
    posts = (*envelope.posts(), *included.tweets, *included.posts)
    return POST * _distinct(posts) + USER * _distinct(included.users)


def in_dollars(cost: float) -> str:
    return f"${0.005 * max(cost, 0):,.2f}"


def _distinct(resources: Iterable[msgspec.Raw]) -> int:
    ids: set[object] = set()
    for raw in resources:
        try:
            ids.add(_decode_resource(raw).id or object())
        except PARSE_ERRORS:
            ids.add(object())
    return len(ids)


class Budget:
    """Counts what was spent today against `limit`, where None is no limit. Thread-safe."""

    def __init__(self, limit: int | None, clock: Callable[[], int] = now) -> None:
        self.limit = limit
        self._clock = clock
        self._lock = threading.Lock()
        self._day = self._spent = 0

    def today(self) -> tuple[str, int]:
        """The date, and what was spent on it."""
        with self._lock:
            self._reset_at_midnight()
            return to_datetime(self._day * DAY).date().isoformat(), self._spent

    @property
    def spent(self) -> int:
        return self.spend(0)

    @property
    def left(self) -> float:
        return inf if self.limit is None else self.limit - self.spent

    def spend(self, cost: int) -> int:
        """Adds a cost, and returns today's total."""
        with self._lock:
            self._reset_at_midnight()
            self._spent += cost
            return self._spent

    def restore(self, day: str, spent: int) -> None:
        """Takes over what an earlier run had spent, if that was today."""
        today, counted = self.today()
        if day == today:
            self.spend(max(spent - counted, 0))

    def _reset_at_midnight(self) -> None:
        if (day := self._clock() // DAY) > self._day:
            self._day, self._spent = day, 0
