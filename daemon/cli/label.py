from typing import TYPE_CHECKING

import click

from .options import command
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("subject", metavar="ACCOUNT|POST")
@click.argument("word", metavar="LABEL")
@click.option("--note", metavar="TEXT", help="Your reason, to be kept with it.")
@with_settings()
def label(settings: "Settings", subject: str, word: str, note: str | None) -> None:
    """Store your verdict: a post is trusted or untrusted, and an account genuine or bot.

    Give an id, a handle or a link. The label `none` removes one. `rescore` then learns from your labels.
    """
    from ...queries.labels import set_label
    from ...store.opening import open_store

    with open_store(settings.store) as store:
        kind, stored = set_label(store, subject, word, note)
    print(f"Labelled the {kind} {stored.verdict}." if stored else f"The {kind} has no label now.")
