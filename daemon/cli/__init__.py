"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any, NoReturn

import click

from ...core.errors import CredstreamError

# Arrow reads this when it is imported. With its own allocator, a large query spends most of its time in the
# kernel, on pages that were given back a moment before.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")

COMMANDS = {
    "demo": "demo",
    "replay": "replay",
    "run": "run",
    "stream": "stream",
    "consume": "roles",
    "serve": "roles",
    "export": "export",
    "top": "top",
    "stories": "stories",
    "groups": "groups",
    "links": "links",
    "explain": "explain",
    "status": "status",
    "topics": "topics",
    "label": "label",
    "import": "importing",
    "copy": "copy",
    "purge": "purge",
    "rejects": "rejects",
    "rescore": "rescore",
    "train": "train",
    "evaluate": "evaluate",
    "study": "study",
}
"""Each command, in the order of `--help`, and the module that holds it under its name, or else its own."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, COMMANDS[cmd_name] if iskeyword(cmd_name) else cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()  # At exit, a failure could no longer be reported.
            return result
        except CredstreamError as error:
            _fail(str(error), error.exit_code)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except OSError as error:
            # A full disk or a refused file is the user's to put right, whichever command meets it.
            reason = error.strerror or str(error)
            _fail(f"{error.filename}: {reason}." if error.filename else f"{reason}.", 1)


def _fail(message: str, exit_code: int) -> NoReturn:
    from ...runtime.terminal import printable

    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    print(f"Error: {printable(message, keep_newlines=True)}", file=sys.stderr)
    sys.exit(exit_code)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="credstream")
def main() -> None:
    """What is spreading on a topic, who drives it, and how far to trust them."""
