"""A replay into SQLite that is killed again and again, and each time started afresh on a longer file."""

import random
import signal
import subprocess
import time
from collections import Counter

import psutil

from credstream.store.counters import read_ledger
from credstream.store.log import read_backlog
from credstream.store.opening import open_store
from tests.made_up.tweets import as_lines
from tests.support.commands import has_ended, replay, start
from tests.support.waiting import eventually

BURST = 600


def run(folder, load, faults, seed):
    rng, fired = random.Random(seed), Counter()
    archive, location = folder / "archive.jsonl", str(folder / "chaos.db")
    with open_store(location, create=True) as store:
        while fired.total() < faults:
            with archive.open("ab") as file:
                file.write(as_lines(load.burst(BURST)))
            target = ["replay", "scorer"][fired.total() % 2]
            posts = sum("delete" not in record for record in load.records)
            if unfinished := _kill(target, archive, posts, store, rng):
                fired[f"kill {target}"] += 1
                print(
                    f"{fired.total():4} kill {target:7} with {unfinished:6} unfinished: died of SIGKILL",
                    flush=True,
                )
    assert replay(archive, "--store", location)["read"] == len(load.records)
    return fired, load.verify(location)


def _kill(target, archive, posts, store, rng):
    """Returns how much was unfinished, or 0 if the replay was done before the fault."""
    before = read_ledger(store)

    def not_ingested():
        ledger = read_ledger(store)
        return posts - (ledger.stored + ledger.duplicate - before.stored - before.duplicate)

    command = start("replay", archive, "--store", store.name, stdout=subprocess.DEVNULL)
    try:
        scorer, *_ = eventually(psutil.Process(command.pid).children, every=0.005)
        # The new posts are at the end of the file, so the fault comes while that is stored or scored.
        left = min(posts, rng.choice([1, 10 * BURST]))
        eventually(lambda: not_ingested() < left, every=0.005)
        time.sleep(rng.uniform(0, 0.2))
        unfinished = not_ingested() + read_backlog(store)
        if not unfinished or has_ended(scorer):
            assert command.wait(120) == 0
        elif target == "replay":
            command.kill()
            assert command.wait() == -signal.SIGKILL
            eventually(lambda: has_ended(scorer), seconds=10)
        else:
            scorer.kill()
            assert command.wait(120) == 0
    finally:
        command.kill()
    return unfinished
