"""The loops over time."""

import numpy as np

from causal_gensim.noise._elementary import tanh
from causal_gensim.noise._jit import Array, kernel


@kernel
def advance(
    cells: Array,
    first: int,
    last: int,
    places: Array,
    ends: Array,
    sources: Array,
    weights: Array,
    runs: int,
    stride: int,
) -> None:
    """Add each variable's links to its noise, for steps `first` to `last` of every run.

    Variable k is at ``cells[places[k] + step]``, and a link reads ``cells[sources[e] + step]``. Its
    linear links end at ``ends[2k + 1]``, and its bounded ones at ``ends[2k + 2]``.
    """
    for run in range(runs):
        for step in range(run * stride + first, run * stride + last):
            for k in range(places.size):
                total = cells[np.uint64(places[k] + step)]
                for e in range(ends[2 * k], ends[2 * k + 1]):
                    total += weights[e] * cells[np.uint64(sources[e] + step)]
                for e in range(ends[2 * k + 1], ends[2 * k + 2]):
                    total += weights[e] * tanh(cells[np.uint64(sources[e] + step)])
                cells[np.uint64(places[k] + step)] = total


@kernel
def advance_errors(
    errors: Array,
    cells: Array,
    first: int,
    last: int,
    places: Array,
    ends: Array,
    sources: Array,
    weights: Array,
    runs: int,
    stride: int,
) -> None:
    """Follow the difference between `cells` and a run with the same noise but another start.

    The arguments are those of `advance`. Subtracting two runs would leave their rounding errors,
    which never die away.
    """
    for run in range(runs):
        for step in range(run * stride + first, run * stride + last):
            for k in range(places.size):
                total = 0.0
                for e in range(ends[2 * k], ends[2 * k + 1]):
                    total += weights[e] * errors[np.uint64(sources[e] + step)]
                for e in range(ends[2 * k + 1], ends[2 * k + 2]):
                    at = np.uint64(sources[e] + step)
                    total += weights[e] * (tanh(cells[at] + errors[at]) - tanh(cells[at]))
                # Subnormal numbers are slow, and rounding can keep them from reaching zero.
                errors[np.uint64(places[k] + step)] = 0.0 if abs(total) < 1e-200 else total
