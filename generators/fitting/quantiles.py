"""A continuous column's quantile function: smooth, with its heaps of equal values and its tails.

Each function takes the rising distinct `values` and their `counts`. A quantile function is a pair
of arrays: rising levels from 0 to 1, and the value at each.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from causal_gensim.generators.layout import Column
from causal_gensim.noise.records import Floats

Quantiles = tuple[Floats, Floats]
_MAX_HEAPS = 512
_BLOCK_VALUES = 40
_EXCESS_TIES = 1.5
_TAIL_SHARES, _TAIL_DISTANCES = np.array([0.6, 0.22, 0.0]), np.array([0.5, 1.5, 3.5])
"""An exponential tail in three pieces: the share of it that lies past each distance."""


def stepped(values: Floats, counts: Column) -> Quantiles:
    """Return the real values alone, each from the level at which it starts."""
    return np.append(0, np.cumsum(counts)) / counts.sum(), np.append(values, values[-1])


def smoothed(values: Floats, counts: Column, decimals: int | None) -> Quantiles:
    """Return a smooth law, mixed with the values that recur more often than it would explain."""
    heaps = _heaps(values, counts, decimals)
    # The smooth part takes up what the heaps leave below each of a few knots.
    size = int(counts.sum())
    reach = ndtri(1 - 1.5 / size)
    grid = ndtr(np.linspace(-reach, reach, int(np.clip(2 * math.sqrt(size), 7, 64))))
    spikes = np.flatnonzero(_spikes(counts))
    knots = [0, *np.searchsorted(np.cumsum(counts), grid * size), *(spikes - 1), *(spikes + 1)]
    places = np.unique(np.clip([*knots, len(values) - 1], 0, len(values) - 1))
    rest = counts - heaps
    smooth = np.maximum.accumulate((np.cumsum(rest) - rest / 2)[places].clip(0, rest.sum()))
    shown = np.union1d(places, np.flatnonzero(heaps))
    ends = np.interp(values[shown], values[places], smooth) + np.cumsum(heaps)[shown]
    heaped = heaps[shown] > 0
    levels = np.concatenate([[0], (ends - heaps[shown])[heaped], ends, [size]]) / size
    heights = values[np.concatenate([[0], shown[heaped], shown, [-1]])]
    order = np.lexsort((levels, heights))
    return levels[order], heights[order]


def _spikes(counts: Column) -> Column:
    return np.asarray(counts >= max(0.03 * counts.sum(), 4))


def _heaps(values: Floats, counts: Column, decimals: int | None) -> Floats:
    """Return how many rows' worth of each value is drawn exactly.

    A spike keeps all its rows. Where ties abound, as in round prices or on an instrument's scale,
    other values keep as many as they can expect in a new sample. The rest go to new values.
    """
    spikes = _spikes(counts)
    heaps, plain = np.where(spikes, counts, 0.0), np.flatnonzero(~spikes)
    repeats = counts[plain]
    # Pairs of equal values, against the pairs that are one step of the rounding apart.
    ties = (repeats * (repeats - 1)).sum() / 2
    adjacent = np.diff(values[plain]) < (0 if decimals is None else 1.5 / 10**decimals)
    chance = (repeats[1:] * repeats[:-1])[adjacent].sum() / 2
    if ties <= _EXCESS_TIES * chance + 4 * math.sqrt(chance + 1):
        return heaps
    for block in np.array_split(plain, np.clip(len(plain) // _BLOCK_VALUES, 1, 32)):
        heaps[block] = _expected_counts(counts[block])
    heaps[np.argsort(-heaps, kind="stable")[_MAX_HEAPS:]] = 0
    return heaps


def _expected_counts(counts: Column) -> Floats:
    """Return the counts to expect in a new sample: the Good-Turing estimate, as a line."""
    total, offsets = counts[counts > 1].sum(), counts - counts.mean()
    covariance = (counts * (counts - 1)).sum() - total * counts.mean()
    slope = np.clip(covariance / max((offsets**2).sum(), 1), 0, 1)
    expected = np.maximum(total / len(counts) + slope * offsets, 0)
    return np.asarray(expected * total / max(expected.sum(), 1))


def with_tails(
    quantiles: Quantiles,
    size: int,
    scales: tuple[float, float],
    bounds: tuple[float | None, float | None],
    *,
    steps: bool,
) -> Quantiles:
    """Add an exponential tail to each end, short of any bound, with one row's worth in it."""
    levels, heights = quantiles
    outside, tails = 1 / (size + 1), []
    for end, scale, bound in zip(heights[[0, -1]], scales, bounds, strict=True):
        tail = scale * _TAIL_DISTANCES
        if bound is not None and scale > 0:
            tail *= abs(bound - end) / (tail + abs(bound - end))
        tails.append(tail)
    inner = ((levels * size + 0.5) * outside).clip(outside, 1 - outside)
    # A step holds its height up to the next knot, so the upper tail's steps start a knot early.
    above = np.append(1 - 1e-6, _TAIL_SHARES[:-1]) if steps else _TAIL_SHARES
    return (
        np.concatenate([outside * _TAIL_SHARES[::-1], inner, 1 - outside * above]),
        np.concatenate([heights[0] - tails[0][::-1], heights, heights[-1] + tails[1]]),
    )
