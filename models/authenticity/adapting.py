"""Learns from the user's labels a correction to the log-odds. Its weights may have either sign."""

import gzip
from collections.abc import Sequence

import msgspec
import numpy as np

from ...core.scores import AccountView
from ..adaptation import Learner, Places, Verdicts
from ..calibration import Floats, sigmoid
from ..part import Part
from .fitting import LEAST_SPREAD, at_bot_share, minimise
from .serving import SIGNALS, AuthenticityModel, Correction

_RIDGE = 1.0
"""As strong as this many labels' evidence, so the correction grows with their number."""
_LEAST_SLOPE = 0.1


class AccountLearner(Learner[AccountView, Correction]):
    def __init__(self, part: Part, examples: Sequence[AccountView]) -> None:
        model = AuthenticityModel(part)
        self._ids = [view.account.id for view in examples]
        self._evidence = model.evidence(examples)
        self._log_odds = model.log_odds(self._evidence)

    def families(self) -> list[str]:
        return self._ids

    def unadapted(self) -> Floats:
        return self.predict(Correction(), np.arange(len(self._ids)))

    def fit(self, places: Places, verdicts: Verdicts) -> Correction:
        scorable = self._evidence.is_enough[places]
        places, genuine = places[scorable], verdicts[scorable]
        if genuine.all() or not genuine.any():
            return Correction()
        distances = self._evidence.distances[places]
        spread = np.maximum(distances.std(axis=0), LEAST_SPREAD)
        x = np.column_stack([self._log_odds[places], np.ones(len(places)), distances / spread])
        slope, intercept, *weights = minimise(
            lambda line: (x @ line)[:, None],
            lambda gradient: x.T @ gradient.ravel(),
            genuine,
            # People label the accounts that they suspect, so their share of bots is not the stream's.
            at_bot_share(genuine),
            centre=np.eye(x.shape[1])[0],
            ridge=np.append([1, 0], np.ones(len(SIGNALS))) * _RIDGE / len(places),
            bounds=[(_LEAST_SLOPE, None), *[(None, None)] * (1 + len(SIGNALS))],
        ).tolist()
        return Correction(slope, intercept, dict(zip(SIGNALS, (weights / spread).tolist(), strict=True)))

    def predict(self, fit: Correction, places: Places) -> Floats:
        values = sigmoid(fit(self._log_odds[places], self._evidence.distances[places]))
        return np.where(self._evidence.is_enough[places], values, np.nan)

    def packed(self, fit: Correction) -> bytes:
        return gzip.compress(msgspec.msgpack.encode(fit), mtime=0)
