"""Serves `next_mention_verified` from the exported network."""

from collections.abc import Mapping, Sequence
from math import ceil

import msgspec
import numpy as np

from ...core.records import Badge
from ...core.scores import Timeline
from ..arrays import Floats
from ..calibration import Platt, as_scores
from ..interface import PostModel
from ..part import Part
from .features import HISTORY_DEPTH, windows

NETWORK_FILE, SETTINGS_FILE = "network.onnx", "settings.json"

_POSTS_PER_RUN = 1024
"""Larger runs of the network are slower per post."""


class Settings(msgspec.Struct, frozen=True):
    calibration: Platt
    threshold: float
    """The probability from which a prediction counts as yes. It has the best MCC on validation data."""


class MentionModel(PostModel):
    columns = ("next_mention_verified",)
    history_depth = HISTORY_DEPTH

    def __init__(self, part: Part) -> None:
        self._network = part.network(NETWORK_FILE)
        self.settings = part.data(SETTINGS_FILE, Settings)

    def score(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> list[tuple[float | None]]:
        return list(zip(as_scores(self.predict(timelines, badges))))

    def predict(self, timelines: Sequence[Timeline], badges: Mapping[str, Badge]) -> Floats:
        batch = windows(timelines, badges)
        count = len(batch)
        if not count:
            return np.zeros(0)
        if count == 1:
            # ONNX Runtime sums a single row in another order, which could change the last stored digit.
            batch = batch.repeat(2, axis=0)
        runs = np.array_split(batch, ceil(count / _POSTS_PER_RUN))
        margins = np.concatenate([self._network(posts=run)[:, 0] for run in runs])
        return self.settings.calibration(margins[:count])
