"""The pages that watch a replay. Its server stays for a moment, so that they get the final totals."""

import math
import time

_SILENCE, _LONGEST_STAY = 6.0, 60.0
"""Seconds. An open page asks for the server's state every two."""


class Audience:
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
        """True at once if no page is open."""
        return time.monotonic() > min(self._waiting_at + _SILENCE, self._ended_at + _LONGEST_STAY)
