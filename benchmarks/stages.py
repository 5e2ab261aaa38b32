"""CPU microseconds per post for each stage, run one after another; then one consumer against two."""

import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice

import psutil

from credstream.consumers.analyses import ANALYSES
from credstream.consumers.analyst import Analyst
from credstream.consumers.ingest import Ingest
from credstream.consumers.maintenance.steps import Maintenance
from credstream.consumers.scoring.scorer import Scorer
from credstream.daemon.connecting import open_bus
from credstream.models.serving import load_bundle
from credstream.runtime.process import collect_garbage_rarely
from credstream.runtime.settings import KafkaSettings, Settings
from credstream.sources.archives import Archives
from credstream.sources.publisher import Publisher
from credstream.store.counters import read_ledger
from credstream.store.log import read_backlog
from credstream.store.opening import open_store

from .inputs import real_archives
from .measuring import CREDSTREAM, BackEnd, back_ends, heading, measure, show

STAGES = (
    "read and normalise",
    "match and publish",
    "ingest",
    "score",
    "analyse",
    "compact",
    "mongod",
    "java",
)
ROUND = 7000  # fits the in-process bus, even if all are retweets


def cpu_per_post(back_end: BackEnd) -> dict[str, float]:
    spent: Counter[str] = Counter()
    servers = psutil.Process().children() if back_end.bus_options else []

    @contextmanager
    def timing(stage: str, clock: Callable[[], float] = time.process_time) -> Iterator[None]:
        started = clock()
        yield
        spent[stage] += clock() - started

    def server_seconds() -> Counter[str]:
        return Counter({server.name(): sum(server.cpu_times()[:2]) for server in servers})

    kafka = KafkaSettings(hosts=back_end.bus_options[1]) if back_end.bus_options else None
    with (
        open_store(back_end.new_store(), create=True) as store,
        open_bus(store, Settings(kafka=kafka)) as bus,
        closing(Ingest(store, bus)) as ingest,
        closing(bus.subscribe("score")) as subscription,
    ):
        models, entries, before = load_bundle(), iter(Archives(real_archives())), server_seconds()
        publisher, scorer = Publisher(bus, []), Scorer(store, lambda: models, subscription=subscription)
        while True:
            with timing("read and normalise"):
                batch = list(islice(entries, ROUND))
            if not batch:
                break
            with timing("match and publish"):
                for entry in batch:
                    publisher.publish(entry)
                publisher.flush(seconds=30 if kafka else 0)
            with timing("ingest"):
                while read_ledger(store).read < publisher.ledger.read:
                    ingest.step()
            with timing("score"):
                while read_backlog(store):
                    scorer.step()
        with timing("analyse"):
            Analyst(store, ANALYSES).catch_up()
        with timing("compact"):
            Maintenance(store).finish()
        spent += server_seconds() - before
    return {stage: seconds / publisher.ledger.read * 1e6 for stage, seconds in spent.items()}


def rates_with(consumers: int, back_end: BackEnd) -> Iterator[float]:
    """Each role by itself works off everything, timed over the middle of the work."""
    location = back_end.new_store()
    options = back_end.options(location)
    measure(["replay", *real_archives(), "--publish-only", *options])
    with open_store(location) as store:
        posts = sum(1 for _ in Archives(real_archives()))
        for role in "ingest", "score":
            backlog = read_backlog(store)

            def share_done(role: str = role, backlog: int = backlog) -> float:
                ledger = read_ledger(store)
                return (
                    1 - read_backlog(store) / backlog
                    if role == "score"
                    else (ledger.stored + ledger.duplicate) / posts
                )

            running = [subprocess.Popen([CREDSTREAM, "consume", role, *options]) for _ in range(consumers)]
            try:
                (start, first), (end, last), _ = (_reach(share, share_done) for share in (0.25, 0.9, 1))
            finally:
                for each in running:
                    each.terminate()
                    each.wait()
            yield (last - first) * posts / (end - start)


def _reach(share: float, share_done: Callable[[], float]) -> tuple[float, float]:
    while (done := share_done()) < share:
        time.sleep(0.05)
    return time.perf_counter(), done


def main() -> None:
    collect_garbage_rarely()
    with back_ends() as both:
        costs = [cpu_per_post(each) for each in both]
        heading("CPU µs per post", *(each.name for each in both))
        for stage in STAGES:
            show(stage.replace("java", "Kafka broker"), *(each.get(stage, "") for each in costs))
        show("all", *(sum(each.values()) for each in costs))
        heading("Consumers", "Ingest, posts/s", "Score, posts/s")
        for consumers in 1, 2:
            show(consumers, *rates_with(consumers, both[1]))


if __name__ == "__main__":
    main()
