"""`consume` and `serve`: one role of the pipeline as a process of its own."""

from typing import TYPE_CHECKING

import click

from .options import command
from .shared import CONSUMERS, DEFAULT_PORT, KAFKA, web_options, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command()
@click.argument("role", type=click.Choice(["ingest", "score", "analyse"]))
@with_settings(KAFKA, CONSUMERS, web_options(None))
def consume(settings: "Settings", role: str) -> None:
    """Run one consumer. Start as many of each as you like; of `analyse`, one works and the rest stand by."""
    from functools import partial

    from ...core.errors import CredstreamError
    from ..consuming import CONSUMERS
    from ..pipeline import open_pipeline
    from ..supervision.role import ThreadRole

    if role == "ingest" and not settings.kafka:
        raise CredstreamError(
            "An ingest consumer of its own needs --kafka. Without it, use `replay` or `run`."
        )
    with open_pipeline(settings) as pipeline:
        pipeline.start_web(with_data=False)
        pipeline.supervisor.add(ThreadRole(role, partial(CONSUMERS[role], settings)))
        pipeline.supervisor.watch(lambda: False, every=0.25)


@command()
@with_settings(web_options(DEFAULT_PORT), KAFKA)
def serve(settings: "Settings") -> None:
    """Serve the pages, the JSON API and the store's metrics.

    With --kafka, the metrics include the lag of ingest.
    """
    from ...store.opening import open_store
    from ...web.server import web_role
    from ..jobs.analysing import analyse_once
    from ..supervision.role import ThreadRole
    from ..supervision.supervisor import Supervisor

    def analyse_beside() -> None:
        """The port answers meanwhile, with what needs no analysis."""
        with open_store(settings.store) as store:
            analyse_once(store)

    open_store(settings.store, create=True).close()
    with Supervisor(settings.hang_timeout) as supervisor:
        work = web_role(settings, supervisor.reports, with_data=True)
        supervisor.add(ThreadRole("web", work, may_wait=True))
        supervisor.add(ThreadRole("first-analysis", lambda beat: beat.retry(analyse_beside), may_wait=True))
        supervisor.watch(lambda: False, every=0.25)
