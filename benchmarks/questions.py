"""Times the commonest questions as whole commands, on a SQLite store of five million posts.

The store is replayed once, and kept under build/inputs.
"""

import os
import statistics
import subprocess
import time
from functools import partial

from . import inputs
from .commands import Subjects, kept_store
from .measuring import CREDSTREAM, heading, show

ROUNDS = 3
BUSY_DAY = ["--since", "2015-01-07", "--until", "2015-01-08"]


def seconds_and_megabytes(arguments: list[str]) -> tuple[float, float]:
    """The kernel reports the peak memory, since sampling would miss it in so short a run."""
    started = time.perf_counter()
    with subprocess.Popen([CREDSTREAM, *arguments], stdout=subprocess.DEVNULL) as command:
        _, status, usage = os.wait4(command.pid, 0)
    if status:
        raise SystemExit(f"credstream {arguments[0]} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    store = kept_store("five-million", partial(inputs.enlarged, 23))
    subjects = Subjects.of(store)
    questions = {
        "A much retweeted account": ["explain", "@flightradar24"],
        "The busiest account": ["explain", subjects.account],
        "The largest story": ["explain", subjects.story],
        "A post": ["explain", subjects.post],
        "A day's accounts": ["top", *BUSY_DAY],
        "A day's stories": ["stories", *BUSY_DAY],
        "All accounts by credibility": ["top"],
        "All accounts by retweets": ["top", "--by", "retweets_received"],
        "All stories": ["stories"],
        "All groups": ["groups"],
        "All links": ["links"],
    }
    heading(f"Median of {ROUNDS}", "Seconds", "Peak MB")
    for name, arguments in questions.items():
        runs = [seconds_and_megabytes([*arguments, "--store", store]) for _ in range(ROUNDS)]
        seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
        show(name, f"{seconds:.2f}", megabytes)


if __name__ == "__main__":
    main()
