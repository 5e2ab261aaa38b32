"""Measures the source alone, from files to messages: in one process, and with reader processes."""

import resource
import time
from contextlib import closing
from pathlib import Path

from credstream.bus.inprocess import InProcessBus
from credstream.core.topics import Topic, parse_topic
from credstream.daemon.supervision.readers import ReaderPool
from credstream.daemon.supervision.supervisor import Supervisor
from credstream.runtime.process import collect_garbage_rarely
from credstream.sources.archives import Archives
from credstream.sources.publisher import Publisher

from .inputs import TWEETS, real_archives
from .measuring import heading, show

TOPICS = [parse_topic("mixed=police,$aapl,love,que,東京")]


class Discarding(InProcessBus):
    def publish(self, partition: int, value: bytes) -> None:
        pass


def clocks() -> tuple[float, float, float]:
    """Wall time, this process's CPU time, and the CPU time of its ended children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time(), children.ru_utime + children.ru_stime


def measure(name: str, paths: list[Path], topics: list[Topic], count: int) -> None:
    archives, publisher, before = Archives(paths), Publisher(Discarding(), topics), clocks()
    with Supervisor(60) as supervisor, closing(ReaderPool(publisher.packer, count, supervisor)) as readers:
        archives.pack_with(readers)
        for entry in archives:
            publisher.publish(entry)
        publisher.flush(0)
    posts = publisher.ledger.read - publisher.ledger.notices
    wall, own, children = ((end - start) / posts for start, end in zip(before, clocks(), strict=True))
    show(name, count, 1 / wall, f"{own * 1e6:.1f}", f"{children * 1e6:.1f}")


def main() -> None:
    collect_garbage_rarely()
    heading("Input", "Readers", "Posts/s", "CPU µs a post, parent", "readers")
    for count in 0, 1, 2:
        measure("the archives", real_archives(), [], count)
    for name in "pheme-retweets.jsonl.zst", "streamgrab":
        measure(name, [TWEETS / name], [], 0)
        measure(f"{name}, with a topic", [TWEETS / name], TOPICS, 0)


if __name__ == "__main__":
    main()
