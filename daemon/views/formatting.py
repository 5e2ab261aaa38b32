"""What the views share. Other people's text is never read as markup, and its controls are taken out."""

import json
import sys

import msgspec
from rich.console import Console
from rich.text import Text

from ...queries.accounts.equation_steps import figure
from ...runtime.terminal import printable

UNKNOWN = "–"
NETWORK_NAMES = {"x": "X", "bluesky": "Bluesky"}
_PIPE_WIDTH = 120
_EIGHTHS = " ▏▎▍▌▋▊▉"


def open_console() -> Console:
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def print_json(value: object) -> None:
    """As ASCII, so that no control character is left for a terminal to obey."""
    print(json.dumps(msgspec.to_builtins(value)))


def account_name(handle: str | None, account_id: str) -> str:
    return printable(f"@{handle}" if handle else account_id)


def number(value: float | None) -> str:
    return UNKNOWN if value is None else figure(value)


def score(value: float | None, places: int = 2) -> str:
    return UNKNOWN if value is None else f"{value:.{places}f}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def probability(value: float | None) -> str:
    """Never rounded to a certainty."""
    return (
        UNKNOWN if value is None else ">0.99" if value > 0.99 else "<0.01" if value < 0.01 else score(value)
    )


def bar(share: float | None, width: int) -> Text:
    whole, rest = divmod(round((share or 0) * width * 8), 8)
    return Text(("█" * whole + _EIGHTHS[rest].strip()).ljust(width), "cyan")


def heading(title: str, note: str = "") -> Text:
    return Text.assemble("\n", (title, "bold underline"), (f"  {note}" if note else "", "dim"))
