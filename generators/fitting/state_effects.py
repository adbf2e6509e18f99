"""What each of a category's many states says about another column.

A state's effect is its mean, shrunk towards 0 as in a one-way random-effects model. Whatever is
fitted on the effects sees, for each row, an estimate made without that row's fold. So a state that
occurs once predicts nothing, and a column of IDs gets no edge. No sum here goes through BLAS.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, final

import numpy as np
from scipy.special import fdtrc

from causal_gensim.generators.fitting.variables import MAX_BINS, Variable
from causal_gensim.generators.layout import Column
from causal_gensim.noise.records import Floats

_FOLDS = 10
_FALSE_ALARMS = 1e-4
_LEAST_Z = 2.5
_SEARCH_ROWS = 7


class Effects(NamedTuple):
    of_states: Floats
    of_rows: Floats
    """The effect of each row's state, estimated from the other folds."""

    gain: float
    """In Gaussian log likelihood, out of sample."""


def has_many_states(variable: Variable) -> bool:
    return len(variable.states or ()) > MAX_BINS


def signals(variable: Variable) -> Floats:
    """Return a number's normal score, or an indicator for each of a category's common states."""
    if variable.states is None or len(variable.states) == 2:
        return variable.design
    common = np.argsort(-variable.counts, kind="stable")[:MAX_BINS]
    return np.asarray(variable.values == common[:, np.newaxis], np.float64)


@final
class StateMeans:
    """Estimates the effects of one category's states."""

    def __init__(self, category: Variable) -> None:
        self.codes, self.count = category.values.astype(np.int64), len(category.counts)
        # Each state's rows are dealt to the folds in turn.
        folds = np.argsort(np.argsort(self.codes, kind="stable")) % _FOLDS
        self.cells = self.codes * _FOLDS + folds

    def effects(self, values: Floats, known: Column) -> Effects | None:
        """Return the effects on `values` in the rows `known`, or None if chance explains them."""
        sizes, rows = np.bincount(self.codes, known, self.count), int(known.sum())
        seen = int(np.count_nonzero(sizes))
        if not 1 < seen < rows:
            return None
        values = np.where(known, values - values[known].mean(), 0)
        sums, total = np.bincount(self.codes, values, self.count), (values * values).sum()
        between = (sums * sums / sizes.clip(1)).sum()
        within = max(total - between, 1e-9 * total) / (rows - seen)
        ratio = between / (seen - 1) / within if total > 1e-12 else 0
        if fdtrc(seen - 1, rows - seen, ratio) > _FALSE_ALARMS:
            return None
        spread = (between - (seen - 1) * within) / (rows - (sizes * sizes).sum() / rows)
        prior_rows = within / spread
        other_sums = sums[self.codes] - np.bincount(self.cells, values)[self.cells]
        other_sizes = sizes[self.codes] - np.bincount(self.cells, known)[self.cells]
        of_rows = other_sums / (other_sizes + prior_rows)
        # The F test trusts a few lucky rows of a rare outcome. This one does not.
        products = of_rows * values
        if products.sum() <= _LEAST_Z * math.sqrt((products * products).sum()):
            return None
        left = np.square(values - of_rows)[known].sum() / total
        gain = -rows / 2 * math.log(max(left, 1e-3))
        return Effects(sums / (sizes + prior_rows), of_rows, round(gain, 6))

    def profile(self, other: Variable) -> list[Effects]:
        """Return the effects on each of another column's signals that has any."""
        found = (self.effects(row, other.known) for row in signals(other))
        return [effects for effects in found if effects]


def search_design(variable: Variable, variables: Sequence[Variable]) -> Floats:
    """Return what the search for a graph sees of a variable.

    A few indicators say little about a town among thousands. Its strongest effects say more.
    """
    if not has_many_states(variable):
        return variable.design
    means, strongest = StateMeans(variable), list[Effects]()
    for other in sorted(variables, key=lambda other: other.name):
        if other is not variable:
            strongest += means.profile(other)
            strongest = sorted(strongest, key=lambda effects: -effects.gain)[:_SEARCH_ROWS]
    return np.array([effects.of_rows for effects in strongest]) if strongest else variable.design


def alike_groups(profile: Sequence[Effects], counts: Column) -> tuple[Column, Column]:
    """Put states with like effects in groups. Return each state's group, and each row's.

    The group that varies most in one effect is cut at its mean, again and again.
    """
    of_states = np.array([effects.of_states for effects in profile])
    state_groups = np.zeros(len(counts), np.int64)
    row_groups = np.zeros(len(profile[0].of_rows), np.int64)

    def best_cut(group: int) -> tuple[float, int, float]:
        own, weights = of_states[:, state_groups == group], counts[state_groups == group]
        means = (own * weights).sum(axis=1) / max(weights.sum(), 1)
        squares = (np.square(own - means[:, np.newaxis]) * weights).sum(axis=1)
        return squares.max(), int(squares.argmax()), means[squares.argmax()]

    cuts = [best_cut(0)]
    for new in range(1, int(np.clip(math.sqrt(len(row_groups)) / 3, 4, MAX_BINS - 1))):
        old = max(range(new), key=lambda group: cuts[group][0])
        squares, k, mean = cuts[old]
        if squares < 1e-6:
            break
        state_groups[(state_groups == old) & (of_states[k] > mean)] = new
        row_groups[(row_groups == old) & (profile[k].of_rows > mean)] = new
        cuts[old] = best_cut(old)
        cuts.append(best_cut(new))
    return state_groups, row_groups
