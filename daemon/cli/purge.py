from typing import TYPE_CHECKING, TextIO

import click

from .options import Moment, command
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings

_FILE = click.File(encoding="utf-8-sig")


# These are plain click options: a stray variable or file must never choose what is deleted.
@command()
@click.option("--post", "posts", multiple=True, metavar="ID,ID", help="Posts to delete, stored yet or not.")
@click.option(
    "--account",
    "accounts",
    multiple=True,
    metavar="ID|@HANDLE",
    help="Accounts to delete, with all they post.",
)
@click.option("--posts-from", type=_FILE, help="A file of post ids, or the result of X's compliance job.")
@click.option("--accounts-from", type=_FILE, help="Likewise, of accounts.")
@click.option("--before", type=Moment(), help="Delete every post from before this time.")
@with_settings()
def purge(
    settings: "Settings",
    posts: tuple[str, ...],
    accounts: tuple[str, ...],
    posts_from: TextIO | None,
    accounts_from: TextIO | None,
    before: int | None,
) -> None:
    """Delete posts or accounts for good. A later replay does not bring them back."""
    from ...store.opening import open_store
    from ..jobs.purging import PurgeRequest

    if not (posts or accounts or posts_from or accounts_from or before):
        raise click.UsageError(
            "Say what to delete: --post, --posts-from, --account, --accounts-from or --before."
        )
    request = PurgeRequest(before)
    request.add("tweets", [*posts, *_lines(posts_from)])
    request.add("users", [*accounts, *_lines(accounts_from)])
    with open_store(settings.store) as store:
        deleted = request.carry_out(store, settings.store)
    print(f"Deleted {deleted:,} {'post' if deleted == 1 else 'posts'}.")


def _lines(file: TextIO | None) -> list[str]:
    try:
        return list(file or ())
    except UnicodeError as error:
        raise click.UsageError(f"Save {file and file.name} as UTF-8.") from error
