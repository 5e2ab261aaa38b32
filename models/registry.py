"""The parts of a bundle. The command line reads this for its help, so it imports no model until asked.

A part is a package of `models/`, named here. Its `serving.py` has a class as in `interface.py`, and imports
nothing as slow to load as scikit-learn. Its `training.py` is seeded, and has the functions of `Training`.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from .interface import AccountModel, PostModel
    from .part import Figure, Part, ReadArchives


class Training(Protocol):
    """`data` is a `Corpus`, or the `Path` of the part's labels. Unfit data raises `CredstreamError`."""

    def train(self, data: Any, seed: int) -> "Part":
        """The card's figures are from data held out of training."""

    def evaluate(self, part: "Part", data: Any) -> "list[Figure]":
        """Scores all of `data` through the serving class."""

    def train_shipped(self, folder: Path, read: "ReadArchives", seed: int) -> "Part":
        """From the public data in `folder`."""


@dataclass(frozen=True)
class Entry:
    name: str
    serving_class: str
    labels: str | None = None
    """What the CSV file that it learns from holds. Without one, it learns from a store."""
    uses_keras: bool = False

    def model(self, part: "Part") -> "PostModel | AccountModel":
        serving = import_module(f".{self.name}.serving", __package__)
        return cast("PostModel | AccountModel", getattr(serving, self.serving_class)(part))

    def training(self) -> Training:
        return cast(Training, import_module(f".{self.name}.training", __package__))

    @property
    def needed_to_train(self) -> tuple[str, ...]:
        """Modules of the `train` extra."""
        return ("keras", "tensorflow", "onnx") if self.uses_keras else ()


PARTS = {
    entry.name: entry
    for entry in (
        Entry("account", "ClassModel", uses_keras=True),
        Entry("mention", "MentionModel", uses_keras=True),
        Entry("trust", "TrustModel", labels="Posts, with the columns text and label (trusted or untrusted)."),
        Entry(
            "authenticity",
            "AuthenticityModel",
            labels="Profiles, with the columns followers, friends, statuses and label (genuine or bot).",
        ),
    )
}
