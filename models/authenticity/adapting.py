"""Learns a correction of the authenticity score from the user's labels. Its weights may be negative."""

from collections.abc import Sequence

import numpy as np

from ...core.model_inputs import AccountInputs
from ...core.scores import AccountView
from ..adaptation import Learner
from ..arrays import Floats, Indexes, Mask
from ..calibration import sigmoid
from ..part import Part, pack
from .fitting import LEAST_SPREAD, at_bot_share, minimise
from .serving import SIGNALS, AuthenticityModel, Correction

_RIDGE = 1.0
"""The penalty weighs as much as this many labels, so more labels allow a larger correction."""
_LEAST_SLOPE = 0.1


class AccountLearner(Learner[AccountView, Correction]):
    def __init__(self, part: Part, examples: Sequence[AccountView]) -> None:
        model = AuthenticityModel(part)
        self._ids = [view.account.id for view in examples]
        self._evidence = model.evidence(AccountInputs.of(examples))
        self._log_odds = model.log_odds(self._evidence)

    def families(self) -> list[str]:
        return self._ids

    def unadapted(self) -> Floats:
        return self.predict(Correction(), np.arange(len(self._ids)))

    def fit(self, indexes: Indexes, verdicts: Mask) -> Correction:
        scorable = self._evidence.is_enough[indexes]
        indexes, genuine = indexes[scorable], verdicts[scorable]
        if genuine.all() or not genuine.any():
            return Correction()
        deviations = self._evidence.deviations[indexes]
        spread = np.maximum(deviations.std(axis=0), LEAST_SPREAD)
        x = np.column_stack([self._log_odds[indexes], np.ones(len(indexes)), deviations / spread])
        slope, intercept, *weights = minimise(
            lambda line: (x @ line)[:, None],
            lambda gradient: x.T @ gradient.ravel(),
            genuine,
            # People label the accounts that they suspect, so their share of bots is not the stream's.
            at_bot_share(genuine),
            centre=np.eye(x.shape[1])[0],
            ridge=np.append([1, 0], np.ones(len(SIGNALS))) * _RIDGE / len(indexes),
            bounds=[(_LEAST_SLOPE, None), *[(None, None)] * (1 + len(SIGNALS))],
        ).tolist()
        return Correction(slope, intercept, dict(zip(SIGNALS, (weights / spread).tolist(), strict=True)))

    def predict(self, fit: Correction, indexes: Indexes) -> Floats:
        values = sigmoid(fit(self._log_odds[indexes], self._evidence.deviations[indexes]))
        return np.where(self._evidence.is_enough[indexes], values, np.nan)

    def packed(self, fit: Correction) -> bytes:
        return pack(fit, compress=True, binary=True)
