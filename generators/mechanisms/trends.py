"""Straight lines that start where a parent passes a given value, and so carry a trend on."""

from typing import Any

import numpy as np

from causal_gensim.generators.layout import Layout
from causal_gensim.generators.mechanisms.base import ordered, variable_name
from causal_gensim.noise.errors import ModelError, match
from causal_gensim.noise.records import number, numbers

KERNELS = "generators.mechanisms._trend_kernels"
SIDES = {"below": -1.0, "above": 1.0}
Trend = tuple[str, str, float, Any]
"""``(parent, side, start, slope)``: ``slope * (parent - start)`` on that side of the start."""


def checked_trends(given: Any, parents: tuple[str, ...], states: int = 0) -> tuple[Trend, ...]:
    """Return frozen trends, each with one slope or, given a number of `states`, one for each."""
    trends = []
    for trend in ordered("trends", given):
        if len(parts := ordered("a trend", trend)) != 4:
            raise ModelError(
                f"{trend!r:.60} is no trend. Give a parent, a side, a start and a slope."
            )
        parent, side, start, slope = parts
        if states:
            slope = tuple(numbers("a trend's slopes", slope).tolist())
            if len(slope) != states:
                raise ModelError(f"a trend has {len(slope)} slopes; give one for each state.")
        else:
            slope = number("a trend's slope", slope)
        parent = match("parent", variable_name(parent), parents)
        trends.append((parent, match("side", side, SIDES), number("a trend's start", start), slope))
    return tuple(trends)


def bind_trends(trends: tuple[Trend, ...], layout: Layout) -> tuple[Any, ...]:
    """Lay trends out for the kernels: the parents' slots, and signs, starts and slopes."""
    parents, sides, starts, slopes = zip(*trends, strict=True)
    for parent in parents:
        if layout.states[parent] is not None:
            raise ModelError(f"parent {parent!r} is discrete, so it can have no trend.")
    signs = np.array([SIDES[side] for side in sides])
    return layout.slots(parents), signs, np.array(starts), np.array(slopes)
