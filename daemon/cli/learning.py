"""What `train` and `evaluate` share: which parts are meant, and the data of each."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from ...core.errors import CredstreamError
from ...models.registry import PARTS
from .options import F, option
from .shared import store_option

if TYPE_CHECKING:
    from ...core.corpus import Corpus

T = TypeVar("T")

FROM_STORE = [name for name, entry in PARTS.items() if not entry.labels]
FROM_LABELS = [name for name, entry in PARTS.items() if entry.labels]

WHICH_PARTS = (
    f"A PART is {' or '.join(FROM_STORE)}, whose data is the store, or {' or '.join(FROM_LABELS)}, whose "
    "data is a file of labels. The default is those whose labels you give, "
    f"or else {' and '.join(FROM_STORE)}."
)

_CSV = click.Path(exists=True, dir_okay=False, path_type=Path)


def data_options(function: F) -> F:
    """Adds the parameters `names` and `store`, and `<part>_labels` for each part that learns from labels."""
    for name in reversed(FROM_LABELS):
        option(f"--{name}-labels", type=_CSV, metavar="CSV", help=PARTS[name].labels)(function)
    store_option(function)
    return click.argument("names", nargs=-1, metavar="[PART]...", type=click.Choice(list(PARTS)))(function)


class Sources:
    def __init__(self, store: str, label_options: Mapping[str, Path | None]) -> None:
        self._store = store
        self._labels = {name: path for name in FROM_LABELS if (path := label_options[f"{name}_labels"])}

    def parts(self, names: Sequence[str]) -> list[str]:
        """Those named; or else those with a file of labels; or else those that learn from the store."""
        for name in names:
            if name in FROM_LABELS and name not in self._labels:
                raise click.UsageError(f"{name} needs labelled examples: give --{name}-labels CSV.")
        return list(dict.fromkeys(names or self._labels or FROM_STORE))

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

    @cached_property
    def _corpus(self) -> "Corpus":
        from ..jobs.corpus import from_store

        return from_store(self._store)


def require_train_extra(*modules: str) -> None:
    if missing := [name for name in dict.fromkeys(modules) if not find_spec(name)]:
        raise CredstreamError(
            f"This needs {', '.join(missing)}. In credstream's folder, run: pip install '.[train]'"
        )
