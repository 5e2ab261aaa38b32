"""What `train` and `evaluate` show: model cards, and measured figures beside their baselines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ...runtime.terminal import printable

if TYPE_CHECKING:
    from ...models.part import Card, Figure


def print_card(card: "Card") -> None:
    notes = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
    for label, lines in (
        ("Model", [card.summary]),
        ("Data", [card.data]),
        ("Split", [card.split]),
        ("Seed", [str(card.seed)]),
        ("Limit", card.limits),
        ("Credit", card.credits),
    ):
        for line in lines:
            notes.add_row(label, printable(line))
    print_figures(card.score, card.figures)
    _console().print(notes, "")


def print_figures(title: str, figures: Sequence["Figure"]) -> None:
    examples, value = Column("Examples", justify="right"), Column("Value", justify="right", style="bold")
    table = Table("Data", examples, "Metric", value, "Baselines", box=box.SIMPLE_HEAD, pad_edge=False)
    previous = None
    for figure in figures:
        data = printable(figure.data), f"{figure.examples:,}"
        baselines = "\n".join(f"{value:.3f} {printable(name)}" for name, value in figure.baselines.items())
        table.add_row(
            *(("", "") if data == previous else data),
            printable(figure.metric),
            f"{figure.value:.3f}",
            baselines,
        )
        previous = data
    console = _console()
    console.print(printable(title), style="bold")
    console.print(table)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)
