"""Good causal orders of a few variables, as if all were normal, by the loops of fitting."""

import math
from typing import NamedTuple

import numpy as np

from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import Floats

_STARTS, _SWEEPS, _MOST_PARENTS = 16, 10, 8


class Order(NamedTuple):
    score: float
    places: list[float]
    edges: list[tuple[int, int]]


def normal_orders(correlations: Floats, rows: int) -> list[Order]:
    """Return the orders that random starts lead to, the best first. Any edge may be used."""
    size, loops = len(correlations), kernels("generators.fitting._structure_kernels")
    owners, members = (np.array(own) for own in np.nonzero(~np.eye(size, dtype=bool)))
    blocks = [[v, *members[owners == v]] for v in range(size)]
    space = (
        np.arange(size + 1) * (size - 1),
        members,
        np.tile(np.arange(1, size), size),
        np.full(len(members), math.log(rows) / 2),
        owners,
        np.ones(size, np.int64),
        np.concatenate([correlations[np.ix_(own, own)].ravel() for own in blocks]),
        np.arange(size + 1) * size**2,
        np.full(size, size),
    )
    touching = [np.flatnonzero((members == v) | (owners == v)) for v in range(size)]
    chosen, trial = np.zeros((2, len(members)), np.bool_)
    limits, scratch = (rows / 2, _MOST_PARENTS), (np.zeros((size, size)), np.zeros(size, np.int64))
    rng, found = np.random.default_rng(0), []
    for _ in range(_STARTS):
        ranks = rng.permutation(size).astype(np.float64)
        scores = np.array(
            [loops.choose_parents(space, v, ranks, *limits, chosen, *scratch) for v in range(size)]
        )
        for _ in range(_SWEEPS):
            before = scores.sum()
            for v in rng.permutation(size).tolist():
                others = members[touching[v]] + owners[touching[v]] - v
                turn = np.argsort(ranks[others], kind="stable")
                state = -np.inf, np.inf, ranks, scores, *limits, chosen, trial, *scratch
                loops.move_variable(space, v, touching[v][turn], others[turn], *state)
                ranks = np.argsort(np.argsort(ranks)).astype(np.float64)
            if scores.sum() <= before:
                break
        edges = list(zip(members[chosen].tolist(), owners[chosen].tolist(), strict=True))
        found.append(Order(float(scores.sum()), ranks.tolist(), edges))
    return sorted(found, reverse=True)
