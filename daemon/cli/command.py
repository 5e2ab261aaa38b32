"""Declares commands and their options.

An option's value comes from the command line, else from a variable, else from a TOML file.
"""

import math
import os
import sys
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from click.types import OptionHelpExtra

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

DEFAULT_CONFIG = Path("credstream.toml")
GENERAL = "General options"
"""The last heading in a command's help."""
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Moment(click.ParamType[int]):
    """A time as `parse_moment` reads it. The command gets milliseconds since 1970."""

    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        from ...queries.filters import BadQuery, parse_moment

        try:
            return value if isinstance(value, int) else parse_moment(value) or 0
        except BadQuery as error:
            self.fail(str(error), param, ctx)


class Number(click.FloatRange):
    """A finite number in a range. Click's own range accepts nan, and infinity if it has no upper end."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number.", param, ctx)
        return number


class Option(click.Option):
    """An option such as `--kafka-topic`, which is also CREDSTREAM_KAFKA_TOPIC and the file's `kafka-topic`.

    `section` is its heading in the help. `default_text` describes a default that is not a plain value.
    With `command_line_only`, variables and the file do not set it.
    """

    def __init__(
        self,
        *args: Any,
        section: str = "Options",
        default_text: str | None = None,
        command_line_only: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self.show_default = True
        self.section = section
        self.default_text = default_text
        self.config_key = None if command_line_only else max(self.opts, key=len).lstrip("-")
        if self.config_key:
            self.envvar = "CREDSTREAM_" + self.config_key.upper().replace("-", "_")

    def value_from_envvar(self, ctx: click.Context) -> Any:
        value = self.resolve_envvar_value(ctx)
        if value is not None and self.multiple:
            # Click would split on spaces, which phrases contain.
            return [part for part in value.split(";") if part.strip()]
        return super().value_from_envvar(ctx)

    def get_help_extra(self, ctx: click.Context) -> OptionHelpExtra:
        extra = super().get_help_extra(ctx)
        extra.pop("range", None)  # The limits are wide, and the error for a value beyond them names them.
        if self.default_text:
            extra["default"] = self.default_text
        return extra


def option(*names: str, **attributes: Any) -> Callable[[F], F]:
    """Like `click.option`, with the further arguments of `Option`."""
    return click.option(*names, cls=Option, **attributes)


def json_option(says: str = "Print each row as a line of JSON, with every field.") -> Callable[[F], F]:
    return option("--json", "as_json", is_flag=True, help=says)


def limit_option(says: str, most: int = 10_000) -> Callable[[F], F]:
    return option("-n", "--limit", type=click.IntRange(1, most), default=20, metavar="N", help=says)


def with_options(*options: Decorator) -> Decorator:
    """Adds several options to a command, in this order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for add_option in reversed(options):
            function = add_option(function)
        return function

    return decorate


def pop_prefixed(arguments: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Removes the arguments whose names have the prefix, and returns them without it."""
    names = [name for name in arguments if name.startswith(prefix)]
    return {name.removeprefix(prefix): arguments.pop(name) for name in names}


def _load_config(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    """Makes the file's values the command's defaults. One file serves all commands."""
    if path is None and not DEFAULT_CONFIG.is_file():
        return
    path = path or DEFAULT_CONFIG
    try:
        parsed = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise click.BadParameter(f"{path} is not TOML: {error}") from error
    values = {key.replace("_", "-"): value for key, value in parsed.items()}
    unknown = values.keys() - _config_keys(ctx.find_root().command)
    if unknown:
        raise click.BadParameter(f"{path} sets {', '.join(sorted(unknown))}, which no command reads from it.")
    ctx.default_map = {}
    for param in ctx.command.params:
        if isinstance(param, Option) and param.name and param.config_key and param.config_key in values:
            ctx.default_map[param.name] = _as_typed(values[param.config_key], param.multiple)


def _as_typed(value: Any, multiple: bool) -> str | list[str]:
    """The file's value as it would be typed on the command line, so that both get the same checks."""
    if multiple:
        return [str(each) for each in (value if isinstance(value, list) else [value])]
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _config_keys(command: click.Command) -> set[str]:
    keys = {param.config_key for param in command.params if isinstance(param, Option) and param.config_key}
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            keys |= _config_keys(subcommand)
    return keys


config_option: Decorator = option(
    "--config",
    type=EXISTING_FILE,
    is_eager=True,
    expose_value=False,
    callback=_load_config,
    section=GENERAL,
    help="Read options from this TOML file.",
    default_text=f"./{DEFAULT_CONFIG}, if it exists",
)


class Command(click.Command):
    """Its help shows examples, and then its options under their headings."""

    def __init__(self, *args: Any, examples: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples" if len(self.examples) > 1 else "Example"):
            for example in self.examples:  # Not wrapped, so that each can be copied.
                formatter.write(f"  credstream {example}\n")
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and isinstance(parameter, click.Option):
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
