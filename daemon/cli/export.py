"""The commands that write to a file: `export`, `sql` and `report`."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .command import Decorator, Number, command, discard_stdout, option, with_options
from .filters import ACCOUNT_CONDITIONS, ACCOUNT_SHORTHANDS, DOMAINS, filter_options, parse_filter
from .settings import STORE, with_settings

if TYPE_CHECKING:
    from ...queries.filters import Filter
    from ...queries.rows import Rows
    from ...runtime.settings import Settings
    from ...store.base import Store

_STDOUT = Path("/dev/stdout")
_OWN_OPTIONS = {
    "accounts": tuple(ACCOUNT_SHORTHANDS),
    "posts": (),
    "stories": (),
    "groups": (),
    "links": ("domains", "domain"),
    "edges": ("edge_kinds", "within", "min_weight"),
}
"""Each kind of row, with those of its options that some other kind does not take."""
_OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_FOR_POSTS = ("since", "until", "lang")
"""A variable or the settings file may hold these for `replay`. Then they narrow only an export of posts."""
_edge_option = partial(option, section="Edges")
_sharing_option = partial(option, section="Sharing accounts, posts or edges")


def _output_options(formats: list[str], on_stdout: str, *, command_line_only: bool = False) -> Decorator:
    return with_options(
        option(
            "-o",
            "--output",
            type=_OUTPUT_FILE,
            command_line_only=command_line_only,
            help="Write to this file. A name that ends in .gz is compressed.",
            default_text="stdout",
        ),
        option(
            "--format",
            "file_format",
            type=click.Choice(formats, case_sensitive=False),
            command_line_only=command_line_only,
            help="Write in this format." + (" GEXF is for edges only." if "gexf" in formats else ""),
            default_text=f"by the file's suffix; {on_stdout} without a file",
        ),
    )


@command(
    "export accounts -o accounts.csv",
    "export posts --topic storm --where 'text_trust<0.5' -o doubtful.parquet",
    "export edges --kind retweet -o retweets.gexf",
)
@click.argument("kind", type=click.Choice(list(_OWN_OPTIONS)))
@_output_options(["jsonl", "csv", "parquet", "gexf"], "jsonl")
@option(
    "--provenance",
    type=_OUTPUT_FILE,
    help="Also write the versions, weights, topics, inputs and filter behind the rows to this JSON file.",
    default_text="none",
)
@filter_options("accounts", from_settings=(*_FOR_POSTS, "search", "where"))
@with_options(ACCOUNT_CONDITIONS, DOMAINS)
@_edge_option(
    "--kind",
    "edge_kinds",
    multiple=True,
    metavar="KIND",
    help="Write edges of this kind: retweet, reply, quote or mention; or, between accounts that did the same "
    "thing, co-retweet, co-reply, co-link, co-hashtag or co-text. Repeat it for more.",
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
    from ...queries.database import open_database
    from ...queries.exports import sharing, writing
    from ...queries.exports.edges import EdgeChoice
    from ...queries.exports.given_ids import with_given_ids
    from ...queries.exports.rows import select_rows
    from ...queries.links import LinkOrder
    from ..jobs.analysing import open_analysed

    for path in filter(None, (output, provenance)):
        writing.refuse_store_as_output(path, settings.store)
    file_format = file_format or writing.format_of(output)
    _refuse_conflicts(kind, file_format, given)
    pseudonyms = sharing.Pseudonyms(given["pseudonym_key"]) if given["pseudonymous"] else None
    output = None if output in (Path("-"), _STDOUT) else output
    if provenance and (provenance == Path("-") or provenance.resolve() == (output or _STDOUT).resolve()):
        raise click.UsageError("--provenance needs a file of its own.")
    _unwind_on_sigterm()
    links = LinkOrder(domains=given["domains"], domain=given["domain"])
    edges = EdgeChoice(given["edge_kinds"], given["within"], given["min_weight"])
    with open_analysed(settings.store) as store, open_database(store, may_spill=True) as db:
        wanted = _filter(store, kind, given)
        rows = select_rows(db, kind, wanted, links=links, edges=edges)
        if provenance or file_format == "parquet":
            from ...queries.exports.provenance import of_export  # slow: it imports the models

            rows = rows._replace(provenance=of_export(store, kind, wanted, links=links, edges=edges))
        if pseudonyms:
            rows = pseudonyms.apply(rows)
        elif given["ids_only"]:
            rows = sharing.ids_only(rows)
        if not pseudonyms and file_format != "gexf":  # In a graph, an id alone must tell a node.
            rows = with_given_ids(rows)
        _write(rows, file_format, output, provenance)
    if pseudonyms and not given["pseudonym_key"]:
        click.echo("These pseudonyms match no other export's. To join two, set --pseudonym-key.", err=True)


@command(
    "sql --tables",
    "sql 'SELECT client, count(*) AS posts FROM posts GROUP BY client ORDER BY posts DESC'",
    "sql --search 'dam burst' 'SELECT handle, min(created_at) FROM posts GROUP BY handle' -o first.csv",
)
@click.argument("statement", required=False)
@option("--tables", is_flag=True, command_line_only=True, help="List the tables and their columns.")
@_output_options(["jsonl", "csv", "parquet"], "a table", command_line_only=True)
@filter_options()
@with_settings(STORE)
def sql(
    settings: "Settings",
    statement: str | None,
    tables: bool,
    file_format: str | None,
    output: Path | None,
    **given: Any,
) -> None:
    """Ask your own question, in SQL.

    STATEMENT is one SELECT in DuckDB's dialect, or - to read it from stdin. The tables posts, accounts,
    stories, groups, links and edges hold what `export` writes with the same filters.
    """
    from ...queries.database import open_database
    from ...queries.exports import writing
    from ...queries.exports.sql import run_sql, table_columns
    from ..jobs.analysing import open_analysed
    from ..views.sql import print_result, print_tables

    if tables == (statement is not None):
        raise click.UsageError("Give either a SELECT statement or --tables.")
    if statement is None:
        print_tables(table_columns())
        return
    if output:
        writing.refuse_store_as_output(output, settings.store)
        file_format = file_format or writing.format_of(output)
        _unwind_on_sigterm()
    if file_format == "gexf":
        raise click.UsageError("GEXF is for `export edges`.")
    statement = sys.stdin.read() if statement == "-" else statement
    with open_analysed(settings.store) as store, open_database(store) as db:
        rows = run_sql(db, statement, parse_filter(store, given))
        if file_format:
            _write(rows, file_format, None if output in (Path("-"), _STDOUT) else output)
        else:
            print_result(rows)


@command(
    "report story-0123456789abcdef -o story.html",
    "report --topic storm --since 24h -o today.html",
    "report --search 'dam burst' -o dam.html",
)
@click.argument("subject", required=False, metavar="[STORY|GROUP|ACCOUNT]")
@option(
    "-o",
    "--output",
    type=_OUTPUT_FILE,
    command_line_only=True,
    help="Write to this file.",
    default_text="report.html",
)
@filter_options()
@with_settings(STORE)
def report(settings: "Settings", subject: str | None, output: Path | None, **given: Any) -> None:
    """Write a finding to one HTML file that anyone can open.

    It has the charts, the evidence with links to the posts, your notes, the caveats and the provenance.
    Without a subject, it is an overview of the posts that pass the filters.
    """
    from ...queries.exports.writing import open_output, refuse_store_as_output
    from ...web.report import make_report
    from ..jobs.analysing import open_analysed

    output = output or Path("report.html")
    path = None if output in (Path("-"), _STDOUT) else output
    if path:
        refuse_store_as_output(path, settings.store)
        if path.suffix.lower() not in (".html", ".htm"):
            raise click.UsageError(
                "A report is HTML, so name the file FILE.html. A browser prints it to PDF."
            )
    with open_analysed(settings.store) as store:
        wanted = parse_filter(store, given)
    html = make_report(settings.store, subject, wanted)
    with open_output(path, "html") as file:
        file.write(html.encode())
    if path:
        click.echo(f"Wrote the report to {click.format_filename(path)}.", err=True)


def _write(rows: "Rows", file_format: str, output: Path | None, provenance: Path | None = None) -> None:
    from ...queries.exports.writing import write_rows

    try:
        written = write_rows(rows, file_format, output, provenance)
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        discard_stdout()
        return
    if output:
        click.echo(f"Wrote {written:,} rows to {click.format_filename(output)} as {file_format}.", err=True)


def _refuse_conflicts(kind: str, file_format: str, given: dict[str, Any]) -> None:
    if given["ids_only"] and given["pseudonymous"]:
        raise click.UsageError("Choose one of --ids-only and --pseudonymous.")
    if kind in ("stories", "groups", "links") and (given["ids_only"] or given["pseudonymous"]):
        raise click.UsageError(
            f"{kind.title()} have no form for sharing, because each row would lead to its authors."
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
    """Makes SIGTERM raise an exception, as Ctrl-C does, so that unfinished and temporary files go."""
    former = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, former))


def _filter(store: "Store", kind: str, given: dict[str, Any]) -> "Filter":
    from msgspec import structs

    # A variable or the settings file may hold these for another command's sake.
    ignored = _foreign_options(kind)
    if kind != "posts":
        ignored |= {name for name in _FOR_POSTS if not _was_typed(name)}
    if kind not in ("posts", "stories") and not _was_typed("search"):
        ignored.add("search")
    wanted = parse_filter(store, given | dict.fromkeys(ignored), kind)
    return structs.replace(wanted, public=given["ids_only"] or given["pseudonymous"])
