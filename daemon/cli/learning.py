"""What `train` and `evaluate` share: which parts are meant, and the data of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

import click

from ...core.errors import CredstreamError
from .options import F, option
from .shared import store_option

if TYPE_CHECKING:
    from ...core.corpus import Corpus

T = TypeVar("T")

FROM_STORE = ("account", "mention")
FROM_LABELS = ("trust", "authenticity")

_CSV = click.Path(exists=True, dir_okay=False, path_type=Path)


def data_options(function: F) -> F:
    """Adds the parameters `names`, `store`, `trust_labels` and `authenticity_labels`."""
    for add in (
        option(
            "--authenticity-labels",
            type=_CSV,
            metavar="CSV",
            help="Profiles, with the columns followers, friends, statuses and label (genuine or bot).",
        ),
        option(
            "--trust-labels",
            type=_CSV,
            metavar="CSV",
            help="Posts, with the columns text and label (trusted or untrusted).",
        ),
        store_option,
        click.argument("names", nargs=-1, metavar="[PART]...", type=click.Choice(FROM_STORE + FROM_LABELS)),
    ):
        add(function)
    return function


@dataclass
class Sources:
    store: str
    trust_labels: Path | None
    authenticity_labels: Path | None

    def parts(self, names: Sequence[str]) -> list[str]:
        """Those named; or else those with a file of labels; or else those that learn from the store."""
        for name in names:
            if name in FROM_LABELS and not self._labels[name]:
                raise click.UsageError(f"{name} needs labelled examples: give --{name}-labels CSV.")
        return list(
            dict.fromkeys(names or [name for name in FROM_LABELS if self._labels[name]] or FROM_STORE)
        )

    def each(
        self, names: Sequence[str], verb: str, work: Callable[[str, "Corpus | Path"], T]
    ) -> dict[str, T]:
        """A store may suit one model and not the other. Only a part that was asked for must succeed."""
        done, refusals = {}, []
        for name in self.parts(names):
            data = self._labels.get(name) or self._corpus
            try:
                done[name] = work(name, data)
            except CredstreamError as error:
                if names or name in FROM_LABELS:
                    raise
                refusals.append(f"Cannot {verb} {name}. {error}")
        if not done:
            raise CredstreamError("\n".join(refusals))
        for refusal in refusals:
            click.echo(refusal, err=True)
        return done

    @property
    def _labels(self) -> dict[str, Path | None]:
        return {"trust": self.trust_labels, "authenticity": self.authenticity_labels}

    @cached_property
    def _corpus(self) -> "Corpus":
        from ..corpus import from_store

        return from_store(self.store)


def training_of(name: str) -> ModuleType:
    """The module with the part's `train` and `evaluate`, as `models/part.py` describes them."""
    return import_module(f"...models.{name}.training", __package__)


def require_train_extra(*modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise CredstreamError(
            f"This needs {', '.join(missing)}. In credstream's folder, run: pip install '.[train]'"
        )
