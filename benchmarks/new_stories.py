"""Measures how long a new story takes to show in the API, under `run` at 1,000 posts/s.

    python -m benchmarks.new_stories

A loopback Jetstream sends Ferguson's texts for a minute. Every ten seconds, three accounts post a new claim.
"""

import json
import os
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from itertools import cycle
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import psutil

from credstream.core.fields import now
from deploy.services.service import free_port
from tests.made_up.stories import random_texts
from tests.made_up.streams import sky_post
from tests.support.fake_servers import FakeAppView, FakeJetstream

from .inputs import lines
from .measuring import CREDSTREAM, heading, show, total
from .stories import FERGUSON
from .streams import wait_for

RATE, SECONDS, AUTHORS = 1000, 60, 2000
CLAIMS = dict(zip(range(10, SECONDS, 10), random_texts(SECONDS), strict=False))
"""By the second in which each is posted."""


def send(jetstream, texts, started):
    for second in range(SECONDS):
        time.sleep(max(started + second - time.monotonic(), 0))
        for place in range(RATE):
            number = second * RATE + place
            text = CLAIMS[second] if second in CLAIMS and place < 3 else next(texts)
            jetstream.add(sky_post(number, f"{text} #tea", number % AUTHORS, at=now()))


def watch(port, started, process):
    """Prints each claim's wait once a search lists its story."""

    def is_listed(claim):
        time.sleep(1)
        address = f"http://127.0.0.1:{port}/api/stories?search={claim.split()[0]}"
        with suppress(OSError), urlopen(address) as answer:  # It fails until the first analysis.
            return bool(json.load(answer)["stories"])
        return False

    heading("Posted in second", "Listed after, s", "The daemon's CPU seconds so far")
    for second, claim in CLAIMS.items():
        time.sleep(max(started + second - time.monotonic(), 0))
        wait_for(partial(is_listed, claim), process)
        cpu = total(process, lambda each: sum(each.cpu_times()[:2]))
        show(second, time.monotonic() - started - second, cpu)


def main():
    texts, port = cycle([json.loads(line)["text"] for line in lines([FERGUSON])]), free_port()
    with TemporaryDirectory() as folder, FakeJetstream() as jetstream, FakeAppView() as api:
        command = [CREDSTREAM, "run", "--source=bluesky", "--topic=tea=#tea", f"--port={port}"]
        command += [f"--bluesky-jetstream-url={jetstream.url}", f"--bluesky-api-url={api.url}"]
        command.append("--store=live.db")
        clean = {name: value for name, value in os.environ.items() if not name.startswith("CREDSTREAM_")}
        with psutil.Popen(command, stdout=subprocess.DEVNULL, env=clean, cwd=folder) as process:
            try:
                wait_for(lambda: bool(jetstream.queries), process)
                started = time.monotonic()
                threading.Thread(target=send, args=(jetstream, texts, started), daemon=True).start()
                watch(port, started, process)
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
