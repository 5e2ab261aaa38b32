"""How often a role looks for work."""

import time

IDLE_PAUSE = 0.45
IDLE_AFTER = 3.0


class Pace:
    """The pause between two looks. It grows once there has been no work for a while, so idling is cheap."""

    def __init__(self, while_busy: float) -> None:
        self._while_busy = while_busy
        self._worked_at = time.monotonic()

    @property
    def seconds(self) -> float:
        return IDLE_PAUSE if time.monotonic() - self._worked_at > IDLE_AFTER else self._while_busy

    def note(self, work: int) -> None:
        """Takes the amount of work that a step found."""
        if work:
            self._worked_at = time.monotonic()
