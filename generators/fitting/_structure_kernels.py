"""The best-order score search of Andrews and others (NeurIPS 2023), over sparse candidates.

`space` holds, for each variable, its candidate parents and the covariance of it and them:

- `starts`: where its entries begin in the next four arrays.
- `members`: the candidates.
- `offsets`: each candidate's first row in the variable's covariance matrix, after its own rows.
- `costs`: the penalty for each edge; negative for one that is required.
- `owners`: whose candidate each entry is.
- `sizes`: each variable's number of rows.
- `covariances`, `places` and `widths`: the matrices end to end, their starts, and their orders.
"""

from typing import Any

import numpy as np

from causal_gensim.noise._elementary import log
from causal_gensim.noise._jit import Array, inline, kernel

_FLOOR = 1e-4  # Variance that no parent explains away: a copy must not outweigh everything else.


@inline
def _extend(
    matrix: Array, width: int, factor: Array, rows: Array, used: int, first: int, size: int
) -> float:
    """Add rows to a Cholesky factor, and return the log determinant of what they leave open."""
    product = 1.0
    for i in range(used, used + size):
        rows[i] = first + i - used
        for j in range(i + 1):
            total = matrix[rows[i] * width + rows[j]]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = total * factor[j, j]
            else:
                total = max(total, 0.0) + _FLOOR
                factor[i, i] = 1 / np.sqrt(total)
                product *= total
    return float(log(product))


@kernel
def choose_parents(
    space: Any,
    v: int,
    ranks: Array,
    half_n: float,
    most: int,
    chosen: Array,
    factor: Array,
    rows: Array,
) -> float:
    """Grow and shrink v's parents among earlier candidates, mark them, and return the score."""
    starts, members, offsets, costs, _, sizes, covariances, places, widths = space
    matrix, width, own = covariances[places[v] : places[v + 1]], widths[v], sizes[v]
    used = count = 0
    spent = 0.0
    for e in range(starts[v], starts[v + 1]):
        chosen[e] = costs[e] < 0
        if chosen[e]:
            _extend(matrix, width, factor, rows, used, offsets[e], sizes[members[e]])
            used, count = used + sizes[members[e]], count + 1
    score = -half_n * _extend(matrix, width, factor, rows, used, 0, own)
    while count < most:
        best = -1
        for e in range(starts[v], starts[v + 1]):
            if not chosen[e] and ranks[members[e]] < ranks[v]:
                size = sizes[members[e]]
                _extend(matrix, width, factor, rows, used, offsets[e], size)
                trial = -half_n * _extend(matrix, width, factor, rows, used + size, 0, own)
                if trial - spent - costs[e] > score:
                    best, score = e, trial - spent - costs[e]
        if best < 0:
            break
        _extend(matrix, width, factor, rows, used, offsets[best], sizes[members[best]])
        chosen[best], spent = True, spent + costs[best]
        used, count = used + sizes[members[best]], count + 1
    for gone in range(starts[v], starts[v + 1] if count > 2 else 0):
        if chosen[gone] and costs[gone] >= 0:
            used = 0
            for e in range(starts[v], starts[v + 1]):
                if chosen[e] and e != gone:
                    _extend(matrix, width, factor, rows, used, offsets[e], sizes[members[e]])
                    used += sizes[members[e]]
            trial = -half_n * _extend(matrix, width, factor, rows, used, 0, own)
            if trial - spent + costs[gone] > score:
                chosen[gone], spent, score = False, spent - costs[gone], trial - spent + costs[gone]
    return float(score)


@inline
def _within(rank: float, start: float, end: float, low: float, high: float) -> float:
    """Return `rank`, or another between `start` and `end`, that is within the bounds; or NaN."""
    if low < rank < high:
        return rank
    start, end = max(start, low), min(end, high)
    if start >= end:
        return np.nan
    return (start + min(end, start + 1)) / 2 if rank <= low else (end + max(start, end - 1)) / 2


@kernel
def move_variable(
    space: Any, v: int, entries: Array, others: Array, low: float, high: float, ranks: Array,
    scores: Array, half_n: float, most: int, chosen: Array, trial: Array, factor: Array,
    rows: Array,
) -> bool:  # fmt: skip
    """Put v at its best place between the ranks `low` and `high`, and say whether it moved.

    `entries` are those in which v or one of `others` is the other's candidate, by the others' rank.
    """
    _, _, _, costs, owners, _, _, _, _ = space
    home, ranks[v] = ranks[v], ranks[others[0]] - 1
    own = choose_parents(space, v, ranks, half_n, most, trial, factor, rows)
    floor = -1
    for k in range(entries.size):
        if costs[entries[k]] < 0 and owners[entries[k]] == v:
            floor = k
    change, best, at_home = 0.0, -np.inf, own
    best_rank = _within(ranks[v], -np.inf, ranks[others[0]], low, high)
    if floor < 0 and not np.isnan(best_rank):
        best = own
    for k in range(entries.size):
        e, u = entries[k], others[k]
        following = k + 2 if k + 1 < entries.size and others[k + 1] == u else k + 1
        before = ranks[u] - 1e-9
        after = (
            (ranks[u] + ranks[others[following]]) / 2 if following < entries.size else ranks[u] + 1
        )
        if owners[e] == v:
            ranks[v] = after
            own = choose_parents(space, v, ranks, half_n, most, trial, factor, rows)
        elif costs[e] < 0:
            break
        elif ranks[u] < home or chosen[e]:
            ranks[v] = before if ranks[u] < home else after
            other = choose_parents(space, u, ranks, half_n, most, trial, factor, rows)
            change += scores[u] - other if ranks[u] < home else other - scores[u]
        if following == k + 1:
            if ranks[u] < home:
                at_home = own + change
            end = ranks[others[following]] if following < entries.size else np.inf
            place = _within(after, ranks[u], end, low, high)
            if k >= floor and own + change > best and not np.isnan(place):
                best, best_rank = own + change, place
    moved = best > at_home + 1e-6
    ranks[v] = best_rank if moved else home
    if moved:
        scores[v] = choose_parents(space, v, ranks, half_n, most, chosen, factor, rows)
        for u in others:
            if (ranks[u] < home) != (ranks[u] < best_rank):
                scores[u] = choose_parents(space, u, ranks, half_n, most, chosen, factor, rows)
    return bool(moved)
