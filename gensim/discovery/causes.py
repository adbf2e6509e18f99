"""Telling a target's causes from its effects, by a search over the causal orders near it.

An order's score is its best graph's penalised likelihood, as in BOSS (Andrews and others, 2023).
Colliders count through the graph, and skewed or heavy-tailed noise through the likelihood.
"""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import zip_longest
from typing import final

import numpy as np
from scipy import special, stats

from causal_gensim.discovery import likelihoods
from causal_gensim.discovery.neighbourhood import best_subset, neighbours, partners
from causal_gensim.discovery.orders import normal_orders
from causal_gensim.noise.records import Floats

MOST_ROWS = 5000
_WHOLE = 40
"""With up to so many columns, all take part in the search."""
_MOST_LOCAL, _STARTS, _NORMAL_STARTS = 70, 6, 2
_MOST_WORK, _WORK_OF_A_FIT = 5_000_000, 1000
"""In rows of all regressions, and beside its rows for each. The search ends there, in seconds."""
_TIED = 0.05
"""A column with this share of equal values has no density."""


def cause_odds(cells: Floats, target: Floats) -> dict[int, float]:
    """Return, for each column that seems adjacent to the target, its log odds of being a cause."""
    table = np.c_[cells, target][:MOST_ROWS]
    varied = np.flatnonzero(np.fmax.reduce(table) > np.fmin.reduce(table))
    if len(varied) < 2 or varied[-1] != cells.shape[1]:
        return {}
    table, last = table[:, varied], len(varied) - 1
    table = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
    scores = special.ndtri(stats.rankdata(table, axis=0) / (len(table) + 1))
    # Links may be linear in the values or in their normal scores. The tighter ones decide.
    views = [(own - own.mean(axis=0)) / own.std(axis=0) for own in (table, scores)]
    pairs = _closest_pairs(views[1], _local_columns(views[0], last))
    view = max(views, key=lambda own: _information(own, pairs))
    local = _local_columns(view, last)
    odds = _OrderSearch(view[:, local], len(varied)).odds()
    return {int(varied[local[k]]): value for k, value in odds.items()}


def _information(cells: Floats, pairs: Iterable[tuple[int, int]]) -> float:
    """Return the log likelihood that linear links gain in these pairs, the better way round.

    Correlations would favour normal scores wherever the noise has heavy tails.
    """

    def gain(effect: int, cause: int) -> float:
        linked = likelihoods.additive_noise(cells[:, effect], cells[:, [cause]])
        return linked - likelihoods.additive_noise(cells[:, effect], cells[:, []])

    return sum(max(gain(a, b), gain(b, a)) for a, b in pairs)


def _closest_pairs(scores: Floats, columns: Iterable[int]) -> set[tuple[int, int]]:
    """Pair each continuous one of these columns with the one most correlated with it."""
    smooth = [k for k in columns if _has_density(scores[:, k])]
    if len(smooth) < 2:
        return set()
    strengths = abs(scores[:, smooth].T @ scores[:, smooth])
    np.fill_diagonal(strengths, -1)
    closest = zip(smooth, np.take(smooth, strengths.argmax(axis=1)).tolist(), strict=True)
    return {(min(pair), max(pair)) for pair in closest}


def _has_density(values: Floats) -> bool:
    return bool(np.unique(values, return_counts=True)[1].max() <= _TIED * len(values))


def _local_columns(cells: Floats, target: int) -> list[int]:
    """Return the target's neighbours and theirs, with the target last."""
    if cells.shape[1] <= _WHOLE:
        return list(range(cells.shape[1]))
    near = neighbours(cells, target)
    # Each neighbour's best partner comes before any second best.
    ranks = zip_longest(*(partners(cells, k, [target]) for k in near))
    wanted = dict.fromkeys([*near, *(k for rank in ranks for k in rank if k is not None)])
    return [*sorted(list(wanted)[:_MOST_LOCAL]), target]


