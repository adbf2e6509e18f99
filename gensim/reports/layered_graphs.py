"""Drawing an acyclic graph in rows, causes above effects (Sugiyama's method). Sizes are inches."""

import graphlib
import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from causal_gensim.reports.figures import INK, ORANGE
from causal_gensim.reports.words import shortened

Edge = tuple[str, str]
Node = str | tuple[Edge, int]
"""A variable, or the place where a long edge passes through a row."""

_WIDTH, _ROW, _LETTER, _HALF_BOX = 9.5, 0.68, 0.072, 0.11
_NAMES_WIDTH = 7.5
_LONGEST_NAME = 24


def draw_graph(edges: Sequence[Edge], dashed: Collection[Edge], marked: str | None) -> Figure:
    depths = _depths(edges)
    routes: dict[Edge, list[Node]] = {
        (a, b): [a, *(((a, b), row) for row in range(depths[a] + 1, depths[b])), b]
        for a, b in edges
    }
    rows: list[list[Node]] = [[] for _ in range(max(depths.values()) + 1)]
    for (cause, _), route in routes.items():
        for depth, node in enumerate(route, depths[cause]):
            if node not in rows[depth]:
                rows[depth].append(node)
    xs = _places(rows, [pair for route in routes.values() for pair in itertools.pairwise(route)])
    figure = Figure((_WIDTH, _ROW * len(rows)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, _WIDTH), ylim=(_ROW * (len(rows) - 0.5), -_ROW / 2))
    axes.axis("off")
    for (cause, effect), route in routes.items():
        line = [xs[node] for node in route]
        # Edges meet a box side by side, in the order from which they come.
        for end, step in ((0, 1), (-1, -2)):
            beside = sorted(xs[own[step]] for own in routes.values() if own[end] == route[end])
            share = (beside.index(xs[route[step]]) + 0.5) / len(beside) - 0.5
            line[end] += share * min(_width(route[end]) - 0.25, 0.13 * len(beside))
        _draw_edge(axes, line, depths[cause], dashed=(cause, effect) in dashed)
    for name, depth in depths.items():
        colour, fill = ("white", INK) if name == marked else (INK, "#eef0f3")
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "parse_math": False}
        box = {"boxstyle": "round", "fc": fill, "ec": INK, "lw": 0.5}
        label = shortened(name, _LONGEST_NAME)
        axes.text(xs[name], depth * _ROW, label, color=colour, bbox=box, **style)
    return figure


def _width(node: Node) -> float:
    return _LETTER * min(len(node), _LONGEST_NAME) + 0.35 if isinstance(node, str) else 0.13


def _depths(edges: Sequence[Edge]) -> dict[str, int]:
    """Put each variable in the first row below its causes that has room."""
    causes, effects = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for cause, effect in edges:
        causes[effect].append(cause)
        effects[cause].append(effect)
    depths, used = dict[str, int](), defaultdict[int, float](float)
    order = list(graphlib.TopologicalSorter(causes).static_order())
    for name in order:
        depth = max((depths[cause] + 1 for cause in causes[name]), default=0)
        while used[depth] + _width(name) > _NAMES_WIDTH:
            depth += 1
        depths[name] = depth
        used[depth] += _width(name)
    for name in reversed(order):  # Shorten the edges of those with more effects than causes.
        if len(effects[name]) > len(causes[name]):
            depth = min(depths[effect] for effect in effects[name]) - 1
            if used[depth] + _width(name) <= _NAMES_WIDTH:
                used[depth] += _width(name)
                used[depths[name]] -= _width(name)
                depths[name] = depth
    filled = sorted(set(depths.values()))
    return {name: filled.index(depth) for name, depth in depths.items()}


def _places(rows: list[list[Node]], links: Sequence[tuple[Node, Node]]) -> dict[Node, float]:
    """Sort each row by where its neighbours lie, up and down in turn. Keep the fewest crossings."""
    above, below = defaultdict[Node, list[Node]](list), defaultdict[Node, list[Node]](list)
    for upper, lower in links:
        above[lower].append(upper)
        below[upper].append(lower)
    xs: dict[Node, float] = {}

    def spread(row: list[Node]) -> None:
        widths = list(map(_width, row))
        scale = min(1, _WIDTH / sum(widths))
        gap = min(max(_WIDTH - sum(widths), 0) / len(row), 0.7)
        left = (_WIDTH - scale * sum(widths) - gap * len(row)) / 2
        for node, width in zip(row, widths, strict=True):
            xs[node] = left + (scale * width + gap) / 2
            left += scale * width + gap

    def crossings(places: dict[Node, float]) -> int:
        layers = ([(places[a], places[b]) for a in row for b in below[a]] for row in rows)
        pairs = (pair for layer in layers for pair in itertools.combinations(layer, 2))
        return sum((a - c) * (b - d) < 0 for (a, b), (c, d) in pairs)

    for row in rows:
        spread(row)
    tried = []
    for sweep in range(16):
        neighbours, turn = (below, rows[::-1]) if sweep % 2 else (above, rows)
        for row in turn:
            row.sort(key=lambda node: fmean(xs[other] for other in neighbours[node] or [node]))
            spread(row)
        tried.append(dict(xs))
    return min(tried, key=crossings)


def _draw_edge(axes: Any, xs: Sequence[float], first_row: int, *, dashed: bool) -> None:
    ys = [(first_row + k) * _ROW for k in range(len(xs))]
    ys[-1] -= 0 if dashed else 0.06  # Room for the arrow's head.
    points = []
    for (x, y), (next_x, next_y) in itertools.pairwise(zip(xs, ys, strict=True)):
        top, bottom, middle = y + _HALF_BOX, next_y - _HALF_BOX, (y + next_y) / 2
        points += [(x, top), (x, middle), (next_x, middle), (next_x, bottom)]
    codes = [Path.LINETO, Path.CURVE4, Path.CURVE4, Path.CURVE4] * (len(xs) - 1)
    style = {"ec": ORANGE, "ls": (0, (3, 1.5)), "lw": 1.4} if dashed else {"ec": INK, "lw": 0.7}
    axes.add_patch(PathPatch(Path(points, [Path.MOVETO, *codes[1:]]), fill=False, **style))
    if not dashed:
        axes.plot(xs[-1], points[-1][1] + 0.02, marker="v", ms=4, color=INK)
