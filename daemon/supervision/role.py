"""A role is one loop of the pipeline. This has its interface, and the kind that runs as a thread."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import wait

from ...core.errors import CredstreamError
from ...runtime.heartbeat import Heartbeat, Report, Stopped
from ...runtime.threads import in_background


class Role(ABC):
    name: str

    @abstractmethod
    def report(self) -> Report: ...

    @abstractmethod
    def check(self, hang_timeout: float) -> None:
        """Restarts the role if it has died or hangs. Raises if it cannot be restarted."""

    @abstractmethod
    def ask_to_stop(self) -> None: ...

    @abstractmethod
    def join(self, seconds: float) -> None: ...


class ThreadRole(Role):
    def __init__(self, name: str, work: Callable[[Heartbeat], None], *, may_wait: bool = False) -> None:
        """`may_wait` is for work that can rightly be silent for long, such as reading a pipe."""
        self.name = name
        self._may_wait = may_wait
        self._heartbeat = Heartbeat()
        self._outcome = in_background(name, lambda: work(self._heartbeat))

    @property
    def finished(self) -> bool:
        return self._outcome.done()

    def report(self) -> Report:
        silent_for = 0.0 if self._may_wait or self.finished else self._heartbeat.silent_for()
        return Report(self.name, silent_for, self._heartbeat.waiting_for)

    def check(self, hang_timeout: float) -> None:
        if self.finished and not isinstance(self._outcome.exception(), Stopped):
            self._outcome.result()
        if self.report().silent_for > hang_timeout:
            raise CredstreamError(
                f"The {self.name} role has hung for {hang_timeout:g} s. All that it committed is safe."
            )

    def ask_to_stop(self) -> None:
        self._heartbeat.stopping.set()

    def join(self, seconds: float) -> None:
        wait([self._outcome], seconds)
