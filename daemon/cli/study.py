"""`credstream study`, and what its commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import learning
from .lazy import LazyGroup
from .options import F, option

if TYPE_CHECKING:
    from ...models.studies.report import Report

STUDIES = ("lyras", "kyriazidou", "alqundus")


@click.group(cls=LazyGroup, names=STUDIES, module_prefix=f"{__name__}_")
def study() -> None:
    """Repeat a paper's experiments on your own data."""


def study_options(name: str) -> Callable[[F], F]:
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


def require_train_extra(*modules: str) -> None:
    """Call before importing a study, with what it needs beside scikit-learn and matplotlib."""
    learning.require_train_extra("sklearn", "matplotlib", *modules)


def deliver(report: "Report", output: Path) -> None:
    click.echo(f"Wrote {output} and {report.write(output)}")


def _check_output(_: click.Context, __: click.Parameter, path: Path) -> Path:
    """Refuses now what would otherwise fail after the study has run."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter(f"{path} must end in .html; the JSON is written beside it.")
    folder = next(each for each in path.absolute().parents if each.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise click.BadParameter(f"{folder} is not a folder that you can write to.")
    return path
