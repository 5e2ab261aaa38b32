"""Keeps a replay's server up for a moment after the end, so that open pages get the final totals."""

import math
import time

_SILENCE, _LONGEST_STAY = 6.0, 60.0
"""In seconds. An open page polls every two, so one that is silent for longer has closed or is done."""


class OpenPages:
    """Tracks whether the replay has ended, and when a page last said that it was waiting."""

    def __init__(self) -> None:
        self._ended_at = math.inf
        self._waiting_at = -math.inf

    @property
    def has_ended(self) -> bool:
        return self._ended_at < math.inf

    def announce_end(self) -> None:
        self._ended_at = time.monotonic()

    def note_waiting_page(self) -> None:
        self._waiting_at = time.monotonic()

    def has_seen_the_end(self) -> bool:
        """Whether the server may stop. It is true at once if no page is open."""
        return time.monotonic() > min(self._waiting_at + _SILENCE, self._ended_at + _LONGEST_STAY)