@final
class _OrderSearch:
    """The last column is the target."""

    def __init__(self, cells: Floats, columns: int) -> None:
        self._cells, (self._rows, size) = cells, cells.shape
        self._target = size - 1
        # Columns picked from many show links by chance, and pay for it (Chen and Chen, 2008).
        self._penalty = math.log(len(cells)) / 2 + math.log(columns / size) / 2
        self._correlations = cells.T @ cells / len(cells)
        self._binary = [len(np.unique(column)) == 2 for column in cells.T]
        self._family, self._fit = cache(self._best_family), cache(self._likelihood)
        self._adjacent: dict[int, set[int]] = {k: set() for k in range(size)}
        for k in range(size):
            others = set(range(size)) - {k}
            linked = best_subset(self._correlations, self._rows, k, others, self._penalty)[0]
            for other in (*linked, *(neighbours(cells, k) if k == self._target else ())):
                self._adjacent[k].add(other)
                self._adjacent[other].add(k)
        # In a dense graph, the way to a good order leads through edges that are in none.
        orders = normal_orders(self._correlations, self._rows) if columns <= _WHOLE else []
        self._starts = [dict(enumerate(order.places)) for order in orders[:_NORMAL_STARTS]]
        for cause, effect in (edge for order in orders[:_NORMAL_STARTS] for edge in order.edges):
            self._adjacent[cause].add(effect)
            self._adjacent[effect].add(cause)

    def odds(self) -> dict[int, float]:
        """Compare the best orders that were met with a column as a cause, and without."""
        rng, size = np.random.default_rng(0), len(self._adjacent)
        near = sorted(self._adjacent[self._target])
        best = {k: [-math.inf, -math.inf] for k in near}
        for start in range((len(self._starts) or _STARTS) if near else 0):
            places = dict(enumerate(rng.random(size).tolist()))
            if self._starts:
                places = self._starts[start]
            elif start % 2 == 0:
                places[self._target] = -1
            while self._tuck(places) + sum(self._improve(places, k) for k in rng.permutation(size)):
                pass
            total = self._total(places)
            for k, own in best.items():
                for place, gain in self._moves(places, k):
                    is_cause = k in self._score(places | {k: place}, self._target)[0]
                    own[int(is_cause)] = max(own[int(is_cause)], total + gain)
            if self._is_spent():
                break
        return {k: with_it - without for k, (without, with_it) in best.items()}

    def _is_spent(self) -> bool:
        fits = self._fit.cache_info().misses
        return bool(fits * (self._rows + _WORK_OF_A_FIT) > _MOST_WORK)

    def _total(self, places: Mapping[int, float]) -> float:
        return sum(self._score(places, k)[1] for k in places)

    def _tuck(self, places: dict[int, float]) -> bool:
        """Reverse an edge of the target, if that gains, as in GRaSP (Lam and others, 2022).

        The later end moves before the earlier with its ancestors, which no single move can do.
        """
        leader, lead = None, self._total(places) + 1e-6
        for k in () if self._is_spent() else sorted(self._adjacent[self._target]):
            early, late = sorted((k, self._target), key=places.__getitem__)
            order, moved = sorted(places, key=places.__getitem__), {late}
            cut = order.index(early)
            for other in reversed(order[cut + 1 :]):
                if other in moved:
                    moved.update(self._score(places, other)[0])
            moved.discard(early)
            order[cut:] = sorted(order[cut:], key=lambda other: other not in moved)
            trial = {other: float(place) for place, other in enumerate(order)}
            if (total := self._total(trial)) > lead:
                leader, lead = trial, total
        places.update(leader or {})
        return leader is not None

    def _score(self, places: Mapping[int, float], k: int) -> tuple[tuple[int, ...], float]:
        earlier = frozenset(other for other in self._adjacent[k] if places[other] < places[k])
        return self._family(k, earlier)

    def _moves(self, places: dict[int, float], k: int) -> list[tuple[float, float]]:
        """Return each place among a column's neighbours, with what moving it there would gain."""
        touched, ends = (k, *self._adjacent[k]), sorted(places[o] for o in self._adjacent[k])
        now, trial, moves = sum(self._score(places, o)[1] for o in touched), dict(places), []
        for low, high in (
            zip([ends[0] - 1, *ends], [*ends, ends[-1] + 1], strict=True) if ends else ()
        ):
            trial[k] = low + (high - low) * (0.3 + 0.4 * (k * 0.618 % 1))
            moves.append((trial[k], sum(self._score(trial, o)[1] for o in touched) - now))
        return moves

    def _improve(self, places: dict[int, float], k: int) -> bool:
        if self._is_spent():
            return False
        place, gain = max(self._moves(places, k), key=lambda move: move[1], default=(0, 0))
        if gain > 1e-6:
            places[k] = place
        return gain > 1e-6

    def _best_family(self, k: int, pool: frozenset[int]) -> tuple[tuple[int, ...], float]:
        parents, normal = best_subset(self._correlations, self._rows, k, pool, self._penalty)
        fitted = self._fit(k, parents)
        if not self._binary[k]:
            fitted = max(fitted, normal)
        return parents, fitted - self._penalty * len(parents)

    def _likelihood(self, k: int, parents: tuple[int, ...]) -> float:
        values, causes = self._cells[:, k], self._cells[:, list(parents)]
        if self._binary[k]:
            return likelihoods.logistic((values > values.min()).astype(float), causes)
        if not _has_density(values):
            return -math.inf
        # The skew and the tails pay as two parameters do, so that normal noise decides nothing.
        return likelihoods.additive_noise(values, causes) - math.log(self._rows)
