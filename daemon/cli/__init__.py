"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import sys
from importlib import import_module
from typing import Any

import click

from ...core.errors import CredstreamError

# Each lives in the module of its name, as a click command of its name.
COMMANDS = (
    "demo",
    "replay",
    "run",
    "stream",
    "consume",
    "serve",
    "export",
    "top",
    "explain",
    "status",
    "purge",
    "rejects",
    "rescore",
    "train",
    "evaluate",
    "study",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CredstreamError as error:
            from ..terminal import printable

            print(f"Error: {printable(str(error), keep_newlines=True)}", file=sys.stderr)
            ctx.exit(error.exit_code)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="credstream")
def main() -> None:
    """Who stands out on a topic, and how far to trust what they post."""
