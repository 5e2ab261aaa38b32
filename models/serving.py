"""Loads a bundle and scores batches with all of its models. `BundleWatcher` reloads a retrained bundle."""

import logging
import time
import traceback
from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Generic

import pyarrow as pa

from ..core.columns import schema_of
from ..core.errors import CredstreamError
from ..core.model_inputs import AccountInputs, PostInputs
from ..core.scores import PostScores, StoredAccountScores
from . import PARTS
from .bundle import files_of, parts_from_files, read_parts, version_of
from .part import SHIPPED, AccountModel, In, Model, Part, PostModel

log = logging.getLogger(__name__)

FAILED = "the model failed on this input"

_POST_SCORES, _ACCOUNT_SCORES = schema_of(PostScores), schema_of(StoredAccountScores)


def load_model(name: str, part: Part) -> PostModel | AccountModel:
    """Imports the model's module only now, because some are slow to import."""
    module = import_module(f".{name}", __package__)
    model: PostModel | AccountModel = getattr(module, PARTS[name])(part)
    return model


class Isolated(Generic[In]):
    """Wraps a model so that an input which makes it raise loses only its own score, and not the batch."""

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
                return self._fall_back(inputs, error)
        half = len(inputs) // 2
        first, second = inputs.part(slice(half)), inputs.part(slice(half, None))
        return pa.concat_tables([self.score(first), self.score(second)])

    def _fall_back(self, inputs: In, error: Exception) -> pa.Table:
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


class Bundle:
    """All models of one bundle, loaded. Implements `core.model_inputs.Models`."""

    def __init__(self, parts: Mapping[str, Part]) -> None:
        self._parts = parts
        self.version = version_of(parts)
        self._post_models: list[Isolated[PostInputs]] = []
        self._account_models: list[Isolated[AccountInputs]] = []
        for name, part in parts.items():
            model = load_model(name, part)
            if isinstance(model, PostModel):
                self._post_models.append(Isolated(name, model, _POST_SCORES))
            else:
                self._account_models.append(Isolated(name, model, _ACCOUNT_SCORES))

    @property
    def files(self) -> Mapping[str, bytes]:
        """The files by their path in the bundle's folder, including parts taken from the shipped bundle."""
        return files_of(self._parts)

    @cached_property
    def is_shipped(self) -> bool:
        """Whether this bundle's models equal the shipped ones, wherever they were read from."""
        return self.version == version_of(read_parts(SHIPPED))

    def score_posts(self, inputs: PostInputs) -> pa.Table:
        return self._score(self._post_models, inputs, _POST_SCORES)

    def score_accounts(self, inputs: AccountInputs) -> pa.Table:
        return self._score(self._account_models, inputs, _ACCOUNT_SCORES)

    def _score(self, models: list[Isolated[In]], inputs: In, schema: pa.Schema) -> pa.Table:
        columns = {"model": pa.repeat(self.version, len(inputs))}
        for model in models:
            scores = model.score(inputs)
            columns.update(zip(scores.column_names, scores.columns, strict=True))
        return pa.table(columns, schema)


def load_bundle(path: Path | None = None) -> Bundle:
    """Loads the bundle in the folder `path`, or by default the shipped bundle."""
    folder = path or SHIPPED
    return _loaded(read_parts(folder), f"The models in {folder}")


def bundle_from_files(files: Mapping[str, bytes]) -> Bundle:
    """Loads a bundle from what `Bundle.files` returned, and verifies its checksums."""
    return _loaded(parts_from_files(files), "The stored models")


def _loaded(parts: Mapping[str, Part], subject: str) -> Bundle:
    try:
        return Bundle(parts)
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise CredstreamError(f"{subject} do not load: {error!r}. Train them again.") from error


class BundleWatcher:
    """Reloads a folder's bundle when its files change.

    Only the first load raises. If a later one fails, the previous bundle stays in use.
    """

    def __init__(self, path: Path | None = None, *, interval: float = 1.0) -> None:
        self._path, self._interval = path, interval
        self._stamp = self._read_stamp()
        self._bundle = load_bundle(path)
        self._checked_at = time.monotonic()

    def current(self) -> Bundle:
        """Returns the newest bundle. The files are checked at most once every `interval` seconds."""
        if self._path and time.monotonic() - self._checked_at >= self._interval:
            self._checked_at = time.monotonic()
            stamp = self._read_stamp()
            if stamp != self._stamp:
                self._reload(stamp)
        return self._bundle

    def _reload(self, stamp: object) -> None:
        self._stamp = stamp
        try:
            bundle = load_bundle(self._path)
        except CredstreamError as error:
            log.warning("Keeping models %s. %s", self._bundle.version, error)
            return
        # Files that changed during the load may come from two bundles. The next check loads them again.
        if self._read_stamp() == stamp and bundle.version != self._bundle.version:
            log.info("Now scoring with models %s from %s", bundle.version, self._path)
            self._bundle = bundle

    def _read_stamp(self) -> object:
        if self._path is None:
            return None
        try:
            stats = {file: file.stat() for file in self._path.glob("*/*")}
        except OSError:
            return None
        return {file: (stat.st_ino, stat.st_ctime_ns, stat.st_size) for file, stat in stats.items()}
