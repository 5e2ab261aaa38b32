"""Waits for something that happens on another thread or in another process."""

import time


def eventually(condition, seconds=60, every=0.05):
    """Polls `condition`, and returns its first true result. The time limit only ends a failing test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result
