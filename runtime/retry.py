"""Back-off for the requests of live sources. `Heartbeat.retry` covers the store and the bus."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

E = TypeVar("E", bound=BaseException)


@dataclass(frozen=True)
class Schedule:
    """How the wait grows from one failure to the next, in seconds."""

    first: float
    longest: float
    step: float | None = None
    """Added after each failure. Without one, the wait doubles."""

    def wait(self, earlier_failures: int) -> float:
        if self.step is None:
            return min(self.first * 2.0 ** min(earlier_failures, 64), self.longest)
        return min(self.first + self.step * earlier_failures, self.longest)


class RetryableError(Exception):
    """A connection or a request failed, and a later attempt may succeed."""

    def __init__(self, reason: str, detail: str, schedule: Schedule, at_least: float = 0) -> None:
        """`reason` is a short label for metrics and gaps. `at_least` is a wait that the server asked for."""
        super().__init__(detail)
        self.reason = reason
        self.schedule = schedule
        self.at_least = min(at_least, 3600)


class Backoff:
    """Counts consecutive failures, separately for each schedule."""

    def __init__(self) -> None:
        self._failures: Counter[Schedule] = Counter()

    def after(self, failure: RetryableError) -> float:
        """Counts the failure, and returns the seconds to wait."""
        earlier = self._failures[failure.schedule]
        self._failures[failure.schedule] += 1
        return max(failure.schedule.wait(earlier), failure.at_least)

    def reset(self, *, keeping: Schedule | None = None) -> None:
        """Forgets all failures, except those on the schedule `keeping`."""
        self._failures = Counter({keeping: self._failures[keeping]} if keeping else ())


def retrying(attempts: int, sleep: Callable[[float], None]) -> Retrying:
    """Repeats a call after each `RetryableError`, and raises the last one. Make a new one for each call."""
    backoff = Backoff()
    return Retrying(
        retry=retry_if_exception_type(RetryableError),
        wait=lambda attempt: backoff.after(failure_of(attempt, RetryableError)),
        stop=stop_after_attempt(attempts),
        sleep=sleep,
        reraise=True,
    )


def failure_of(attempt: RetryCallState, kind: type[E]) -> E:
    """The exception that ended one of tenacity's attempts."""
    error = attempt.outcome.exception() if attempt.outcome else None
    assert isinstance(error, kind)
    return error


def root_cause(error: BaseException) -> str:
    """The innermost message, such as "Connection refused", without what HTTP libraries wrap around it."""
    while deeper := error.__cause__ or error.__context__:
        error = deeper
    return str(error)[:200] or type(error).__name__
