"""Showing that a column is no cause of the target: a variable moves it, and not the target."""

import numpy as np

from causal_gensim.noise.records import Floats

_INDEPENDENT_Z, _REFUTING_Z = 2.0, 4.0


def refuted_causes(cells: Floats, target: Floats) -> list[int]:
    """Return the columns that cannot be causes.

    Whatever is related to a cause is related to the target too. So a column is refuted by another
    that is related to it, and yet far less related to the target than that would imply.
    """
    table = np.c_[cells, target]
    table = np.nan_to_num(table - np.nansum(table, axis=0) / np.isfinite(table).sum(axis=0).clip(1))
    table /= np.linalg.norm(table, axis=0).clip(1e-300)
    links, root = table[:, :-1].T @ table[:, -1], np.sqrt(len(table))
    unrelated = np.flatnonzero(abs(links) * root < _INDEPENDENT_Z)
    implied = table[:, unrelated].T @ table[:, :-1] * links
    shortfall = (abs(implied) - np.sign(implied) * links[unrelated, np.newaxis]) * root
    return list(map(int, np.flatnonzero((shortfall > _REFUTING_Z).any(axis=0))))
