"""Serves `predicted_class` from the exported network."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...core.model_inputs import AccountInputs
from ..interface import AccountModel
from ..part import Part
from ..text import Lemmatizer, Lexicon
from .features import Encoder, Features, Settings

NETWORK_FILE = "network.onnx"
SETTINGS_FILE = "settings.json"


class ClassModel(AccountModel):
    columns = ("predicted_class",)

    def __init__(self, part: Part) -> None:
        settings = part.data(SETTINGS_FILE, Settings)
        self.history_depth = settings.history_depth
        self.encode = Encoder(Lemmatizer(Lexicon.of(part)), settings)
        self._network = part.network(NETWORK_FILE)

    def score(self, inputs: AccountInputs) -> dict[str, pa.Array]:
        return {"predicted_class": pa.array(self.classes(self.encode.of_inputs(inputs)))}

    def classes(self, features: Features) -> NDArray[np.intp]:
        classes: NDArray[np.intp] = self.probabilities(features).argmax(axis=1) + 1
        return classes

    def probabilities(self, features: Features) -> NDArray[np.float32]:
        return features.predict_with(lambda inputs: self._network(**inputs))
