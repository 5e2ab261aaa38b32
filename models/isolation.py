"""Wraps a model so that an input which makes it raise loses only its own score, and not the batch."""

import logging
import traceback
from pathlib import Path
from typing import Generic

import pyarrow as pa

from ..core.model_inputs import PostInputs
from .interface import In, Model

log = logging.getLogger(__name__)

FAILED = "the model failed on this input"


class Isolated(Generic[In]):
    def __init__(self, name: str, model: Model[In], scores: pa.Schema) -> None:
        self._name = name
        self._model: Model[In] = model
        self._schema = pa.schema(map(scores.field, model.columns))
        self._logged: set[str] = set()

    def score(self, inputs: In) -> pa.Table:
        """Retries each half of a failed batch, so one bad input among n costs about 2 log n more calls."""
        try:
            return pa.table(self._model.score(inputs), self._schema)
        except Exception as error:
            if len(inputs) < 2:
                return self._instead(inputs, error)
        half = len(inputs) // 2
        return pa.concat_tables(self.score(inputs.part(each)) for each in (slice(half), slice(half, None)))

    def _instead(self, inputs: In, error: Exception) -> pa.Table:
        if isinstance(inputs, PostInputs) and (inputs.ends - inputs.starts > 1).any():
            return self.score(inputs.newest(1).part(slice(None)))  # An earlier post may be the cause.
        # The error's message may quote the post, so the log has only its kind and place.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        ids = inputs.subjects["id"].to_pylist()
        if ids and cause not in self._logged:
            self._logged.add(cause)
            log.error("The %s model gives %s no score: %s. Repeats go unlogged.", self._name, ids[0], cause)
        reasons = {name: FAILED for name in self._schema.names if name.endswith("_reason")}
        return pa.Table.from_pylist([reasons] * len(ids), self._schema)
