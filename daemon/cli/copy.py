"""`copy`: the backup, the move to another back end, and the merge."""

from typing import TYPE_CHECKING

import click

from .options import command
from .shared import with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("source", metavar="FROM")
@click.argument("target", metavar="TO")
@with_settings(store=False)
def copy(settings: "Settings", source: str, target: str) -> None:
    """Copy a whole store, or merge it into one that exists.

    FROM and TO are each a SQLite file or a mongodb:// address. FROM may be in use.
    """
    from ..jobs.copying import copy_store

    print(copy_store(source, target))
