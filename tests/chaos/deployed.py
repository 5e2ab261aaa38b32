"""Three ingest consumers, two scorers and two analysts on real Kafka and MongoDB."""

import json
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from kafka import KafkaAdminClient, errors

from credstream.consumers.maintenance.cleaner import Cleaner
from credstream.core.errors import Unavailable
from credstream.store import slices
from credstream.store.counters import read_ledger
from credstream.store.info import read_info
from credstream.store.log import Cursors, read_backlog
from credstream.store.opening import open_store
from credstream.store.schema import ACCOUNTS
from deploy.services import Kafka, MongoDB
from tests.chaos.load import PROLIFIC, REMOVAL
from tests.made_up.tweets import as_lines
from tests.support.commands import start
from tests.support.waiting import eventually

ROLES = ["ingest", "ingest", "ingest", "score", "score", "analyse", "analyse"]
KILLS = ["kill ingest", "kill score", "kill analyse"]
FAULTS = [*KILLS, "freeze ingest", "kill kafka", "kill mongodb", "freeze score", "freeze analyse"]
BACKLOGS = {"score": read_backlog, "analyse": slices.read_backlog}
BURST = 1200


class Deployment:
    def __init__(self, folder, load, seed, stack):
        self.load, self.rng, self.fired = load, random.Random(seed), Counter()
        self.servers = {
            "kafka": stack.enter_context(Kafka(folder / "kafka")),
            "mongodb": stack.enter_context(MongoDB(folder / "mongodb")),
        }
        self.location = self.servers["mongodb"].url("chaos")
        self.store = stack.enter_context(open_store(self.location, create=True))
        self.log = stack.enter_context((folder / "consumers.log").open("wb"))
        address = self.servers["kafka"].address
        self.admin = stack.enter_context(closing(KafkaAdminClient(bootstrap_servers=address)))
        self.options = ["--store", self.location, "--kafka", address, "--kafka-partitions", 6]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.log}
        self.publisher = start("replay", "-", "--publish-only", "--json", *self.options, **pipes)
        self.consumers = [self.start(role) for role in ROLES]
        stack.callback(lambda: [(each.kill(), each.wait()) for each in [self.publisher, *self.consumers]])

    def start(self, role):
        return start("consume", role, *self.options, stderr=self.log)

    def members(self, role):
        group = f"credstream-{read_info(self.store).store_id}-{role}"
        described = self.admin.describe_groups([group])[group]
        return len(described["members"]) if described["group_state"] == "Stable" else None

    def wait_for(self, condition):
        def attempt():
            ended = [each.args for each in [self.publisher, *self.consumers] if each.poll() is not None]
            assert not ended, f"{ended} ended:\n{Path(self.log.name).read_text()[-3000:]}"
            with suppress(Unavailable, errors.KafkaError):
                return condition()

        return eventually(attempt, seconds=120, every=0.2)

    def unfinished(self, role):
        if role in BACKLOGS:
            return BACKLOGS[role](self.store)
        ledger = read_ledger(self.store)
        posts = sum("delete" not in each for each in self.load.records) + self.load.doomed
        return posts - ledger.stored - ledger.duplicate

    def publish(self, records):
        self.publisher.stdin.write(as_lines(records))
        self.publisher.stdin.flush()

    def put_under_load(self, role):
        """Returns how much work was unfinished at the last moment before the fault."""
        while True:
            self.publish(self.load.burst(BURST))
            time.sleep(self.rng.uniform(0, 0.3))
            for _ in range(100 if role in BACKLOGS else 1):
                if unfinished := self.unfinished(role):
                    return unfinished
                time.sleep(0.01)

    def inject(self, fault, spared):
        """Returns the consumer that it hit, if any."""
        action, target = fault.split()
        unfinished = self.put_under_load(target)
        if server := self.servers.get(target):
            assert server.running
            server.kill()
            self.kill(self.rng.randrange(len(ROLES)))  # Its successor starts during the outage.
            time.sleep(self.rng.uniform(0, 2))
            server.start()
            place, evidence = None, "restarted"
        else:
            place = self.rng.choice([n for n, role in enumerate(ROLES) if role == target and n not in spared])
            evidence = getattr(self, action)(place)
        self.fired[fault] += 1
        print(f"{self.fired.total():4} {fault:14} with {unfinished:5} unfinished: {evidence}", flush=True)
        return place

    def kill(self, place):
        self.consumers[place].kill()
        assert self.consumers[place].wait() == -signal.SIGKILL
        self.consumers[place] = self.start(ROLES[place])
        return "died of SIGKILL"

    def freeze(self, place):
        role = ROLES[place]
        self.consumers[place].send_signal(signal.SIGSTOP)
        if role == "analyse":
            self.wait_for(lambda: self.unfinished(role) == 0)
        else:
            self.wait_for(lambda: self.members(role) == ROLES.count(role) - 1)
        time.sleep(self.rng.uniform(0, 1))
        self.consumers[place].send_signal(signal.SIGCONT)
        return "the other did the work" if role == "analyse" else "the broker dropped it from its group"

    def remove_prolific_account(self, posts):
        """Other accounts' posts must keep flowing, and the work must outlive the consumer that began it."""
        account = lambda: self.store.one(ACCOUNTS, str(PROLIFIC))  # noqa: E731
        self.publish(self.load.prolific_account(posts))
        self.wait_for(lambda: self.unfinished("ingest") <= 0)
        self.publish([REMOVAL])
        eventually(lambda: account().totals.posts < posts, seconds=120, every=0.01)
        waits, killed_at = [], None
        while (left := account().totals.posts) or not waits:
            started = time.monotonic()
            self.publish(self.load.burst(BURST // 20))
            eventually(lambda: self.unfinished("ingest") <= 0, seconds=120)
            waits.append(time.monotonic() - started)
            if killed_at is None and left < posts / 2:
                killed_at = left
                for place in range(ROLES.count("ingest")):
                    self.kill(place)
                self.recover()
        print(
            f"Removed an account with {posts:,} posts; every ingest was killed with {killed_at} left. "
            f"Meanwhile {len(waits)} bursts of other posts were stored, each within {max(waits):.1f} s.",
            flush=True,
        )

    def recover(self):
        self.wait_for(lambda: all(self.members(role) == ROLES.count(role) for role in ("ingest", "score")))

    def finish(self):
        ledger = json.loads(self.publisher.communicate(timeout=120)[0])
        assert (self.publisher.returncode, ledger["read"]) == (
            0,
            len(self.load.records) + self.load.doomed + 1,
        )
        eventually(
            lambda: read_ledger(self.store).read == ledger["read"] and self.unfinished("ingest") <= 0, 120
        )
        eventually(lambda: Cleaner.has_reached(self.store, Cursors(self.store)), 120)
        eventually(lambda: self.unfinished("score") == self.unfinished("analyse") == 0, 120)
        assert self.unfinished("ingest") == 0
        for consumer in self.consumers:
            consumer.terminate()
        assert [consumer.wait(10) for consumer in self.consumers] == [0] * len(ROLES)


def run(folder, load, faults, seed, prolific_posts=100_000):
    """Each kind of fault comes in turn. After the first turn, kills also come on top of one another."""
    with ExitStack() as stack:
        deployment = Deployment(folder, load, seed, stack)
        for turn in range(faults):
            deployment.recover()
            if deployment.fired.total() >= faults:
                break
            fault = FAULTS[turn % len(FAULTS)]
            hit = [deployment.inject(fault, spared=[])]
            if turn >= len(FAULTS) and fault in KILLS:
                for more in KILLS:
                    hit.append(deployment.inject(more, spared=hit))
        deployment.remove_prolific_account(prolific_posts)
        deployment.finish()
        return deployment.fired, load.verify(deployment.location)
