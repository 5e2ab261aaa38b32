"""Serves `next_mention_verified` from the exported network."""

from math import ceil

import msgspec
import numpy as np
import pyarrow as pa

from ...core.model_inputs import PostInputs
from ..arrays import Floats
from ..calibration import Platt, as_scores
from ..interface import PostModel
from ..part import Part
from .features import windows

NETWORK_FILE, SETTINGS_FILE = "network.onnx", "settings.json"

_POSTS_PER_RUN = 1024
"""Larger runs of the network are slower per post."""


class Settings(msgspec.Struct, frozen=True):
    calibration: Platt
    threshold: float
    """The probability from which a prediction counts as yes. It has the best MCC on validation data."""


class MentionModel(PostModel):
    columns = ("next_mention_verified",)

    def __init__(self, part: Part) -> None:
        self._network = part.network(NETWORK_FILE)
        self.settings = part.data(SETTINGS_FILE, Settings)

    def score(self, inputs: PostInputs) -> dict[str, pa.Array]:
        return {"next_mention_verified": as_scores(self.predict(inputs))}

    def predict(self, inputs: PostInputs) -> Floats:
        batch = windows(inputs)
        count = len(batch)
        if not count:
            return np.zeros(0)
        if count == 1:
            # ONNX Runtime sums a single row in another order, which could change the last stored digit.
            batch = batch.repeat(2, axis=0)
        runs = np.array_split(batch, ceil(count / _POSTS_PER_RUN))
        margins = np.concatenate([self._network(posts=run)[:, 0] for run in runs])
        return self.settings.calibration(margins[:count])
