"""A study's results: one self-contained HTML page, the same figures as JSON, and progress meanwhile.

report = Report("Title", "What was done.", {"Seed": 0})
report.section("Accuracy", "How it was measured.")
report.table("By model", ["Model", "Accuracy"], [["BiLSTM", Percent(0.82)]])
report.lines("Learning curve", [1, 2], {"training": [0.7, 0.8]}, x="Epoch", y="Accuracy")
report.write(Path("study.html"))
"""

import math
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import msgspec
import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from ...core.errors import CredstreamError


class Percent(float):
    """A share of 1. The page shows 0.82 as "82.0 %"; the JSON keeps 0.82."""


Cell = str | int | float | None
Series = Mapping[str, Iterable[float]]

_STYLE = """
body{font:16px/1.55 system-ui,sans-serif;color:#1c2430;background:#fff;margin:0}
header,main{max-width:60rem;margin:auto;padding:1.5rem}
header{padding-top:3rem;padding-bottom:0}h1{font-size:2rem;line-height:1.2;margin:0 0 .75rem}
h2{font-size:1.3rem;margin:2.5rem 0 .5rem;padding-top:1rem;border-top:1px solid #dde2e9}
p{max-width:48rem;overflow-wrap:anywhere}a{color:#1f5fa8;text-decoration:none}
dl{display:flex;flex-wrap:wrap;gap:.75rem 2rem;background:#f3f6fa;border-radius:8px;padding:1rem 1.25rem}
dt,.note{font-size:.85rem;color:#566173}dd{margin:0;font-weight:600;overflow-wrap:anywhere}
nav{display:flex;flex-wrap:wrap;gap:.25rem 1.25rem;font-size:.9rem}
figure{margin:1.5rem 0;overflow-x:auto}figcaption{font-weight:600;margin-bottom:.4rem}img{max-width:100%}
table{border-collapse:collapse;font-size:.9rem;font-variant-numeric:tabular-nums;min-width:50%}
th,td{padding:.35rem .75rem;text-align:left;border-bottom:1px solid #e7ebf0}
th{border-bottom:2px solid #1c2430;vertical-align:bottom}tbody tr:hover{background:#f3f6fa}
.number{text-align:right}td.number{white-space:nowrap}
"""


class _Block(msgspec.Struct):
    """A table, or the numbers behind a plot."""

    kind: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str


class _Section(msgspec.Struct):
    title: str
    text: str
    blocks: list[_Block] = []


class Report:
    """Start a section, then add its tables and plots. Every string is shown as text, never as markup."""

    def __init__(self, title: str, summary: str, facts: Mapping[str, Cell] | None = None) -> None:
        self.title = title
        self.summary = summary
        self.facts = dict(facts or {})
        self.sections: list[_Section] = []
        self._body: list[str] = []

    def section(self, title: str, text: str = "") -> None:
        self.sections.append(_Section(title, text))
        self._body.append(f'<h2 id="s{len(self.sections)}">{escape(title)}</h2>{_paragraphs(text)}')

    def table(
        self, title: str, columns: Sequence[str], rows: Iterable[Iterable[Cell]], note: str = ""
    ) -> None:
        """None and NaN are shown as a dash, and are null in the JSON."""
        block = _Block("table", title, columns, [[_native(cell) for cell in row] for row in rows], note)
        self._add(block, _table(block))

    def lines(
        self, title: str, xs: Iterable[float], series: Series, *, x: str, y: str, note: str = ""
    ) -> None:
        """A series may stop before `xs` does."""
        at, values = list(xs), {name: list(each) for name, each in series.items()}
        self._plot("lines", title, [x, *map(str, at)], values, note, _line_plot(at, values, x, y))

    def bars(self, title: str, groups: Sequence[str], series: Series, *, y: str, note: str = "") -> None:
        """Each group has one bar of each series."""
        values = {name: list(each) for name, each in series.items()}
        self._plot("bars", title, [y, *groups], values, note, _bar_plot(groups, values, y))

    def heatmap(
        self, title: str, columns: Sequence[str], rows: Series, *, x: str, y: str, note: str = ""
    ) -> None:
        values = {name: [_native(cell) for cell in row] for name, row in rows.items()}
        image = _heatmap_plot(columns, values, x, y, _shown)
        self._plot("heatmap", title, [f"{y} / {x}", *columns], values, note, image)

    def write(self, page: Path) -> Path:
        """Writes the page, and the JSON beside it, whose path is returned."""
        data = page.with_suffix(".json")
        content = {"title": self.title, "summary": self.summary, "facts": self.facts}
        encoded = msgspec.json.encode({**content, "sections": self.sections}, enc_hook=_plain)
        try:
            page.parent.mkdir(parents=True, exist_ok=True)
            page.write_text(self._html(), encoding="utf-8")
            data.write_bytes(msgspec.json.format(encoded) + b"\n")
        except OSError as error:
            raise CredstreamError(f"Cannot write the report {page}: {error.strerror}.") from error
        return data

    def _plot(
        self, kind: str, title: str, columns: Sequence[str], series: Series, note: str, image: str
    ) -> None:
        rows: list[list[Cell]] = [[name, *values] for name, values in series.items()]
        self._add(_Block(kind, title, columns, rows, note), f'<img alt="{escape(title)}" src="{image}">')

    def _add(self, block: _Block, markup: str) -> None:
        self.sections[-1].blocks.append(block)
        note = f'<p class="note">{escape(block.note)}</p>' if block.note else ""
        self._body.append(f"<figure><figcaption>{escape(block.title)}</figcaption>{markup}{note}</figure>")

    def _html(self) -> str:
        facts = "".join(
            f"<div><dt>{escape(name)}</dt><dd>{escape(_shown(value))}</dd></div>"
            for name, value in self.facts.items()
        )
        links = "".join(
            f'<a href="#s{number}">{escape(section.title)}</a>'
            for number, section in enumerate(self.sections, 1)
        )
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width,initial-scale=1">'
            f"<title>{escape(self.title)}</title><style>{_STYLE}</style>\n"
            f"<header><h1>{escape(self.title)}</h1>{_paragraphs(self.summary)}"
            f"{facts and f'<dl>{facts}</dl>'}<nav>{links}</nav></header>\n"
            "<main>" + "\n".join(self._body) + "</main></html>\n"
        )


