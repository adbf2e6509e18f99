"""The variables near a target, and which of them may be adjacent, from partial correlations."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from causal_gensim.noise.records import Floats

MOST_NEIGHBOURS = 30
_MOST_RELATED, _MOST_PARTNERS = 200, 4
_RELATED_Z, _NEIGHBOUR_Z, _PARTNER_Z = 2.5, 2.0, 4.0


def neighbours(cells: Floats, target: int) -> list[int]:
    """Return the columns whose link with the target no single other column explains away.

    `cells` is standardised. Only a column that is more strongly related may explain one away.
    """
    root, links = math.sqrt(len(cells)), cells.T @ cells[:, target] / len(cells)
    links[target] = 0
    kept: list[int] = []
    for column in np.argsort(-abs(links), kind="stable")[:_MOST_RELATED]:
        if abs(links[column]) * root < _RELATED_Z or len(kept) == MOST_NEIGHBOURS:
            break
        shared = cells[:, kept].T @ cells[:, column] / len(cells)
        spread = np.sqrt(((1 - shared**2) * (1 - links[kept] ** 2)).clip(1e-12))
        partial = (links[column] - shared * links[kept]) / spread
        if (abs(partial) * root > _NEIGHBOUR_Z).all():
            kept.append(int(column))
    return kept


def partners(cells: Floats, column: int, given: Sequence[int]) -> list[int]:
    """Return the few columns that best predict one, beside those `given`, by forward selection."""
    chosen = list(given)
    products = cells.T @ cells[:, [column, *chosen]] / len(cells)
    while len(chosen) < len(given) + _MOST_PARTNERS:
        weights = np.linalg.pinv(products[chosen, 1:]) @ products[:, 1:].T
        left = 1 - (weights.T * products[:, 1:]).sum(axis=1)
        shared = products[:, 0] - products[chosen, 0] @ weights
        merit = shared**2 / left.clip(1e-6) / max(left[column], 1e-6)
        merit[[column, *chosen]] = 0
        if merit[best := int(merit.argmax())] * len(cells) < _PARTNER_Z**2:
            break
        chosen.append(best)
        products = np.c_[products, cells.T @ cells[:, best] / len(cells)]
    return chosen[len(given) :]


def best_subset(
    correlations: Floats, rows: int, child: int, pool: Iterable[int], penalty: float
) -> tuple[tuple[int, ...], float]:
    """Grow and shrink a linear regression. Return its regressors, and its normal log likelihood."""
    members = [*sorted(pool), child]
    swept = correlations[np.ix_(members, members)] + 1e-9 * np.eye(len(members))
    inside = np.zeros(len(members) - 1, bool)
    while len(inside):
        # After the sweep operator, this ratio is what adding or dropping a regressor would change.
        pivots = np.diagonal(swept)[:-1]
        change = swept[:-1, -1] ** 2 / np.where(abs(pivots) > 1e-7, pivots, np.inf)
        gains = -rows / 2 * np.log((1 - change / swept[-1, -1]).clip(1e-6))
        gains += np.where(inside, penalty, -penalty)
        if gains[k := int(gains.argmax())] <= 1e-6 or (swept[-1, -1] < 1e-6 and not inside[k]):
            break
        line, pivot = swept[k].copy(), swept[k, k]
        swept -= np.outer(line, line) / pivot
        swept[k] = swept[:, k] = line / abs(pivot)
        swept[k, k], inside[k] = -1 / pivot, not inside[k]
    chosen = tuple(member for member, taken in zip(members, inside, strict=False) if taken)
    return chosen, -rows / 2 * (math.log(max(swept[-1, -1], 1e-6)) + 1)
