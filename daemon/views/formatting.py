"""The tables, numbers and text that all views share.

Posts and profiles are strangers' text. They are never read as markup, and lose their control characters.
"""

import json
import sys
from collections.abc import Iterable
from datetime import datetime

import msgspec
from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ...queries.accounts import wording
from ...queries.score_meanings import FEW_RETWEETERS
from ...runtime.terminal import printable

UNKNOWN = "–"
NETWORK_NAMES = {"x": "X", "bluesky": "Bluesky"}
_PIPE_WIDTH = 120
_EIGHTHS = " ▏▎▍▌▋▊▉"


def open_console() -> Console:
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(markup=False, emoji=False, highlight=False, width=width)


def print_parts(parts: Iterable[RenderableType]) -> None:
    console = open_console()
    for part in parts:
        console.print(part)


def print_json(value: object) -> None:
    """Prints one line of JSON in ASCII, so that no control character is left for a terminal to obey."""
    print(json.dumps(msgspec.to_builtins(value)))


def print_ranked_json(rows: Iterable[msgspec.Struct], offset: int) -> None:
    for rank, row in enumerate(rows, offset + 1):
        print_json({"rank": rank, **msgspec.structs.asdict(row)})


def new_table(*columns: Column | str) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def rank_column() -> Column:
    return Column("#", justify="right", style="dim", no_wrap=True)


def number_columns(*headings: str) -> list[Column]:
    return [Column(each, justify="right", no_wrap=True) for each in headings]


def title(name: str, note: str) -> Text:
    return Text.assemble((name, "bold"), (f"  {note}", "dim"))


def shortened(text: str, limit: int) -> str:
    return printable(text if len(text) <= limit else text[: limit - 1] + "…")


def minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"


def account_name(handle: str | None, account_id: str, name: str | None = None) -> str:
    return printable(f"@{handle}" if handle else name or account_id)


def number(value: float | None) -> str:
    return UNKNOWN if value is None else wording.figure(value)


def score(value: float | None, places: int = 2) -> str:
    return UNKNOWN if value is None else f"{value:.{places}f}"


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def share_of_retweeters(share: float | None, retweeters: int | None) -> str:
    return "too few" if share is not None and (retweeters or 0) < FEW_RETWEETERS else percent(share)


def probability(value: float | None) -> str:
    return UNKNOWN if value is None else wording.probability(value)


def bar(share: float | None, width: int) -> Text:
    whole, rest = divmod(round((share or 0) * width * 8), 8)
    return Text(("█" * whole + _EIGHTHS[rest].strip()).ljust(width), "cyan")


def heading(name: str, note: str = "") -> Text:
    return Text.assemble("\n", (name, "bold underline"), (f"  {note}" if note else "", "dim"))
