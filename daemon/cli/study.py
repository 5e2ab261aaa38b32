"""`credstream study`: one command for each paper."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...core.errors import CredstreamError
from . import learning
from .options import F, command, option
from .shared import store_option

if TYPE_CHECKING:
    from ...models.studies.report import Report

FEWEST_ACCOUNTS = 300
"""With fewer, the validation part seldom has an account of each balanced class."""


def _study_options(name: str) -> Callable[[F], F]:
    """Adds the parameters `full: bool`, `seed: int` and `output: Path`."""
    full = option("--full", is_flag=True, help="Run the paper's whole grid instead of the quick one.")
    seed = option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seeds splits and training.")
    output = click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        default=f"{name}.html",
        show_default=True,
        callback=_check_output,
        help="The HTML report. Its figures go beside it, as .json.",
    )
    return lambda function: full(seed(output(function)))


def _require_train_extra(*modules: str) -> None:
    """Call before importing a study, with what it needs beside matplotlib."""
    learning.require_train_extra("matplotlib", *modules)


def _deliver(report: "Report", output: Path) -> None:
    click.echo(f"Wrote {output} and {report.write(output)}")


def _check_output(_: click.Context, __: click.Parameter, path: Path) -> Path:
    """Refuses now what would otherwise fail after the study has run."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} must end in .html; the JSON is written beside it.")
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise click.BadParameter(f"{folder} is not a folder that you can write to.")
    return path


@command()
@store_option
@click.option("--topic", metavar="NAME", help="One of the store's topics.  [default: the largest]")
@_study_options("lyras")
def lyras(store: str, topic: str | None, full: bool, seed: int, output: Path) -> None:
    """Predict credibility classes with LSTMs: the paper's Tables 1-7 and its learning curve."""
    _require_train_extra("keras", "tensorflow")
    from ...models.account.examples import Examples, require_enough
    from ...models.account.features import PAPER_TOKENS
    from ..jobs.corpus import from_store

    topics = Examples.by_topic(from_store(store), depth=PAPER_TOKENS)
    require_enough(max(map(len, topics.values()), default=0), FEWEST_ACCOUNTS)
    topic = topic or max(topics, key=lambda name: len(topics[name]))
    if topic not in topics:
        raise CredstreamError(f"No scorable account is on {topic!r}. The topics are: {', '.join(topics)}.")
    require_enough(len(topics[topic]), FEWEST_ACCOUNTS)

    from ...models.studies.lyras import run
    from ...models.studies.lyras_grid import FULL, QUICK

    _deliver(run(topic, topics[topic], FULL if full else QUICK, seed), output)


@command()
@store_option
@_study_options("kyriazidou")
def kyriazidou(store: str, full: bool, seed: int, output: Path) -> None:
    """Predict mentions of verified accounts: the paper's models beside ours."""
    _require_train_extra("keras", "tensorflow")
    from ..jobs.corpus import from_store

    corpus = from_store(store)
    from ...models.studies.kyriazidou import run

    _deliver(run(corpus, full=full, seed=seed), output)


@command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@option(
    "--spacy-model",
    metavar="NAME|FOLDER",
    help="Tag with this spaCy model, for the paper's Penn tags.  [default: the shipped lexicon]",
)
@_study_options("alqundus")
def alqundus(path: Path, spacy_model: str | None, full: bool, seed: int, output: Path) -> None:
    """Tell trusted from untrusted answers by their text: the paper's models beside ours.

    PATH is an extracted Stack Exchange dump, a folder of such dumps, or a CSV of Genius annotations.
    """
    _require_train_extra("snowballstemmer")
    from ...models.studies.alqundus.study import FULL, QUICK, run

    _deliver(run(path, FULL if full else QUICK, seed, spacy_model), output)


@click.group(commands=[lyras, kyriazidou, alqundus])
def study() -> None:
    """Repeat a paper's experiments on your own data."""
