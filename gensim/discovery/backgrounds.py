"""Removing a smooth background from rows that lie on a grid, by a Wiener filter learnt from them.

A blur takes part of each cell's signal for background, and hands it to the cell's neighbours. That
leaves enough to predict with, but hides the independences that tell causes from effects. Here the
background is a sum of smooth patterns, the signal is a tree of linear links (Chow and Liu, 1968),
and both are fitted by expectation maximisation.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from causal_gensim.noise.fields import marti_filter
from causal_gensim.noise.records import Floats

_FEWEST_ROWS, _MOST_ROWS = 50, 1000
_FEWEST_CELLS, _MOST_CELLS = 100, 2500
_PATTERNS_PER_CELL, _SMOOTHNESS = 0.2, 4.0
_ROUNDS = 7


def without_background(cells: Floats, calibrants: Sequence[int], height: int | None) -> Floats:
    """Filter each row. `calibrants` count from 0.

    The organisers' blur does it where cells are missing, or too few or too many to fit a model.
    """
    (rows, count), listed = cells.shape, [k + 1 for k in calibrants]
    if rows < _FEWEST_ROWS or not _FEWEST_CELLS <= count <= _MOST_CELLS or np.isnan(cells).any():
        return marti_filter(cells, listed, height=height)
    blurred = marti_filter(cells[:_FEWEST_ROWS], listed, height=height)
    if not blurred.std(axis=0).all():
        return marti_filter(cells, listed, height=height)
    patterns = _patterns(count, height or math.ceil(math.sqrt(count)))
    means, variances = cells.mean(axis=0), blurred.var(axis=0)
    variances[list(calibrants)] = 1e-4 * np.median(variances)
    centred = cells - means
    reader = _fit(centred[:_MOST_ROWS], patterns, variances)
    levels = marti_filter(means, listed, height=height)
    return np.asarray(centred - centred @ reader @ patterns.T + levels)


def _patterns(count: int, height: int) -> Floats:
    """Return, one to a column, the leading eigenvectors of a Gaussian kernel over the grid."""

    def along(size: int) -> Any:
        distances = np.subtract.outer(np.arange(size), np.arange(size)) / _SMOOTHNESS
        return np.linalg.eigh(np.exp(-(distances**2) / 2))

    (wide, across), (high, down) = along(-(-count // height)), along(height)
    leading = np.argsort(-np.kron(wide, high), kind="stable")[: round(_PATTERNS_PER_CELL * count)]
    return np.asarray(np.kron(across, down)[:count, leading])


def _fit(cells: Floats, patterns: Floats, variances: Floats) -> Floats:
    """Return the matrix that takes a row to the expected weights of its background's patterns."""
    powers, floor = ((cells @ patterns) ** 2).mean(axis=0), 1e-6 * np.median(variances)
    weighted = patterns / variances[:, np.newaxis]
    for round_ in range(_ROUNDS + 1):
        doubt = np.linalg.inv(patterns.T @ weighted + np.diag(1 / (powers + floor)))
        reader = weighted @ doubt
        if round_ < _ROUNDS:
            weights = cells @ reader
            signal = cells - weights @ patterns.T
            powers = (weights**2).mean(axis=0) + np.diag(doubt)
            covariance = signal.T @ signal / len(cells) + patterns @ doubt @ patterns.T
            weighted = _tree_precision(covariance + floor * np.eye(len(covariance))) @ patterns
    return np.asarray(reader)


def _tree_precision(covariance: Floats) -> Any:
    """Return the sparse inverse covariance of the likeliest tree, grown by Prim's method."""
    from scipy import sparse

    size, variances = len(covariance), np.diag(covariance)
    strengths = covariance**2 / np.outer(variances, variances)
    parents, best, outside = np.zeros(size, int), strengths[0].copy(), np.arange(size) > 0
    for _ in range(size - 1):
        joined = np.where(outside, best, -1).argmax()
        outside[joined] = False
        closer = outside & (strengths[joined] > best)
        parents[closer], best[closer] = joined, strengths[joined, closer]
    own = np.arange(size)
    slopes = covariance[own, parents] / variances[parents]
    slopes[0] = 0
    left = variances - slopes * covariance[own, parents]
    residuals = sparse.identity(size) - sparse.csr_array((slopes, (own, parents)), (size, size))
    return residuals.T @ sparse.diags(1 / left) @ residuals
