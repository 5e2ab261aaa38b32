"""The commands that run one role of the pipeline as a process of its own: `consume` and `serve`."""

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from .command import command
from .confirming import confirm_removal, yes_option
from .settings import CONSUMERS, DEFAULT_PORT, KAFKA, NOTICES, STORE, web_options, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings


@command(
    "consume ingest --kafka kafka:9092 --store mongodb://db/posts", "consume score --store mongodb://db/posts"
)
@click.argument("role", type=click.Choice(["ingest", "score", "analyse"]))
@yes_option
@with_settings(STORE, KAFKA, CONSUMERS, NOTICES, web_options(None))
def consume(settings: "Settings", role: str, yes: bool) -> None:
    """Run one consumer, until it is stopped.

    `ingest` stores the posts that come through Kafka, `score` applies the models, and `analyse` finds
    stories and groups. Start as many of each as you like.
    """
    from contextlib import ExitStack
    from functools import partial

    from ...core.errors import CredstreamError
    from ...runtime.heartbeat import Heartbeat
    from ..jobs.retention import confirm_retention
    from ..pipeline import open_pipeline
    from ..roles import run_role
    from ..supervision.supervisor import ThreadRole

    if role == "ingest" and not settings.kafka:
        raise CredstreamError(
            "An ingest consumer of its own needs --kafka. Without it, use `replay` or `run`."
        )
    # A variable or the file may set it for all roles at once.
    if (
        role != "analyse"
        and click.get_current_context().get_parameter_source("notify") == ParameterSource.COMMANDLINE
    ):
        raise CredstreamError("Only `consume analyse` sends notices. Give --notify to that.")
    # A consumer may be restarted in the middle of an outage, and must then wait like the others.
    starting = Heartbeat()
    if role == "ingest":
        starting.retry(confirm_retention, settings, partial(confirm_removal, yes=yes))
    with ExitStack() as opened:
        pipeline = starting.retry(lambda: opened.enter_context(open_pipeline(settings)))
        pipeline.start_web(with_data=False)
        if role == "analyse":
            pipeline.start_notices()
        pipeline.supervisor.add(ThreadRole(role, partial(run_role, role, settings)))
        pipeline.supervisor.watch(lambda: False, every=0.25)


@command("serve", "serve --store credstream-demo.db --port 8080")
@with_settings(STORE, web_options(DEFAULT_PORT), KAFKA)
def serve(settings: "Settings") -> None:
    """Show the results in a browser, and serve the API and metrics.

    With --kafka, the metrics include how many messages wait to be stored.
    """
    from ...store.opening import open_store
    from ...web.server import web_role
    from ..jobs.analysing import analyse_once
    from ..supervision.supervisor import Supervisor, ThreadRole

    def analyse_store() -> None:
        """While this runs, the server already answers the requests that need no analysis."""
        with open_store(settings.store) as store:
            analyse_once(store)

    open_store(settings.store, create=True).close()
    with Supervisor(settings.hang_timeout) as supervisor:
        work = web_role(settings, supervisor.statuses, with_data=True)
        supervisor.add(ThreadRole("web", work, may_wait=True))
        supervisor.add(ThreadRole("first-analysis", lambda beat: beat.retry(analyse_store), may_wait=True))
        supervisor.watch(lambda: False, every=0.25)
