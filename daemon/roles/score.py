"""The role that applies the models."""

from contextlib import closing

from ...consumers.scoring.bundles import StoreModels
from ...consumers.scoring.scorer import Scorer
from ...runtime.heartbeat import Heartbeat
from ...runtime.settings import Settings
from ...store.opening import open_store
from ..connecting import open_bus
from .pace import Pace

PAUSE = 0.1


def run(settings: Settings, heartbeat: Heartbeat) -> None:
    """It reads no messages. It subscribes only so that Kafka shares the partitions out among the scorers."""
    with heartbeat.retry(open_store, settings.store) as store:
        bus = heartbeat.retry(open_bus, store, settings)
        with closing(heartbeat.retry(bus.subscribe, "score")) as subscription:
            models = StoreModels(store, settings.bundle)
            scorer = Scorer(store, models, subscription=subscription)
            pace = Pace(PAUSE)
            while not heartbeat.stopping.is_set():
                heartbeat.retry(models)
                scored = heartbeat.retry(scorer.step)
                pace.note(scored)
                if not scored:
                    heartbeat.stopping.wait(pace.seconds)
