"""`import`: the user's own knowledge, to stand beside the scores."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import Number, command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--column", metavar="HEADING", help="Where the ratings are.  [default: found by its heading]")
@click.option("--replace", is_flag=True, help="Drop the ratings that the store has.")
@with_settings()
def ratings(settings: "Settings", file: Path, column: str | None, replace: bool) -> None:
    """Rate links by a table of domains, each with a score from 0 (worst) to 1.

    A rating also holds for subdomains that have none of their own.
    """
    from ...runtime.terminal import printable
    from ...sources.lists.ratings import read_rating_list
    from ...store.opening import open_store
    from ...store.ratings import add_ratings, read_ratings

    found = read_rating_list(file, column)
    with open_store(settings.store, create=True) as store:
        add_ratings(store, found.ratings, replace=replace)
        total = len(read_ratings(store))
    print(f"Took {len(found.ratings):,} ratings from {printable(found.column)!r}. The store has {total:,}.")
    for reason, count in found.skipped.items():
        print(f"Skipped {count:,} rows that {reason}.")


@command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_settings()
def labels(settings: "Settings", file: Path) -> None:
    """Label stored posts and accounts by a table of post_id or account_id, label, and perhaps note."""
    from ...runtime.terminal import printable
    from ...store.opening import open_store
    from ..label_lists import import_labels

    with open_store(settings.store) as store:
        posts, accounts, not_stored = import_labels(store, file)
    print(f"Labelled {posts:,} posts and {accounts:,} accounts. `credstream rescore` learns from them.")
    if not_stored:
        first = printable(not_stored[0])
        print(f"Skipped {len(not_stored):,} rows whose post or account is not stored. The first is {first}.")


@command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Drop the fact checks that the store has, and its cut.")
@option(
    "--encoder",
    metavar="MODEL|FOLDER",
    help="An ONNX sentence encoder; the store keeps it.  [default: the store's, or Xenova/all-MiniLM-L6-v2]",
)
@option(
    "--min-similarity",
    type=Number(0, 1, min_open=True),
    metavar="CUT",
    help="The store keeps it.  [default: about 0.5, and higher for more fact checks]",
)
@with_settings()
def factchecks(
    settings: "Settings", file: Path, replace: bool, encoder: str | None, min_similarity: float | None
) -> None:
    """Match stories to published fact checks: ClaimReview JSON, or a table of claim, title, verdict and url.

    The first import fetches a sentence encoder from the Hugging Face Hub. Later stories are matched too.
    """
    from ..jobs.factchecking import import_factchecks

    taken, total, matched, stories, problems = import_factchecks(
        settings.store, file, replace=replace, encoder=encoder, min_similarity=min_similarity
    )
    print(f"Took {taken:,} fact checks. The store has {total:,}.")
    for problem, count in problems.items():
        print(f"{count:,} {problem}.")
    print(f"{matched:,} of {stories:,} stories resemble one. Read each match before you rely on it.")


importing = click.Group("import", [factchecks, labels, ratings], help="Add your own lists to a store.")
