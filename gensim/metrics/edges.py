"""Scores that compare two graphs edge by edge."""

from collections.abc import Iterable

Figures = dict[str, float | None]
Marks = dict[tuple[str, str, int], int]
"""For each joined pair and lag, the ways in which it points."""
FORWARD, BACKWARD = 1, 2
UNDIRECTED = FORWARD | BACKWARD


def marks(edges: Iterable[tuple[str, str, int]]) -> Marks:
    found: Marks = {}
    for cause, effect, lag in edges:
        if lag or cause < effect:
            key, mark = (cause, effect, lag), FORWARD
        else:
            key, mark = (effect, cause, 0), BACKWARD
        found[key] = found.get(key, 0) | mark
    return found


def rates(hits: float, true: int, guessed: int, prefix: str = "") -> Figures:
    return {
        f"{prefix}precision": hits / guessed if guessed else None,
        f"{prefix}recall": hits / true if true else None,
        f"{prefix}f1": 2 * hits / (true + guessed) if true else None,
    }


def counted_figures(true: int, guessed: int, joined: float, right: float, cells: float) -> Figures:
    return {
        "shd": true + guessed - joined - right,
        "shd_cells": cells,
        **rates(right, true, guessed),
        "skeleton_shd": true + guessed - 2 * joined,
        **rates(joined, true, guessed, "skeleton_"),
    }


def edge_figures(true: Marks, guessed: Marks) -> Figures:
    cells = sum((true.get(key, 0) ^ guessed.get(key, 0)).bit_count() for key in true | guessed)
    right = len(true.items() & guessed.items())
    return counted_figures(len(true), len(guessed), len(true.keys() & guessed.keys()), right, cells)