@contextmanager
def progress(title: str, steps: int) -> Iterator[Callable[[str], None]]:
    """Yields a function to call with each step's name as it starts. Draws a bar on stderr, or logs lines."""
    console = Console(stderr=True, markup=False, highlight=False)
    name = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), name)
    started = 0
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=steps)

        def step(what: str) -> None:
            nonlocal started
            bar.update(task, completed=started, description=f"{title}: {what}")
            started += 1
            if not console.is_terminal:
                console.print(f"[{started}/{steps}] {title}: {what}", soft_wrap=True)

        yield step
        bar.update(task, completed=steps, description=title)


def _table(block: _Block) -> str:
    def cell(tag: str, column: int, value: Cell) -> str:
        style = "" if column in worded else ' class="number"'
        return f"<{tag}{style}>{escape(_shown(value))}</{tag}>"

    def row(tag: str, values: Sequence[Cell]) -> str:
        return "<tr>" + "".join(cell(tag, column, value) for column, value in enumerate(values)) + "</tr>"

    worded = {column for each in block.rows for column, value in enumerate(each) if isinstance(value, str)}
    body = "".join(row("td", each) for each in block.rows)
    return f"<table><thead>{row('th', block.columns)}</thead><tbody>{body}</tbody></table>"


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(part)}</p>" for part in text.split("\n\n") if part)


def _shown(value: Cell) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, Percent):
        return f"{value * 100:.1f}\N{NO-BREAK SPACE}%"
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) <= 1 else f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else str(value)


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Percent) else value.item()


# The reports' plots, each as an SVG image in a data URL.

Values = Mapping[str, Sequence[float]]

_COLOURS = ["#1f5fa8", "#e08a1e", "#2a9d8f", "#c2455a", "#7d5ba6", "#7a8594", "#5ab0e0", "#8a6d3b"]
_PLOT_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#9aa4b2",
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e7ebf0",
    "svg.hashsalt": "credstream",  # The same figures give the same file.
    "text.parse_math": False,  # A cashtag is no formula.
}


@rc_context(_PLOT_STYLE)
def _line_plot(xs: Sequence[float], series: Values, x: str, y: str) -> str:
    axes = _axes(x, y)
    for name, values in series.items():
        axes.plot(xs[: len(values)], values, label=name, marker="o", markersize=3)
    if all(each == int(each) for each in xs):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _with_legend(axes, len(series))


@rc_context(_PLOT_STYLE)
def _bar_plot(groups: Sequence[str], series: Values, y: str) -> str:
    axes = _axes("", y)
    width = 0.8 / len(series)
    for index, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(groups)) - 0.4 + width * (index + 0.5), values, width * 0.94, label=name)
    _name_columns(axes, groups)
    return _with_legend(axes, len(series))


@rc_context(_PLOT_STYLE)
def _heatmap_plot(columns: Sequence[str], rows: Values, x: str, y: str, shown: Callable[[float], str]) -> str:
    axes = _axes(x, y, width=min(3 + len(columns), 8))
    cells = np.array(list(rows.values()), float)
    axes.pcolormesh(cells, cmap="Blues", edgecolors="white")
    dark = cells > 0.4 * np.nanmin(cells) + 0.6 * np.nanmax(cells)
    for row, values in enumerate(rows.values()):
        for column, value in enumerate(values):
            colour = "white" if dark[row, column] else "black"
            axes.text(column + 0.5, row + 0.5, shown(value), ha="center", va="center", color=colour)
    _name_columns(axes, columns, offset=0.5)
    axes.set_yticks(np.arange(len(rows)) + 0.5, list(rows))
    axes.invert_yaxis()
    return _data_url(axes)


def _axes(x: str, y: str, width: float = 8) -> Axes:
    return Figure((width, 3.2), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def _name_columns(axes: Axes, names: Sequence[str], offset: float = 0) -> None:
    letters = max(80 // len(names), 6)
    wrapped = [fill(name, letters, break_long_words=False) for name in names]
    axes.set_xticks(np.arange(len(names)) + offset, wrapped)


def _with_legend(axes: Axes, entries: int) -> str:
    axes.grid(axis="y")
    if entries > 1:
        axes.figure.legend(loc="outside upper center", ncols=min(entries, 4), frameon=False)
    return _data_url(axes)


def _data_url(axes: Axes) -> str:
    image = BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + b64encode(image.getvalue()).decode()
