from typing import TYPE_CHECKING, Any

import click

from .filtering import TOPIC_FILTER, WINDOW, read_filter
from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("subject", metavar="ACCOUNT|POST|STORY|GROUP")
@option("--recent", type=click.IntRange(0, 1000), default=5, metavar="N", help="Posts, or acts, to show.")
@option("--json", "as_json", is_flag=True, help="One JSON object.")
@with_settings([TOPIC_FILTER], WINDOW)
def explain(settings: "Settings", subject: str, recent: int, as_json: bool, **given: Any) -> None:
    """Show the evidence on an account, post, story or group. Give an id, a handle or a link."""
    from ...queries.columns import Columns
    from ...queries.explain import explain_subject
    from ..jobs.analysing import open_analysed
    from ..views.explanation import print_explanation

    with open_analysed(settings.store) as store:
        found = explain_subject(Columns(store), subject, read_filter(store, given), recent)
    print_explanation(found, as_json=as_json)
