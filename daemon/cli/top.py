from typing import TYPE_CHECKING, Any

import click

from .filtering import ACCOUNT_FILTERS, FILTERS, WINDOW, read_filter
from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@option(
    "--by",
    metavar="FIELD",
    help="Any score or count of `export accounts`.  [default: credibility, or else retweets_received]",
)
@option("--ascending", is_flag=True, help="Lowest first.")
@option("-n", "--limit", type=click.IntRange(1, 10_000), default=20, metavar="N", help="Accounts per topic.")
@option("--search", default="", metavar="TEXT", help="Handles that contain this.")
@option("--json", "as_json", is_flag=True, help="JSON lines, with every field.")
@with_settings(FILTERS, WINDOW, ACCOUNT_FILTERS)
def top(
    settings: "Settings",
    by: str | None,
    ascending: bool,
    limit: int,
    search: str,
    as_json: bool,
    **given: Any,
) -> None:
    """Rank each topic's accounts by any score."""
    from ...queries.accounts.ranking import Order, rankings
    from ...queries.columns import Columns
    from ...queries.filters import ACCOUNT_NUMBERS
    from ..jobs.analysing import open_analysed
    from ..views.ranking import print_rankings

    order = Order(by=by, ascending=ascending, search=search, limit=limit)
    with open_analysed(settings.store) as store:
        found = rankings(Columns(store), read_filter(store, given, ACCOUNT_NUMBERS), order)
    print_rankings(found, as_json=as_json)
