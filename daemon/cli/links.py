from typing import TYPE_CHECKING, Any

import click

from .filtering import FILTERS, LINK_FILTERS, ONE_ACCOUNT, WINDOW, read_filter
from .options import command, option
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
# Not from a variable or the file: there, `by` is a field of accounts.
@click.option(
    "--by", default="accounts", show_default=True, metavar="FIELD", help="Any number of `export links`."
)
@option("--ascending", is_flag=True, help="Lowest first.")
@option("-n", "--limit", type=click.IntRange(1, 10_000), default=20, metavar="N", help="Rows to show.")
@option("--json", "as_json", is_flag=True, help="JSON lines, with every field.")
@with_settings(LINK_FILTERS, FILTERS, WINDOW, [ONE_ACCOUNT])
def links(settings: "Settings", by: str, ascending: bool, limit: int, as_json: bool, **given: Any) -> None:
    """Rank the addresses or domains that posts link to, with who shares them."""
    from ...queries.columns import Columns
    from ...queries.filters import LINK_NUMBERS
    from ...queries.links.ranking import LinkOrder, Links
    from ..jobs.analysing import open_analysed
    from ..views.links import print_links

    order = LinkOrder(domains=given["domains"], domain=given["domain"], by=by, ascending=ascending)
    with open_analysed(settings.store) as store:
        page = Links(Columns(store), read_filter(store, given, LINK_NUMBERS), order).page(0, limit)
    print_links(page, as_json=as_json)
