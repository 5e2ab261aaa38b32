"""The `study` commands, each of which repeats one paper's experiments."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...core.errors import CredstreamError
from .command import Decorator, command, option, with_options
from .settings import STORE
from .train import SEED, require_train_extra

if TYPE_CHECKING:
    from ...training.studies.report import Report

FEWEST_ACCOUNTS = 300
"""With fewer accounts, the validation set seldom has one of each class."""


def _study_options(name: str) -> Decorator:
    """Adds the parameters `full: bool`, `seed: int` and `output: Path`."""
    return with_options(
        option("--full", is_flag=True, help="Try every setting that the paper tried, which takes long."),
        SEED,
        option(
            "-o",
            "--output",
            type=click.Path(dir_okay=False, path_type=Path),
            default=f"{name}.html",
            callback=_check_output,
            command_line_only=True,
            help="Write the report to this HTML file, and its figures beside it as .json.",
        ),
    )


def _write_report(report: "Report", output: Path) -> None:
    click.echo(f"Wrote {output} and {report.write(output)}")


def _check_output(_: click.Context, __: click.Parameter, path: Path) -> Path:
    """Refuses a path that cannot be written before the study runs, which takes long."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} must end in .html; the JSON is written beside it.")
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise click.BadParameter(f"{folder} is not a folder that you can write to.")
    return path


@command("study lyras --topic storm")
@STORE
@option(
    "--topic",
    metavar="NAME",
    command_line_only=True,
    help="Study the accounts on this topic.",
    default_text="the topic with most accounts",
)
@_study_options("lyras")
def lyras(store: str, topic: str | None, full: bool, seed: int, output: Path) -> None:
    """Predict credibility classes with LSTMs.

    The report has the paper's Tables 1-7 and its learning curve, on the store's accounts.
    """
    require_train_extra("matplotlib", "keras", "tensorflow")
    from ...training.account import PAPER_TOKENS, Examples, require_enough
    from ..jobs.corpus import from_store

    topics = Examples.by_topic(from_store(store), depth=PAPER_TOKENS)
    require_enough(max(map(len, topics.values()), default=0), FEWEST_ACCOUNTS)
    topic = topic or max(topics, key=lambda name: len(topics[name]))
    if topic not in topics:
        raise CredstreamError(f"No scorable account is on {topic!r}. The topics are: {', '.join(topics)}.")
    require_enough(len(topics[topic]), FEWEST_ACCOUNTS)

    from ...training.studies.lyras import FULL, QUICK, run

    _write_report(run(topic, topics[topic], FULL if full else QUICK, seed), output)


@command("study kyriazidou")
@STORE
@_study_options("kyriazidou")
def kyriazidou(store: str, full: bool, seed: int, output: Path) -> None:
    """Predict mentions of verified accounts.

    The report compares the paper's models with credstream's, on the store's posts.
    """
    require_train_extra("matplotlib", "keras", "tensorflow")
    from ..jobs.corpus import from_store

    corpus = from_store(store)
    from ...training.studies.kyriazidou import run

    _write_report(run(corpus, full=full, seed=seed), output)


@command("study alqundus annotations.csv")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@option(
    "--spacy-model",
    metavar="NAME|FOLDER",
    help="Tag parts of speech with this spaCy model, which gives the paper's Penn tags.",
    default_text="the shipped lexicon",
)
@_study_options("alqundus")
def alqundus(path: Path, spacy_model: str | None, full: bool, seed: int, output: Path) -> None:
    """Tell trusted from untrusted answers by their text.

    PATH is an extracted Stack Exchange dump (Posts.xml, PostHistory.xml and Users.xml), a folder of such
    dumps, or a CSV of Genius annotations. The report compares the paper's models with credstream's.
    """
    require_train_extra("matplotlib")
    from ...training.studies.alqundus import FULL, QUICK, run

    _write_report(run(path, FULL if full else QUICK, seed, spacy_model), output)


@click.group(commands=[lyras, kyriazidou, alqundus])
def study() -> None:
    """Repeat a paper's experiments on your own data.

    A study takes up to about ten minutes on two cores, and much longer with --full.
    """
