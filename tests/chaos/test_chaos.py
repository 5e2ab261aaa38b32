"""A short chaos run, on StockNet if the shared data is present and otherwise on made-up posts."""

import pytest

from benchmarks.inputs import STOCKNET
from tests.chaos import deployed, embedded
from tests.chaos.load import Load, read_archives
from tests.made_up.tweets import stream

pytestmark = pytest.mark.slow


@pytest.fixture
def load():
    posts = (
        read_archives([STOCKNET]) if STOCKNET.exists() else stream(1, 40_000, accounts=2000, deletes=False)
    )
    return Load(posts, seed=1)


def test_each_kind_of_fault_on_kafka_and_mongodb(tmp_path, load):
    fired, _ = deployed.run(tmp_path, load, faults=len(deployed.FAULTS), seed=1, prolific_posts=5000)
    assert sorted(fired) == sorted(deployed.FAULTS)


def test_kills_of_an_embedded_replay(tmp_path, load):
    fired, _ = embedded.run(tmp_path, load, faults=4, seed=1)
    assert fired == {"kill replay": 2, "kill scorer": 2}
