"""Serves `predicted_class` from the exported network."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...core.model_inputs import AccountInputs
from ...core.predicted_class import STANDING_COLUMNS
from ..interface import AccountModel
from ..part import Part
from ..text import Lemmatizer, Lexicon
from .features import CLASSES, Encoder, Features, Settings

NETWORK_FILE = "network.onnx"
SETTINGS_FILE = "settings.json"


class ClassModel(AccountModel):
    columns = ("predicted_class", *STANDING_COLUMNS)

    def __init__(self, part: Part) -> None:
        settings = part.data(SETTINGS_FILE, Settings)
        self.history_depth = settings.history_depth
        self.encode = Encoder(Lemmatizer(Lexicon.of(part)), settings)
        self._network = part.network(NETWORK_FILE)

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        return dict(zip(self.columns, self.predict(self.encode.of_inputs(inputs)), strict=True))

    def predict(self, features: Features) -> list[pa.Array]:
        """Returns an array for each of `columns`."""
        outputs = self.outputs(features)
        # Two decimals are a thousandth of a class's width, and compress well.
        standing = outputs[:, CLASSES:].T.astype(np.float64).round(2)
        classes = pa.array(outputs[:, :CLASSES].argmax(axis=1) + 1)
        return [classes, *(pa.array(each, mask=np.isnan(each)) for each in standing)]

    def outputs(self, features: Features) -> NDArray[np.float32]:
        return features.predict_with(lambda inputs: self._network(**inputs))
