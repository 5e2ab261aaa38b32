"""`credstream study alqundus`."""

from pathlib import Path

import click

from .options import command, option
from .study import deliver, require_train_extra, study_options


@command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@option(
    "--spacy-model",
    metavar="NAME|FOLDER",
    help="Tag with this spaCy model, for the paper's Penn tags.  [default: the shipped lexicon]",
)
@study_options("alqundus")
def alqundus(path: Path, spacy_model: str | None, full: bool, seed: int, output: Path) -> None:
    """Tell trusted from untrusted answers by their text: the paper's models beside ours.

    PATH is an extracted Stack Exchange dump, a folder of such dumps, or a CSV of Genius annotations.
    """
    require_train_extra("snowballstemmer")
    from ...models.studies.alqundus.study import FULL, QUICK, run

    deliver(run(path, FULL if full else QUICK, seed, spacy_model), output)
