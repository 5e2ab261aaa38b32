"""Declares a command. Its help shows examples, and then its options under their headings."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from .options import GENERAL, Option, config_option


class Command(click.Command):
    def __init__(self, *args: Any, examples: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:  # Not wrapped, so that each can be copied.
                formatter.write(f"  credstream {example}\n")
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                heading = parameter.section if isinstance(parameter, Option) else GENERAL
                sections.setdefault(heading, []).append(record)
        for heading in sorted(sections, key=lambda each: each == GENERAL):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])


def command(*examples: str, epilog: str | None = None) -> Callable[[Callable[..., Any]], Command]:
    """Like `click.command`, and adds `--config`. An example is a command line without `credstream`."""

    def decorate(function: Callable[..., Any]) -> Command:
        return click.command(cls=Command, examples=examples, epilog=epilog)(config_option(function))

    return decorate


def discard_stdout() -> None:
    """Call this after a write to stdout failed. Python would try again at exit, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
