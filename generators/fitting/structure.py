"""Learning a causal order, and a sparse graph along it.

Every variable is embedded as normal scores or state indicators, and scored as if those were
Gaussian (the degenerate Gaussian score of Andrews, Ramsey and Cooper, 2019). A variable's parents
come from a short list of candidates, so time grows little faster than the number of variables.

Many orders score alike, so the last bit of a sum can decide the graph, and BLAS adds in an order
that depends on the processor. The embedding is therefore rounded to multiples of a power of two.
Its rows have length 1, so their dot products are then exact in any order. Ties go by name.
"""

import graphlib
import itertools
import math
from collections.abc import Sequence
from typing import Any, final

import numpy as np

from causal_gensim.generators.fitting.knowledge import Knowledge
from causal_gensim.generators.fitting.state_effects import has_many_states, search_design
from causal_gensim.generators.fitting.variables import Variable
from causal_gensim.generators.layout import Column
from causal_gensim.noise.lazy import kernels
from causal_gensim.noise.records import Floats

Edge = tuple[int, int]
_KERNELS = "generators.fitting._structure_kernels"
_CANDIDATES, _LATE_CANDIDATES = 6, 3
_NARROW = 60
"""In a table of up to so many variables, all are candidates of each."""

_TARGET_CANDIDATES = 40
_SWEEPS = 8
_DOUBLE_GRID, _SINGLE_GRID = 2.0**-24, 2.0**-11
"""The steps at which dot products are exact in double and in single precision."""

_SINGLE_ROWS = 2**14
"""With more rows, the cells are too small for the grid of single precision."""


