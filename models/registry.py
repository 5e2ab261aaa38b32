"""Lists the parts of a bundle. Models are imported only on demand, since `--help` reads this list.

Each part is the package of the same name in `models/`. Its `serving.py` has a class that follows
`interface.py`, and imports nothing as slow as scikit-learn. Its `training.py` has the functions of
`Training`, and gives the same result for the same seed.
"""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from .interface import AccountModel, PostModel
    from .part import Figure, Part, ReadArchives


class Training(Protocol):
    """The functions of a part's `training.py`.

    `data` is a `Corpus`, or the `Path` of a file of labels. Unusable data raises `CredstreamError`.
    """

    def train(self, data: Any, seed: int) -> "Part":
        """Trains a part. Its card's figures are measured on held-out data."""

    def evaluate(self, part: "Part", data: Any) -> "list[Figure]":
        """Scores all of `data` through the serving class."""

    def train_shipped(self, folder: Path, read: "ReadArchives", seed: int) -> "Part":
        """Trains the shipped part on the public data in `folder`."""


@dataclass(frozen=True)
class PartSpec:
    name: str
    serving_class: str
    labels: str | None = None
    """Describes the CSV file that the part is trained on. None if it is trained on a store."""
    uses_keras: bool = False

    def model(self, part: "Part") -> "PostModel | AccountModel":
        serving = import_module(f".{self.name}.serving", __package__)
        return cast("PostModel | AccountModel", getattr(serving, self.serving_class)(part))

    def training(self) -> Training:
        return cast(Training, import_module(f".{self.name}.training", __package__))

    @property
    def needed_to_train(self) -> tuple[str, ...]:
        """The modules of the `train` extra that training imports."""
        return ("keras", "tensorflow", "onnx") if self.uses_keras else ()


PARTS = {
    entry.name: entry
    for entry in (
        PartSpec("account", "ClassModel", uses_keras=True),
        PartSpec("mention", "MentionModel", uses_keras=True),
        PartSpec(
            "trust", "TrustModel", labels="Posts, with the columns text and label (trusted or untrusted)."
        ),
        PartSpec(
            "authenticity",
            "AuthenticityModel",
            labels="Profiles, with the columns followers, friends, statuses and label (genuine or bot).",
        ),
    )
}
