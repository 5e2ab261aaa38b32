import logging
from typing import TYPE_CHECKING, Any

import click

from .options import Moment, Number, command, option
from .shared import CONSUMERS, KAFKA, TOPICS, web_options, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings

log = logging.getLogger(__name__)


def _pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as FIELD=NAME, such as text=Tweet.")
    return {field.strip(): name.strip() for field, _, name in (each.partition("=") for each in given)}


@command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@option("--json", "as_json", is_flag=True, help="Print the ledger as one JSON object.")
@option("--since", type=Moment(), help="Leave out older posts.")
@option("--until", type=Moment(), help="Leave out posts from this time on.")
@option("--lang", "languages", multiple=True, metavar="CODE,CODE", help="Keep only these languages.")
@option(
    "--speed",
    type=Number(0, min_open=True),
    metavar="N",
    help="Follow the posts' clock, N times as fast.",
)
@option("--publish-only", is_flag=True, help="Only send to Kafka, for consumers that run elsewhere.")
@option(
    "--readers",
    type=click.IntRange(0, 64),
    metavar="N",
    help="Processes that help to read large files.  [default: 0 to 4, by the cores]",
)
@option(
    "--kafka-consumers",
    type=click.IntRange(1, 64),
    metavar="N",
    help="Processes that ingest, and as many that score.  [default: one for each four cores]",
)
@option("--dry-run", is_flag=True, help="Show the first posts as they would be read, and store nothing.")
@option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    callback=_pairs,
    help="In tables, read this field from this column. FIELD= leaves it unread.",
)
@option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"]),
    help="For tables that leave open what 01/02/2020 means.",
)
@option("--thousands", metavar="CHARACTER", help="For tables that leave open what 1.000 means: , or .")
@option("--encoding", metavar="NAME", help="Of CSV files, such as cp1252.  [default: detected]")
@option("--author", metavar="HANDLE", help="Who wrote the posts of a table that names no author.")
@with_settings(TOPICS, KAFKA, CONSUMERS, web_options(None))
def replay(
    settings: "Settings",
    paths: tuple[str, ...],
    as_json: bool,
    since: int | None,
    until: int | None,
    languages: tuple[str, ...],
    speed: float | None,
    publish_only: bool,
    dry_run: bool,
    **about_tables: Any,
) -> None:
    """Store and score archives: files, folders, or - for stdin."""
    from ...core.routing import Selection
    from ...sources.archives import Archives, TableSettings
    from ..replaying import Replay, check_usable
    from ..views.preview import print_first_posts
    from ..views.replay import print_ledger, print_mapping, showing_progress

    # A collector of JSON logs expects nothing else on stderr.
    show = log.info if settings.log_format == "json" else print_mapping
    archives = Archives(paths, TableSettings(**about_tables), show)
    if dry_run:
        check_usable(archives, print_first_posts(archives, as_json=as_json))
        return
    plan = Replay(settings, Selection.of(since, until, languages), speed, publish_only)
    with showing_progress(archives) as follow:
        replayed = plan.run(archives, follow)
    print_ledger(replayed, as_json=as_json, publish_only=publish_only)
    check_usable(archives, replayed.ledger)
