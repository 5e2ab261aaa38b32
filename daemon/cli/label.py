from typing import TYPE_CHECKING, Any

import click

from .filtering import TOPIC_FILTER, WINDOW, read_filter
from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("subject", metavar="[ACCOUNT|POST", required=False)
@click.argument("word", metavar="LABEL]", required=False)
@click.option("--note", metavar="TEXT", help="Your reason, to be kept with the label.")
@option("-n", "--limit", type=click.IntRange(1, 1000), default=20, metavar="N", help="Posts to offer.")
@option("--json", "as_json", is_flag=True, help="Offer them as JSON lines, with every field.")
@with_settings([TOPIC_FILTER], WINDOW)
def label(
    settings: "Settings",
    subject: str | None,
    word: str | None,
    note: str | None,
    limit: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Store your verdict: a post is trusted or untrusted, and an account genuine or bot.

    Give an id, a handle or a link. The label `none` removes one. `rescore` then learns from your labels.

    With no arguments, it offers the posts whose labels would help most.
    """
    from ...queries.labels import set_label
    from ...queries.posts.suggestions import worth_labelling
    from ...store.opening import open_store
    from ..jobs.analysing import open_analysed
    from ..views.suggestions import print_suggestions

    if subject is None:
        with open_analysed(settings.store) as store:
            print_suggestions(worth_labelling(store, read_filter(store, given), limit), as_json=as_json)
    elif word is None:
        raise click.UsageError("Add a label: trusted or untrusted for a post, genuine or bot for an account.")
    else:
        with open_store(settings.store) as store:
            kind, stored = set_label(store, subject, word, note)
        print(f"Labelled the {kind} {stored.verdict}." if stored else f"The {kind} has no label now.")
