from typing import TYPE_CHECKING, Any

import click

from .filtering import TOPIC_FILTER, WINDOW, read_filter
from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...queries.stories.ranking import By
    from ...runtime.settings import Settings


@command()
# Not from a variable or the file: there, `by`, `search` and `where` are about accounts.
@click.option(
    "--by",
    type=click.Choice(["posts", "rise", "checkworthy"]),
    default="posts",
    help="Largest, fastest rising, or most worth checking.",
)
@option("-n", "--limit", type=click.IntRange(1, 10_000), default=20, metavar="N", help="Stories to show.")
@click.option("--search", default="", metavar="TEXT", help='Stories that say every word or "quoted phrase".')
@click.option("--where", multiple=True, metavar="CONDITION", help="On any number, such as 'denials>=10'.")
@option("--network", type=click.Choice(["x", "bluesky"], case_sensitive=False), help="Only this network.")
@option("--json", "as_json", is_flag=True, help="JSON lines, with every field.")
@with_settings([TOPIC_FILTER], WINDOW)
def stories(settings: "Settings", by: "By", limit: int, search: str, as_json: bool, **given: Any) -> None:
    """Rank stories: posts that make the same claim, with their retweets, quotes and replies."""
    from msgspec.structs import replace

    from ...queries.filters import CONDITION_FIELDS
    from ...queries.stories.ranking import rank_stories
    from ..jobs.analysing import open_analysed
    from ..views.stories import print_stories

    with open_analysed(settings.store) as store:
        wanted = replace(read_filter(store, given, CONDITION_FIELDS["stories"]), search=search.strip())
        ranking = rank_stories(store, wanted, by=by, limit=limit)
    print_stories(ranking, as_json=as_json)
