from typing import TYPE_CHECKING, Any

import click

from .filtering import ONE_ACCOUNT, TOPIC_FILTER, read_filter
from .options import Moment, command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@option(
    "--by",
    type=click.Choice(["accounts", "shared_acts", "last_at", "first_at"]),
    default="accounts",
    help="The highest or latest first.",
)
@option("-n", "--limit", type=click.IntRange(1, 10_000), default=20, metavar="N", help="Groups to show.")
@option("--network", type=click.Choice(["x", "bluesky"], case_sensitive=False), help="Only this network.")
@click.option("--since", type=Moment(), help="Groups that acted from this time on.")
@click.option("--until", type=Moment(), help="Groups that acted before this time.")
@option("--json", "as_json", is_flag=True, help="JSON lines, with every field.")
@with_settings([TOPIC_FILTER, ONE_ACCOUNT])
def groups(settings: "Settings", by: str, limit: int, as_json: bool, **given: Any) -> None:
    """List accounts that act together far more often than chance allows."""
    from ...queries.groups.rows import group_page
    from ..jobs.analysing import open_analysed
    from ..views.groups import print_groups

    with open_analysed(settings.store) as store:
        page = group_page(store, read_filter(store, given), by, limit=limit)
    print_groups(page, as_json=as_json)
