"""Trains and evaluates the models, and repeats the papers' studies. No running store needs this package.

Each part in `models.PARTS` has a module of the same name here, with the functions of `Training`. It gives the
same result for the same seed, and imports TensorFlow only once it has a network to train.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from ..core.corpus import Corpus
from ..core.topics import Topic
from ..models.part import Figure, Part


class ReadArchives(Protocol):
    def __call__(self, paths: Sequence[Path], topics: Sequence[Topic] = ()) -> Corpus:
        """Ingests archives into one store. Without topics, every post is in `all`."""


class Training(Protocol):
    """`data` is a `Corpus`, or the `Path` of a file of labels. Unusable data raises `CredstreamError`."""

    def train(self, data: Any, seed: int) -> Part:
        """Trains a part. Its card's figures are measured on held-out data."""

    def evaluate(self, part: Part, data: Any) -> list[Figure]:
        """Scores all of `data` with the class that serves the part."""

    def train_shipped(self, folder: Path, read: ReadArchives, seed: int) -> Part:
        """Trains the shipped part on the public data in `folder`."""


def training_of(name: str) -> Training:
    return cast(Training, import_module(f".{name}", __name__))
