"""The command line. `COMMANDS_BY_TASK` lists every command, and so says which module holds it.

`command.py` declares commands and options. `settings.py` and `filters.py` hold the options that several
commands share. A command imports what it needs only when it runs, so that `--help` is instant.
"""

import sys
from itertools import chain
from typing import Any, NoReturn

import click

from ...core.errors import CredstreamError
from ...runtime.process import configure_libraries
from . import annotate, export, investigate, live, manage, replay, roles, study, train
from .command import discard_stdout

configure_libraries()

COMMANDS_BY_TASK: dict[str, list[click.Command]] = {
    "Collect posts": [replay.demo, replay.replay, live.run],
    "See what spreads, and who drives it": [
        investigate.stories,
        investigate.trace,
        investigate.top,
        investigate.groups,
        investigate.amplified,
        investigate.posts,
        investigate.links,
        investigate.explain,
        roles.serve,
        export.report,
        export.export,
        export.sql,
    ],
    "Add what you know": [
        annotate.annotate,
        annotate.annotations,
        annotate.label,
        annotate.import_group,
        annotate.rescore,
    ],
    "Look after a store": [manage.status, manage.topics, manage.copy, manage.purge, manage.rejects],
    "Spread the work over machines, with Kafka": [live.stream, roles.consume],
    "Work on the models": [train.train, train.evaluate, study.study],
}


class _Program(click.Group):
    """Lists the commands by task, and turns the failures that a user can put right into one line."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, commands in COMMANDS_BY_TASK.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{each.name:{width}}", each.get_short_help_str(sys.maxsize)) for each in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # A write that fails during Python's exit could not be reported.
            return result
        except CredstreamError as error:
            _fail(str(error), error.exit_code)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # such as a full disk or a forbidden file
            reason = error.strerror or str(error)
            _fail(f"{error.filename}: {reason}." if error.filename else f"{reason}.", 1)


def _fail(message: str, exit_code: int) -> NoReturn:
    from ...runtime.terminal import printable

    try:
        sys.stdout.flush()
    except OSError:
        discard_stdout()
    print(f"Error: {printable(message, keep_newlines=True)}", file=sys.stderr)
    sys.exit(exit_code)


@click.group(
    cls=_Program,
    commands=list(chain.from_iterable(COMMANDS_BY_TASK.values())),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`credstream COMMAND --help` gives examples and options. Most options can also be set in "
    "./credstream.toml, or as a variable: --store is CREDSTREAM_STORE.",
)
@click.version_option(package_name="credstream")
def main() -> None:
    """Find out what is spreading on a topic, who drives it, and how far to trust them.

    If you are new here, start with `credstream demo`.
    """
