from typing import TYPE_CHECKING

from .options import command, option
from .shared import KAFKA, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@with_settings(KAFKA)
def status(settings: "Settings", as_json: bool) -> None:
    """Show what a store holds, what it missed, and what still waits.

    With --kafka, that includes the messages that are not yet stored.
    """
    from contextlib import closing

    from ...queries.summaries.status import IngestLag, Status
    from ...store.opening import open_store
    from ..views.status import print_json, print_text

    show = print_json if as_json else print_text
    with open_store(settings.store) as store:
        unstored = None
        try:
            if settings.kafka:
                with closing(IngestLag(settings.kafka)) as lag:
                    unstored = lag.read(store)
        finally:  # The store's part is worth seeing when Kafka is down.
            show(store.name, Status.read(store), unstored)
