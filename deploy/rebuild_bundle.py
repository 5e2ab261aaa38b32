"""Rebuilds the shipped models from the public data: `python -m deploy.rebuild_bundle [PART]...`."""

import os
from pathlib import Path

import click

from credstream.core.errors import CredstreamError
from credstream.daemon.jobs.corpus import from_archives
from credstream.daemon.views.cards import print_card
from credstream.models import PARTS
from credstream.models.bundle import write_bundle
from credstream.models.part import SHIPPED, Part
from credstream.training import training_of
from credstream.training.distillation import PIPELINE_VARIABLE

from .services.install import large_english_model

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", type=_FOLDER, default="../shared/data", show_default=True)
@click.option("--output", type=click.Path(path_type=Path), default=SHIPPED, help="[default: models/shipped]")
@click.option("--seed", default=0, show_default=True)
def main(names: tuple[str, ...], data: Path, output: Path, seed: int) -> None:
    """Train the named parts, or all, and keep the others."""
    if PIPELINE_VARIABLE not in os.environ:
        os.environ[PIPELINE_VARIABLE] = str(large_english_model())
    parts = {}
    try:
        for name in PARTS:
            if names and name not in names:
                parts[name] = Part.read(SHIPPED / name)
                continue
            click.echo(f"Training {name}", err=True)
            parts[name] = training_of(name).train_shipped(data, from_archives, seed)
            print_card(parts[name].card)
        write_bundle(parts, output)
    except CredstreamError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
