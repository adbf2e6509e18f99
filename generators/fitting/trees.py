"""Fitting a tree, and choosing its parents."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, final

import numpy as np
from scipy.special import xlogy

from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.generators.mechanisms.tree import Tree
from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import Floats

_KERNELS = "generators.fitting._growth_kernels"
_PRIOR = 1.0
_MOST_PARENTS = 6  # More would make a tree slow to sample.


@final
class TreeFit:
    """A tree for `classes` in `rows`, on the candidates without which it is clearly worse.

    If at best it gains less log likelihood than `min_gain`, it is not worth refining and gets none.
    The parents `held` are free: the variable has them anyway. Others pay `parent_penalty` more.
    """

    def __init__(
        self,
        classes: Column,
        rows: Column,
        candidates: Sequence[Variable],
        *,
        required: Collection[Variable] = (),
        most: int,
        held: Collection[Variable] = (),
        min_gain: float = 0,
        parent_penalty: float = 0,
    ) -> None:
        self.classes, self.rows, self.candidates = classes, rows, candidates
        self.bins = np.array([c.bins for c in candidates], np.uint8).reshape(-1, len(classes))
        self.nominal = np.array([c.states is not None for c in candidates], np.bool_)
        needed = np.array([c in required for c in candidates], np.bool_)
        self.use = np.ones(len(candidates), np.int8)
        gains = self._grow(self.use, rows)[2]
        if gains.sum() < min_gain and not needed.any():
            gains[:] = 0
        self.free = np.array([c in held for c in candidates], np.bool_)
        self._select(gains, needed, most - len(held), parent_penalty)
        self.nodes, self.totals, _ = self._grow(self.use, rows)
        if (unused := needed & ~np.isin(np.arange(len(needed)), self.nodes[:, 0])).any():
            self.use[needed] = np.where(unused[needed], 2, 1)
            self.nodes, self.totals, _ = self._grow(self.use, rows)
            if not set(np.flatnonzero(needed)) <= set(self.nodes[:, 0]):
                self.use[needed] = 2
                self.nodes, self.totals, _ = self._grow(self.use, rows)
        self.parents = [candidates[f] for f in sorted(set(self.nodes[:, 0].tolist()) - {-1})]

    def _grow(self, use: Column, rows: Column) -> Any:
        table = _xlogx(len(self.classes))
        return kernels(_KERNELS).grow(self.bins, self.nominal, use, self.classes, rows, table)

    def _select(self, gains: Floats, needed: Column, most_new: int, parent_penalty: float) -> None:
        """Drop the least useful parent until few enough are left, and each is worth its penalty."""
        gains[needed] = np.inf
        self.use[np.argsort(-gains, kind="stable")[_MOST_PARENTS + 1 :]] = 0
        self.use[gains <= 0] = 0
        self.use[needed] = 1
        if not self.use.any():
            return
        score = self._grow(self.use, self.rows)[2].sum()
        penalties = math.log(len(self.rows)) + np.where(self.free, 0, parent_penalty)
        while len(optional := np.flatnonzero(self.use & ~needed)):
            if crowded := (self.use & ~self.free).sum() > most_new:
                optional = optional[~self.free[optional]]
            trials = [np.where(np.arange(len(needed)) == f, 0, self.use) for f in optional]
            scores = [self._grow(use, self.rows)[2].sum() for use in trials]
            margins = np.add(scores, penalties[optional]) - score
            fits = not crowded and self.use.sum() <= _MOST_PARENTS
            if not trials or (fits and margins.max() < 0):
                return
            self.use, score = trials[margins.argmax()], scores[margins.argmax()]

    def likelihood_ratios(self, train: Column, test: Column) -> Floats:
        """Return how many times likelier each test row's class is than under the marginal.

        Both arguments are positions in `rows`.
        """
        loops, held = kernels(_KERNELS), self.rows[test]
        nodes, totals, _ = self._grow(self.use, self.rows[train])
        shares = loops.node_shares(nodes, totals, float(totals.shape[1]))
        found = shares[loops.find_leaves(self.bins, nodes, held), self.classes[held]]
        return np.asarray(found * len(self.rows) / self.totals[0, self.classes[held]])

    def mechanism(self, spread: tuple[Column, Floats] | None = None, **outcomes: Any) -> Tree:
        """Return the tree. `spread` gives each outcome's class, and its share of that class."""
        inner = self.nodes[:, 0] >= 0
        numbers = np.where(inner, np.cumsum(inner) - 1, -np.cumsum(~inner)).tolist()
        splits = [
            (
                self.candidates[f].name,
                _test(self.candidates[f], bits),
                numbers[left],
                numbers[left + 1],
            )
            for f, bits, left in self.nodes[inner].tolist()
        ]
        leaves = kernels(_KERNELS).node_shares(self.nodes, self.totals, _PRIOR)[~inner]
        if spread:
            leaves = leaves[:, spread[0].clip(max=leaves.shape[1] - 1)] * spread[1]
        elif "edges" in outcomes:
            leaves = leaves[:, : len(outcomes["edges"]) - 1]
        return Tree(splits=tuple(splits), leaves=leaves.round(8), **outcomes)


def _test(parent: Variable, bits: int) -> Any:
    left = (bits >> parent.bin_of) & 1 == 1
    if parent.states is not None:
        return [state for state, goes in zip(parent.states, left, strict=True) if goes]
    return (
        None
        if left.all()
        else float(parent.distinct[left.argmin()] / 2 + parent.distinct[left.argmin() - 1] / 2)
    )


@lru_cache(maxsize=1)
def _xlogx(size: int) -> Floats:
    """Return n log n for each count, on a grid, so that sums are exact and equal gains tie."""
    counts = np.arange(size + 1.0)
    return np.asarray(np.rint(xlogy(counts, counts) * 2**24) / 2**24)