@final
class Search:
    """After construction, `parents` is the graph and `ranks` a causal order of it."""

    def __init__(
        self,
        variables: Sequence[Variable],
        *,
        target: int | None,
        max_parents: int,
        knowledge: Knowledge,
    ) -> None:
        self.target, self.most = target, max_parents
        self.knowledge, self.names = knowledge, [variable.name for variable in variables]
        place = {name: k for k, name in enumerate(self.names)}
        self.required = {
            (place[a], place[b]) for a, b in knowledge.required if a in place and b in place
        }
        self.barred = knowledge.barred_causes(self.names)
        self.tiers = _tiers(self.names, knowledge)
        parts = [_embedding(variable, search_design(variable, variables)) for variable in variables]
        self.cells, self.sizes = np.concatenate(parts), np.array([len(part) for part in parts])
        self.firsts = np.cumsum(self.sizes) - self.sizes
        count = len(parts)
        self.candidates: list[dict[int, None]] = [{} for _ in range(count)]
        self.parents: list[list[int]] = [[] for _ in range(count)]
        self.name_ranks = np.argsort(np.argsort(self.names, kind="stable"))
        # Start with the hubs, those most related to all the rest, so that the rest hang from them.
        hubs = np.add.reduceat(_squared_correlations(self.cells), self.firsts) / self.sizes
        # A town is likelier a cause than an effect, and is fitted better as one.
        hubs[[has_many_states(variable) for variable in variables]] = np.inf
        self.ranks = np.argsort(np.lexsort((self.name_ranks, -hubs))).astype(np.float64)
        # The variables in tiers share out their places among themselves, tier by tier.
        listed = [v for tier in self.tiers for v in sorted(tier, key=self.ranks.__getitem__)]
        self.ranks[listed] = np.sort(self.ranks[listed])
        self._nominate(count if count <= _NARROW else _CANDIDATES, earlier=False)
        if count > _NARROW:
            for _ in range(2):
                self._nominate(_LATE_CANDIDATES, earlier=True)
                self._search(sweeps=0)
        self._search(sweeps=_SWEEPS)
        if count > _NARROW:
            self._nominate(_LATE_CANDIDATES, earlier=True)
            self._search(sweeps=0)
        if target is not None:
            self._give_causes_and_effects(target)

    def earlier_candidates(self, v: int) -> list[int]:
        allowed = (u for u in self.candidates[v] if self._allows(u, v))
        return [u for u in allowed if self.ranks[u] < self.ranks[v]]

    def _allows(self, u: int, v: int) -> bool:
        return self.knowledge.allows(self.names[u], self.names[v])

    def _rows(self, variables: Sequence[int]) -> Column:
        return np.array(
            [r for v in variables for r in range(self.firsts[v], self.firsts[v] + self.sizes[v])],
            int,
        )

    def _nominate(self, count: int, *, earlier: bool) -> None:
        """Add the variables that best explain what each one's present parents leave open."""
        cells, total = _coarse(self.cells), len(self.sizes)
        for first in range(0, total, 256):
            group = range(first, min(first + 256, total))
            squares = np.square(np.concatenate([self._residuals(v) for v in group]) @ cells.T)
            strengths = np.add.reduceat(squares, self.firsts[group] - self.firsts[first], axis=0)
            strengths = np.add.reduceat(strengths, self.firsts, axis=1)
            strengths -= np.outer(
                self.sizes[group], self.sizes / cells.shape[1]
            )  # What chance gives.
            for v, strength in zip(group, strengths, strict=True):
                strength[[v, *self.candidates[v]]] = -np.inf
                if earlier or v != self.target:  # The target's first list holds its effects too.
                    strength[self.barred(v)] = -np.inf
                if earlier:
                    strength[self.ranks > self.ranks[v]] = -np.inf
                wanted = min(
                    max(count, _TARGET_CANDIDATES) if v == self.target and not earlier else count,
                    total - 1 - len(self.candidates[v]),
                )
                self.candidates[v].update(dict.fromkeys(self._strongest(strength, wanted)))
        for v, parents in enumerate(self.parents):
            for u in parents:  # An edge that is in use can be turned round.
                if len(self.candidates[u]) < 4 * _CANDIDATES:
                    self.candidates[u][v] = None
        if self.target is not None:
            for u in self.candidates[self.target]:
                self.candidates[u][self.target] = None

    def _strongest(self, strength: Column, count: int) -> list[int]:
        least = -np.partition(-strength, count)[count]
        best = np.flatnonzero((strength >= least) & (strength > -np.inf))
        order = np.lexsort((self.name_ranks[best], -strength[best]))
        return [int(u) for u in best[order[:count]]]

    def _residuals(self, v: int) -> Column:
        own = self.cells[self._rows([v])]
        if self.parents[v]:
            causes = self.cells[self._rows(self.parents[v])]
            gram = causes @ causes.T + 1e-6 * np.eye(len(causes))
            own = own - np.linalg.solve(gram, causes @ own.T).T @ causes
        return _coarse(own)

    def _space(self) -> tuple[Any, ...]:
        for u, v in self.required:
            self.candidates[v][u] = None
        lists = [[u for u in pool if self._allows(u, v)] for v, pool in enumerate(self.candidates)]
        members = np.array([u for pool in lists for u in pool], np.int64)
        lengths = list(map(len, lists))
        owners = np.repeat(np.arange(len(lists)), lengths)
        blocks = (self.cells[self._rows([v, *pool])] for v, pool in enumerate(lists))
        matrices = [block @ block.T for block in blocks]
        offsets = np.concatenate(
            [np.cumsum(self.sizes[[v, *pool]])[:-1] for v, pool in enumerate(lists)]
        )
        # BIC.
        costs = self.sizes[members] * self.sizes[owners] * math.log(self.cells.shape[1]) / 2
        costs[
            [edge in self.required for edge in zip(members.tolist(), owners.tolist(), strict=True)]
        ] = -1
        return (
            np.cumsum([0, *lengths]),
            members,
            offsets,
            costs,
            owners,
            self.sizes,
            np.concatenate([matrix.ravel() for matrix in matrices]),
            np.cumsum([0, *(matrix.size for matrix in matrices)]),
            np.array([len(matrix) for matrix in matrices]),
        )

    def _search(self, *, sweeps: int) -> None:
        space, loops, count = self._space(), kernels(_KERNELS), len(self.sizes)
        starts, members, _, _, owners = space[:5]
        self._respect_knowledge()
        chosen, trial = np.zeros((2, len(members)), np.bool_)
        order = int(space[-1].max())
        scratch = np.zeros((order, order)), np.zeros(order, np.int64)
        limits = self.cells.shape[1] / 2, self.most
        scores = np.array(
            [
                loops.choose_parents(space, v, self.ranks, *limits, chosen, *scratch)
                for v in range(count)
            ]
        )
        ends = np.concatenate([members, owners])
        by_end = np.argsort(ends, kind="stable")
        touching = np.split(
            by_end % max(len(members), 1), np.searchsorted(ends[by_end], range(1, count))
        )
        unsettled = np.ones(count, np.bool_)
        for _ in range(sweeps):
            bounds = self._bounds()
            for v in np.argsort(self.ranks).tolist():
                if unsettled[v] and len(entries := touching[v]):
                    others = members[entries] + owners[entries] - v
                    turn = np.lexsort((others, self.ranks[others]))
                    state = *bounds[v], self.ranks, scores, *limits, chosen, trial, *scratch
                    if loops.move_variable(space, v, entries[turn], others[turn], *state):
                        unsettled[others] = True
                unsettled[v] = False
            self.ranks = np.argsort(np.argsort(self.ranks, kind="stable")).astype(np.float64)
        spans = [slice(starts[v], starts[v + 1]) for v in range(count)]
        for v, span in enumerate(spans):
            loops.choose_parents(space, v, self.ranks, *limits, chosen, *scratch)
            self.parents[v] = members[span][chosen[span]].tolist()

    def _bounds(self) -> Floats:
        """Return the ranks between which each variable must stay, to keep the tiers in order."""
        bounds = np.tile([-np.inf, np.inf], (len(self.ranks), 1))
        for earlier, later in itertools.pairwise(self.tiers):
            border = (self.ranks[earlier].max() + self.ranks[later].min()) / 2
            bounds[earlier, 1] = bounds[later, 0] = border
        return bounds

    def _respect_knowledge(self) -> None:
        """Move each variable to just after its required causes and earlier tiers, if need be."""
        count = len(self.ranks)
        causes: dict[int, list[int]] = {}
        for u, v in sorted(self.required):
            causes.setdefault(v, []).append(u)
        # One more node between two tiers stands for all the pairs of their variables.
        for border, (earlier, later) in enumerate(itertools.pairwise(self.tiers), count):
            causes[border] = earlier
            for v in later:
                causes.setdefault(v, []).append(border)
        ranks = np.append(self.ranks, np.zeros(len(self.tiers)))
        for v in graphlib.TopologicalSorter(causes).static_order():
            for u in causes.get(v, ()):
                ranks[v] = max(ranks[v], ranks[u] + 1e-7)
        self.ranks = np.argsort(np.lexsort((self.ranks, ranks[:count]))).astype(np.float64)

    def _give_causes_and_effects(self, target: int) -> None:
        """Require one cause and one effect of the target, turning an edge round if need be."""
        causes = self.parents[target]
        effects = [v for v, parents in enumerate(self.parents) if target in parents]
        ranked = [u for u in self.candidates[target] if u in causes or u in effects]
        ranked += [u for u in effects if u not in ranked]
        turned = False
        for inward, present in ((False, effects), (True, causes)):
            spare = [u for u in ranked if u in present]
            if not spare and len(ranked) > 1:
                spare = ranked[::-1] if inward else ranked
            for u in spare:
                if self._may_require(edge := (u, target) if inward else (target, u)):
                    self.required.add(edge)
                    turned |= u not in present
                    break
        if turned:
            self._search(sweeps=_SWEEPS)

    def _may_require(self, edge: Edge) -> bool:
        room = edge in self.required or sum(v == edge[1] for _, v in self.required) < self.most
        named = [(self.names[u], self.names[v]) for u, v in (*self.required, edge)]
        return room and self.knowledge.admits(named)


