"""Turning random words into distributions, and passing values through monotone links."""

import numpy as np

from causal_gensim.noise._elementary import circle, clip, exp, from_bits, log, tanh
from causal_gensim.noise._jit import Array, inline, kernel, wide_vectors


@inline
def _unit(high: int, low: int) -> Array:
    """Return a uniform number strictly between 0 and 1, from 52 of two words' bits."""
    bits = 0x3FF0000000000000 | (np.int64(high) << 20) | (np.int64(low) >> 12)
    return (from_bits(bits) - 1) + 2.0**-53


@kernel
def uniform(high: Array, low: Array, location: float, scale: float, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        out[i] = location + scale * _unit(high[i], low[i])


@kernel
def exponential(high: Array, low: Array, location: float, scale: float, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        out[i] = location - scale * log(1 - _unit(high[i], low[i]))


@kernel
def laplace(high: Array, low: Array, location: float, scale: float, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        u = _unit(high[i], low[i])
        out[i] = location + (scale if u < 0.5 else -scale) * log(2 * (u if u < 0.5 else 1 - u))


@kernel
def gumbel(high: Array, low: Array, location: float, scale: float, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        out[i] = -log(_unit(high[i], low[i]))
    for i in range(out.size):
        out[i] = location - scale * log(out[i])


@kernel
def student(high: Array, low: Array, df: float, location: float, scale: float, out: Array) -> None:
    """Bailey's polar method (1994), with the angle drawn directly so that nothing is rejected."""
    wide_vectors()
    for i in range(out.size):
        out[i] = log(_unit(high[i], (np.int64(low[i]) & 255) << 24 | 1 << 23)) * (-2 / df)
    for i in range(out.size):
        out[i] = np.sqrt(df * (exp(out[i]) - 1))
    for i in range(out.size):
        out[i] = location + scale * out[i] * circle(np.int64(low[i]))[0]


@kernel
def resample(words: Array, values: Array, out: Array) -> None:
    count = np.uint64(values.size)
    for i in range(out.size):
        out[i] = values[(np.uint64(words[i]) * count) >> np.uint64(32)]


@kernel
def interpolate(words: Array, values: Array, out: Array) -> None:
    gaps = np.uint64(values.size - 1)
    for i in range(out.size):
        place = np.uint64(words[i]) * gaps
        k, fraction = place >> np.uint64(32), np.int64(np.uint32(place)) * 2.0**-32
        out[i] = values[k] + fraction * (values[k + np.uint64(1)] - values[k])


@kernel
def link_exp(x: Array) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = exp(x[i])


@kernel
def link_tanh(x: Array) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = tanh(x[i])


@kernel
def link_sigmoid(x: Array) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = 1 / (1 + exp(-x[i]))


@kernel
def link_softplus(x: Array) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = (0.0 if x[i] < 0 else x[i]) + log(1 + exp(-abs(x[i])))


@kernel
def link_cube(x: Array) -> None:
    for i in range(x.size):
        x[i] = x[i] * x[i] * x[i]


@kernel
def follow_curve(x: Array, knots: Array, heights: Array, slopes: Array, guide: Array) -> None:
    """Replace x by a piecewise linear function of it.

    `guide` cuts the knots' range into equal cells, and gives a knot at or before each cell.
    """
    first, last, one = knots[0], knots[-2], np.uint64(1)  # The last knot is an infinite sentinel.
    density = (guide.size - 1) / (last - first)
    for i in range(x.size):
        if x[i] == x[i]:
            value = min(max(x[i], first), last)
            k = np.uint64(guide[np.uint32((value - first) * density)])
            while value >= knots[k + one]:
                k += one
            x[i] = heights[k] + slopes[k] * (value - knots[k])


@kernel
def all_finite(x: Array, gaps: bool) -> bool:
    """Say whether every value is finite or, with `gaps`, NaN."""
    wide_vectors()
    bad = False
    for i in range(x.size):
        bad |= (abs(x[i]) == np.inf) | ((x[i] != x[i]) & (not gaps))  # Branch-free, for speed.
    return not bad


@kernel
def quantise(x: Array, low: float, factor: float, bottom: int, top: int) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = np.rint(clip((x[i] - low) * factor, float(bottom), float(top))) + 0.0  # Never -0.


@kernel
def sinh(x: Array, location: float, scale: float) -> None:
    wide_vectors()
    for i in range(x.size):
        rising = exp(x[i])
        x[i] = location + (0.5 * scale) * (rising - 1 / rising)


@kernel
def round_to(x: Array, per_unit: float) -> None:
    wide_vectors()
    for i in range(x.size):
        x[i] = np.rint(x[i] * per_unit) / per_unit + 0.0
