"""Showing that a column is no cause of the target: a variable moves it, and not the target."""

import numpy as np

from causal_gensim.discovery.columns import unit_columns
from causal_gensim.generators.layout import Column
from causal_gensim.noise.records import Floats

_RELATED_Z, _DEPENDENT_Z, _PENALTY = 2.0, 4.0, 0.02
_MOST_COLUMNS = 3000
_MOVED = 0.6
"""Of the mean movement; a column that is moved more than this is taken for an effect."""


def refuted_causes(cells: Floats, target: Floats) -> list[int]:
    """Return the columns that are unrelated to the target, or that seem to be its effects.

    A spouse is unrelated to the target, and yet helps to predict it. The spouses together are an
    instrument: they move the target's effects and what descends from those, but none of its causes.
    """
    table = unit_columns(np.c_[cells, target].astype(np.float64))
    links, root = table[:, :-1].T @ table[:, -1], np.sqrt(len(table))
    columns = _worth_testing(table[:, :-1], links)
    links, gram = links[columns], table[:, columns].T @ table[:, columns]
    related = abs(links) * root > _RELATED_Z
    if not related.any():
        return []
    moved = -(_instrument(gram, links, related, root) @ gram[:, related]) * np.sign(links[related])
    kept = columns[related]
    if moved.max() * root > _DEPENDENT_Z:
        # Columns that depend on each other, given the target, pool their evidence.
        own = links[related]
        given = gram[np.ix_(related, related)] - np.outer(own, own)
        spreads = np.sqrt(np.diag(given).clip(1e-9))
        weights = abs(given) / np.outer(spreads, spreads)
        weights[weights * root < _DEPENDENT_Z] = 0
        np.fill_diagonal(weights, 1)
        slopes = (weights @ (moved * abs(own))) / (weights @ own**2)
        if (mean := np.average(slopes, weights=own**2)) > 0 and slopes.min() <= _MOVED * mean:
            kept = kept[slopes <= _MOVED * mean]
    return sorted(set(range(cells.shape[1])).difference(kept.tolist()))


def _instrument(gram: Floats, links: Floats, related: Column, root: float) -> Floats:
    """Return the spouses' weights in a ridge regression, for a sum of length 1."""
    inverse = np.linalg.inv(gram + _PENALTY * np.eye(len(gram)))
    weights = inverse @ links
    variances = (np.diag(inverse) - _PENALTY * (inverse**2).sum(axis=0)) * (1 - weights @ links)
    helpful = abs(weights) * root > _RELATED_Z * np.sqrt(variances.clip(1e-12))
    weights = np.where(helpful & ~related, weights, 0)
    return np.asarray(weights / (np.sqrt(weights @ gram @ weights) or 1))


def _worth_testing(unit: Floats, links: Floats) -> Column:
    """Of very many columns, take those most like the target, or like the ones that are."""
    if len(links) <= _MOST_COLUMNS:
        return np.arange(len(links))
    closest = np.argsort(-abs(links), kind="stable")[: _MOST_COLUMNS // 3]
    likeness = abs(unit.T @ unit[:, closest[:200]]).max(axis=1)
    likeness[closest] = np.inf
    return np.sort(np.argsort(-likeness, kind="stable")[:_MOST_COLUMNS])
