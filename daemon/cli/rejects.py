from typing import TYPE_CHECKING

import click

from .options import command, option
from .shared import BUNDLE, KAFKA, TOPICS, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@option("--json", "as_json", is_flag=True, help="JSON lines, with the records.")
@click.option("--raw", is_flag=True, help="Only the records, to mend and then replay.")
@click.option("--retry", is_flag=True, help="Feed them in again; those that now pass leave the list.")
@click.option("--clear", is_flag=True, help="Delete them.")
@with_settings(TOPICS, KAFKA, BUNDLE)
def rejects(settings: "Settings", as_json: bool, raw: bool, retry: bool, clear: bool) -> None:
    """List the records that could not be used, or feed them in again."""
    from ..jobs import rejects as reject_handling
    from ..views.replay import print_ledger

    if raw + retry + clear > 1:
        raise click.UsageError("Choose one of --raw, --retry and --clear.")
    if retry:
        print_ledger(reject_handling.retry(settings), as_json=as_json)
    elif clear:
        print(f"Deleted {reject_handling.clear(settings.store):,} rejects.")
    elif raw:
        reject_handling.print_records(settings.store)
    else:
        reject_handling.print_list(settings.store, as_json=as_json)
