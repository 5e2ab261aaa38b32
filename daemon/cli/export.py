"""The `export` command."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .command import command, discard_stdout
from .filters import (
    ACCOUNT,
    ACCOUNT_CONDITIONS,
    ACCOUNT_SHORTHANDS,
    DOMAINS,
    NETWORK,
    TOPIC,
    filter_option,
    read_filter,
    where_option,
    window_options,
)
from .options import Number, option, with_options
from .settings import STORE, with_settings

if TYPE_CHECKING:
    from ...queries.filters import Filter
    from ...runtime.settings import Settings
    from ...store.base import Store

_STDOUT = Path("/dev/stdout")
_OWN_OPTIONS = {
    "accounts": tuple(ACCOUNT_SHORTHANDS),
    "posts": ("languages", "search"),
    "stories": ("search",),
    "groups": (),
    "links": ("domains", "domain"),
    "edges": ("edge_kinds", "within", "min_weight"),
}
"""Each kind of row, with those of its options that some other kind does not take."""
_OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_edge_option = partial(option, section="Edges")
_sharing_option = partial(option, section="Sharing accounts, posts or edges")


@command(
    "export accounts -o accounts.csv",
    "export posts --topic storm --where 'text_trust<0.5' -o doubtful.parquet",
    "export edges --kind retweet -o retweets.gexf",
)
@click.argument("kind", type=click.Choice(list(_OWN_OPTIONS)))
@option(
    "-o",
    "--output",
    type=_OUTPUT_FILE,
    help="Write to this file. A name that ends in .gz is compressed.",
    default_text="stdout",
)
@option(
    "--format",
    "file_format",
    type=click.Choice(["jsonl", "csv", "parquet", "gexf"], case_sensitive=False),
    help="Write in this format. GEXF is for edges only.",
    default_text="by the file's suffix; jsonl without one",
)
@option(
    "--provenance",
    type=_OUTPUT_FILE,
    help="Also write the versions, weights, topics, inputs and filter behind the rows to this JSON file.",
    default_text="none",
)
@with_options(TOPIC, NETWORK, ACCOUNT, where_option("authenticity<0.3"))
@window_options(command_line_only=False)
@filter_option(
    "--search",
    metavar="TEXT",
    help='Keep posts or stories that have each of these words and "quoted phrases".',
)
@filter_option(
    "--lang", "languages", multiple=True, metavar="CODE,CODE", help="Keep posts in these languages."
)
@with_options(ACCOUNT_CONDITIONS, DOMAINS)
@_edge_option(
    "--kind",
    "edge_kinds",
    multiple=True,
    metavar="KIND",
    help="Write edges of this kind: retweet, reply, quote or mention; or, between accounts that did the same "
    "thing, co-retweet, co-reply, co-link or co-text. Repeat it for more.",
    default_text="the first four",
)
@_edge_option(
    "--within",
    type=Number(0),
    default=60,
    metavar="SECONDS",
    help="For the co- kinds, join two accounts if they act this close in time.",
)
@_edge_option(
    "--min-weight",
    type=click.IntRange(1),
    default=2,
    metavar="N",
    help="For the co- kinds, keep an edge if that happened at least N times.",
)
@_sharing_option("--ids-only", is_flag=True, help="Write only ids and topics.")
@_sharing_option(
    "--pseudonymous", is_flag=True, help="Write rough scores, hash the ids and leave out names and texts."
)
@_sharing_option(
    "--pseudonym-key",
    metavar="KEY",
    help="Hash with this secret, so that several exports can be joined. "
    "It is safer to set CREDSTREAM_PSEUDONYM_KEY.",
    default_text="a new random key",
)
@with_settings(STORE)
def export(
    settings: "Settings",
    kind: str,
    file_format: str | None,
    output: Path | None,
    provenance: Path | None,
    **given: Any,
) -> None:
    """Write the results to a file, for a spreadsheet, pandas or Gephi.

    Edges are the network of who retweeted, answered, quoted or mentioned whom.
    """
    from ...queries.exports import sharing, writing
    from ...queries.exports.edges import EdgeChoice
    from ...queries.exports.rows import Rows, open_rows, select_rows
    from ...queries.links.ranking import LinkOrder

    for path in filter(None, (output, provenance)):
        writing.refuse_store_as_output(path, settings.store)
    file_format = file_format or writing.format_of(output)
    _refuse_conflicts(kind, file_format, given)
    pseudonyms = sharing.Pseudonyms(given["pseudonym_key"]) if given["pseudonymous"] else None
    wanted = _filter(settings.store, kind, given)
    output = None if output in (Path("-"), _STDOUT) else output
    if provenance and (provenance == Path("-") or provenance.resolve() == (output or _STDOUT).resolve()):
        raise click.UsageError("--provenance needs a file of its own.")
    if output or provenance:
        _unwind_on_sigterm()
    links = LinkOrder(domains=given["domains"], domain=given["domain"])
    edges = EdgeChoice(given["edge_kinds"], given["within"], given["min_weight"])

    def select(store: "Store") -> Rows:
        rows = select_rows(store, kind, wanted, links=links, edges=edges)
        if not (provenance or file_format == "parquet"):
            return rows
        from ...queries.exports.provenance import of_export  # slow: it imports the models

        return rows._replace(provenance=of_export(store, kind, wanted, links=links, edges=edges))

    with open_rows(settings.store, select) as rows:
        if pseudonyms:
            rows = pseudonyms.apply(rows)
        elif given["ids_only"]:
            rows = sharing.ids_only(rows)
        try:
            written = writing.write_rows(rows, file_format, output, provenance)
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            discard_stdout()
            return
    if output:
        click.echo(f"Wrote {written:,} rows to {click.format_filename(output)} as {file_format}.", err=True)
    if pseudonyms and not given["pseudonym_key"]:
        click.echo("These pseudonyms match no other export's. To join two, set --pseudonym-key.", err=True)


def _refuse_conflicts(kind: str, file_format: str, given: dict[str, Any]) -> None:
    if given["ids_only"] and given["pseudonymous"]:
        raise click.UsageError("Choose one of --ids-only and --pseudonymous.")
    if kind in ("stories", "groups", "links") and (given["ids_only"] or given["pseudonymous"]):
        raise click.UsageError(
            f"{kind.title()} have no form for sharing, because each row would lead to its authors."
        )
    if kind == "stories" and given["account"]:
        raise click.UsageError(
            "--account does not apply to stories. `export posts --account` gives each post's `story_id`."
        )
    if file_format == "gexf" and kind != "edges":
        raise click.UsageError("GEXF is for `export edges`.")
    for parameter in click.get_current_context().command.params:
        if parameter.name and parameter.name in _foreign_options(kind) and _was_typed(parameter.name):
            raise click.UsageError(f"{parameter.opts[0]} does not apply to {kind}.")


def _foreign_options(kind: str) -> set[str]:
    """The options that only other kinds of row take."""
    return {name for names in _OWN_OPTIONS.values() for name in names} - set(_OWN_OPTIONS[kind])


def _was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _unwind_on_sigterm() -> None:
    """Makes SIGTERM raise an exception, as Ctrl-C does, so that the unfinished file is removed."""
    former = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, former))


def _filter(location: str, kind: str, given: dict[str, Any]) -> "Filter":
    from msgspec import structs

    from ...core.routing import Selection
    from ...queries.filters import CONDITION_FIELDS
    from ...store.opening import open_store
    from ..jobs.analysing import analyse_once

    # A variable or the settings file may hold these for another command's sake.
    ignored = _foreign_options(kind)
    if kind != "posts":
        ignored |= {name for name in ("since", "until") if not _was_typed(name)}
    given = given | dict.fromkeys(ignored)
    with open_store(location) as store:
        wanted = structs.replace(
            read_filter(store, given, CONDITION_FIELDS[kind]),
            public=given["ids_only"] or given["pseudonymous"],
            search=given["search"] or "",
            languages=Selection.of(None, None, given["languages"] or ()).languages,
        )
        analyse_once(store)
    return wanted
