"""The commands that store posts from files: `replay`, and `demo` for the made-up sample."""

import logging
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from .command import Number, command, json_option, option
from .confirming import confirm_removal, yes_option
from .filters import filter_option, window_options
from .settings import CONSUMERS, KAFKA, NOTICES, STORE, TOPICS, store_option, web_options, with_settings

if TYPE_CHECKING:
    from ...runtime.settings import Settings

log = logging.getLogger(__name__)

_table_option = partial(option, section="Tables (CSV, Excel and Parquet)")


def _parse_columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for each in given:
        if "=" not in each:
            raise click.BadParameter("write it as FIELD=NAME, such as text=Tweet.")
        field, name = each.split("=", 1)
        columns[field.strip()] = name.strip()
    return columns


@command(
    "replay dumps/ --topic 'climate=cop26,#climate,global warming'",
    "replay tweets.csv --dry-run",
    "replay tweets.csv --column text=Tweet --date-order dmy",
    "replay channels.csv --network telegram --keep coding",
)
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@TOPICS
@option("--dry-run", is_flag=True, help="Show the first posts as they would be read, and store nothing.")
@json_option("Print the counts of what was read as one JSON object.")
@option(
    "--speed",
    type=Number(0, min_open=True),
    metavar="N",
    help="Send the posts at the pace at which they were written, N times as fast. A pause lasts at "
    "most 10 s, and a post that is out of order is sent at once.",
    default_text="as fast as possible",
)
@option(
    "--readers",
    type=click.IntRange(0, 64),
    metavar="N",
    help="Read JSON lines beyond the first 32 MiB with N more processes, except from a pipe or with --speed.",
    default_text="0 to 4, by the number of cores",
)
@window_options("Store only posts, embedded ones too,", command_line_only=False)
@filter_option(
    "--lang", "languages", multiple=True, metavar="CODE,CODE", help="Store only posts in these languages."
)
@_table_option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=NAME",
    callback=_parse_columns,
    help="Read a field, such as text, from the column NAME. FIELD= leaves it unread. Repeat it for more.",
    default_text="detected",
)
@_table_option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"]),
    help="Read a date such as 01/02/2020 in this order.",
    default_text="detected",
)
@_table_option(
    "--thousands",
    metavar="CHARACTER",
    help="Take this character, a comma or a full stop, as the separator of thousands.",
    default_text="detected",
)
@_table_option(
    "--encoding", metavar="NAME", help="Read CSV in this encoding, such as cp1252.", default_text="detected"
)
@_table_option(
    "--author",
    metavar="HANDLE",
    help="Credit the posts to this account, if the table names no author.",
    default_text="none",
)
@_table_option(
    "--network",
    metavar="NAME",
    help="Store the posts under this network, such as telegram, if the table's addresses do not tell it.",
    default_text="detected",
    command_line_only=True,
)
@_table_option(
    "--keep",
    multiple=True,
    metavar="NAME",
    help="Store this column of your own with each post, for the exports and `sql`. Repeat it for more.",
    default_text="none",
)
@option(
    "--publish-only",
    is_flag=True,
    section="Kafka",
    help="Only send the posts to Kafka, for consumers that run elsewhere.",
)
@option(
    "--kafka-consumers",
    type=click.IntRange(1, 64),
    metavar="N",
    section="Kafka",
    help="Ingest with N processes, and score with N more.",
    default_text="1, or for a large input one for each four cores",
)
@yes_option
@with_settings(STORE, KAFKA, CONSUMERS, NOTICES, web_options(None))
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
    yes: bool,
    **about_tables: Any,
) -> None:
    """Store and score the posts in archives or tables.

    A PATH is a file, a folder, or - for stdin. Formats and compression are detected. Replaying a file again
    counts nothing twice.
    """
    from ...core.routing import Selection
    from ...sources.archives import Archives, TableSettings
    from ..jobs.retention import confirm_retention
    from ..replaying import Replay, check_usable
    from ..views.replay import print_first_posts, print_ledger, print_mapping, showing_progress

    # With JSON logs, all that goes to stderr must be JSON.
    show = log.info if settings.log_format == "json" else print_mapping
    archives = Archives(paths, TableSettings(**about_tables), show)
    if dry_run:
        check_usable(archives, print_first_posts(archives, as_json=as_json))
        return
    if not publish_only:
        confirm_retention(settings, partial(confirm_removal, yes=yes))
    plan = Replay(settings, Selection.of(since, until, languages), speed, publish_only)
    with showing_progress(archives) as follow:
        replayed = plan.run(archives, follow)
    print_ledger(replayed, as_json=as_json, publish_only=publish_only)
    check_usable(archives, replayed.ledger)


@command("demo", "demo --print-sample > sample.jsonl")
@option("--print-sample", is_flag=True, help="Only print the sample, as JSON lines of Twitter's API v1.1.")
@option("--print-labels", is_flag=True, help="Only print the true labels of some of its posts, as CSV.")
@with_settings(store_option("credstream-demo.db"))
def demo(settings: "Settings", print_sample: bool, print_labels: bool) -> None:
    """Replay a made-up sample and show the result.

    The sample gets a store of its own, apart from your real data.
    """
    from ..demo.run import run_demo
    from ..demo.sample import sample_labels, sample_lines

    if print_sample:
        sys.stdout.buffer.writelines(sample_lines())
    elif print_labels:
        print("post_id,label", *map(",".join, sample_labels()), sep="\n")
    else:
        run_demo(settings)
