"""Reads the store or Kafka with a time limit, for routes that must answer even when that server is down."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, NamedTuple, TypeVar

from ...core.errors import CredstreamError
from ...runtime.threads import in_background
from ...store.base import Store
from ...store.opening import open_store

T = TypeVar("T")
log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 3.0
"""This is well within Prometheus's default scrape timeout of ten seconds."""


class Answer(NamedTuple, Generic[T]):
    """Wraps a result, so that a result of None differs from no answer."""

    value: T


class Probe(Generic[T]):
    """Requests that overlap share one attempt, so an outage holds one thread and one connection."""

    def __init__(self, location: str, read: Callable[[Store], T]) -> None:
        self._location = location
        self._read = read
        self._attempt: Future[Answer[T] | None] | None = None
        self._last_problem: str | None = None

    async def ask(self) -> Answer[T] | None:
        """Returns None if the read fails or takes too long."""
        if self._attempt is None or self._attempt.done():
            self._attempt = in_background("web", self._try)
        done, _ = await asyncio.wait([asyncio.wrap_future(self._attempt)], timeout=TIMEOUT_SECONDS)
        return done.pop().result() if done else None

    def _try(self) -> Answer[T] | None:
        try:
            with open_store(self._location) as store:
                answer = Answer(self._read(store))
        except CredstreamError as error:
            if str(error) != self._last_problem:
                log.warning("%s", error)
            self._last_problem = str(error)
            return None
        self._last_problem = None
        return answer
