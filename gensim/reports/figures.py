"""The look that all pictures share. Names are never read as mathematics."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

BLUE, ORANGE, GREY, INK = "#2f6db5", "#e08a1e", "#b9c0ca", "#1c2430"
GREEN, FAINT = "#3f9a5c", "#556070"


def panels(
    count: int, width: float, height: float, columns: int | None = None
) -> tuple[Figure, Any]:
    columns = min(count, columns or count)
    rows = -(-count // columns)
    figure = Figure((width, height * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for k, axes in enumerate(grid):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_visible(k < count)
    return figure, grid[:count]


def titled(axes: Any, text: str) -> None:
    axes.set_title(text if len(text) < 60 else f"{text[:57]}...", fontsize=10, parse_math=False)


def line_plot(
    xs: Sequence[int], curves: Mapping[str, Sequence[float]], labels: tuple[str, str]
) -> tuple[Figure, Any]:
    figure, (axes,) = panels(1, 7, 3)
    handles = [axes.plot(xs, values, marker="o", ms=4)[0] for values in curves.values()]
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.legend(handles, list(curves), frameon=False)
    return figure, axes