def _tiers(names: Sequence[str], knowledge: Knowledge) -> list[list[int]]:
    """Return the places of each tier's variables.

    Unlisted variables without causes make a tier before all, and those without effects one after.
    """
    tiers: dict[float, list[int]] = {}
    for v, name in enumerate(names):
        if name in knowledge.tiers:
            tiers.setdefault(knowledge.tiers[name], []).append(v)
        elif name in knowledge.no_causes:
            tiers.setdefault(-math.inf, []).append(v)
        elif name in knowledge.no_effects:
            tiers.setdefault(math.inf, []).append(v)
    return [tiers[number] for number in sorted(tiers)]


def _embedding(variable: Variable, design: Floats) -> Floats:
    """Return orthonormal, centred rows that span a variable's design and its pattern of gaps."""
    rows = design if variable.complete else np.vstack([design, variable.known])
    rows = rows - rows.mean(axis=1, keepdims=True)
    for k, row in enumerate(rows):  # Gram-Schmidt, which needs no BLAS.
        for earlier in rows[:k]:
            row -= (row * earlier).sum() * earlier
        row /= math.sqrt((row * row).sum()) or 1.0
    return _rounded(rows, _DOUBLE_GRID)


def _rounded(rows: Floats, grid: float) -> Floats:
    return np.asarray(np.rint(rows / grid) * grid)


def _coarse(rows: Floats) -> Column:
    """Return the rows in the fastest type in which their dot products are exact."""
    if rows.shape[1] > _SINGLE_ROWS:
        return _rounded(rows, _DOUBLE_GRID)
    return _rounded(rows, _SINGLE_GRID).astype(np.float32)


def _squared_correlations(rows: Floats) -> Floats:
    """Return the sum of each row's squared correlations with all rows."""
    if len(rows) < rows.shape[1]:
        return np.asarray(np.square(rows @ rows.T).sum(axis=1))
    rows = _rounded(rows, _SINGLE_GRID)  # A product of three factors needs the coarser grid.
    return np.asarray((rows @ (rows.T @ rows) * rows).sum(axis=1))
