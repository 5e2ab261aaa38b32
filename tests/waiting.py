import time


def eventually(condition, seconds=60, every=0.05):
    """Returns the first true result. The limit is only there to end a failing test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result
