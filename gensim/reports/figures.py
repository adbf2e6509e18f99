"""The look that all pictures share. Names are never read as mathematics."""

from typing import Any

from matplotlib.figure import Figure

BLUE, ORANGE, GREY, INK = "#2f6db5", "#e08a1e", "#b9c0ca", "#1c2430"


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
