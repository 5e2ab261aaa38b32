"""Asks before a command removes anything that the user did not name."""

import sys

import click

from ...core.errors import CredstreamError
from ...runtime.terminal import printable
from .command import option

# From the command line only: a stray variable or settings file must not answer for the user.
yes_option = option(
    "-y",
    "--yes",
    is_flag=True,
    command_line_only=True,
    help="Go ahead without asking, even if that removes something.",
)


def confirm_removal(loss: str, *, yes: bool) -> None:
    """Returns if the user agrees to the loss, and raises otherwise. Call it before changing anything.

    `loss` says how much would go, as a sentence without its full stop: "12 posts would be deleted".
    """
    if yes:
        return
    if not sys.stdin.isatty():
        raise CredstreamError(f"{loss}. Nothing was changed: --yes goes ahead.")
    if not click.confirm(f"{printable(loss)}. Go ahead?", err=True):
        raise CredstreamError("Nothing was changed.")
