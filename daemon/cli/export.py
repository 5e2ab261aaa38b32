import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .filtering import (
    ACCOUNT_FILTERS,
    ACCOUNT_SHORTHANDS,
    FILTERS,
    LINK_FILTERS,
    ONE_ACCOUNT,
    WINDOW_OR_SETTING,
    read_filter,
)
from .options import Number, command, option
from .shared import with_settings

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
"""Each kind of row, and the options that apply to it but not to all."""


@command()
@click.argument("kind", type=click.Choice(list(_OWN_OPTIONS)))
@option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "parquet", "gexf"], case_sensitive=False),
    help="[default: by the file's suffix, or else jsonl]",
)
@option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="A name that ends in .gz is compressed.  [default: stdout]",
)
@option(
    "--provenance",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write, as JSON, the versions, weights, topics, inputs and filter behind the rows.",
)
@option("--ids-only", is_flag=True, help="For sharing: ids and topics, and nothing else.")
@option("--pseudonymous", is_flag=True, help="For sharing: scores, without what would identify anyone.")
@option("--pseudonym-key", help="Keeps pseudonyms alike across exports. Safer as CREDSTREAM_PSEUDONYM_KEY.")
@option("--search", metavar="TEXT", help='Posts or stories with every word or "quoted phrase".')
@option(
    "--kind",
    "edge_kinds",
    multiple=True,
    metavar="KIND",
    help="Edges: retweet, reply, quote, mention; or co-retweet, co-reply, co-link, co-text. Repeatable.",
)
@option(
    "--within", type=Number(0), default=60, metavar="SECONDS", help="Between the two acts of a co-action."
)
@option("--min-weight", type=click.IntRange(1), default=2, metavar="N", help="Of a co-action edge.")
@option("--lang", "languages", multiple=True, metavar="CODE,CODE", help="Posts in these languages.")
@with_settings(FILTERS, WINDOW_OR_SETTING, [ONE_ACCOUNT], ACCOUNT_FILTERS, LINK_FILTERS)
def export(
    settings: "Settings",
    kind: str,
    form: str | None,
    output: Path | None,
    provenance: Path | None,
    **given: Any,
) -> None:
    """Write rows of one kind as JSON lines, CSV or Parquet; edges also as GEXF."""
    from ...queries.exports import sharing, writing
    from ...queries.exports.edges import EdgeChoice
    from ...queries.exports.rows import Rows, open_rows, select_rows
    from ...queries.links.ranking import LinkOrder

    if given["ids_only"] and given["pseudonymous"]:
        raise click.UsageError("Choose one of --ids-only and --pseudonymous.")
    if kind in ("stories", "groups", "links") and (given["ids_only"] or given["pseudonymous"]):
        raise click.UsageError(f"{kind.title()} point to their authors, and have no form for sharing.")
    if kind == "stories" and given["account"]:
        raise click.UsageError("--account does not apply to stories. Its posts have a `story_id`.")
    form = form or writing.format_of(output)
    if form == "gexf" and kind != "edges":
        raise click.UsageError("GEXF is for `export edges`.")
    pseudonyms = sharing.Pseudonyms(given["pseudonym_key"]) if given["pseudonymous"] else None
    wanted = _filter(settings.store, kind, given)
    output = None if output in (Path("-"), _STDOUT) else output
    if provenance and (provenance == Path("-") or provenance.resolve() == (output or _STDOUT).resolve()):
        raise click.UsageError("--provenance needs a file of its own.")
    for path in filter(None, (output, provenance)):
        writing.refuse_store_as_output(path, settings.store)
        _unwind_on_sigterm()
    links = LinkOrder(domains=given["domains"], domain=given["domain"])
    edges = EdgeChoice(given["edge_kinds"], given["within"], given["min_weight"])

    def select(store: "Store") -> Rows:
        rows = select_rows(store, kind, wanted, links=links, edges=edges)
        if not (provenance or form == "parquet"):
            return rows
        from ...queries.exports.provenance import of_export  # which reads the models

        return rows._replace(provenance=of_export(store, kind, wanted, links=links, edges=edges))

    with open_rows(settings.store, select) as rows:
        if pseudonyms:
            rows = pseudonyms.apply(rows)
        elif given["ids_only"]:
            rows = sharing.ids_only(rows)
        try:
            written = writing.write_rows(rows, form, output, provenance)
        except BrokenPipeError:
            # The reader has all that it wants. Python would flush again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return
    if output:
        click.echo(f"Wrote {written:,} rows to {click.format_filename(output)} as {form}.", err=True)
    if pseudonyms and not given["pseudonym_key"]:
        click.echo("These pseudonyms match no other export's. To join two, set --pseudonym-key.", err=True)


def _unwind_on_sigterm() -> None:
    """As on Ctrl-C, so that the unfinished file is removed."""
    former = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, former))


def _filter(location: str, kind: str, given: dict[str, Any]) -> "Filter":
    from msgspec import structs

    from ...core.routing import Selection
    from ...queries.filters import CONDITION_FIELDS
    from ...store.opening import open_store
    from ..jobs.analysing import analyse_once

    context = click.get_current_context()
    foreign = [name for names in _OWN_OPTIONS.values() for name in names if name not in _OWN_OPTIONS[kind]]
    for parameter in context.command.params:
        # A variable or a file may hold them for another command's sake.
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in foreign and source is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{parameter.opts[0]} does not apply to {kind}.")
    if kind != "posts":
        foreign += [
            name
            for name in ("since", "until")
            if context.get_parameter_source(name) is not ParameterSource.COMMANDLINE
        ]
    given = given | dict.fromkeys(foreign)
    with open_store(location) as store:
        wanted = structs.replace(
            read_filter(store, given, CONDITION_FIELDS[kind]),
            public=given["ids_only"] or given["pseudonymous"],
            search=given["search"] or "",
            languages=Selection.of(None, None, given["languages"] or ()).languages,
        )
        analyse_once(store)
    return wanted
