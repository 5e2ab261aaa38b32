"""A group whose commands are imported only when they are asked for."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *args: Any, names: Sequence[str], module_prefix: str, **kwargs: Any) -> None:
        """Each command is the object of its name in the module `<module_prefix><name>`."""
        super().__init__(*args, **kwargs)
        self._names = names
        self._module_prefix = module_prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._names:
            return None
        command: click.Command = getattr(import_module(self._module_prefix + cmd_name), cmd_name)
        return command
