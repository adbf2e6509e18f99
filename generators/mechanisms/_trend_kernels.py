"""Carrying trends on, as `trends.bind_trends` lays them out."""

from typing import Any

import numpy as np

from causal_gensim.noise._elementary import bounded_exp, clip, log
from causal_gensim.noise._jit import BLOCK, Array, kernel, wide_vectors


@kernel
def add_trends(values: Array, low: int, trends: Any, out: Array) -> None:
    wide_vectors()
    slots, signs, starts, slopes = trends
    for first in range(0, out.size, BLOCK):
        total = out[first : first + BLOCK]
        for k in range(slots.size):
            parent = values[slots[k]][low + first : low + first + total.size]
            sign, start, slope = signs[k], starts[k], signs[k] * slopes[k]
            for i in range(total.size):
                distance = sign * (parent[i] - start)
                total[i] += slope * (distance if distance > 0 else 0.0)


@kernel
def redraw_states(
    values: Array, low: int, trends: Any, shares: Array, leaves: Array, words: Array, out: Array
) -> None:
    """Draw the rows that a trend reaches again, with the trends added to their leaf's log odds."""
    wide_vectors()
    slots, signs, starts, slopes = trends
    reached = np.zeros(out.size, np.bool_)
    for k in range(slots.size):
        parent, sign, start = values[slots[k]][low : low + out.size], signs[k], starts[k]
        for i in range(out.size):
            reached[i] |= sign * (parent[i] - start) > 0
    odds = np.empty(shares.shape[1])
    for i in range(out.size):
        if not reached[i]:
            continue
        own, largest, total = shares[leaves[i]], -np.inf, 0.0
        for state in range(odds.size):
            odds[state] = log(own[state]) if own[state] > 0 else -np.inf
            for k in range(slots.size):
                distance = values[slots[k]][low + i] - starts[k]
                if signs[k] * distance > 0:
                    odds[state] += clip(slopes[k, state] * distance, -1e300, 1e300)
            largest = max(largest, odds[state])
        for state in range(odds.size):
            if own[state] > 0:
                total += bounded_exp(clip(odds[state] - largest, -700.0, 0.0))
            odds[state] = total
        level, state = total * ((words[i] + 0.5) * 2.0**-32), 0
        while state < odds.size - 1 and level >= odds[state]:
            state += 1
        out[i] = state
