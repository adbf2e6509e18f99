"""Centring and scaling columns that may have missing cells."""

import numpy as np

from causal_gensim.noise.records import Floats


def known_means(cells: Floats) -> Floats:
    """Return the mean of each column's known cells, or 0 where it has none."""
    return np.asarray(np.nansum(cells, axis=0) / np.isfinite(cells).sum(axis=0).clip(1))


def centred(cells: Floats) -> Floats:
    """Subtract each column's mean, and put 0 in the missing cells."""
    return np.nan_to_num(cells - known_means(cells))


def unit_columns(cells: Floats) -> Floats:
    """Centre each column and give it the length 1. A constant one becomes 0."""
    own = centred(cells)
    return np.asarray(own / np.where(np.ptp(own, axis=0) > 0, np.linalg.norm(own, axis=0), np.inf))
