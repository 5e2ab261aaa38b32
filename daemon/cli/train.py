"""The commands that make and measure a bundle of models: `train` and `evaluate`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from ...core.errors import CredstreamError
from ...models import PARTS
from .command import EXISTING_FILE, Decorator, command, json_option, option, with_options
from .settings import STORE, BundleFolder

if TYPE_CHECKING:
    from ...core.corpus import Corpus

T = TypeVar("T")

_FROM_STORE = ("account", "mention")
"""The parts that learn from a store. Both are Keras networks."""
_FROM_LABELS = {
    "trust": "Posts, with the columns text and label (trusted or untrusted).",
    "authenticity": "Profiles, with the columns followers, friends, statuses and label (genuine or bot).",
}
"""The parts that learn from a CSV file, and what it holds."""
_WHICH_PARTS = (
    f"A PART is one model of the bundle. {' and '.join(_FROM_STORE)} take their data from the store, and "
    f"{' and '.join(_FROM_LABELS)} from a file of labels. If you name no PART, the command works on those "
    f"whose labels you give, or else on {' and '.join(_FROM_STORE)}."
)
_PARTS_AND_DATA = with_options(
    click.argument("names", nargs=-1, metavar="[PART]...", type=click.Choice(list(PARTS))),
    *(
        option(
            f"--{name}-labels",
            type=EXISTING_FILE,
            metavar="CSV",
            help=f"Read the examples for `{name}` from this file. {_FROM_LABELS[name]}",
            default_text="none",
        )
        for name in _FROM_LABELS
    ),
    STORE,
)
SEED: Decorator = option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    metavar="N",
    help="Seed the random splits and the training with N.",
)


@command("train account mention", "train --trust-labels posts.csv -o my-models", epilog=_WHICH_PARTS)
@_PARTS_AND_DATA
@option(
    "--bundle",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Copy the parts that are not trained from this bundle.",
    default_text="the bundle in --output, or else the shipped one",
)
@option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="credstream-models",
    metavar="FOLDER",
    command_line_only=True,
    help="Write the bundle to this folder, which must be new, empty or an older bundle.",
)
@SEED
def train(
    names: tuple[str, ...],
    store: str,
    bundle: Path | None,
    output: Path,
    seed: int,
    **labels: Path | None,
) -> None:
    """Train models on your own data, into a folder called a bundle.

    To score with them, give --bundle FOLDER to `rescore`, `replay` or `run`. A scorer that is already
    running with that folder loads the new models by itself.
    """
    training_data = _TrainingData(store, labels)
    wanted = training_data.parts(names)
    if any(name in _FROM_STORE for name in wanted):
        require_train_extra("keras", "tensorflow", "onnx")
    from ...models.bundle import check_replaceable, is_bundle, read_parts, source_of, write_bundle
    from ...models.part import SHIPPED, Part
    from ...models.serving import Bundle
    from ...training import training_of
    from ..views.cards import print_card

    check_replaceable(output)
    if bundle is None or bundle.resolve() == output.resolve():
        bundle = output if is_bundle(output) else SHIPPED
    read_parts(bundle, (name for name in PARTS if name not in wanted))  # Fails now, not after training.

    def train_part(name: str, data: object) -> Part:
        click.echo(f"Training {name}", err=True)
        part = training_of(name).train(data, seed)
        print_card(part.card)
        return part

    trained = training_data.for_each_part(names, "train", train_part)
    kept = {name: source_of(name, bundle) for name in PARTS if name not in trained}
    parts = read_parts(bundle, kept) | trained
    version = Bundle(parts).version
    write_bundle(parts, output)
    click.echo(f"Wrote bundle {version} to {output}.")
    for source in dict.fromkeys(kept.values()):
        listed = ", ".join(name for name in kept if kept[name] == source)
        click.echo(f"Kept from {'the shipped bundle' if source == SHIPPED else source}: {listed}.")
    click.echo(f"To bring stored scores up to date: credstream rescore --bundle {output}")


@command("evaluate --cards", "evaluate --trust-labels posts.csv", epilog=_WHICH_PARTS)
@_PARTS_AND_DATA
@option(
    "--bundle",
    type=BundleFolder(),
    metavar="FOLDER|shipped",
    help="Measure the models in this folder.",
    default_text="shipped",
)
@option(
    "--cards",
    is_flag=True,
    command_line_only=True,
    help="Measure nothing, and show each model's card: its data, held-out figures and limits.",
)
@json_option("Print one JSON object.")
def evaluate(
    names: tuple[str, ...],
    store: str,
    bundle: str | None,
    cards: bool,
    as_json: bool,
    **labels: Path | None,
) -> None:
    """Measure the models on your own data, beside simple baselines.

    Nothing is held out. If the bundle was trained on this data, believe the figures of --cards instead.
    """
    import msgspec

    from ...models.bundle import read_parts, version_of
    from ...models.part import SHIPPED
    from ...training import training_of
    from ..views.cards import print_card, print_figures

    parts = read_parts(Path(bundle or SHIPPED))
    result: dict[str, object] = {"bundle": version_of(parts)}
    if cards:
        result["cards"] = chosen = {name: parts[name].card for name in names or parts}
        if not as_json:
            for card in chosen.values():
                print_card(card)
    else:
        result["figures"] = measured = _TrainingData(store, labels).for_each_part(
            names, "evaluate", lambda name, data: training_of(name).evaluate(parts[name], data)
        )
        if not as_json:
            for name, figures in measured.items():
                print_figures(parts[name].card.score, figures)
    click.echo(msgspec.json.encode(result).decode() if as_json else f"Bundle {result['bundle']}")


class _TrainingData:
    """Gives each part its data: a file of labels, or the store's posts, which are loaded once."""

    def __init__(self, store: str, label_options: Mapping[str, Path | None]) -> None:
        self._store = store
        self._labels = {name: path for name in _FROM_LABELS if (path := label_options[f"{name}_labels"])}

    def parts(self, names: Sequence[str]) -> list[str]:
        """The parts named; or else those with a file of labels; or else those that learn from the store."""
        for name in names:
            if name in _FROM_LABELS and name not in self._labels:
                raise click.UsageError(f"{name} needs labelled examples: give --{name}-labels CSV.")
        return list(dict.fromkeys(names or self._labels or _FROM_STORE))

    def for_each_part(
        self, names: Sequence[str], verb: str, work: Callable[[str, "Corpus | Path"], T]
    ) -> dict[str, T]:
        """Runs `work` on each part. Unless it was named, a part that the store does not suit is skipped."""
        done, refusals = {}, []
        for name in self.parts(names):
            data = self._labels.get(name) or self._corpus
            try:
                done[name] = work(name, data)
            except CredstreamError as error:
                if names or name in _FROM_LABELS:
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
    if missing := [name for name in modules if not find_spec(name)]:
        raise CredstreamError(
            f"This needs {', '.join(missing)}. In credstream's folder, run: pip install '.[train]'"
        )
