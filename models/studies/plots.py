"""The reports' plots, each as an SVG image in a data URL."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

Values = Mapping[str, Sequence[float]]

_COLOURS = ["#1f5fa8", "#e08a1e", "#2a9d8f", "#c2455a", "#7d5ba6", "#7a8594", "#5ab0e0", "#8a6d3b"]
_STYLE: Any = {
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


@rc_context(_STYLE)
def lines(xs: Sequence[float], series: Values, x: str, y: str) -> str:
    axes = _axes(x, y)
    for name, values in series.items():
        axes.plot(xs[: len(values)], values, label=name, marker="o", markersize=3)
    if all(each == int(each) for each in xs):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return _with_legend(axes, len(series))


@rc_context(_STYLE)
def bars(groups: Sequence[str], series: Values, y: str) -> str:
    axes = _axes("", y)
    width = 0.8 / len(series)
    for index, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(groups)) - 0.4 + width * (index + 0.5), values, width * 0.94, label=name)
    _name_columns(axes, groups)
    return _with_legend(axes, len(series))


@rc_context(_STYLE)
def heatmap(columns: Sequence[str], rows: Values, x: str, y: str, shown: Callable[[float], str]) -> str:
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
