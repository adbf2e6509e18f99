"""The loops of the mechanisms that keep rules. A bound that is NaN is no bound."""

import numpy as np

from causal_gensim.noise._jit import Array, inline, kernel


@kernel
def choose(special: Array, other: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = other[i] if special[i] else out[i]


@kernel
def count_cuts(values: Array, cuts: Array, out: Array) -> None:
    """Give each value the number of cuts below it, and a missing one the state after the last."""
    for i in range(out.size):
        first, size = 0, cuts.size + 1
        while size > 1:
            half = size >> 1
            first = first + half if cuts[first + half - 1] < values[i] else first
            size -= half
        out[i] = cuts.size + 1 if np.isnan(values[i]) else first


@kernel
def rows_outside(out: Array, low: Array, high: Array, floor: float, tied: Array) -> Array:
    """Put tied rows on their bound, and return the others that are not strictly inside."""
    rows, count = np.empty(out.size, np.int64), 0
    for i in range(out.size):
        bound = low[i] if np.isnan(high[i]) else high[i]
        tie = (tied[i] == 1) & (not np.isnan(bound))
        outside = (out[i] <= low[i]) | (out[i] >= high[i]) | (out[i] < floor)
        out[i] = bound if tie else out[i]
        rows[count] = i
        count += 1 if outside & (not tie) else 0
    return rows[:count]


@inline
def _floored(low: float, high: float, floor: float) -> float:
    """Return the lower bound. The floor gives way to an upper bound that is below it."""
    floor = high if high < floor else floor
    return low if low > floor else floor


@kernel
def place_between(distance: Array, low: Array, high: Array, floor: float) -> None:
    """Replace each share of the way down by its value. With one bound, that is the bound."""
    for i in range(distance.size):
        bottom = _floored(low[i], high[i], floor)
        value = high[i] - min(max(distance[i], 0.0), 1.0) * (high[i] - bottom)
        lone = bottom if np.isnan(high[i]) else high[i]
        distance[i] = value if np.isfinite(value) else lone


@kernel
def round_within(out: Array, low: Array, high: Array, per_unit: float) -> None:
    """Round without crossing a bound. With `per_unit` 0, only undo the error of arithmetic."""
    if per_unit == 0:
        for i in range(out.size):
            value = low[i] if out[i] < low[i] else out[i]
            out[i] = high[i] if value > high[i] else value
        return
    for i in range(out.size):
        units = np.rint(out[i] * per_unit)
        units = units + 1 if units / per_unit < low[i] else units
        units = units - 1 if units / per_unit > high[i] else units
        out[i] = units / per_unit + 0.0
